"""What xlsx, xls and ods share: the choice of a sheet, and merged cells."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from app.core.errors import Problem, quoted
from app.readers.context import ReadContext, Table, unreadable
from app.readers.options import ReadAs
from app.readers.tables.grid import grid_table
from app.readers.tables.header import GridRow, find_header, has_known_name, n_filled, sample_of

_MAX_SHEETS_TRIED = 50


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
    sheet = _asked_sheet(book, context.options.sheet) or _likeliest_sheet(book, context)
    merges = sorted(book.merges(sheet), reverse=True)
    return grid_table(
        lambda: _filled_down(book.grid(sheet), merges.copy()) if merges else book.grid(sheet),
        ReadAs(format=name, sheet=sheet, sheets=book.sheet_names()),
        context,
        lambda number: f"row {number} of {book.label}",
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
    if found := (by_number | by_name).get(asked.strip().casefold()):
        return found
    raise Problem(
        "invalid_request",
        f"{book.label} has no sheet {quoted(asked)}. It has {', '.join(map(quoted, sheets))}.",
        field="sheet",
        choices=sheets,
    )


def _likeliest_sheet(book: Workbook, context: ReadContext) -> str:
    """The corpus's sheet, else a visible one with a familiar header, else the fullest."""
    sheets, ranks = book.sheet_names(), {}
    for name in sheets[:_MAX_SHEETS_TRIED] if len(sheets) > 1 else ():
        if sample := sample_of(book.grid(name)):
            header = dict(sample).get(find_header(sample, context), [])
            is_named = len(sample) > 1 and has_known_name(header, context)
            is_inherited = context.earlier is not None and context.earlier.sheet == name
            n_chars = 0 if is_named else sum(len(cell) for _, row in sample for cell in row)
            ranks[name] = (is_inherited, name not in book.hidden, is_named, n_chars)
    best = max(ranks, key=ranks.__getitem__, default=sheets[0])
    if others := [quoted(name) for name in ranks if name != best]:
        context.notes.say(
            f"Of {book.label}, only the sheet {quoted(best)} was read, "
            f"and not {', '.join(others)}. Set `sheet` to read another."
        )
    return best
