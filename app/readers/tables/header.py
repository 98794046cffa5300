"""Finding the header among the first rows of a grid, or that it has none.

A header may take several rows, since survey tools write codes, questions and answer options.
"""

import re
from collections import Counter
from collections.abc import Container
from itertools import zip_longest

from app.readers.context import ReadContext
from app.readers.dates.spellings import parse_date
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.cells import (
    GridRow,
    is_placeholder,
    is_prose,
    is_value,
    n_filled,
    value_columns,
)

_MAX_TITLE_ROWS = 50
_MAX_NAME_WORDS = 4
_MAX_NAME_LETTERS = 10  # in Chinese and Japanese, which have no spaces to count words by
_UNSPACED_LETTER = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_MAX_WIDE_TITLE_ROWS = 4
_FULL_WIDTH_SCORE = 3  # a name over every column outweighs a familiar word in half a row
_CONTRAST_SCORE = 1.5  # and so does being unlike the rows below
_TIE_SCORE = 0.25

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")  # Qualtrics's note to itself
_UNNAMED_OPTIONS = {"response", "open ended response"}  # SurveyMonkey's, under a plain question


def has_known_name(cells: list[str], context: ReadContext) -> bool:
    asked = {names.plain(name) for name in context.options.text_columns or ()}
    return any(
        len(cell) < 200 and ((name := names.plain(cell)) in names.KNOWN or name in asked)
        for cell in cells
    )


