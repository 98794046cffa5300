"""Finds the phrases that could name a set of documents."""
