"""Learns to read tone with a model's own encoder: from example phrases, then from the corpus."""