def find_header(sample: list[GridRow], context: ReadContext) -> int:
    """The header's row number, past any title above it, or 0 if the first row is data."""
    if not sample:
        return 0
    # A long title can outnumber the rows of a short table.
    width = max(_usual_width(sample), _usual_width(sample[len(sample) // 2 :]))
    rows = [cells for _, cells in sample]
    if [cells[0] for cells in rows[:3]] in (["", "0", "1"], ["", "1", "2"]):
        rows[0] = ["index", *rows[0][1:]]  # pandas and R give their row numbers no name
    starts = [
        index
        for index, cells in enumerate(rows[:_MAX_TITLE_ROWS])
        if n_filled(cells) >= min(width, 2) and not _is_key_and_value(cells, width)
    ]
    scores, wide_above = {0: 0.0}, list[int]()
    for index in starts:
        cells, above, below = rows[index], rows[starts[0] : index], rows[index + 1 :]
        is_near_top = len(wide_above) <= _MAX_WIDE_TITLE_ROWS
        if is_near_top and header_depth(rows[index:], is_header=False) > 1:
            return sample[index][0]
        n_known = sum(has_known_name([cell], context) for cell in cells)
        is_in_reach = not wide_above or (below and (is_near_top or n_known > 1))
        if is_in_reach and _may_be_header(cells, above, below, n_known, width, wide_above):
            scores[sample[index][0]] = (
                n_known
                + _FULL_WIDTH_SCORE * min(n_filled(cells) / width, 1)
                + _CONTRAST_SCORE
                * (_is_above_values(cells, below) and _is_above_prose(cells, below))
                + _TIE_SCORE * _names_the_text(cells, below)
            )
        if 2 * n_filled(cells) > width:
            wide_above.append(n_filled(cells))
    return max(scores, key=scores.__getitem__)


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


def _is_key_and_value(cells: list[str], width: int) -> bool:
    """Whether it is a line such as `Date:, 2024-04-01`, above a wider table."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) == 2 < width and (
        filled[0].endswith(":") or bool(parse_date(filled[1], "dmy"))
    )


def _is_surely_header(cells: list[str]) -> bool:
    """Whether known names prove it a header, even with years or long questions beside them."""
    return sum(names.plain(cell) in names.KNOWN for cell in cells) > 1 or any(
        names.plain(cell) == "text" for cell in cells
    )


def _may_be_header(
    cells: list[str],
    above: list[list[str]],
    below: list[list[str]],
    n_known: int,
    width: int,
    wide_above: list[int],
) -> bool:
    """Whether a row could be the header. One under another wide row needs stronger signs."""
    others, is_first = above + below, not wide_above
    if is_first and n_known and _is_surely_header(cells):
        return True
    is_above_values = _is_above_values(cells, below)
    if n_known > 1 and is_above_values:
        return True
    has_questions = (is_first or n_known > 0) and is_above_values
    if not (
        _reads_as_names(cells, others) or (has_questions and not _repeats_a_cell(cells, others))
    ):
        return False
    stands_out = is_first or is_above_values or n_filled(cells) > max(wide_above) + 1
    return n_known > 0 or (2 * n_filled(cells) > width and stands_out and bool(others or width > 1))


def _names_the_text(cells: list[str], below: list[list[str]]) -> bool:
    """Whether it names the text's column. A title may say `Description`, but not above prose."""
    return any(
        names.plain(cell) in names.TEXT or (names.is_likely_text(cell) and is_prose([under]))
        for cell, under in zip(cells, below[0] if below else (), strict=False)
    )


def _is_above_prose(cells: list[str], below: list[list[str]]) -> bool:
    """Whether it has a word or two over a column of sentences."""
    return any(
        0 < len(cell.split()) < 3
        and is_prose([row[index] for row in below[:20] if index < len(row)])
        for index, cell in enumerate(cells)
    )


def _is_above_values(cells: list[str], below: list[list[str]]) -> bool:
    """Whether it has words over each column of numbers, dates or ids that starts under it."""
    tops = [cells[index].strip() for index in value_columns(below) if index < len(cells)]
    return any(tops) and not any(
        is_placeholder(top) or (is_value(top) and not names.is_question_code(top))
        for top in tops
        if top
    )


def _repeats_a_cell(cells: list[str], others: list[list[str]]) -> bool:
    return any(
        cell.strip() and cell == other
        for row in others
        if row != cells
        for cell, other in zip(cells, row, strict=False)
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
    if n_words < 50 and width == 1 and names.is_prompt(cell):
        return not column or 5 * sum(map(names.is_prompt, column)) > len(column)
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


def header_depth(rows: list[list[str]], *, is_header: bool) -> int:
    """How many of `rows` make up a header that starts with the first.

    Unless that is known to be a header, it may be a title, and the signs must be stronger.
    """
    for index in (1, 2):
        if index < len(rows) and _is_qualtrics_row(rows[index]):
            return index + 1
    if len(rows) < 3 or rows[0] == rows[1]:
        return 1
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(rows[0], rows[1], fillvalue="")]
    over_values = [pairs[index] for index in value_columns(rows[2:]) if index < len(pairs)]
    n_echoes = sum(
        bool(a) and not is_value(a) and names.plain(a) == names.plain(b) for a, b in over_values
    )
    if n_echoes > 1:
        return 2
    if any(is_value(lower) and not names.is_question(lower) for _, lower in over_values):
        return 1
    n_worded = sum(not is_placeholder(lower) for _, lower in over_values)
    n_asked = sum(names.is_question_code(a) and b.endswith("?") for a, b in pairs)
    is_reworded = is_header and 0 < n_worded == len(over_values) and n_worded + n_asked > 1
    return 2 if is_reworded or _lists_options(pairs, over_values) else 1


def stacked_names(rows: list[list[str]], kept: Container[str]) -> list[str]:
    """Join a header's rows into one name for each column. First-row names in `kept` stay."""
    upper, *others = ([cell.strip() for cell in row] for row in rows)
    for lower in (row for row in others if not _is_qualtrics_row(row)):
        pairs = list(zip_longest(upper, lower, fillvalue=""))
        is_rewording = all(bool(a) == bool(b) for a, b in pairs)
        upper, group = [], ""
        for a, b in pairs:
            group = a or group
            if not b or a in kept or names.plain(b) in (names.plain(a), *_UNNAMED_OPTIONS):
                upper.append(a or b)
            else:
                upper.append(b if is_rewording or not group else f"{group}: {b}")
    return upper


def _is_qualtrics_row(cells: list[str]) -> bool:
    return any(_IMPORT_ID.match(cell) for cell in cells)


def _lists_options(pairs: list[tuple[str, str]], over_values: list[tuple[str, str]]) -> bool:
    """Whether the lower row is blank under the id or date, and names other columns' options."""
    passed_over = [a for a, b in over_values if a and not b]
    if not any(
        names.is_likely_id(a, is_first=True) or names.is_likely_date(a) for a in passed_over
    ):
        return False
    return any(b and (not a or names.plain(b) in _UNNAMED_OPTIONS) for a, b in pairs)
