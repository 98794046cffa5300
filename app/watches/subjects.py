"""The search for new subjects among a watch's recent rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.analysis.subjects.search import Stage, distinct, search
from app.analysis.subjects.service import list_subjects
from app.analysis.subjects.sides import Side, Sides
from app.tagging.tagging import Tagging
from app.watches.counting import Counts, Rows
from app.watches.signals import CHANCE
from app.watches.tables import Watch

_CHANCE = CHANCE / 4
_NEW_DAYS, _NEW_PERIODS = 7, 2  # A subject of a few rows a day takes some days to show.
_MOST_NEW, _LEAST_OLD = 20_000, 6_000  # texts that are read
# A search takes seconds, so it waits until so many rows, and this share of the new, are unread.
_LEAST_UNREAD, _UNREAD_SHARE = 5, 0.02


class Subject(NamedTuple):
    name: str
    quotes: list[str]
    p_value: float
    is_a_topic: bool
    serials: NDArray[np.int64]  # the most typical first


def find_subjects(counts: Counts, watch: Watch, stage: Stage) -> list[Subject] | None:
    """None if it is too soon for another search."""
    sides = _sides(counts, watch)
    n_unread = (sides.new.serials > watch.searched_serial).sum()
    if sides.obstacle or n_unread < max(_LEAST_UNREAD, _UNREAD_SHARE * len(sides.new.rows)):
        return None
    new = distinct(sides.new, sides.old.digests, _MOST_NEW)
    old = distinct(sides.old, most=max(_LEAST_OLD, 2 * len(new.rows)))
    if Sides(old, new).obstacle:
        return []
    return [
        Subject(each.name, each.quotes, each.p_value, each.is_a_topic, members.serials)
        for each, members in list_subjects(sides, search(Sides(old, new), stage))
        if each.p_value <= _CHANCE
    ]


def rows_of(tagging: Tagging, serials: NDArray[np.integer]) -> Rows:
    """In their order, without those that have been replaced or erased."""
    _, rows, order = np.intersect1d(tagging.assignments.serials, serials, return_indices=True)
    rows = rows[order.argsort()]
    return np.asarray(rows[tagging.current[rows]])


def _sides(counts: Counts, watch: Watch) -> Sides:
    """The new rows reach back as far as leaves twice as many old ones."""
    tagging, places = counts.tagging, counts.places
    is_watched = tagging.assignments.serials > watch.start_serial
    earliest = counts.first_news(watch.searched_serial)
    unread = [at for at in counts.places_after(watch.searched_serial) if at >= earliest]
    first = min([counts.newest, *unread])
    reach = _NEW_DAYS if watch.period == "day" else _NEW_PERIODS
    for start in range(max(min(counts.newest - reach + 1, first), 0), first + 1):
        is_new = is_watched & (places >= start)
        if 3 * is_new.sum() <= tagging.current.sum():
            break
    old, new = np.flatnonzero(tagging.current & ~is_new), np.flatnonzero(is_new)
    return Sides(Side(tagging, old), Side(tagging, new))
