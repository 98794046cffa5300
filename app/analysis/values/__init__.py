"""Metadata columns as people fill them in, read as numbers or as groups."""
