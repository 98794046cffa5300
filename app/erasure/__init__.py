"""Erasing rows and deleting corpora, from every place in which they have left something."""
