"""What a period's counts are expected to be, from other periods', and the chance of higher ones.

Real counts vary more than Poisson's, follow the week, and hold earlier incidents. So the variance
is measured, a day is held against its weekday, and periods that stand out are set aside.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, ndtri, stdtr

Floats = NDArray[np.float64]

LEAST_PERIODS = 3
# So that a true doubling is seldom missed by chance, and a busy weekday seldom passes for one.
DOUBLING = 1.8

_OUTLYING = 3.5  # deviations
_MAD = 0.6745  # of a standard normal
_CLEAR_WEEKDAY = 3.0  # deviations, by which a series must pass its usual share on one weekday
# Before any is measured, counts have twice Poisson's variance, and all rows swing by a tenth more.
_DISPERSION, _SWING = 2.0, 0.1
_LEAST_PRIOR, _MOST_PRIOR = 4.0, 100.0  # degrees of freedom
_LEAST_MEAN = 3.0  # a rarer series says little about the others' dispersion


class Expected(NamedTuple):
    mean: Floats
    variance: Floats
    freedom: Floats  # the degrees that `variance` was measured with

    def chance(self, counts: Floats) -> Floats:
        """Of at least so many: a negative binomial's tail, widened as Student's t is."""
        success = self.mean / np.maximum(self.variance, 1.001 * self.mean)
        tail = betainc(np.maximum(counts, 1), self.mean * success / (1 - success), 1 - success)
        return np.where(counts > 0, stdtr(self.freedom, ndtri(tail.clip(1e-300))), 1.0)


def usual_total(
    totals: Floats, weekdays: NDArray[np.int64], weekday: int
) -> tuple[Expected, NDArray[np.bool_]]:
    """The rows of one more period, and which of these were ordinary. Weeks all have weekday 0."""
    alike = weekdays[:, None] == weekdays
    # Of two, the higher is taken, since a holiday must not make the next week an alarm.
    middle = _middle(totals[:, None], alike)
    has_peers = alike.sum(axis=1) > 1
    off = np.abs(_deviations(totals, np.where(has_peers, middle, np.median(totals))))
    n_medians = max(len(set(weekdays[has_peers].tolist())), 1)  # Those are off by nothing.
    typical = np.sort(off)[(len(off) + n_medians - 1) // 2]
    spread = np.maximum(typical / _MAD, np.sqrt(_DISPERSION + _SWING**2 * middle))
    is_ordinary = (off <= _OUTLYING * spread) | (~has_peers & (weekdays == weekday))
    kept, days = totals[is_ordinary] + 0.5 / is_ordinary.sum(), weekdays[is_ordinary]
    n_alike = int((days == weekday).sum())
    means = np.bincount(days, kept)[days] / np.bincount(days)[days]
    freedom = len(kept) - len(set(days.tolist()))
    if not n_alike:  # Then any weekday may be like it.
        means, freedom = np.full(len(kept), kept.mean()), len(kept) - 1
    mean = kept[days == weekday].mean() if n_alike else kept.mean()
    if n_alike == 1:
        mean = max(mean, np.median(kept))
    prior = _LEAST_PRIOR * (_DISPERSION + _SWING**2 * mean)
    dispersion = (((kept - means) ** 2 / means).sum() + prior) / (freedom + _LEAST_PRIOR)
    variance = max(dispersion, 1) * mean * (1 + 1 / (n_alike or len(kept)))
    return Expected(*np.array([[mean], [variance], [freedom + _LEAST_PRIOR]])), is_ordinary


@dataclass(frozen=True)
class Shares:
    """The usual share of each of S series, such as topics among all rows."""

    shares: Floats
    n_rows: Floats  # that they are out of
    dispersions: Floats  # times the binomial's variance
    freedom: Floats

    @classmethod
    def of(cls, counts: Floats, out_of: Floats, is_alike: NDArray[np.bool_]) -> Self:
        """From periods x S. A series that is always high on the `is_alike` days gets theirs."""
        out_of = np.broadcast_to(out_of, counts.shape)
        has_rows = out_of > 0
        off = _deviations(counts, _middle(counts / np.maximum(out_of, 1), has_rows) * out_of)
        spread = np.median(np.abs(off), axis=0) / _MAD
        off /= np.maximum(spread, max(np.median(spread), np.sqrt(_DISPERSION)))
        groups = np.zeros(counts.shape, np.bool_)
        if 1 < (n_alike := is_alike.sum()) < len(counts):
            lower = -_middle(-off, is_alike[:, None])
            groups = is_alike[:, None] & (lower * np.sqrt(n_alike) > _CLEAR_WEEKDAY)
        kept = has_rows & (np.abs(off) <= _OUTLYING)
        usual, _ = _share(counts, out_of, kept)
        means = usual * out_of
        squares = (counts - means) ** 2 / np.maximum(means * (1 - usual), 1e-9)
        measured = kept & ~groups
        freedom = np.maximum(measured.sum(axis=0) - 1, 0)
        own = (squares * measured).sum(axis=0) / np.maximum(freedom, 1)
        is_telling = (freedom > 1) & ((means * (1 - usual)).mean(axis=0) >= _LEAST_MEAN)
        common, weight = _common_dispersion(own[is_telling], freedom[is_telling])
        dispersions = (own * freedom + common * weight) / (freedom + weight)
        # The common dispersion is itself measured, on all the series together.
        weight = min(weight, _LEAST_PRIOR + freedom[is_telling].sum())
        shares, n_rows = _share(counts, out_of, np.where(groups.any(axis=0), groups, kept))
        return cls(shares, n_rows, np.maximum(dispersions, 1), freedom + weight)

    def within(self, total: Expected) -> Expected:
        """Each one's count, in a period whose rows are as many as usual."""
        mean = self.shares * total.mean
        own = self.dispersions * mean * (1 - self.shares) * (1 + total.mean / self.n_rows)
        shared = self.shares**2 * total.variance
        freedom = (own + shared) ** 2 / (own**2 / self.freedom + shared**2 / total.freedom)
        return Expected(mean, own + shared, freedom)

    def beside(self, others: Floats) -> Expected:
        """Each one's count, in a period that has so many rows without it."""
        rest = 1 - self.shares
        mean = self.shares / rest * np.maximum(others, 1)
        error = 1 + np.maximum(others, 1) / (rest * self.n_rows)
        return Expected(mean, self.dispersions * mean / rest * error, self.freedom)


