"""Headers of several rows, as survey tools write them: codes, questions and answer options."""

import re
from collections.abc import Container
from functools import cache
from itertools import zip_longest
from zoneinfo import available_timezones

from app.readers.tables import names
from app.readers.tables.cells import is_placeholder, is_value, value_columns

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")  # Qualtrics's note to itself
_ZONE = re.compile(r"""["'(](\w+(?:/[\w+-]+){1,2})["')]""")
_zone_names = cache(available_timezones)
_UNNAMED_OPTIONS = {"response", "open ended response"}  # SurveyMonkey's, under a plain question


def header_depth(rows: list[list[str]], *, is_header: bool) -> int:
    """How many of `rows` make up a header that starts with the first.

    Unless that is known to be a header, it may be a title, and the signs must be stronger.
    """
    for index in (1, 2):
        if index < len(rows) and _is_machine_row(rows[index]):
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
    """A name for each column. A name in the first row stays if it is among `kept`."""
    upper, *others = ([cell.strip() for cell in row] for row in rows)
    for lower in (row for row in others if not _is_machine_row(row)):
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


def stated_zones(rows: list[list[str]], columns: list[str]) -> dict[str, str]:
    """By column: the time zone in Qualtrics's note, or in a name such as `Sent (Asia/Tokyo)`."""
    return {
        column: zone
        for row in rows
        for column, cell in zip(columns, row, strict=False)
        for zone in _ZONE.findall(cell[:200])
        if zone in _zone_names()
    }


def _is_machine_row(cells: list[str]) -> bool:
    return any(_IMPORT_ID.match(cell) for cell in cells)


def _lists_options(pairs: list[tuple[str, str]], over_values: list[tuple[str, str]]) -> bool:
    """The lower row is blank under the id or date, and names the parts of other columns."""
    passed_over = [a for a, b in over_values if a and not b]
    if not any(
        names.is_likely_id(a, is_first=True) or names.is_likely_date(a) for a in passed_over
    ):
        return False
    return any(b and (not a or names.plain(b) in _UNNAMED_OPTIONS) for a, b in pairs)
