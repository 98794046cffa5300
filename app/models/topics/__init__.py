"""A model's topics: their words, names and themes."""
