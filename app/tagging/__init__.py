"""The tags that a version of a model gives to the rows of a corpus."""
