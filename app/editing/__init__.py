"""Edits: from a model and a request to a new version, with a topic on every document."""
