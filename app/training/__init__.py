"""The job that turns a corpus into a model."""
