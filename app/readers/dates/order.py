"""Whether a column's dates put the day or the month first."""

from collections.abc import Iterable

from app.core.errors import Problem, quoted
from app.readers.context import ReadContext
from app.readers.dates.spellings import needs_order, parse_date
from app.readers.options import DateOrder

_ENOUGH_DATES = 1000  # unless all of them are in doubt


def find_date_order(
    column: str, cells: Iterable[tuple[str, str]], context: ReadContext
) -> DateOrder | None:
    """`cells` are places and values. A date that fits one order only settles it."""
    inherited = context.earlier.date_order if context.earlier else None
    first_only: dict[DateOrder, str] = {}
    doubtful, are_dotted, needs_any = None, True, False
    for index, (place, value) in enumerate(cells):
        if index == _ENOUGH_DATES and (first_only or not needs_any):
            break
        if not needs_order(value):
            continue
        needs_any, are_dotted = True, are_dotted and value.count(".") > 1
        day_first, month_first = parse_date(value, "dmy"), parse_date(value, "mdy")
        example = f"{quoted(value)} at {place}"
        if bool(day_first) != bool(month_first):
            first_only.setdefault("dmy" if day_first else "mdy", example)
        elif day_first != month_first:
            doubtful = doubtful or example
    if len(first_only) == 2:
        cause = (
            f"mixes day-first dates ({first_only['dmy']}) with month-first ({first_only['mdy']})"
        )
    elif first_only or inherited:
        return next(iter(first_only), inherited)
    elif doubtful is None:
        return None
    elif are_dotted:
        context.notes.say("Dates with dots were read day first. Set `date_order` to change that.")
        return "dmy"
    else:
        cause = f"could be day-first or month-first, as in {doubtful}"
    raise Problem(
        "ambiguous_file",
        f"The column {quoted(column)} {cause}. Set `date_order` to `dmy` for day first "
        "or `mdy` for month first, or `date_column` to `none`.",
        field="date_order",
        choices=["dmy", "mdy"],
    )
