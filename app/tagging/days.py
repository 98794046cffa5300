"""The day of each tagged row in a time zone.

Dates are stored in UTC. Whether one was written with a zone, and with which, is known only from
its cell or its header. One without is a clock's time in some unknown place, so it stays on its day.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import ColumnElement, Text, case, func, type_coerce

from app.core.errors import quoted
from app.corpora.tables import DocumentRow
from app.http.schemas import invalid
from app.readers.dates.spellings import parse_date, written_zone
from app.readers.tables.roles import as_text
from app.tagging.columns import load_times
from app.tagging.tagging import Tagging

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


def find_zone(name: str) -> tzinfo | None:
    """None stands for each date's own."""
    if name in ("UTC", AS_WRITTEN):
        return UTC if name == "UTC" else None
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name)
    examples = f"UTC, America/New_York or {AS_WRITTEN}"
    raise invalid("time_zone", f"{quoted(name)} is no time zone. Write one such as {examples}.")


def local_days(tagging: Tagging, zone: tzinfo | None) -> NDArray[np.datetime64]:
    """D: NaT for no date. Every filter, trend and report takes a row's day from here."""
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
    return load_times(tagging, key, "D", day_of, _stored_date(), cells, has_cells=True)


def utc_moments(tagging: Tagging) -> NDArray[np.datetime64]:
    """D: to the second, and NaT for no date."""
    return load_times(tagging, "moments", "s", lambda text: text[:_SECOND_CHARS], _stored_date())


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
