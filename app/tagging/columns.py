"""A tagged corpus's columns as arrays: a code for each row's cell, or a time for its date."""

import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Select, Text, cast, func, select, type_coerce

from app.core.errors import Problem, quoted
from app.corpora.columns import role_of
from app.corpora.rows import read_sizes, steps
from app.corpora.tables import HAS_SMALL_META, DocumentRow
from app.corpora.values.grouping import CELL_CHARS, Grouping, group_cells
from app.corpora.values.headers import folded
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.tagging.tagging import Tagging

_BATCH_ROWS = 5_000
_CHOICES_LISTED = 100


@dataclass(frozen=True)
class Column:
    name: str  # as the corpus spells it
    values: list[str]  # the first is "", for rows where it is blank or missing
    codes: NDArray[np.int64]  # D: positions in `values`

    @cached_property
    def nbytes(self) -> int:
        return self.codes.nbytes + sum(map(sys.getsizeof, self.values))

    def sizes(self, rows: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many of `rows` have each of `values`."""
        return np.bincount(self.codes[rows], minlength=len(self.values))

    def counts(self, rows: NDArray[np.bool_]) -> dict[str, int]:
        sizes = self.sizes(rows).tolist()
        return {cell: n for cell, n in zip(self.values, sizes, strict=True) if n}


def spelled(tagging: Tagging, name: str) -> str:
    """As in an upload's fields, case and spacing matter only where two columns differ by them."""
    columns = tagging.corpus.columns
    if name in columns:
        return name
    return next((column for column in columns if folded(column) == folded(name)), name)


def load_column(tagging: Tagging, name: str, *, field: str = "column") -> Column:
    name, table, corpus = spelled(tagging, name), tagging.assignments, tagging.corpus
    n_serials = table.last_serial + 1
    whole = tagging.context.cache.grown(
        ("column", corpus.id, corpus.n_erased, name),
        lambda known: len(known.codes) >= n_serials,
        partial(_read_more, tagging, name, field),
    )
    # The cache may hold later rows too, whose values come last.
    n_values = whole.codes[:n_serials].max(initial=0) + 1
    return Column(name, whole.values[:n_values], whole.codes[table.serials])


def load_grouping(tagging: Tagging, column: Column) -> Grouping:
    """From all rows, so that a cell has the same groups whichever rows are asked for."""

    def group() -> Grouping:
        sizes = column.sizes(tagging.current).tolist()
        return group_cells(dict(zip(column.values, sizes, strict=True)), column.name)

    corpus = tagging.corpus
    key = ("grouping", tagging.tagging_id, corpus.version, corpus.n_erased, column.name)
    return tagging.context.cache.get(key, group)


def _read_more(tagging: Tagging, name: str, field: str, known: Column | None) -> Column:
    """The column with a code for each serial. Only the rows that `known` lacks are read."""
    before = known or Column(name, [""], np.zeros(0, np.int64))
    by_serial = np.pad(before.codes, (0, tagging.assignments.last_serial + 1 - len(before.codes)))
    codes, names = {value: code for code, value in enumerate(before.values)}, dict[str, None]()
    meta = type_coerce(DocumentRow.meta, Text)
    for serials, rows in _read_as_json(tagging, len(before.codes), meta):
        if name not in names:
            names |= dict.fromkeys(chain.from_iterable(rows))
        values = [as_text(row.get(name)) for row in rows]
        # Values are numbered in the order of their serials, however the rows were fetched.
        code_of = {
            value: codes.setdefault(value.strip()[:CELL_CHARS], len(codes))
            for value in dict.fromkeys(values[i] for i in np.argsort(serials).tolist())
        }
        by_serial[serials] = [code_of[value] for value in values]
    if not known and name not in names and not _came_later(tagging, name):
        raise _unknown(name, list(names)[:_CHOICES_LISTED], field)
    return Column(name, list(codes), by_serial)


def _came_later(tagging: Tagging, name: str) -> bool:
    """A column that only other versions' rows have is blank in these, not unknown."""
    role = role_of(name, ReadAs.model_validate(tagging.corpus.read_as))
    return name in tagging.corpus.columns and role == "metadata"


def load_times(
    tagging: Tagging,
    key: Hashable,
    unit: str,
    time_of: Callable[..., str],
    *columns: ColumnElement[str],
    has_cells: bool = False,
) -> NDArray[np.datetime64]:
    """D: `time_of` each row's JSON `columns`. After an append, only the new rows are read."""
    table, corpus = tagging.assignments, tagging.corpus

    def read_more(known: NDArray[np.datetime64] | None) -> NDArray[np.datetime64]:
        by_serial, first = np.full(table.last_serial + 1, "NaT", f"M8[{unit}]"), 0
        if known is not None:
            by_serial[: (first := len(known))] = known
        for serials, *cells in _read_as_json(tagging, first, *columns, has_cells=has_cells):
            by_serial[serials] = np.array(list(map(time_of, *cells)), by_serial.dtype)
        return by_serial

    key = (key, corpus.id, corpus.n_erased)
    whole = tagging.context.cache.grown(key, lambda had: len(had) > table.last_serial, read_more)
    return whole[table.serials]


def _read_as_json(
    tagging: Tagging, first_serial: int, *columns: ColumnElement[str], has_cells: bool = False
) -> Iterator[list[list[Any]]]:
    """Batches of the tagged rows: a list of serials, then a list for each of the JSON `columns`.

    A batch comes as one JSON text: fetching and parsing rows singly takes several times as long.
    Unless `has_cells`, the columns come from a row's date and metadata, which an index may hold.
    """
    row, n_serials, width = DocumentRow, tagging.assignments.last_serial + 1, len(columns) + 1
    joined: ColumnElement[str] = cast(row.serial, Text)
    for column in columns:
        joined += "," + column
    query = select(func.aggregate_strings(joined, ",")).where(row.corpus_id == tagging.corpus.id)

    def between(first: int, last: int) -> Select[str]:
        return query.where(row.serial.between(first, last))

    def read(some: Select[str]) -> list[list[Any]]:
        with tagging.context.db.read() as session:
            parsed = orjson.loads(f"[{session.scalar(some) or ''}]")
        return [parsed[place::width] for place in range(width)]

    for start in range(first_serial, n_serials, _BATCH_ROWS):
        n_rows = min(_BATCH_ROWS, n_serials - start)
        block = between(start, start + n_rows - 1)
        if not has_cells and len((batch := read(block.where(HAS_SMALL_META)))[0]) == n_rows:
            yield batch
            continue
        for step in steps(read_sizes(tagging.context.db, block.order_by(row.serial), row.serial)):
            yield read(between(step[0], step[-1]))
    tagging.check_still_there()


def _unknown(name: str, choices: list[str], field: str) -> Problem:
    known = f"They have {', '.join(map(quoted, choices))}." if choices else "They have none."
    message = f"the tagged rows have no metadata column {quoted(name)}. {known}"
    return invalid(field, message, choices=choices)
