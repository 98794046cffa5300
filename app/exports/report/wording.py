"""Sentences, in which users' text is marked as theirs, and the figures in them."""

import math
import re
from collections.abc import Iterable
from datetime import date

from app.core.figures import Figure
from app.text.contacts import masked

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NAME_CHARS = 80
_PLAIN_WORDS = 2
_NOTHING = 1e-9  # what is left when two equal shares are subtracted


class UserText(str):
    """A name that users wrote, or that their texts gave."""

    __slots__ = ()


Sentence = list[str]


def sentence(template: str, **values: str) -> Sentence:
    """`values` take the place of their {names}, and stay parts of their own."""
    parts = re.split(r"\{(\w+)\}", template)
    return [values[part] if place % 2 else part for place, part in enumerate(parts)]


def own(name: str | None) -> UserText:
    name = masked(name or "(blank)")
    return UserText(name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS] + "…")


def column(name: str | None) -> str:
    """A short name reads as a part of the sentence. A survey's question needs quotation marks."""
    return name if name and len(name.split()) <= _PLAIN_WORDS and len(name) < 30 else own(name)


def listed(items: Iterable[Sentence], last: str = "and") -> Sentence:
    *others, final = items
    joined = [part for item in others for part in (*item, ", ")][:-1]
    return [*joined, f" {last} ", *final] if others else final


def with_quotation_marks(parts: Sentence) -> Sentence:
    return [
        each
        for part in parts
        for each in (("“", part, "”") if isinstance(part, UserText) else [part])
    ]


def as_text(parts: Sentence) -> str:
    return "".join(with_quotation_marks(parts))


def printable(text: str) -> str:
    """Without what XML cannot hold, or what would turn the text around it."""
    return _UNPRINTABLE.sub(" ", text)


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    if share < 0.001:
        return "<0.1%" if share > _NOTHING else "0%"
    return format(Figure(share), ".1%" if share < 0.0995 else ".0%")


def points(difference: float) -> str:
    size = 100 * abs(difference)
    return f"{Figure(size):.{1 if size < 9.95 else 0}f} points"


def amount(value: float | None, scale: float, *, signed: bool = False) -> str:
    """With the decimals that show three digits of `scale`."""
    if value is None:
        return "–"
    places = min(max(2 - math.floor(math.log10(abs(scale) or 1)), 0), 8)
    return f"{Figure(value):{'+' * signed}z,.{places}f}".replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def day(when: date) -> str:
    return f"{when.day} {when:%B} {when.year}"


def period(label: str | None, *, short: bool = False) -> str:
    if label and (month := re.fullmatch(r"(\d{4})-(\d\d)", label)):
        return f"{date(2000, int(month[2]), 1):{'%b' if short else '%B'}} {month[1]}"
    if label and (quarter := re.fullmatch(r"(\d{4})-(Q\d)", label)):
        return f"{quarter[2]} {quarter[1]}"
    if label and re.fullmatch(r"\d{4}-(W\d\d|\d\d-\d\d)", label):
        first = date.fromisoformat(label)
        is_week = "W" in label
        return (
            f"{first.day} {first:%b} {first.year}"
            if short
            else "the week of " * is_week + day(first)
        )
    return f"the {label}" if label and label.endswith("s") and not short else label or ""
