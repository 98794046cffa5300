"""Text to words, and words to their forms."""
