"""Batches, by which a model tags corpora other than its own."""
