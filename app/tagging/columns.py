"""One metadata column of a tagged corpus, as a code for each row."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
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
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.tagging.tagging import Tagging

_BATCH_ROWS = 5_000
_CHOICES_LISTED = 100
_EXAMPLES, _EXAMPLE_CHARS = 3, 40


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
    name = spelled(tagging, name)
    key = ("column", tagging.tagging_id, tagging.corpus.n_erased, name)
    return tagging.context.cache.get(key, lambda: _read(tagging, name, field))


def load_grouping(tagging: Tagging, column: Column) -> Grouping:
    """From all rows, so that a cell has the same groups whichever rows are asked for."""

    def group() -> Grouping:
        sizes = column.sizes(tagging.current).tolist()
        return group_cells(dict(zip(column.values, sizes, strict=True)), column.name)

    corpus = tagging.corpus
    key = ("grouping", tagging.tagging_id, corpus.version, corpus.n_erased, column.name)
    return tagging.context.cache.get(key, group)


def examples(counts: Mapping[str, int], most: int = _EXAMPLES) -> str:
    """To follow a number in a sentence: the commonest cells that are not empty."""
    cells = [cell for cell, _ in Counter(counts).most_common(most + 2) if cell]
    listed = ", ".join(quoted(cell, _EXAMPLE_CHARS) for cell in cells[:most])
    return f" ({listed}{' and others' * (len(cells) > most)})" if cells else ""


def _read(tagging: Tagging, name: str, field: str) -> Column:
    serials = tagging.assignments.serials
    by_serial = np.zeros(serials.max() + 1, np.int64)
    codes, names = {"": 0}, dict[str, None]()
    for batch_serials, rows in read_as_json(tagging, type_coerce(DocumentRow.meta, Text)):
        if name not in names:
            names |= dict.fromkeys(chain.from_iterable(rows))
        values = [as_text(row.get(name)) for row in rows]
        code_of = {
            value: codes.setdefault(value.strip()[:CELL_CHARS], len(codes))
            for value in dict.fromkeys(values)
        }
        by_serial[batch_serials] = [code_of[value] for value in values]
    if name not in names and not _came_later(tagging, name):
        raise _unknown(name, list(names)[:_CHOICES_LISTED], field)
    return Column(name, list(codes), by_serial[serials])


def _came_later(tagging: Tagging, name: str) -> bool:
    """A column that only other versions' rows have is blank in these, not unknown."""
    role = role_of(name, ReadAs.model_validate(tagging.corpus.read_as))
    return name in tagging.corpus.columns and role == "metadata"


def read_as_json(
    tagging: Tagging, *columns: ColumnElement[str], has_cells: bool = False
) -> Iterator[list[list[Any]]]:
    """Batches of the tagged rows: a list of serials, then a list for each of the JSON `columns`.

    A batch comes as one JSON text: fetching and parsing rows singly takes several times as long.
    Unless `has_cells`, the columns come from a row's date and metadata, which an index may hold.
    """
    row, n_serials, width = (
        DocumentRow,
        int(tagging.assignments.serials.max()) + 1,
        len(columns) + 1,
    )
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

    for start in range(0, n_serials, _BATCH_ROWS):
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
    detail = f"{field}: the tagged rows have no metadata column {quoted(name)}. {known}"
    return Problem("invalid_request", detail, field=field, choices=choices)
