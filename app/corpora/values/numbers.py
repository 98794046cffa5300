"""Numbers as people store them: "4", "4,5", "1,234.5", "4/5", "9 - very likely", "3 hours".

A cell is read with its column, which shows what the decimal mark and the unit are, and which
numbers are codes for no answer.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from app.corpora.values.headings import ends_at_ten, kind_of
from app.corpora.values.no_answers import NO_ANSWER, UNDECIDED, codes_among
from app.readers.tables.cells import is_placeholder

Mark = Literal["point", "comma"]
Fault = Literal["blank", "no_answer", "unreadable", "ambiguous"]

_MAX_CHARS = 200
_DIGITS = r"[.,]?\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*(?:e[+-]?\d{1,3})?"
_CELL = re.compile(
    rf"'?(?P<sign>[+-]?) ?(?P<currency>[$€£¥₹]?) ?(?P<later_sign>-?)(?P<digits>{_DIGITS})\.?"
    r"(?: ?(?:/|out of|of|von|sur|de|su|van) ?(?P<scale>\d+)(?:[.,]0)?)?"
    r" ?(?P<unit>(?:[^\W\d]|[%$€£¥₹★+])(?:[^\W\d]|[ .,'’])*)?"
    r"(?: ?[-:=(),] ?[^\d .,+-]\D*)?"
)
_LABEL_FIRST = re.compile(r"\D+?(?:\((?P<inside>[^()]+)\)| [-=] (?P<after>\d+))")
_LABELLED_END = re.compile(r"\s*[^\W\d]\D{2,80}(\d{1,2})\s*")
# A label with digits, as in "5 - 5 stars" or "2 - 18-24". "1 - 5 years" is a range.
_NUMBER_FIRST = re.compile(r"(?P<number>-?\d{1,3}) [-=] (?:(?P<other>\d+)[^\d+]*|.*\d.*)")
_AFTER_SCALE = re.compile(r"(6|8|11) ?[-–:=.(] ?(?!.*\b(more|over|above|plus)\b)\D+")
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
_STARS = re.compile("[★⭐]+☆*")
_SIGNS = str.maketrans({"−": "-", "–": "-", "—": "-", "٫": ".", "٬": "'", "\ufe0f": None})
_GROUPED = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})(?:{point}\d+)?")
    for mark, group, point in (("point", "[, '’]", r"\."), ("comma", "[. '’]", ","))
}
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "mn": 1e6, "million": 1e6, "bn": 1e9}
_LARGE_AMOUNT = re.compile(r"[$€£¥₹]|\d ?(k|bn)$", re.IGNORECASE)
_SECONDS = {
    word: seconds
    for words, seconds in [
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3_600),
        ("d day days", 86_400),
        ("w wk wks week weeks", 604_800),
    ]
    for word in words.split()
}
_SPAN = re.compile(rf"(\d{{1,9}}) ?({'|'.join(_SECONDS)})(?![^\W\d])")
_SPANS = re.compile(rf"(?:{_SPAN.pattern},? ?){{2,}}")  # "2h 30m"
_CURRENCIES = frozenset("$€£¥₹")
_SURE_UNITS = {*_CURRENCIES, "%", "months", "years"}
_LARGEST = 1e30  # the statistics take fourth powers


class Numbers(NamedTuple):
    """A column's cells as numbers. Each cell is in either `values` or `faults`."""

    values: dict[str, float]
    faults: dict[str, Fault]
    unit: str | None
    undecided: list[str]  # the ambiguous cells that knowing the decimal mark would settle

    def n_answered(self, cells: Mapping[str, int]) -> int:
        """The rows that are neither blank nor say that there is no answer."""
        return sum(n for c, n in cells.items() if self.faults.get(c) not in ("blank", "no_answer"))


class _Parsed(NamedTuple):
    by_mark: dict[str, float]  # under each decimal mark that it could have
    scale: str = ""
    word: str = ""  # a unit, or a label such as "good"

    @property
    def number(self) -> float:
        return min(self.by_mark.values())

    @property
    def is_whole(self) -> bool:
        return all(float(number).is_integer() for number in self.by_mark.values())


