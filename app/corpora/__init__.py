"""Uploaded documents: receiving, storing, appending to and deleting a corpus."""
