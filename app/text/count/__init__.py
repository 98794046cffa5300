"""Words to counts, by a pipeline's tables."""
