"""Cells that list several options, as a survey's "tick all that apply" does.

A comma also stands in "Smith, John" and in "Yes, often". So a mark separates options only if its
column shows it: the same parts recur alone, and in changing company.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain, pairwise

import orjson

from app.corpora.values.spellings import blanks_among, plain_form
from app.readers.tables.roles import as_text

Parts = tuple[str, ...]

_SLASH = r"(?<!\d) / | / (?!\d)|(?<=\S\S)/(?=[^\W\d]{2})"  # not that of "N/A" or "9/10"
_MARKS = (r";#?|；", r"\|", r"[\r\n\t]", "、", "[·•]", r"(?<=\S\S)#(?=\w)", _SLASH)
_COMMA = r"(?<!\d),|,(?!\d)|[，،]"  # between digits it belongs to a number
_LISTED_DIGITS = re.compile(r"\d+(?:,\d{1,2}){2,}")
_WHOLE = r'\([^()]*\)|（[^（）]*）|\[[^\[\]]*\]|"[^"]*"'
_PYTHON_ITEM = r"'([^']*)'" + r'|"([^"]*)"'
_PYTHON_LIST = re.compile(rf"\[(?:(?:{_PYTHON_ITEM}),? ?)+\]")
_CELLS_JUDGED = 2_000
_FEW_OPTIONS = 100
_RECURS = 3  # rows


def options_in(counts: Mapping[str, int]) -> dict[str, Parts]:
    """Split each cell into its options, which is usually the cell itself. `counts` are of rows."""
    options = {cell: items_of(cell) for cell in counts}
    has_digits = any(_LISTED_DIGITS.fullmatch(cell) for cell in counts)
    marks, everything = (*_MARKS, "," if has_digits else _COMMA), " ".join(counts)
    for mark in (mark for mark in marks if re.search(mark, everything)):
        parts = Counter[str]()
        for cell, its in options.items():
            for part in its:
                parts[part] += counts[cell]
        if split := _splitter(parts, mark):
            options = {cell: tuple(chain(*map(split, its))) for cell, its in options.items()}
    return options


def items_of(cell: str) -> Parts:
    """Return the items of a list in JSON or as pandas writes one, or else the cell itself."""
    if cell.startswith("["):
        with suppress(orjson.JSONDecodeError):
            return tuple(as_text(item).strip() for item in orjson.loads(cell))
        if _PYTHON_LIST.fullmatch(cell):
            return tuple("".join(item).strip() for item in re.findall(_PYTHON_ITEM, cell))
    return (cell,)


def _splitter(counts: Counter[str], mark: str) -> Callable[[str], Parts] | None:
    """Return a function that splits a cell at `mark`, or None if that separates no options."""
    judged, marks = (+counts).most_common(_CELLS_JUDGED), finder(mark)
    lists = Counter[Parts]()
    for cell, n in judged:
        lists[cut_at(cell, marks, set())] += n
    n_parts = sum(n * len(parts) for parts, n in lists.items())
    if len(set(chain(*lists))) > max(_FEW_OPTIONS, n_parts / 2):  # as in prose, they do not recur
        return None
    unsplit = unsplit_pairs(lists) if mark == _COMMA else set()
    forms = Counter[Parts]()
    for cell, n in judged:
        forms[tuple(map(plain_form, cut_at(cell, marks, unsplit)))] += n
    # Microsoft Forms ends every option with a semicolon, even the only one.
    filled = [cell for cell, _ in judged if not blanks_among([cell])]
    is_closed = mark == _MARKS[0] and all(cell.endswith(";") for cell in filled)
    is_list = is_closed or _are_options(forms, may_be_paths=mark == _SLASH)
    return (lambda cell: cut_at(cell, marks, unsplit)) if is_list else None


def finder(mark: str) -> re.Pattern[str]:
    """Return the pattern with which `cut_at` finds `mark`."""
    return re.compile(f"{_WHOLE}|({mark})")


def cut_at(cell: str, marks: re.Pattern[str], unsplit: set[Parts]) -> Parts:
    """Split at each mark outside brackets and quotes, except between the pairs in `unsplit`."""
    ends = [end for found in marks.finditer(cell) if found[1] for end in found.span()]
    spans = zip([0, *ends[1::2]], [*ends[::2], len(cell)], strict=True)
    kept, before = list[tuple[int, int]](), ""
    for start, end in spans:
        if part := cell[start:end].strip():
            is_joined = (plain_form(before), plain_form(part)) in unsplit
            kept.append((kept.pop()[0] if is_joined else start, end))
            before = part
    return tuple(_unquoted(cell[start:end].strip()) for start, end in kept)


def _unquoted(part: str) -> str:
    return part[1:-1] if part.count('"') == 2 and part[0] == part[-1] == '"' else part


def unsplit_pairs(
    lists: Mapping[Parts, int], is_option: Callable[[str], bool] = lambda _: False
) -> set[Parts]:
    """The pairs of parts that are one option, as "Shipping" and "handling and returns" are."""
    sure = {plain_form(part) for part in set(chain(*lists)) if is_option(part)}
    firsts = {plain_form(parts[0]) for parts in lists if parts} | sure
    lasts = {plain_form(parts[-1]) for parts in lists if parts} | sure
    after, before = defaultdict(set), defaultdict(set)
    in_lower_case = Counter[Parts]()
    for parts, n in lists.items():
        for left, right in pairwise(parts):
            a, b = plain_form(left), plain_form(right)
            after[a].add(b)
            before[b].add(a)
            in_lower_case[a, b] += n * (left[0].isupper() and right[0].islower())

    # All that comes before an ending, such as "OR" or "Inc.", is followed by nothing else.
    endings = {b for b, its in before.items() if all(len(after[a]) == 1 for a in its)}
    openings = {a for a, its in after.items() if all(len(before[b]) == 1 for b in its)}

    def is_one(a: str, b: str) -> bool:
        if a not in lasts and b not in firsts:
            return in_lower_case[a, b] > 0 or b in endings or a in openings
        return b not in firsts and len(before[b]) == 1 and in_lower_case[a, b] >= _RECURS

    return {(a, b) for a, others in after.items() for b in others if is_one(a, b)}


def _are_options(lists: Mapping[Parts, int], *, may_be_paths: bool) -> bool:
    several = {parts: n for parts, n in lists.items() if len(parts) > 1}
    firsts = {parts[0] for parts in lists if parts}
    leading = {part for parts in several for part in parts[:-1]}
    following = {part for parts in several for part in parts[1:]}
    # Options combine into more cells than there are of them. Names and addresses do not.
    if not several or len(firsts | following) > len(lists):
        return False
    # "London, UK" beside "UK": a town never follows anything, and a country never leads.
    between = leading & following
    n_between = sum(n for parts, n in several.items() if between.intersection(parts))
    if (may_be_paths or len(leading) > 2) and 4 * n_between < sum(several.values()):
        return False
    # An option that follows a mark also starts other cells, and one before a mark ends others.
    lasts = {parts[-1] for parts in lists if parts}
    also_start = _are_often_in(several, slice(1, None), firsts)
    return also_start and _are_often_in(several, slice(-1), lasts)


def _are_often_in(lists: Mapping[Parts, int], places: slice, wanted: set[str]) -> bool:
    counts = Counter[str]()
    for parts, n in lists.items():
        counts.update(dict.fromkeys(parts[places], n))
    return 4 * sum(counts[part] for part in wanted) >= counts.total()
