"""Finds the subjects of a corpus from which documents are alike, before there is a model.

A short text has too few words to place it. Its neighbours, and its sentence vector, say more.
`graph` links alike documents, and `cuts` divides the graph into topics and corrects them by each
document's own evidence. `novelty` finds the subjects that only new documents have.
"""
