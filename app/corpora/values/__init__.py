"""Metadata cells as people fill them in. Every feature reads numbers and groups by these rules."""