def _middle(values: Floats, chosen: NDArray[np.bool_]) -> Floats:
    """Each column's median among those chosen: the higher of two, and 0 of none."""
    ordered = np.sort(np.where(chosen, values, np.inf), axis=0)
    middle = ordered[chosen.sum(axis=0) // 2, np.arange(ordered.shape[1])]
    return np.where(np.isinf(middle), 0, middle)


def _deviations(counts: Floats, means: Floats) -> Floats:
    """In deviations of a Poisson count, on the scale that makes those of any size alike."""
    return np.asarray(2 * (np.sqrt(counts + 0.375) - np.sqrt(means + 0.375)))


def _share(counts: Floats, out_of: Floats, kept: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    n_rows = (out_of * kept).sum(axis=0) + 1
    return ((counts * kept).sum(axis=0) + 0.5) / n_rows, n_rows


def _common_dispersion(own: Floats, freedom: NDArray[np.int64]) -> tuple[float, float]:
    """With its weight, which is the greater the less the series differ beyond chance."""
    common = (own @ freedom + _DISPERSION * _LEAST_PRIOR) / (freedom.sum() + _LEAST_PRIOR)
    if len(own) < 3:
        return common, _LEAST_PRIOR
    excess = np.log(own.clip(0.5)).var(ddof=1) - np.mean(2 / freedom)
    return common, float(np.clip(2 / max(excess, 1e-9), _LEAST_PRIOR, _MOST_PRIOR))
