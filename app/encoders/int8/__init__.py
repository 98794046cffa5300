"""A BERT whose dense layers multiply 8-bit integers.

Stored models name this arithmetic by their encoder's hash, so no change here may move a result.
"""
