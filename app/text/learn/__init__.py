"""Learning a pipeline from a corpus."""
