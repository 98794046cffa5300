"""Dates far from all the others: a typing slip, or a system's stand-in for "never"."""

from collections.abc import Mapping
from itertools import pairwise

# Outside these, a year such as 0001 or 9999 is a stand-in however many rows have it.
_PLAUSIBLE_YEARS = range(1000, 2500)
_MIN_GAP_YEARS = 20
_MAX_SHARE = 0.05


def usual_years(n_rows: Mapping[int, int]) -> range:
    """Return the span of years without the far-off ones. `n_rows` counts each year's rows.

    The years at either end are far off if they hold few rows, and lie further from the rest than
    both 20 years and the width of the rest.
    """
    years = sorted(year for year in n_rows if year in _PLAUSIBLE_YEARS)
    total = sum(n_rows[year] for year in years)
    few = max(_MAX_SHARE * total, 1 if total > 2 else 0)
    if not years:
        return _PLAUSIBLE_YEARS
    first, last = _past(few, years, n_rows), _past(few, years[::-1], n_rows)
    reach = max(_MIN_GAP_YEARS, last - first)
    gaps = [(before, after) for before, after in pairwise(years) if after - before > reach]
    start = max((after for _, after in gaps if after <= first), default=years[0])
    end = min((before for before, _ in gaps if before >= last), default=years[-1])
    return range(start, end + 1)


def _past(few: float, years: list[int], n_rows: Mapping[int, int]) -> int:
    """The year at which more than `few` rows have been seen."""
    for year in years:
        if (few := few - n_rows[year]) < 0:
            break
    return year
