"""Finding the header among the first rows of a grid, or that it has none."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from app.readers.context import ReadContext
from app.readers.dates.spellings import parse_date
from app.readers.options import ReadAs
from app.readers.tables import names

# A row's number in the file, from 1, and its cells. A blank line has none.
GridRow = tuple[int, list[str]]

SAMPLE_ROWS = 200
SAMPLE_CHARS = 2**22
_MAX_TITLE_ROWS = 25
_MAX_NAME_WORDS = 4
_MAX_NAME_LETTERS = 10  # in Chinese and Japanese, which have no spaces to count words by
_UNSPACED_LETTER = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_MAX_WIDE_TITLE_ROWS = 4


def sample_of(rows: Iterable[GridRow]) -> list[GridRow]:
    sample, n_chars = [], 0
    for row in islice((row for row in rows if n_filled(row[1])), SAMPLE_ROWS):
        sample.append(row)
        n_chars += sum(map(len, row[1])) + len(row[1])
        if n_chars > SAMPLE_CHARS and len(sample) > 1:
            break
    return sample


def has_known_name(cells: list[str], context: ReadContext) -> bool:
    asked = {names.plain(name) for name in context.options.text_columns or ()}
    return any(
        len(cell) < 200 and ((name := names.plain(cell)) in names.KNOWN or name in asked)
        for cell in cells
    )


def find_header(sample: list[GridRow], context: ReadContext) -> int:
    """The header's row number, past any title above it, or 0 if the first row is data."""
    width = _usual_width(sample) if sample else 0
    unfamiliar = None  # the first row that is wide enough, if it reads as names; else 0
    wide = [
        (number, cells)
        for number, cells in sample[:_MAX_TITLE_ROWS]
        if n_filled(cells) >= min(width, 2) and not _is_label(cells, width)
    ]
    for index, (number, cells) in enumerate(wide):
        if unfamiliar is not None and (index > _MAX_WIDE_TITLE_ROWS or number == sample[-1][0]):
            break
        others = [row for other, row in sample if other != number and other >= wide[0][0]]
        reads_as_names = _reads_as_names(cells, others)
        is_sure = unfamiliar is None and _is_surely_header(cells)
        if has_known_name(cells, context) and (reads_as_names or is_sure):
            return number
        if unfamiliar is None and 2 * n_filled(cells) > width:
            unfamiliar = number if reads_as_names and (others or width > 1) else 0
    return unfamiliar or 0


def guess_header(sample: list[GridRow], read_as: ReadAs, context: ReadContext) -> int:
    found = find_header(sample, context)
    earlier = context.earlier
    if earlier is None or earlier.format != read_as.format or earlier.header_row is None:
        return found
    for number, cells in sample[:_MAX_TITLE_ROWS]:
        if {cell.strip() for cell in cells} >= set(earlier.columns):
            return number
    is_named = any(number == found and has_known_name(cells, context) for number, cells in sample)
    return 0 if earlier.header_row == 0 and not is_named else found


def _is_label(cells: list[str], width: int) -> bool:
    """Such as `Date:, 2024-04-01`, above a wider table."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) == 2 < width and (
        filled[0].endswith(":") or bool(parse_date(filled[1], "dmy"))
    )


def _is_surely_header(cells: list[str]) -> bool:
    """For headers with years or long questions among their names."""
    return sum(names.plain(cell) in names.KNOWN for cell in cells) > 1 or any(
        names.plain(cell) == "text" for cell in cells
    )


def _reads_as_names(cells: list[str], others: list[list[str]]) -> bool:
    others = [row for row in others if row != cells]  # joined files repeat their header
    return not any(
        _is_data(
            cell.strip(), [row[index].strip() for row in others if index < len(row)], len(cells)
        )
        for index, cell in enumerate(cells)
        if cell.strip()
    )


def _is_data(cell: str, column: list[str], width: int) -> bool:
    """Whether a cell is like the rest of its column, rather than a name for them."""
    if cell in column:
        return True
    n_words = len(cell.split(None, 50))
    if n_words <= _MAX_NAME_WORDS and len(cell) < 60 and re.search(r"\d", cell):
        shape = _shape(cell)
        return 2 * sum(_shape(other) == shape for other in column) > sum(map(bool, column))
    if cell.endswith(("?", ":")) and n_words < 50 and width > 1:  # a survey's question
        return 3 * sum(other.endswith(cell[-1]) for other in column) > len(column)
    if len(_UNSPACED_LETTER.findall(cell[:100])) > _MAX_NAME_LETTERS:
        return True
    is_long = n_words > _MAX_NAME_WORDS or (n_words > 2 and cell.endswith((".", "!", "?")))
    return is_long and 4 * len(cell) * len(column) >= sum(map(len, column))


def _shape(cell: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell[:60]))


def _usual_width(sample: list[GridRow]) -> int:
    widths = Counter(n_filled(cells) for _, cells in sample)
    # Blank cells make rows look narrower, so the widest that is common is the one to trust.
    common = [width for width, n in widths.items() if 4 * n >= max(widths.values())]
    return max(common)


def n_filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())
