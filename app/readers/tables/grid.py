"""From a grid of cells, as in CSV or a sheet, to rows under the header that it has or lacks."""

from collections.abc import Callable, Iterator
from itertools import chain, repeat

from app.core.errors import quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.options import ReadAs
from app.readers.tables.header import GridRow, guess_header, has_known_name, n_filled, sample_of
from app.readers.tables.stacked_header import header_depth, stacked_names, stated_zones
from app.readers.tables.summaries import is_units, without_summaries

_MAX_BLANK_ROWS = 2**20  # a spreadsheet may save every row that it has
_UNSAVED = 0  # numbers the blank rows that a sheet leaves out


def grid_table(
    grid: Callable[[], Iterator[GridRow]],
    read_as: ReadAs,
    context: ReadContext,
    place: Callable[[int], str],
    *,
    may_shift: bool,
) -> Table:
    """`may_shift`: a row of another width may be due to a delimiter in an unquoted cell."""
    limits, asked = context.limits, context.options.header_row

    def bounded_grid() -> Iterator[GridRow]:
        for index, row in enumerate(grid()):
            if index > limits.max_upload_documents + _MAX_BLANK_ROWS:
                raise limits.exceeded("max_upload_documents", f"The number of {place(row[0])}")
            yield row

    sample = sample_of(row for row in bounded_grid() if row[0] >= (asked or 0))
    header_row = guess_header(sample, read_as, context) if asked is None else asked
    if asked is None and header_row == 0 and sample:
        kind = "No header was found (set `header_row` if there is one), so the data starts at"
        context.notes.count(kind, place(sample[0][0]))
    sample = [row for row in sample if row[0] >= header_row]
    if header_row and (not sample or sample[0][0] != header_row):
        raise unreadable(f"There is no header in {place(header_row)}.", field="header_row")
    is_lone = header_row and n_filled(sample[0][1]) == 1 == n_filled(sample[-1][1])
    if asked is None and is_lone and not has_known_name(sample[0][1], context):
        kind = "One cell was taken for the header (set `header_row` to 0 if it is a document)"
        context.notes.count(kind, place(header_row))
    header = _header(sample, context) if header_row else []
    layout = _Layout(header, sample, context, place, may_shift)
    if len(header) > 1:
        read_as.header_rows = len(header)
    read_as.header_row = header_row
    read_as.columns = [name for name in layout.columns if name not in layout.unused]
    codes = zip(header[0][1], layout.columns, strict=False) if len(header) > 1 else ()
    aliases = {code.strip(): name for code, name in codes if code.strip()}
    zones = stated_zones([cells for _, cells in header], layout.columns)
    return Table(
        read_as, lambda notes: layout.rows(bounded_grid(), notes), aliases=aliases, zones=zones
    )


def _header(sample: list[GridRow], context: ReadContext) -> list[GridRow]:
    """The rows of the header with which `sample` starts."""
    rows = [cells for _, cells in sample]
    return sample[: context.options.header_rows or header_depth(rows, is_header=True)]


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
        has_units = may_have_units and is_units(below[0], below[1:])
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
                kind = "Columns with a blank or repeated name were given one"
                context.notes.count(kind, quoted(name))

    def rows(self, grid: Iterator[GridRow], notes: Notes) -> Iterator[Row]:
        columns = self.columns

        def skip(number: int) -> None:
            notes.count("Totals and closing notes were skipped", self._place(number))

        for number, cells in without_summaries(self._body(grid, notes), self._below, skip):
            place = self._place(number)
            # Writers of a single column put `""` for an empty cell, to tell it from a blank line.
            if not n_filled(cells) and not (len(columns) == 1 and cells == [""]):
                if number != _UNSAVED:
                    notes.count("Blank rows were skipped", place)
                continue
            if cells == ["```"]:  # closes a table that was copied from Markdown
                continue
            if len(cells) > len(columns) and (width := _width(cells)) > len(columns):
                if self._may_shift and self._header_row:
                    raise _too_wide(place, width, len(columns))
                columns = self._widened(columns, width, number)
            if self._may_shift and len(cells) < len(columns) - len(self.unused):
                notes.count("Short rows were filled with blank cells", place)
            if cells in self._header:
                notes.count("Rows that repeat the header were skipped", place)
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
                notes.count("A row of units was skipped", self._place(number))
            elif number > self._last_header_row:
                if not self._may_shift and number > previous + 1:
                    yield _UNSAVED, []
                yield number, cells
            elif number < self._header_row and n_filled(cells):
                notes.count("Rows above the header were skipped", self._place(number))
            previous = number

    def _widened(self, header: list[str], width: int, number: int) -> list[str]:
        if width > self._limits.max_columns:
            raise self._limits.exceeded("max_columns", f"The width of {self._place(number)}")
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
