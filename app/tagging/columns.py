"""A tagged corpus's columns as arrays: a code for each row's cell, and its day in a time zone."""

import re
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import cached_property, partial
from itertools import chain
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import ColumnElement, Select, Text, case, cast, func, select, type_coerce

from app.core.errors import Problem, quoted
from app.corpora.columns import role_of
from app.corpora.rows import read_sizes, steps
from app.corpora.tables import HAS_SMALL_META, DocumentRow
from app.corpora.values.grouping import CELL_CHARS, Grouping, group_cells
from app.corpora.values.headers import folded
from app.http.schemas import invalid
from app.readers.dates.spellings import parse_date, written_zone
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.tagging.tagging import Tagging

_BATCH_ROWS = 5_000
_CHOICES_LISTED = 100

AS_WRITTEN = "as_written"
TimeZone = Annotated[
    str,
    Field(
        description="Whose calendar to follow: `as_written` for each date's own UTC offset, or a "
        "name such as `UTC` or `Europe/Berlin`. A time without a zone is never moved."
    ),
]

_ISO_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]")
_DAY_CHARS, _SECOND_CHARS = len("2024-03-31"), len("2024-03-31T10:00:00")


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


def _load_times(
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


def find_zone(name: str) -> tzinfo | None:
    """None stands for each date's own."""
    if name in ("UTC", AS_WRITTEN):
        return UTC if name == "UTC" else None
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    examples = f"UTC, America/New_York or {AS_WRITTEN}"
    raise invalid("time_zone", f"{quoted(name)} is no time zone. Write one such as {examples}.")


def local_days(tagging: Tagging, zone: tzinfo | None) -> NDArray[np.datetime64]:
    """D: NaT for no date. Every filter, trend and report takes a row's day from here.

    Dates are stored in UTC. Whether one was written with a zone, and with which, is known only from
    its cell or its header. One without is a clock's time in an unknown place, so it keeps its day.
    """
    if zone is UTC:
        return tagging.assignments.days
    read_as = tagging.corpus.read_as or {}
    date_columns = [read_as.get("date_column")]
    stated = ZoneInfo(name) if (name := read_as.get("time_zone")) else None

    def day_of(moment: str, own: dict[str, Any] | None) -> str:
        if own is None:
            return moment
        cell = _date_cell(own, moment, date_columns)
        if zone is None and _ISO_TIME.match(cell):  # the usual case, quickly
            return cell[:_DAY_CHARS]
        written = written_zone(cell) or (stated if date_columns[0] in own else None)
        return _day(moment, zone or written) if written else moment[:_DAY_CHARS]

    has_time = func.length(DocumentRow.date) > _DAY_CHARS
    cells = case((has_time, type_coerce(DocumentRow.cells, Text)), else_="null")
    key = ("days", str(zone), date_columns[0], name)
    return _load_times(tagging, key, "D", day_of, _stored_date(), cells, has_cells=True)


def utc_moments(tagging: Tagging) -> NDArray[np.datetime64]:
    """D: to the second, and NaT for no date."""
    return _load_times(tagging, "moments", "s", lambda text: text[:_SECOND_CHARS], _stored_date())


def _stored_date() -> ColumnElement[str]:
    return '"' + func.coalesce(type_coerce(DocumentRow.date, Text), "NaT") + '"'


def _day(moment: str, zone: tzinfo) -> str:
    with suppress(OverflowError):  # past the end of the year 9999
        moment = datetime.fromisoformat(moment).astimezone(zone).date().isoformat()
    return moment[:_DAY_CHARS]


def _date_cell(cells: dict[str, Any], moment: str, date_columns: list[str | None]) -> str:
    """An append may have its dates in another column, which then joins `date_columns`."""
    for name in date_columns:
        if name in cells and (text := as_text(cells[name]).strip()):
            return text
    for name, cell in cells.items():
        text = as_text(cell).strip()
        if any(parse_date(text, order) == moment for order in ("dmy", "mdy", "ymd")):
            date_columns.append(name)
            return text
    return ""
