"""Stored documents with their topics: giving them, exploring them and exporting them."""
