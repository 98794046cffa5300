"""Dates as people spell them, and whether a column puts the day or the month first."""
