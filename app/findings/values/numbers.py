"""Numbers as people store them: "4", "4,5", "1,234.5", "4/5", "9 - very likely", "3 hours".

A cell is read with its column, which shows what the decimal mark and the unit are.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from app.readers.tables.cells import is_placeholder

Mark = Literal["point", "comma"]
Fault = Literal["blank", "unreadable", "ambiguous"]

_MAX_CHARS = 200
_DIGITS = r"[.,]?\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:e[+-]?\d{1,3})?"
_CELL = re.compile(
    rf"'?(?P<sign>[+-]?) ?(?P<currency>[$€£¥₹]?) ?(?P<later_sign>-?)(?P<digits>{_DIGITS})\.?"
    r"(?: ?(?:/|out of|of|von|sur|de|su|van) ?(?P<scale>\d+)(?:[.,]0)?)?"
    r" ?(?P<unit>(?:[^\W\d]|[%$€£¥₹★+])(?:[^\W\d]|[ .,'’])*)?"
    r"(?: ?[-:=(),] ?[^\d .,+-]\D*)?"
)
_LABEL_FIRST = re.compile(r"\D+?(?:\((?P<inside>[^()]+)\)| [-=] (?P<after>\d+))")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
_STARS = re.compile("[★⭐]+☆*")
_SIGNS = str.maketrans({"−": "-", "–": "-", "—": "-", "٫": ".", "٬": "'", "\ufe0f": None})
_GROUPED = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:{point}\d+)?")
    for mark, group, point in (("point", "[, '’]", r"\."), ("comma", "[. '’]", ","))
}
_MULTIPLES = ("k", "mn", "bn", "thousand", "million")
SHORT_SCALE = frozenset(range(11))
# What surveys store for "don't know" or "refused", beside such a scale.
_NO_ANSWER_CODES = (-999, -99, -98, -9, 77, 88, 97, 98, 99, 998, 999, 9999)
_LARGEST = 1e30  # the statistics take fourth powers


class Numbers(NamedTuple):
    """By cell. Each is in one of the two."""

    values: dict[str, float]
    faults: dict[str, Fault]
    unit: str | None
    undecided: list[str]  # the ambiguous cells that knowing the decimal mark would settle


class _Parsed(NamedTuple):
    by_mark: dict[str, float]  # under each decimal mark that it could have
    scale: str = ""
    word: str = ""  # a unit, or a label such as "good"


def read_numbers(
    cells: Mapping[str, int], mark: Mark | None = None, usual_mark: Mark | None = None
) -> Numbers:
    """`cells` has each one's count. `usual_mark` holds if no cell shows which it is."""
    parsed = {cell: found for cell in cells if (found := _parse(cell))}
    shown = {next(iter(found.by_mark)) for found in parsed.values() if len(found.by_mark) == 1}
    unit, scale = _unit(parsed, cells), _commonest({c: f.scale for c, f in parsed.items()}, cells)
    values: dict[str, float] = {}
    undecided = []
    for cell, found in parsed.items():
        readings = set(found.by_mark.values())
        if len(readings) > 1:
            usual = {usual_mark} if "," not in cell else set()
            marks = {mark} if mark else shown or usual
            readings = {n for its, n in found.by_mark.items() if its in marks}
        if len(readings) != 1:
            undecided.append(cell)
        elif found.scale in ("", scale) and _is_in(found.word, unit):
            values[cell] = readings.pop()
    answers = set(values.values()).difference(_NO_ANSWER_CODES)
    if len(answers) > 2 and answers <= SHORT_SCALE:
        values = {cell: value for cell, value in values.items() if value in answers}
    faults = {cell: _fault(cell, parsed) for cell in cells if cell not in values}
    return Numbers(values, faults, unit or (f"out of {scale}" if scale else None), undecided)


def _fault(cell: str, parsed: Mapping[str, _Parsed]) -> Fault:
    if cell in parsed:
        return "ambiguous"
    return "blank" if is_placeholder(cell) else "unreadable"


def _parse(cell: str) -> _Parsed | None:
    if len(cell) > _MAX_CHARS:
        return None
    text = " ".join(unicodedata.normalize("NFKC", cell).translate(_SIGNS).lower().split())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(int, clock.groups())
        return _Parsed(dict.fromkeys(_GROUPED, hours + minutes / 60 + seconds / 3600), "", "hours")
    if _STARS.fullmatch(text):
        return _Parsed(dict.fromkeys(_GROUPED, len(text.rstrip("☆"))))
    match = _CELL.fullmatch(text)
    if not match and (labelled := _LABEL_FIRST.fullmatch(text)):
        match = _CELL.fullmatch(labelled["inside"] or labelled["after"])
    if not match:
        return None
    sign = -1 if "-" in match["sign"] + match["later_sign"] else 1
    digits, _, exponent = match["digits"].partition("e")
    by_mark = {}
    for mark, pattern in _GROUPED.items():
        if pattern.fullmatch(digits):
            whole, _, part = digits.partition("." if mark == "point" else ",")
            whole = "".join(filter(str.isdigit, whole))
            by_mark[mark] = sign * float(f"{whole}.{part}e{exponent or 0}")
    if not by_mark or not all(abs(number) < _LARGEST for number in by_mark.values()):
        return None
    word = (match["unit"] or match["currency"]).strip(" .,")
    return _Parsed(by_mark, match["scale"] or "", word)


def _unit(parsed: Mapping[str, _Parsed], cells: Mapping[str, int]) -> str:
    """A unit goes with several numbers. A label goes with one, or with a band of a short scale."""
    numbers = defaultdict(set)
    for found in parsed.values():
        numbers[found.word].add(min(found.by_mark.values()))
    spread = {word: its for word, its in numbers.items() if word and len(its) > 1}
    in_order = [n for band in sorted(map(sorted, spread.values())) for n in band]
    if len(spread) > 1 and in_order == sorted(SHORT_SCALE.intersection(in_order)):
        return ""
    return _commonest({cell: f.word for cell, f in parsed.items() if f.word in spread}, cells)


def _commonest(by_cell: Mapping[str, str], cells: Mapping[str, int]) -> str:
    counts = Counter[str]()
    for cell, value in by_cell.items():
        if value:
            counts[value] += cells[cell]
    return counts.most_common(1)[0][0] if counts else ""


def _is_in(word: str, unit: str) -> bool:
    """As "h", "hr" and "hour" are in "hours": the shorter has its letters in the longer."""
    if word in _MULTIPLES:
        return False
    short, long = sorted((word, unit), key=len)
    letters = iter(long)
    return long.startswith(short[:1]) and all(letter in letters for letter in short)
