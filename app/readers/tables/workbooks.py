"""What xlsx, xls and ods share: the choice of a sheet, and merged cells."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol

from app.core.errors import Problem, quoted
from app.readers.context import Notes, ReadContext, Row, Table, unreadable
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.grid import grid_table
from app.readers.tables.header import GridRow, find_header, has_known_name, n_filled, sample_of

ALL_SHEETS = "all"
_MAX_SHEETS_TRIED = 1000


class Merge(NamedTuple):
    """Cells merged down a column. Rows and columns count from 1."""

    first_row: int
    last_row: int
    column: int


class Workbook(Protocol):
    label: str
    hidden: set[str]

    def sheet_names(self) -> list[str]: ...
    def grid(self, sheet: str) -> Iterator[GridRow]: ...
    def merges(self, sheet: str) -> list[Merge]: ...


def read_workbook(name: str, book: Workbook, context: ReadContext) -> Table:
    if not book.sheet_names():
        raise unreadable(f"{book.label} has no sheet of cells.")
    asked = _asked_sheet(book, context.options.sheet)
    if asked in book.sheet_names():
        return _sheet_table(name, book, asked, context)
    wants_all = ALL_SHEETS in (asked, context.earlier and context.earlier.sheet)
    sheets = _likeliest_sheets(book, context)
    if wants_all:
        return _joined({sheet: _sheet_table(name, book, sheet, context) for sheet in sheets})
    if len(sheets) > 1:
        raise Problem(
            "ambiguous_file",
            f"The sheets {names.listed(sheets)} of {book.label} have the same columns. "
            f"Set `sheet` to `{ALL_SHEETS}`, or to one of them.",
            field="sheet",
            choices=[ALL_SHEETS, *sheets],
        )
    return _sheet_table(name, book, sheets[0], context)


def _joined(tables: dict[str, Table]) -> Table:
    """The rows of each sheet in turn, with the sheet's name as a column."""
    first, column = next(iter(tables.values())), "sheet"
    while any(column in table.read_as.columns for table in tables.values()):
        column = f"_{column}"
    spellings = {names.plain(name): name for name in first.read_as.columns}

    def rows(notes: Notes) -> Iterator[Row]:
        for sheet, table in tables.items():
            own = table.read_as.columns
            renames = {name: spellings.get(names.plain(name), name) for name in own}
            renames = renames if len(set(renames.values())) == len(own) else {}
            for row in table.rows(notes):
                cells = {renames.get(name, name): cell for name, cell in row.cells.items()}
                yield Row(row.place, cells | {column: sheet})

    return replace(first, rows=rows, read_as=first.read_as.model_copy(update={"sheet": ALL_SHEETS}))


def _sheet_table(name: str, book: Workbook, sheet: str, context: ReadContext) -> Table:
    where = f"{quoted(sheet)} in {book.label}" if len(book.sheet_names()) > 1 else book.label
    merges = sorted(book.merges(sheet), reverse=True)
    return grid_table(
        lambda: _filled_down(book.grid(sheet), merges.copy()) if merges else book.grid(sheet),
        ReadAs(format=name, sheet=sheet, sheets=book.sheet_names()),
        context,
        lambda number: f"row {number} of {where}",
        may_shift=False,
    )


def _filled_down(grid: Iterator[GridRow], waiting: list[Merge]) -> Iterator[GridRow]:
    """A merged cell belongs to each row beside it. `waiting` has the topmost merge last."""
    running: dict[int, tuple[int, str]] = {}  # by column: the last row, and the value
    for number, cells in grid:
        running = {column: each for column, each in running.items() if each[0] >= number}
        for column, (_, value) in running.items() if n_filled(cells) else ():
            cells += [""] * (column - len(cells))
            cells[column - 1] = cells[column - 1] or value
        while waiting and waiting[-1].first_row <= number:
            first_row, last_row, column = waiting.pop()
            if first_row == number and column <= len(cells):
                running[column] = last_row, cells[column - 1]
        yield number, cells


def _asked_sheet(book: Workbook, asked: str | None) -> str | None:
    sheets = book.sheet_names()
    if asked is None or asked in sheets:
        return asked
    by_name = {name.strip().casefold(): name for name in sheets}
    by_number = {str(number): name for number, name in enumerate(sheets, 1)}
    if found := (by_number | {ALL_SHEETS: ALL_SHEETS} | by_name).get(asked.strip().casefold()):
        return found
    raise Problem(
        "invalid_request",
        f"{book.label} has no sheet {quoted(asked)}. It has {', '.join(map(quoted, sheets))}.",
        field="sheet",
        choices=sheets,
    )


def _likeliest_sheets(book: Workbook, context: ReadContext) -> list[str]:
    """The corpus's sheet, else a visible one with a familiar header, else the fullest.

    With it come the visible sheets that have its header, as where each month has its own.
    """
    sheets, ranks, headers = book.sheet_names(), {}, {}
    for name in sheets[:_MAX_SHEETS_TRIED] if len(sheets) > 1 else ():
        if sample := sample_of(book.grid(name)):
            header = dict(sample).get(find_header(sample, context), []) if sample[1:] else []
            headers[name] = set(map(names.plain, header)) - {""}
            is_named = has_known_name(header, context)
            is_inherited = context.earlier is not None and context.earlier.sheet == name
            n_chars = 0 if is_named else sum(len(cell) for _, row in sample for cell in row)
            ranks[name] = (is_inherited, name not in book.hidden, is_named, n_chars)
    best = max(ranks, key=ranks.__getitem__, default=sheets[0])
    alike = [
        n for n in ranks if n not in book.hidden and headers[n] and headers[n] == headers[best]
    ]
    chosen = alike if best in alike else [best]
    if others := [name for name in ranks if name not in chosen]:
        context.notes.say(
            f"Of {book.label}, only {names.listed(chosen)} was read, "
            f"and not {names.listed(others)}. Set `sheet` to read another."
        )
    return chosen
