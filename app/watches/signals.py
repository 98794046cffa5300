"""Which of a period's counts are alarming. It knows nothing of rows or of the database.

Counts are periods x series. The first series is all rows, and the others are the topics.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.usual import DOUBLING, LEAST_PERIODS, Floats, Shares, usual_total
from app.watches.tables import Kind

ALL_ROWS = 0
# The chance of a false alert in one period, which a watch's series divide among them.
CHANCE = 0.8 / 30

_HISTORY = 42  # periods
_STRAY = 0.05  # of the median period's rows: one with fewer is a gap in the stream
_OF_ALL_ROWS, _OF_A_DOUBLING = 0.1, 0.5  # parts of the chance; few streams double by chance
_SECOND_TEST = 0.1  # of a series' chance, for its share and for its tone
_LEAST_RATIO, _LEAST_EXCESS = 1.5, 8
_LEAST_TURN, _LEAST_TURN_OF_ALL = 0.15, 0.1  # in the share that is negative
_OWN_CAUSE = 1e-3  # the chance of a share, under which a topic has not just risen with the rest
LASTING_CHANCE, _LASTING_RATIO = 0.05, 1.25
_MOST_TURNED = 3  # topics; more are one incident of all rows


class Signal(NamedTuple):
    """Of one kind, for each series."""

    counts: Floats
    expected: Floats
    p_values: Floats
    begins: NDArray[np.bool_]  # enough for an alert of its own
    lasts: NDArray[np.bool_]  # enough to go on with one


class Stream(NamedTuple):
    """The periods that have rows, in order."""

    counts: Floats
    negatives: Floats
    weekdays: NDArray[np.int64]  # all 0 unless the periods are days
    is_full: NDArray[np.bool_]  # whether each is fit to be held against

    def signals(self, at: int, chance: float = CHANCE) -> dict[Kind, Signal]:
        """Empty if too few periods came before. The rows so far are held against a whole period's.

        So a day that is still filling can only be too low, and nothing need be taken back.
        """
        before = np.flatnonzero(self.is_full[:at])[-_HISTORY:]
        before = before[np.cumsum(self.counts[before, ALL_ROWS]) > 0]  # A group may begin late.
        if len(before) < LEAST_PERIODS:
            return {}
        weekdays, weekday = self.weekdays[before], self.weekdays[at]
        total, is_ordinary = usual_total(self.counts[before, ALL_ROWS], weekdays, weekday)
        before, is_alike = before[is_ordinary], weekdays[is_ordinary] == weekday
        counts, history = self.counts[at], self.counts[before]
        chances = np.full(len(counts), chance * (1 - _OF_ALL_ROWS) / max(len(counts) - 1, 1))
        chances[ALL_ROWS] = chance * _OF_ALL_ROWS

        shares = Shares.of(history[:, 1:], history[:, :1], is_alike)
        within = shares.within(total)
        expected = np.r_[total.mean, within.mean]
        of_count = np.r_[total.chance(counts[:1]), within.chance(counts[1:])]
        of_share = np.r_[1, shares.beside(counts[ALL_ROWS] - counts[1:]).chance(counts[1:])]
        p_values = np.minimum(of_count, of_share / _SECOND_TEST)
        ratio = _LEAST_RATIO if is_alike.any() else DOUBLING
        begins = (p_values <= chances) & _passes(counts, expected, ratio)
        begins[:1] |= (p_values[:1] <= chance * _OF_A_DOUBLING) & _passes(
            counts[:1], total.mean, DOUBLING
        )
        # A topic that only rose with the rest is part of their incident, and the reverse.
        excess = (counts - expected)[1:]
        least = LASTING_CHANCE if begins[ALL_ROWS] else _OWN_CAUSE
        has_company = total.chance(counts[ALL_ROWS] - excess) <= least
        begins[1:] &= ~has_company | (of_share[1:] <= _OWN_CAUSE)
        if begins[1:].any():
            # Topics may share their extra rows, so the other topics' own rise counts too.
            others = counts[1:] @ ~begins[1:] / max(expected[1:] @ ~begins[1:], 1)
            rest = np.maximum(counts[:1] - excess @ begins[1:], others * total.mean)
            begins[:1] &= (total.chance(rest) <= LASTING_CHANCE) & _passes(rest, total.mean)
        lasts = (p_values <= LASTING_CHANCE) & (counts >= _LASTING_RATIO * expected)
        found: dict[Kind, Signal] = {"rise": Signal(counts, expected, p_values, begins, lasts)}
        if self.negatives.any():
            tones = Shares.of(self.negatives[before], history, is_alike)
            found["negative"] = _turned(tones, self.negatives[at], counts, expected, chances)
            found["negative"].begins[ALL_ROWS] &= not begins.any()  # A rise says more of the cause.
        return found


def full_periods(totals: Floats) -> NDArray[np.bool_]:
    return np.asarray(totals >= _STRAY * np.median(totals)) if len(totals) else totals > 0


def _turned(
    tones: Shares, negatives: Floats, counts: Floats, usual: Floats, chances: Floats
) -> Signal:
    expected = tones.shares * counts
    p_values = tones.beside(counts - negatives).chance(negatives)
    turn = (negatives - expected) / np.maximum(counts, 1)
    begins = (p_values <= _SECOND_TEST * chances) & (turn >= _LEAST_TURN)
    begins[:1] = (p_values[:1] <= chances[:1]) & (turn[:1] >= _LEAST_TURN_OF_ALL)
    begins &= negatives - np.maximum(expected, tones.shares * usual) >= _LEAST_EXCESS
    n_topics = begins[1:].sum()
    if begins[ALL_ROWS] and n_topics > _MOST_TURNED:
        begins[1:] = False
    elif n_topics:
        begins[ALL_ROWS] = False
    lasts = (p_values <= LASTING_CHANCE) & (turn >= _LEAST_TURN / 2)
    return Signal(negatives, expected, p_values, begins, lasts)


def _passes(counts: Floats, expected: Floats, ratio: float = _LEAST_RATIO) -> NDArray[np.bool_]:
    return np.asarray(counts >= np.maximum(ratio * expected, expected + _LEAST_EXCESS))
