"""Formats with rows and columns, and how a header and the columns' roles are found."""
