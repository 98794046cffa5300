"""From a grid of cells, as in CSV or a sheet, to rows of named cells.

What a report puts among its data is left out: titles, units, totals and closing notes.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, repeat
from zoneinfo import available_timezones

from app.core.errors import quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.cells import (
    GridRow,
    is_placeholder,
    is_value,
    n_filled,
    sample_of,
    value_columns,
)
from app.readers.tables.header import guess_header, has_known_name, header_depth, stacked_names

_ZONE = re.compile(r"""["'(](\w+(?:/[\w+-]+){1,2})["')]""")
_zone_names = cache(available_timezones)
_MAX_BLANK_ROWS = 2**20  # a spreadsheet may save every row that it has
_UNSAVED = 0  # numbers the blank rows that a sheet leaves out

_TOTAL = re.compile(
    r"(?:grand |sub ?|sous )?(?:total(?:s|es?)?|totaal|totalt)(?: g[eé]n[eé]ral| geral)?"
    r"(?: \d+(?: \d+)* \w+| (?:records|rows|count))?"
    r"|(?:gesamt|zwischen)?summe|gesamt(?:ergebnis)?|итого|всего|razem|toplam|[合总總小][计計]|합계"
)
_FIGURE = re.compile(r"[^\w\s]?\s?-?[\d\s.,:']+\W{0,2}|sum|count|avg|average|min|max|-", re.I)
_SMALL_PRINT = re.compile(r"(?:copyright )?©|copyright \(c\)|(?:generated|exported) (?:by|on)\b")
_BRACKETED = re.compile(r"[(\[].{1,20}[)\]]")
_MAX_NOTES = 20
_MAX_CHARS = 40  # of a total's label or figure
_MIN_COLUMNS = 3  # in a narrower table, a lone cell is an ordinary row


def grid_table(
    grid: Callable[[], Iterator[GridRow]],
    read_as: ReadAs,
    context: ReadContext,
    place: Callable[[int], str],
    *,
    may_shift: bool,
) -> Table:
    """Find the header. With `may_shift`, a row of another width may be due to a stray delimiter."""
    limits, asked = context.limits, context.options.header_row

    def bounded_grid() -> Iterator[GridRow]:
        for index, row in enumerate(grid()):
            if index > limits.max_upload_documents + _MAX_BLANK_ROWS:
                raise limits.exceeded("max_upload_documents", f"The number of {place(row[0])}")
            yield row

    sample = sample_of(row for row in bounded_grid() if row[0] >= (asked or 0))
    header_row = guess_header(sample, read_as, context) if asked is None else asked
    if asked is None and header_row == 0 and sample:
        context.notes.count(
            "no_header",
            "No header was found (set `header_row` if there is one), so the data starts at",
            place(sample[0][0]),
        )
    sample = [row for row in sample if row[0] >= header_row]
    if header_row and (not sample or sample[0][0] != header_row):
        raise unreadable(f"There is no header in {place(header_row)}.", field="header_row")
    is_lone = header_row and n_filled(sample[0][1]) == 1 == n_filled(sample[-1][1])
    if asked is None and is_lone and not has_known_name(sample[0][1], context):
        context.notes.count(
            "one_cell_header",
            "One cell was taken for the header (set `header_row` to 0 if it is a document)",
            place(header_row),
        )
    header = []
    if header_row:
        rows = [cells for _, cells in sample]
        header = sample[: context.options.header_rows or header_depth(rows, is_header=True)]
    layout = _Layout(header, sample, context, place, may_shift)
    if len(header) > 1:
        read_as.header_rows = len(header)
    read_as.header_row = header_row
    read_as.columns = [name for name in layout.columns if name not in layout.unused]
    codes = zip(header[0][1], layout.columns, strict=False) if len(header) > 1 else ()
    aliases = {code.strip(): name for code, name in codes if code.strip()}
    zones = _stated_zones([cells for _, cells in header], layout.columns)
    return Table(
        read_as,
        lambda notes: layout.rows(bounded_grid(), notes),
        aliases=aliases,
        zones=zones,
        grid=bounded_grid,
    )


class _Layout:
    def __init__(
        self,
        header: list[GridRow],
        sample: list[GridRow],
        context: ReadContext,
        place: Callable[[int], str],
        may_shift: bool,
    ) -> None:
        self._place, self._may_shift, self._limits = place, may_shift, context.limits
        self._header_row = header_row = header[0][0] if header else 0
        self._last_header_row = header[-1][0] if header else 0
        self._header = [cells for _, cells in header]
        written_names = header[0][1] if header else []
        self._below = below = [cells for _, cells in sample[len(header) :]]
        may_have_units = header and below and context.options.header_rows is None
        has_units = may_have_units and _is_units(below[0], below[1:])
        self._units_row = sample[len(header)][0] if has_units else 0
        if len(header) > 1:
            kept = set(context.earlier.columns if context.earlier else ())
            written_names = stacked_names([cells for _, cells in header], kept)
        width = len(written_names) if may_shift and header_row else 0
        width = width or max((_width(cells) for _, cells in sample), default=0)
        self.columns = self._widened(written_names[:width], width, header_row or 1)
        # A sheet's margin, or a delimiter at the end of every line, does not make a column.
        filled = {index for _, cells in sample for index, cell in enumerate(cells) if cell.strip()}
        self.unused = {name for index, name in enumerate(self.columns) if index not in filled}
        written = {cell.strip() for cell in written_names}
        for name in self.columns if header_row else ():
            if name not in written and name not in self.unused:
                context.notes.count(
                    "unnamed_columns",
                    "Columns with a blank or repeated name were given one",
                    quoted(name),
                )

    def rows(self, grid: Iterator[GridRow], notes: Notes) -> Iterator[Row]:
        columns = self.columns

        def skip(number: int) -> None:
            notes.count("totals", "Totals and closing notes are skipped", self._place(number))

        for number, cells in _without_summaries(self._body(grid, notes), self._below, skip):
            place = self._place(number)
            # Writers of a single column put `""` for an empty cell, to tell it from a blank line.
            if not n_filled(cells) and not (len(columns) == 1 and cells == [""]):
                if number != _UNSAVED:
                    notes.count("blank_rows", "Blank rows are skipped", place)
                continue
            if cells == ["```"]:  # closes a table that was copied from Markdown
                continue
            if len(cells) > len(columns) and (width := _width(cells)) > len(columns):
                if self._may_shift and self._header_row:
                    raise _too_wide(place, width, len(columns))
                columns = self._widened(columns, width, number)
            if self._may_shift and len(cells) < len(columns) - len(self.unused):
                notes.count("short_rows", "Short rows were filled with blank cells", place)
            if cells in self._header:
                notes.count("repeated_header", "Rows that repeat the header are skipped", place)
                continue
            named = dict(zip(columns, chain(cells, repeat("")), strict=False))
            for name in self.unused:
                if not named[name].strip():
                    del named[name]
            yield Row(place, named)

    def _body(self, grid: Iterator[GridRow], notes: Notes) -> Iterator[GridRow]:
        previous = 0
        for number, cells in grid:
            if number == self._units_row:
                notes.count("units_row", "A row of units is skipped", self._place(number))
            elif number > self._last_header_row:
                if not self._may_shift and number > previous + 1:
                    yield _UNSAVED, []
                yield number, cells
            elif number < self._header_row and n_filled(cells):
                notes.count(
                    "rows_above_header", "Rows above the header are skipped", self._place(number)
                )
            previous = number

    def _widened(self, header: list[str], width: int, number: int) -> list[str]:
        self._limits.check("max_columns", width, f"The width of {self._place(number)}")
        return _distinct_names(header + [""] * (width - len(header)))


def _distinct_names(header: list[str]) -> list[str]:
    stripped = [cell.strip() for cell in header]
    taken, columns = set(stripped), dict[str, None]()
    for number, name in enumerate(stripped, 1):
        if not name or name in columns:
            stem, copy = name or f"column {number}", 2
            name = f"{stem} ({copy})" if stem in taken else stem
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            taken.add(name)
        columns[name] = None
    return list(columns)


def _too_wide(place: str, width: int, n_columns: int) -> Exception:
    return unreadable(
        f"{place} has {width} cells, but the header has {n_columns}. Put quotes around text "
        "that holds the delimiter, or set `delimiter` or `header_row`.",
        field="delimiter",
    )


def _width(cells: list[str]) -> int:
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _is_units(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row holds only units such as `(min)` and `kg`, above columns of numbers."""
    filled = {index: cell.strip() for index, cell in enumerate(cells) if not is_placeholder(cell)}
    over_values = filled.keys() & value_columns(below)
    return bool(over_values) and all(
        _BRACKETED.fullmatch(cell) or (index in over_values and _is_unit(cell))
        for index, cell in filled.items()
    )


def _without_summaries(
    rows: Iterator[GridRow], sample: list[list[str]], skip: Callable[[int], None]
) -> Iterator[GridRow]:
    """Yield the rows under the header, less totals and notes, whose numbers go to `skip`.

    Notes are known by the table's end, so rows that might be notes wait for what follows.
    """
    width = max(map(len, sample), default=0)
    lengths = [sum(len(row[n].strip()) for row in sample if n < len(row)) for n in range(width)]
    n_columns = sum(map(bool, lengths))
    longest = max(range(width), key=lengths.__getitem__, default=0)
    if n_columns < 2:
        yield from rows
        return
    waiting: list[GridRow] = []
    is_apart = has_data = False
    for number, cells in rows:
        filled = [text for cell in cells if (text := cell.strip())]
        if not filled:
            is_apart = has_data
            yield number, cells
        elif has_data and is_total(filled) and len(filled) < n_columns:
            is_apart = True
            skip(number)
        elif len(waiting) < _MAX_NOTES and (
            is_total(filled) or (is_apart and n_columns >= _MIN_COLUMNS and _is_note(filled))
        ):
            waiting.append((number, cells))
        else:
            yield from waiting
            yield number, cells
            waiting, is_apart, has_data = [], False, True
    # In the column of the texts, a remark is a document unless it comes with small print.
    is_signed = any(_SMALL_PRINT.match(cell.lower()) for _, cells in waiting for cell in cells)
    for number, cells in waiting:
        text = cells[longest].strip() if longest < len(cells) else ""
        if has_data and (is_signed or not text or is_total([text]) or _is_figure(text)):
            skip(number)
        else:
            yield number, cells


def _is_unit(cell: str) -> bool:
    return len(cell) <= 12 and not is_value(cell)


def is_total(filled: list[str]) -> bool:
    may_be = len(filled[0]) < _MAX_CHARS and all(map(_is_figure, filled[1:]))
    return may_be and bool(_TOTAL.fullmatch(names.plain(filled[0])))


def _is_figure(cell: str) -> bool:
    return len(cell) < _MAX_CHARS and bool(_FIGURE.fullmatch(cell))


def _is_note(filled: list[str]) -> bool:
    """Whether it is a lone remark, or a total's further line such as `Count, 6`."""
    if len(filled) == 1:
        return " " in filled[0] or not is_value(filled[0])
    return filled[0].isalpha() and all(map(_is_figure, filled))


def _stated_zones(rows: list[list[str]], columns: list[str]) -> dict[str, str]:
    """Find columns' time zones in Qualtrics's note, or in names such as `Sent (Asia/Tokyo)`."""
    return {
        column: zone
        for row in rows
        for column, cell in zip(columns, row, strict=False)
        for zone in _ZONE.findall(cell[:200])
        if zone in _zone_names()
    }
