"""A model's topics with what its documents add: their number, and quotes."""
