"""Counting a JSON body's values before it is parsed: parsed, `{},` takes 25 times its bytes."""

import re

from app.core.limits import Limits

# Possessive throughout, so that matching takes no memory and never goes back.
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_TOKENS = rb'"tokens"\s*+:\s*+\[(?:\s*+%b\s*+,){0,%d}+'
_UP_TO_A_VALUE = rb'(?:[^",\[{]++|%b|%b)*+[,\[{]'


def check_values(raw: bytes, limits: Limits, what: str) -> None:
    """`raw` may be only the start of a value. Tokens are text, so they do not count as values."""
    most = limits.max_json_values
    if len(raw) <= most or sum(map(raw.count, b",[{")) <= most:
        return
    value = _UP_TO_A_VALUE % (_TOKENS % (_STRING, 2 * most), _STRING)
    if re.match(rb"(?:%b){%d}+" % (value, most + 1), raw):
        raise limits.exceeded("max_json_values", f"The number of items and fields in {what}")
