"""Gives each text a belief q about its main topic, which makes its prior alpha + strength * q.

`main_topics` finds q for the corpus, from the graph's cuts and from any labels, by `spreading`.
`regression` learns to give q for new text, and `editing` corrects the result as people ask, with
the weights that `learning` fits.
"""
