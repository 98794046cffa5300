"""Giving each sent row at most one stored partner, and each stored row at most one sent one.

If the corpus has a row twice and the file has it three times, one of them stays single.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from more_itertools import constrained_batches

from app.corpora.upload.repeats.known import Hits, KnownRows, Longs, Mask
from app.corpora.upload.repeats.likeness import DAY, MINUTE, ComparedRow, Match, compare
from app.corpora.upload.repeats.sent import SentRows, SentSummary

_MAX_TRIES = 8  # for one row, among the stored rows that sort with it
_ROWS_PER_LOAD = 2_000
# A common answer has thousands of stored copies. Only the likeliest are read for each one sent.
_COPIES_PER_ROW, _SPARE_COPIES = 3, 20

Sorter = Callable[[ComparedRow], Hashable]


class Pairs:
    def __init__(
        self,
        sent: SentRows,
        summary: SentSummary,
        hits: Hits,
        known: KnownRows,
        *,
        trusts_ids: bool,
    ) -> None:
        self._sent, self._summary, self._hits, self._known = sent, summary, hits, known
        self._trusts_ids = trusts_ids
        self._is_taken = np.zeros(known.n_rows, bool)
        self.serials: Longs = np.full(len(sent), -1)
        self.moments: Longs = np.zeros(len(sent), np.int64)  # the partners'
        self._kinds: list[Match | None] = [None]  # few, since most pairs differ in the same way
        self._kind_numbers: dict[Match, int] = {}
        self._kind_of = np.zeros(len(sent), np.int64)

    def is_taken(self, serial: int) -> bool:
        return 0 <= serial < len(self._is_taken) and bool(self._is_taken[serial])

    def partner(self, row: int) -> tuple[Match, ComparedRow]:
        match = self._kinds[self._kind_of[row]]
        stored = self._known.row(int(self.serials[row]))
        assert match is not None and stored is not None
        return match, stored

    def by_id(self) -> tuple[Longs, Longs]:
        """The rows whose ids the corpus has, and the serials of the rows that hold them."""
        rows = np.flatnonzero((self._summary.n_hits > 0) & self._trusts_ids).tolist()
        held = [np.zeros((0, 2), np.int64)]
        for start in range(0, len(rows), _ROWS_PER_LOAD):
            ids = {row: self._sent.row(row).id for row in rows[start : start + _ROWS_PER_LOAD]}
            serials = self._known.with_ids([each for each in ids.values() if each])
            found = [(row, serials[each]) for row, each in ids.items() if each in serials]
            held.append(np.array(found, np.int64).reshape(-1, 2))
        with_id, their_serials = np.concatenate(held).T
        return with_id, their_serials

    def where(self, holds: Callable[[Match], object]) -> Mask:
        return np.array([bool(kind and holds(kind)) for kind in self._kinds])[self._kind_of]

    def propose(self, rows: Longs, serials: Longs, accepts: Callable[[Match], object]) -> None:
        """Pairs each of `rows` with that one of `serials`, if both are single and they fit."""
        is_open = (self.serials[rows] < 0) & ~self._is_taken[serials]
        self._known.load(serials[is_open].tolist())
        for row, serial in zip(rows[is_open].tolist(), serials[is_open].tolist(), strict=True):
            if not self._is_taken[serial] and (stored := self._known.row(serial)):
                self._try(row, self._sent.row(row), [(serial, stored)], accepts)

    def search(
        self,
        wanted: Mask,
        accepts: Callable[[Match], object],
        *,
        near: Longs | None = None,
        reads_all: bool = False,
    ) -> None:
        """Pair each wanted row with a hit of its text, trying the `near` or newest first."""
        serials = self._hits.serials
        distances = -serials
        if near is not None and len(near):
            distances = np.maximum(near.min() - serials, serials - near.max()).clip(min=0)
        groups = self._groups(wanted & (self.serials < 0), distances, reads_all)
        for batch in constrained_batches(groups, _ROWS_PER_LOAD, None, lambda g: len(g[1]), False):
            self._pair_groups(batch, accepts)

    def _groups(
        self, wanted: Mask, distances: Longs, reads_all: bool
    ) -> Iterator[tuple[list[int], list[int]]]:
        """The sent rows and the single stored rows of each text."""
        keys, moments, hits = self._summary.keys, self._summary.moments, self._hits
        rows = np.flatnonzero(wanted & (self._summary.n_hits > 0))
        rows = rows[keys[rows].argsort(kind="stable")]
        free = np.flatnonzero(~self._is_taken[hits.serials] & np.isin(hits.keys, keys[rows]))
        other_day, other_minute = (
            ~np.isin(hits.moments[free] // step, moments[rows] // step) for step in (DAY, MINUTE)
        )
        free = free[np.lexsort((distances[free], other_day, other_minute, hits.keys[free]))]
        free_keys = hits.keys[free]
        distinct, starts, counts = np.unique(keys[rows], return_index=True, return_counts=True)
        firsts, lasts = (free_keys.searchsorted(distinct, side) for side in ("left", "right"))
        if not reads_all:
            lasts = np.minimum(lasts, firsts + _COPIES_PER_ROW * counts + _SPARE_COPIES)
        for start, count, first, last in zip(starts, counts, firsts, lasts, strict=True):
            if first < last:
                yield rows[start : start + count].tolist(), hits.serials[free[first:last]].tolist()

    def _pair_groups(
        self, groups: Sequence[tuple[list[int], list[int]]], accepts: Callable[[Match], object]
    ) -> None:
        self._known.load(serial for _, serials in groups for serial in serials)
        for rows, serials in groups:
            sent = {row: self._sent.row(row) for row in rows}
            stored = {n: known for n in serials if (known := self._known.row(n))}
            for sorter in _sorters([*sent.values()], [*stored.values()]):
                buckets: defaultdict[Hashable, dict[int, ComparedRow]] = defaultdict(dict)
                for serial, each in stored.items():
                    buckets[sorter(each)][serial] = each
                for row, each in list(sent.items()):
                    bucket = buckets[sorter(each)]
                    if self._try(row, each, islice(bucket.items(), _MAX_TRIES), accepts):
                        taken = int(self.serials[row])
                        del sent[row], bucket[taken], stored[taken]

    def _try(
        self,
        row: int,
        sent: ComparedRow,
        candidates: Iterable[tuple[int, ComparedRow]],
        accepts: Callable[[Match], object],
    ) -> bool:
        for serial, stored in candidates:
            match = compare(sent, stored, trusts_ids=self._trusts_ids)
            if match and accepts(match):
                self.serials[row], self.moments[row] = serial, stored.moment
                if match not in self._kind_numbers:
                    self._kind_numbers[match] = len(self._kinds)
                    self._kinds.append(match)
                self._kind_of[row] = self._kind_numbers[match]
                self._is_taken[serial] = True
                return True
        return False


def _sorters(sent: list[ComparedRow], stored: list[ComparedRow]) -> list[Sorter]:
    """Return ways to group rows, from fine to coarse, so that few pairs need comparing."""
    if len(stored) <= _MAX_TRIES:
        return [lambda row: None]
    shared = sorted(set.intersection(*(set(row.metadata) for row in (*sent, *stored))))

    def cells(row: ComparedRow) -> Hashable:
        return tuple(row.metadata[name].lstrip("0") for name in shared)

    return [
        lambda row: (row.id or "").lstrip("0") or id(row),
        lambda row: (row.moment // MINUTE, cells(row)),
        lambda row: (row.moment // DAY, cells(row)),
        cells,
        lambda row: row.moment // MINUTE,
        lambda row: row.moment // DAY,
        lambda row: None,
    ]
