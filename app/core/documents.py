"""A document as it travels from a reader to the database and on to training."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

# Raw text, or ready-made tokens that skip text processing.
Content = str | list[str]

# Postgres caps an index entry at 2,704 bytes, and a character takes up to four.
MAX_ID_CHARS = 512


class SheetText(str):
    """A workbook's cell that was text, whatever it looks like."""

    __slots__ = ()


class SheetValue(str):
    """A workbook's number, date or boolean, read as text. Exports give it its type back."""

    __slots__ = ()


@dataclass(slots=True)
class Document:
    id: str | None = None
    text: str = ""
    tokens: list[str] | None = None
    date: str | None = None  # "2024-03-31", or RFC 3339 when the source has a time of day
    metadata: dict[str, Any] = field(default_factory=dict)  # cells that play none of those roles
    cells: dict[str, Any] = field(default_factory=dict)  # the whole row as uploaded, in order

    @property
    def content(self) -> Content:
        return self.text if self.tokens is None else self.tokens


def n_chars(content: Content) -> int:
    return len(content) if isinstance(content, str) else sum(map(len, content))


def digest(content: Content) -> int:
    """64 bits that are equal for texts that differ at most in the white space around them."""
    text = content.strip() if isinstance(content, str) else " ".join(content)
    data = text.encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
