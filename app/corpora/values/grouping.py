"""The groups that a column's cells name. Trends, filters, comparisons and the report share them."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.corpora.values.headings import kind_of
from app.corpora.values.lists import options_in
from app.corpora.values.numbers import Numbers, read_numbers
from app.corpora.values.spellings import blanks_among, plain_form

CELL_CHARS = 2_000  # as much of a cell is read, which leaves room for a list of long options
_NAME_CHARS = 500
_MAX_GROUPS = 100
_MOST_SCORES = 1_000  # spellings: a column with more holds no scale
_BARE = re.compile(r"-?(?:0|[1-9]\d*)(?:[.,]\d+)?")
_LEADING_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
# "1A" and "01" are names, though they start with a number.
_NAME = re.compile(r"0\d|\d+(?:[^\W\d]{1,2}|\+)$")


@dataclass(frozen=True)
class Grouping:
    names: list[str]  # numbers by size, then words by the alphabet, then "" for the blank
    members: csr_array  # cells x groups: 1 where a cell counts for a group
    places: dict[str, int]  # in `names`, by the plain form of each spelling
    spellings: dict[str, int]  # the rows of each spelling that is not its group's name
    no_answers: frozenset[str]  # the names that stand for no answer, in a column of scores

    @cached_property
    def nbytes(self) -> int:
        texts = sum(map(sys.getsizeof, [*self.names, *self.places, *self.spellings]))
        return int(texts + 3 * self.members.data.nbytes)

    @property
    def n_values(self) -> int:
        return len(self.names) - ("" in self.places)

    @property
    def overlaps(self) -> bool:
        return bool(self.members.nnz > self.members.shape[0])

    def find(self, value: str) -> int | None:
        """The group that `value` names, in any spelling."""
        value = value.strip()[:_NAME_CHARS]
        if (form := plain_form(value)) not in self.places and blanks_among([value]):
            form = ""
        return self.places.get(form)

    def cells_with(self, cells: Sequence[str], value: str) -> NDArray[np.bool_]:
        """Which of the grouped `cells` a filter for `value` keeps."""
        if (place := self.find(value)) is not None:
            return np.asarray(self.members[:, [place]].toarray()[:, 0] > 0)
        # The value may be a whole list, which finds the cells that have just those options.
        has_it, form = np.diff(self.members.indptr) > 1, plain_form(value)
        has_it[has_it] = [plain_form(cell) == form for cell in compress(cells, has_it)]
        return np.asarray(has_it)

    def suits_groups(self, n_filled: int) -> bool:
        """Whether it has a readable number of values, which recur in that many rows."""
        return 2 <= self.n_values <= min(_MAX_GROUPS, n_filled / 2)


def group_cells(counts: Mapping[str, int], name: str) -> Grouping:
    """Group a column's cells. `counts` has each one's rows, in the order that `members` gets."""
    options = {c: [each[:_NAME_CHARS] for each in its] for c, its in options_in(counts).items()}
    spellings = Counter[str]()
    for cell, its in options.items():
        spellings.update(dict.fromkeys(its or [""], counts[cell]))
    blanks = blanks_among(spellings)
    # The commonest come first, so that they name their groups.
    filled = {each: n for each, n in spellings.most_common() if each not in blanks}
    numbers = _scores(filled, name)
    joined = _joined_scores(numbers.values, name)
    forms, first = {each: plain_form(each) for each in filled}, dict[str, str]()
    name_of = {each: first.setdefault(form, each) for each, form in forms.items()}
    name_of = {each: name_of[joined.get(its, its)] for each, its in name_of.items()}
    name_of |= dict.fromkeys(blanks, "")
    names = sorted(set(name_of.values()), key=_order)
    place_of = {group: place for place, group in enumerate(names)}
    rows = [
        sorted({place_of[name_of[each]] for each in its if each in filled}) or [len(names) - 1]
        for its in options.values()
    ]
    starts = np.cumsum([0, *map(len, rows)])
    entries = np.ones(starts[-1]), np.array([place for row in rows for place in row], int), starts
    places = {form: place_of[name_of[each]] for each, form in forms.items()}
    return Grouping(
        names,
        csr_array(entries, (len(rows), len(names))),
        places | ({"": len(names) - 1} if blanks else {}),
        {each: n for each, n in filled.items() if n and name_of[each] != each},
        frozenset(name_of[each] for each, why in numbers.faults.items() if why == "no_answer"),
    )


def _scores(counts: Mapping[str, int], column: str) -> Numbers:
    """Empty unless most of the column is numbers."""
    numbers = read_numbers(counts if len(counts) <= _MOST_SCORES else {}, column)
    is_numeric = 2 * sum(counts[each] for each in numbers.values) > numbers.n_answered(counts)
    return numbers if is_numeric else Numbers({}, {}, None, [])


def _joined_scores(numbers: Mapping[str, float], column: str) -> dict[str, str]:
    """Map spellings of one score, such as "9/10" and "9 - very likely", to "9"."""
    alike, is_score = defaultdict(list), kind_of(column) == "score"
    for each, number in numbers.items():
        is_step = abs(number) <= 100 and (2 * number).is_integer()
        if is_score or (is_step and not _NAME.match(each)):
            alike[number].append(each)
    joined: dict[str, str] = {}
    for spellings in alike.values():
        bare = [each for each in spellings if _BARE.fullmatch(each)]
        if bare or is_score or any("/" in each for each in spellings):
            joined |= dict.fromkeys(spellings, (bare or spellings)[0])
    return joined


def _order(name: str) -> tuple[bool, float, str, str]:
    start = _LEADING_NUMBER.match(_THOUSANDS.sub("", name))
    number = float(start[0].replace(",", ".")) if start else math.inf
    return not name, number, name.casefold(), name
