"""Telling the rows that an upload sends again from new rows that only look like stored ones.

One file at a time, `known` finds the stored rows with its texts, `runs` finds where both have them
in one order, `pairing` gives each sent row at most one stored partner, `verdicts` weighs the
evidence, and `sifting` does what the caller asked for.
"""
