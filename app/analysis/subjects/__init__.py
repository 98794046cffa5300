"""Subjects that only the new documents have, and old topics that rose or fell."""