def read_numbers(
    cells: Mapping[str, int],
    name: str = "",
    mark: Mark | None = None,
    usual_mark: Mark | None = None,
) -> Numbers:
    """Read a column, given each cell's count. `usual_mark` holds if no cell shows the mark."""
    # Beside "500k" or a currency, "2m" is two million and not two minutes.
    multiples = _MULTIPLES | ({"m": 1e6} if any(map(_LARGE_AMOUNT.search, cells)) else {})
    parsed = {cell: found for cell in cells if (found := _parse(cell, multiples))}
    parsed |= _labelled_ends(cells, parsed)
    refusals = _refusals(cells, parsed)
    answers = {cell: found for cell, found in parsed.items() if cell not in refusals}
    shown = {next(iter(found.by_mark)) for found in answers.values() if len(found.by_mark) == 1}
    unit = _unit(answers, cells, name)
    scale = _commonest({cell: found.scale for cell, found in answers.items()}, cells)
    # Where no cell has decimals and some are in the hundreds, "1,234" has thousands.
    has_hundreds = not shown and any(
        100 <= abs(f.number) < 1000 and f.is_whole for f in answers.values()
    )
    values: dict[str, float] = {}
    undecided = []
    for cell, found in answers.items():
        readings = set(found.by_mark.values())
        if len(readings) > 1:
            usual = {usual_mark} if "," not in cell else set()
            marks = {mark} if mark else shown or usual
            is_thousands = has_hundreds and not marks - {None}
            read = {n for its, n in found.by_mark.items() if its in marks}
            readings = {max(readings, key=abs)} if is_thousands else read
        if len(readings) != 1:
            undecided.append(cell)
        elif found.word in _SECONDS and unit in _SECONDS:
            values[cell] = readings.pop() * _SECONDS[found.word] / _SECONDS[unit]
        elif found.scale in ("", scale) and _is_in(found.word, unit):
            values[cell] = readings.pop()

    counts = Counter[float]()
    for cell, value in values.items():
        counts[value] += cells[cell]
    kind = "price" if unit in _CURRENCIES else kind_of(name)
    codes, strays = codes_among(counts, kind, float(scale or 10 * ends_at_ten(name)))
    # A bare 6 is a code too, if "6 - Not applicable" comes after the last step of the scale.
    ends = min(counts.keys() - codes, default=0), max(counts.keys() - codes, default=0)
    labelled = {parsed[cell].number for cell in refusals & parsed.keys()}.intersection(ends)
    refusals |= {c for c, v in values.items() if v in labelled and not any(map(str.isalpha, c))}
    # "99 hours" and "99%" are never codes.
    refusals |= {c for c, v in values.items() if v in codes and not (unit and parsed[c].word)}
    values = {c: v for c, v in values.items() if c not in refusals and v not in strays}
    faults = {cell: _fault(cell, parsed, refusals) for cell in cells if cell not in values}
    return Numbers(values, faults, unit or (f"out of {scale}" if scale else None), undecided)


def _labelled_ends(cells: Mapping[str, int], parsed: Mapping[str, _Parsed]) -> dict[str, _Parsed]:
    """Read the worded ends of a scale, such as "Extremely likely 10" beside a plain 9."""
    steps = {found.number for found in parsed.values() if 0 <= found.number <= 10}
    if len(steps) < 2:
        return {}
    return {
        cell: _Parsed(dict.fromkeys(_GROUPED, int(end[1])))
        for cell in cells
        if cell not in parsed and (end := _LABELLED_END.fullmatch(cell))
        if int(end[1]) <= 10 and steps & {int(end[1]) - 1, int(end[1]) + 1}
    }


