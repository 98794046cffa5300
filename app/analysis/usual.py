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

_OUTLYING = 3.2  # deviations
_RECENT = 7  # periods
_MAD = 0.6745  # of a standard normal
_CLEAR = 3.0  # deviations, by which a weekday or a fall must differ from the usual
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
    is_ordinary = _are_ordinary(totals, weekdays, weekday)
    kept, days = totals[is_ordinary] + 0.5 / is_ordinary.sum(), weekdays[is_ordinary]
    expected = _like(kept, np.zeros_like(days), 0)
    if (days == weekday).any():
        own = _like(kept, days, weekday)
        # Where the days show no rhythm, all of them say more than this weekday's few.
        has_rhythm = own.variance / own.mean < expected.variance / expected.mean
        least = np.median(kept) if (days == weekday).sum() == 1 else 0  # It may be a holiday.
        mean = np.maximum(own.mean, least if has_rhythm else expected.mean)
        chosen = own if has_rhythm else expected
        expected = Expected(mean, chosen.variance / chosen.mean * mean, chosen.freedom)
    return expected, is_ordinary


def _are_ordinary(totals: Floats, weekdays: NDArray[np.int64], weekday: int) -> NDArray[np.bool_]:
    alike, is_asked = weekdays[:, None] == weekdays, weekdays == weekday
    has_peers = alike.sum(axis=1) > 1
    higher, lower = _middle(totals[:, None], alike), -_middle(-totals[:, None], alike)
    # Of this weekday's middle two, the higher counts: a holiday must not make the next an alarm.
    middle = np.where(is_asked, higher, np.clip(np.median(totals), lower, higher))
    off = np.abs(_deviations(totals, np.where(has_peers, middle, np.median(totals))))
    n_medians = max(len(set(weekdays[has_peers].tolist())), 1)  # Those are off by nothing.
    typical = np.sort(off)[(len(off) + n_medians - 1) // 2]
    spread = np.maximum(typical / _MAD, np.sqrt(_DISPERSION + _SWING**2 * middle))
    return np.asarray((off <= _OUTLYING * spread) | (~has_peers & is_asked))


def _like(totals: Floats, kinds: NDArray[np.int64], kind: int) -> Expected:
    """One more period of that kind. The spread is measured within every kind."""
    means = np.bincount(kinds, totals)[kinds] / np.bincount(kinds)[kinds]
    own, freedom = totals[kinds == kind], len(totals) - len(set(kinds.tolist())) + _LEAST_PRIOR
    prior = _LEAST_PRIOR * (_DISPERSION + _SWING**2 * own.mean())
    dispersion = max((((totals - means) ** 2 / means).sum() + prior) / freedom, 1)
    mean = own.mean() * _recent_level(totals[-_RECENT:].sum(), means[-_RECENT:].sum(), dispersion)
    return Expected(*np.array([[mean], [dispersion * mean * (1 + 1 / len(own))], [freedom]]))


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
        middle = _middle(counts / np.maximum(out_of, 1), has_rows)
        # In deviations of a binomial count, on the scale that makes those of any share alike.
        angles = np.arcsin(np.sqrt((np.array([counts, middle * out_of]) + 0.375) / (out_of + 0.75)))
        off = 2 * np.sqrt(out_of + 0.5) * (angles[0] - angles[1])
        spread = np.median(np.abs(off), axis=0) / _MAD
        off /= np.maximum(spread, max(np.median(spread), np.sqrt(_DISPERSION)))
        groups = np.zeros(counts.shape, np.bool_)
        if 1 < (n_alike := is_alike.sum()) < len(counts):
            lower = -_middle(-off, is_alike[:, None])
            groups = is_alike[:, None] & (lower * np.sqrt(n_alike) > _CLEAR)
        kept = has_rows & (np.abs(off) <= _OUTLYING)
        usual, _ = _share(counts, out_of, kept)
        means = usual * out_of
        squares = (counts - means) ** 2 / np.maximum(means * (1 - usual), 1e-9)
        measured = kept & ~groups
        freedom = np.maximum(measured.sum(axis=0) - 1, 0)
        own = (squares * measured).sum(axis=0) / np.maximum(freedom, 1)
        sizes = (means * (1 - usual)).mean(axis=0)
        is_telling = (freedom > 1) & (sizes >= _LEAST_MEAN)
        common, weight = _common_dispersion(own[is_telling], freedom[is_telling], sizes[is_telling])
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


def _recent_level(recent: float, usual: float, dispersion: float) -> float:
    """A stream may grow or shrink for good. A fall must be clearer, or it would raise alarms."""
    change = recent / usual - 1
    by_chance = dispersion / usual * (1 if change > 0 else _CLEAR**2)
    return 1 + change * max(1 - by_chance / max(change**2, 1e-9), 0)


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


def _common_dispersion(
    own: Floats, freedom: NDArray[np.int64], sizes: Floats
) -> tuple[float, float]:
    """With its weight, which is the greater the less the series differ beyond chance."""
    common = (own @ freedom + _DISPERSION * _LEAST_PRIOR) / (freedom.sum() + _LEAST_PRIOR)
    if len(own) < 3:
        return common, _LEAST_PRIOR
    kurtosis = (1 + 6 * common * max(common - 1, 0)) / (common * sizes)  # a negative binomial's
    excess = np.log(own.clip(0.5)).var(ddof=1) - np.mean((2 + kurtosis) / freedom)
    return common, float(np.clip(2 / max(excess, 1e-9), _LEAST_PRIOR, _MOST_PRIOR))
