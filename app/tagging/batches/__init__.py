"""The job that tags a corpus with a model that was trained on another."""
