"""Bytes to documents. `reading.Reading` is the way in; each format has a file of its own."""