def _refusals(cells: Mapping[str, int], parsed: Mapping[str, _Parsed]) -> set[str]:
    """Return the cells whose words say that there is no answer, whatever their number."""
    found = {cell for cell in cells if NO_ANSWER.search(cell[:_MAX_CHARS].lower())}
    steps = [each.number for cell, each in parsed.items() if cell not in found]
    low, high = min(steps, default=0), max(steps, default=0)
    inside = {cell for cell in found if cell in parsed and low < parsed[cell].number < high}
    # The only label may be on the step after a whole scale, as in 1 to 5 and "6 - No experience".
    worded = [cell for cell in parsed if cell not in found and any(map(str.isalpha, cell))]
    last = _AFTER_SCALE.fullmatch(worded[0].lower()) if len(worded) == 1 else None
    if last and set(steps) - {0} == set(range(1, int(last[1]) + 1)):
        found.update(worded)
    return found - {cell for cell in inside if UNDECIDED.search(cell.lower())}


def _fault(cell: str, parsed: Mapping[str, _Parsed], refusals: set[str]) -> Fault:
    if cell not in parsed and is_placeholder(cell):
        return "blank"
    return "no_answer" if cell in refusals else "ambiguous" if cell in parsed else "unreadable"


def _parse(cell: str, multiples: Mapping[str, float]) -> _Parsed | None:
    if len(cell) > _MAX_CHARS:
        return None
    text = " ".join(unicodedata.normalize("NFKC", cell).translate(_SIGNS).lower().split())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = map(int, clock.groups())
        return _Parsed(dict.fromkeys(_GROUPED, hours + minutes / 60 + seconds / 3600), "", "hours")
    if _SPANS.fullmatch(text):
        seconds = sum(int(n) * _SECONDS[word] for n, word in _SPAN.findall(text))
        return _Parsed(dict.fromkeys(_GROUPED, seconds / 3600), "", "hours")
    if _STARS.fullmatch(text):
        return _Parsed(dict.fromkeys(_GROUPED, len(text.rstrip("☆"))))
    match = _CELL.fullmatch(text)
    if not match and (labelled := _LABEL_FIRST.fullmatch(text)):
        match = _CELL.fullmatch(labelled["inside"] or labelled["after"])
    if not match and (labelled := _NUMBER_FIRST.fullmatch(text)):
        is_range = labelled["other"] and int(labelled["other"]) != int(labelled["number"])
        match = None if is_range else _CELL.fullmatch(labelled["number"])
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
    if times := multiples.get(word):
        by_mark, word = {mark: times * n for mark, n in by_mark.items()}, match["currency"]
    return _Parsed(by_mark, match["scale"] or "", word)


def _unit(parsed: Mapping[str, _Parsed], cells: Mapping[str, int], name: str) -> str:
    """Find the column's unit: a word that goes with its whole range, and not one band of it."""
    if times := {cell: f.word for cell, f in parsed.items() if f.word in _SECONDS}:
        named = (word for word in re.findall("[a-z]{3,}", name.lower()) if word in _SECONDS)
        return next(named, _commonest(times, cells))
    numbers = defaultdict(set)
    for found in parsed.values():
        numbers[found.word].add(found.number)
    ranks = {n: rank for rank, n in enumerate(sorted({f.number for f in parsed.values()}))}
    units = {
        word
        for word, its in numbers.items()
        if len(its) > 1
        and (word in _SURE_UNITS or ranks[max(its)] - ranks[min(its)] >= 2 / 3 * len(ranks))
    }
    return _commonest({cell: f.word for cell, f in parsed.items() if f.word in units}, cells)


def _commonest(by_cell: Mapping[str, str], cells: Mapping[str, int]) -> str:
    counts = Counter[str]()
    for cell, value in by_cell.items():
        if value:
            counts[value] += cells[cell]
    return counts.most_common(1)[0][0] if counts else ""


def _is_in(word: str, unit: str) -> bool:
    """Whether one abbreviates the other, as "h", "hr" and "hour" do "hours"."""
    short, long = sorted((word, unit), key=len)
    letters = iter(long)
    return long.startswith(short[:1]) and all(letter in letters for letter in short)
