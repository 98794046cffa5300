"""Rows that a report puts among its data: units, totals and closing notes."""

import re
from collections.abc import Callable, Iterator

from app.readers.tables import names
from app.readers.tables.cells import is_placeholder, is_value, value_columns
from app.readers.tables.header import GridRow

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


def is_units(cells: list[str], below: list[list[str]]) -> bool:
    """Such as `(min)` and `kg`, over columns of numbers and beside no text."""
    filled = {index: cell.strip() for index, cell in enumerate(cells) if not is_placeholder(cell)}
    over_values = filled.keys() & value_columns(below)
    return bool(over_values) and all(
        _BRACKETED.fullmatch(cell) or (index in over_values and _is_unit(cell))
        for index, cell in filled.items()
    )


def without_summaries(
    rows: Iterator[GridRow], sample: list[list[str]], skip: Callable[[int], None]
) -> Iterator[GridRow]:
    """`rows` lie under the header, blank ones too. `skip` hears the number of each one left out.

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
        elif has_data and _is_total(filled) and len(filled) < n_columns:
            is_apart = True
            skip(number)
        elif len(waiting) < _MAX_NOTES and (
            _is_total(filled) or (is_apart and n_columns >= _MIN_COLUMNS and _is_note(filled))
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
        if has_data and (is_signed or not text or _is_total([text]) or _is_figure(text)):
            skip(number)
        else:
            yield number, cells


def _is_unit(cell: str) -> bool:
    return len(cell) <= 12 and not is_value(cell)


def _is_total(filled: list[str]) -> bool:
    may_be = len(filled[0]) < _MAX_CHARS and all(map(_is_figure, filled[1:]))
    return may_be and bool(_TOTAL.fullmatch(names.plain(filled[0])))


def _is_figure(cell: str) -> bool:
    return len(cell) < _MAX_CHARS and bool(_FIGURE.fullmatch(cell))


def _is_note(filled: list[str]) -> bool:
    """A lone remark, or a total's further line, such as `Count, 6`. A lone id is a row."""
    if len(filled) == 1:
        return " " in filled[0] or not is_value(filled[0])
    return filled[0].isalpha() and all(map(_is_figure, filled))
