"""Labels and topics' names as people type them."""

import re
import unicodedata
from typing import Any

from app.readers.tables.roles import as_text

# Not the non-answers of `app.text`: "no" and "not sure" are labels in many a codebook.
_PLACEHOLDERS = """n/a, na, n.a., #n/a, <na>, nan, null, none, nil, undefined, unknown, tbd, todo,
    blank, (blank), (empty), unlabelled, unlabeled, no label, uncoded, not coded, unassigned,
    uncategorised, uncategorized, -1, #ref!, #value!, #name?"""
_ONLY_MARKS = re.compile(r"[-–—?._/ ]+")
_INVISIBLE = re.compile("[\0\u200b\u2060\ufeff]")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])")
# A spreadsheet writes 7 as 7.0 or 07. But 1.10 is another code than 1.1.
_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,]00?)?")


def tidy(cell: Any) -> str:
    """As it is shown. A list becomes its items, as a spreadsheet's cell would have them."""
    text = "; ".join(map(as_text, cell)) if isinstance(cell, list) else as_text(cell)
    return " ".join(_INVISIBLE.sub("", text).split())


def name_key(name: str) -> str:
    """Equal for "Card arrival", "card_arrival" and "CARD-ARRIVAL"."""
    text = unicodedata.normalize("NFKC", tidy(name)).casefold()
    if number := _WHOLE_NUMBER.fullmatch(text):
        return number[1] + number[2]
    return _BETWEEN_LETTERS.sub("", text)


_PLACEHOLDER_KEYS = frozenset(map(name_key, _PLACEHOLDERS.split(",")))


def is_placeholder(label: str) -> bool:
    return name_key(label) in _PLACEHOLDER_KEYS or bool(_ONLY_MARKS.fullmatch(label))


def natural_order(label: str) -> list[tuple[int, str]]:
    """2 comes before 10."""
    pieces = re.split(r"(\d+)", name_key(label))
    return [(len(piece) if place % 2 else 0, piece) for place, piece in enumerate(pieces)]
