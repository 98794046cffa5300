"""Whether a column's dates put the day or the month first."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from app.core.errors import Problem, quoted
from app.readers.context import ReadContext
from app.readers.dates.spellings import needs_order, parse_date
from app.readers.options import DateOrder

_ENOUGH_DATES = 1000  # unless nearly all of them are in doubt
_ENOUGH_PROOFS = 20
_STRAY_SHARE = 0.2  # of dates spread over a month, three in five fit one order only
_OUTVOTED = 10
_CLOSER = 4  # swapping day and month turns days apart into months apart


class _Evidence:
    def __init__(self, cells: Iterable[tuple[str, str]]) -> None:
        self.proofs: Counter[DateOrder] = Counter()  # dates that fit this order only
        self.examples: dict[DateOrder | None, str] = {}  # under None, one that fits both
        self.n_doubtful, self.are_dotted = 0, True
        self._days: dict[DateOrder, set[str]] = {"dmy": set(), "mdy": set()}  # of the doubtful
        for index, (place, value) in enumerate(cells):
            is_settled = not self.examples or self.proofs.total() >= _ENOUGH_PROOFS
            if index >= _ENOUGH_DATES and is_settled:
                break
            if needs_order(value):
                self._add(place, value)

    def _add(self, place: str, value: str) -> None:
        self.are_dotted = self.are_dotted and value.count(".") > 1
        readings = {order: day for order in self._days if (day := parse_date(value, order))}
        only = next(iter(readings)) if len(readings) == 1 else None
        if only:
            self.proofs[only] += 1
        elif len(set(readings.values())) == 2:
            self.n_doubtful += 1
            for order, day in readings.items():
                self._days[order].add(day[:10])
        else:
            return
        self.examples.setdefault(only, f"{quoted(value)} at {place}")

    def lie_closer(self, order: DateOrder) -> bool:
        """Whether the dates that fit both orders lie much closer together in this one."""
        return _CLOSER * self._span(order) < self._span(_other(order))

    def _span(self, order: DateOrder) -> int:
        days = self._days[order]
        return (date.fromisoformat(max(days)) - date.fromisoformat(min(days))).days if days else 0


def find_date_order(
    column: str, cells: Iterable[tuple[str, str]], context: ReadContext
) -> DateOrder | None:
    """Decide from `cells` (places and values). Dates that fit one order settle it, unless stray."""
    usual = (context.earlier and context.earlier.date_order) or context.date_order
    seen = _Evidence(cells)
    if not seen.proofs:
        if usual or not seen.n_doubtful:
            return usual
        if not seen.are_dotted:
            raise _question(
                column, f"could be day-first or month-first, as in {seen.examples[None]}"
            )
        context.notes.say(
            "dotted_dates", "Dates with dots were read day first. Set `date_order` to change that."
        )
        return "dmy"
    [(leader, n_proofs)] = seen.proofs.most_common(1)
    other = _other(leader)
    if n_against := seen.proofs[other]:
        if n_proofs >= _OUTVOTED * n_against or (leader == usual and n_proofs > n_against):
            return leader
        day_first, month_first = seen.examples["dmy"], seen.examples["mdy"]
        raise _question(
            column, f"mixes day-first dates ({day_first}) with month-first ({month_first})"
        )
    looks_stray = n_proofs < seen.n_doubtful and seen.lie_closer(other)
    is_rare = n_proofs <= _STRAY_SHARE * (n_proofs + seen.n_doubtful)
    if other == usual and (looks_stray or (is_rare and not seen.lie_closer(leader))):
        return usual
    if looks_stray and leader != usual:
        look = "day-first" if other == "dmy" else "month-first"
        raise _question(column, f"looks {look}, but {seen.examples[leader]} is not")
    return leader


def _other(order: DateOrder) -> DateOrder:
    return "mdy" if order == "dmy" else "dmy"


def _question(column: str, cause: str) -> Problem:
    return Problem(
        "ambiguous_file",
        f"The column {quoted(column)} {cause}.",
        remedy="Set `date_order` to `dmy` for day first "
        "or `mdy` for month first, or `date_column` to `none`.",
        field="date_order",
        choices=["dmy", "mdy"],
    )
