"""A belief q_d about each document's main topic, which makes its prior alpha + strength * q_d.

A short text has too few words to place it. Its neighbours, and its sentence vector, say more.
`graph` links alike documents, `discovery` cuts the graph into topics, `refinement` corrects
the cut by each document's own evidence, `regrouping` splits and merges whole topics, `teaching`
spreads any labels, and `classifier` learns to give q for new text. `finding` puts the steps in
order, and `checking` cross-validates them.
"""
