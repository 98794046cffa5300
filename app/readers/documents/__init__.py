"""Formats of running text, and how long ones are cut into passages."""
