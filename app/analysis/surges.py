"""Days with far more rows than usual. Shares hide these, since every topic grows alike."""

from datetime import date

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import pdtrc

from app.analysis.causes import Cause
from app.analysis.schemas import CLEAR
from app.http.schemas import Reply

_NEARBY_DAYS, _LEAST_DAYS = 28, 3
_LEAST_RATIO, _LEAST_ROWS = 1.8, 20  # so that a true doubling is seldom missed by chance
_MOST_LISTED = 3


class Surge(Reply):
    day: date
    n_documents: int = Field(
        description="All that pass the filters, whether or not they were read."
    )
    usual: float = Field(description="The median of the days around it that have rows.")
    cause: Cause | None = None


def surges(days: NDArray[np.datetime64]) -> list[Surge]:
    """The largest first. A weekday that is always busy is held against its like."""
    filled, counts = np.unique(days[~np.isnat(days)], return_counts=True)
    numbers, found = filled.astype(np.int64), list[Surge]()
    for at in np.flatnonzero(counts >= _LEAST_ROWS).tolist():
        near = np.arange(max(at - _NEARBY_DAYS, 0), min(at + _NEARBY_DAYS + 1, len(counts)))
        near = near[near != at]
        if len(near) < _LEAST_DAYS:
            continue
        usual = np.median(counts[near])
        # A stream that has grown for good is no surge, so it must pass the weeks on both sides.
        sides = near[near < at][-7:], near[near > at][:7]
        levels = [np.median(counts[side]) for side in sides if len(side) >= _LEAST_DAYS]
        alike = near[(numbers[near] - numbers[at]) % 7 == 0]
        levels += [np.median(counts[alike])] if len(alike) >= _LEAST_DAYS else []
        level = max([usual, *levels])
        is_clear = pdtrc(counts[at] - 1, level) * len(counts) <= CLEAR
        if is_clear and counts[at] >= _LEAST_RATIO * level:
            found.append(Surge(day=filled[at].item(), n_documents=counts[at], usual=usual))
    return sorted(found, key=lambda surge: surge.usual - surge.n_documents)[:_MOST_LISTED]
