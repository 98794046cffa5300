"""Bytes to documents. `reading.Reading` is the way in.

Each file is unpacked, its format is detected, and its reader makes a `Table` of rows. `roles` then
finds the columns of text, ids and dates, and `records` turns each row into a document.
"""
