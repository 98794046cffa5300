"""Themes that the model proposes: groups of topics on one subject, with names."""
