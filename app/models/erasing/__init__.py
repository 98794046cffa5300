"""Taking out of a model whatever only erased rows held.

`app.erasure` does that to stored models. Trainings, edits and imports use this package too, for
an erasure that overlaps them, and that is why it is in a layer below theirs.
"""
