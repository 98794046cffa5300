"""A zip for researchers: a model's full matrices, and all that a paper must say of it."""
