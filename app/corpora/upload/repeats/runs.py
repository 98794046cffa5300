"""Stretches of a file whose texts are stored in the same order, or in the reverse one.

An overlap ends only where the file or an earlier upload does, and such a run is called closed.
A run that ends anywhere else is more likely chance, so it has to be longer.
"""

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from app.corpora.upload.repeats.known import Hits, KnownRows, Longs
from app.corpora.upload.repeats.likeness import DAY
from app.corpora.upload.repeats.sent import LONG, SentSummary

_SEED_LENGTHS = (32, 8, 2)
_BASE = 0x9E3779B97F4A7C15
_GAP = -1
_MIN_BITS = 14  # chance makes such a run once in 2**14 files
_CONTEXT_ROWS = 6
_FEW_ROWS, _SOME_ROWS, _MANY_ROWS = 3, 10, 30


class Verdict(IntEnum):
    NEW = 0
    UNCLEAR = 1
    REPEATED = 2


class Run(NamedTuple):
    rows: Longs  # of the file, in the order of `serials`
    serials: Longs  # rising by one


def find_runs(summary: SentSummary, hits: Hits, known: KnownRows) -> Iterator[tuple[Run, Verdict]]:
    """Yield the runs that chance does not explain, the longer ones first."""
    n_rows = len(summary.keys)
    for order in (np.arange(n_rows), np.arange(n_rows)[::-1]):
        for run in _runs(order, summary, hits, (n_rows, *_SEED_LENGTHS)):
            if len(run.rows) > 1 and (judged := _judged(run, summary, known))[1]:
                yield judged
                if judged[1] == Verdict.REPEATED:
                    yield from _older_rows(judged[0], summary, hits, known)


def is_an_upload(rows: Longs, summary: SentSummary, hits: Hits, known: KnownRows) -> bool:
    """Whether these rows' texts are all that some earlier upload added."""
    runs = _runs(rows, summary, hits, (len(rows),))
    return any(_is_whole_upload(run, known) for run in runs)


def _older_rows(
    run: Run, summary: SentSummary, hits: Hits, known: KnownRows
) -> Iterator[tuple[Run, Verdict]]:
    """A file with its newest rows first goes on from one upload to the start of the one before."""
    rows, first = np.arange(run.rows[-1] + 1, len(summary.keys)), int(run.serials[0])
    if first and len(rows) and run.rows[0] < run.rows[-1] and _is_whole_upload(run, known):
        serials = known.start_of_upload(first - 1) + np.arange(len(rows))
        places = hits.serials.searchsorted(serials).clip(max=len(hits.serials) - 1)
        is_there = (hits.serials[places] == serials) & (hits.keys[places] == summary.keys[rows])
        if is_there.all() and serials[-1] < first:
            # With no newer rows before the run, a few rows after it may as well be new.
            is_plain = run.rows[0] > 0 or len(rows) >= _FEW_ROWS
            yield Run(rows, serials), Verdict.REPEATED if is_plain else Verdict.UNCLEAR


def _runs(
    order: Longs, summary: SentSummary, hits: Hits, lengths: tuple[int, ...]
) -> Iterator[Run]:
    """Yield runs. Each grows from a seed: a few rows whose texts a hash finds together."""
    gaps = np.flatnonzero(np.diff(hits.serials) > 1) + 1
    serials, keys, moments = (np.insert(column, gaps, _GAP) for column in hits)
    own_keys, own_days, days = summary.keys[order], summary.moments[order] // DAY, moments // DAY
    is_dated = own_days.all() and hits.moments.all()

    def fits(row: int, place: int) -> bool:
        if not (0 <= row < len(order) and 0 <= place < len(keys) and own_keys[row] == keys[place]):
            return False
        return bool(abs(own_days[row] - days[place]) <= 1 or not (own_days[row] and days[place]))

    is_seen = np.zeros(len(order), bool)
    for length in lengths:
        seeds = _last_places(own_keys + own_days * is_dated, keys + days * is_dated, length)
        for row in np.flatnonzero(seeds >= 0).tolist():
            if is_seen[row] or not fits(row, seeds[row]):
                continue
            start, end, shift = row, row + 1, int(seeds[row]) - row
            while fits(start - 1, start - 1 + shift):
                start -= 1
            while fits(end, end + shift):
                end += 1
            is_seen[start:end] = True
            yield Run(order[start:end], serials[start + shift : end + shift])


def _last_places(wanted: Longs, among: Longs, length: int) -> Longs:
    """For each start in `wanted`, where `among` last has the same `length` values, or -1."""
    if not 0 < length <= min(len(wanted), len(among)):
        return np.zeros(0, np.int64)
    distinct, which = np.unique(_hashes(wanted, length), return_inverse=True)
    theirs = _hashes(among, length)
    nearest = distinct.searchsorted(theirs).clip(max=len(distinct) - 1)
    places = np.flatnonzero(distinct[nearest] == theirs)
    last = np.full(len(distinct), -1)
    np.maximum.at(last, nearest[places], places)
    return last[which]


def _hashes(values: Longs, length: int) -> Longs:
    """A polynomial hash, modulo 2**64, of each `length` values in a row."""
    powers, inverses = (
        np.full(len(values), base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64))
    )
    sums = np.insert((values.astype(np.uint64) * powers).cumsum(), 0, 0)
    hashes: Longs = (sums[length:] - sums[:-length]) * inverses[: len(values) - length + 1]
    return hashes.view(np.int64)


def _judged(run: Run, summary: SentSummary, known: KnownRows) -> tuple[Run, Verdict]:
    n_rows, ends = len(summary.keys), (0, len(summary.keys) - 1)
    is_closed = False
    if run.rows[0] in ends or run.rows[-1] in ends or len(run.rows) >= _SOME_ROWS:
        run, is_closed = _cut_at_uploads(run, summary, known)
    rows = run.rows
    _, distinct = np.unique(summary.keys[rows], return_index=True)
    size = summary.sizes[rows[distinct]].sum()
    n_distinctive = summary.is_distinctive[rows].sum()
    bits = _bits(rows, summary, known.n_rows) - math.log2(known.n_rows)
    if not is_closed:
        is_long = size >= 4 * LONG or len(rows) >= _MANY_ROWS
        is_plain = n_distinctive > 1 or (is_long and bits - math.log2(n_rows) >= _MIN_BITS)
        return run, Verdict.REPEATED if is_plain else Verdict.NEW

    is_only_copy = summary.n_hits[rows[distinct]].sum() == len(rows)
    is_rare = is_only_copy or bits >= _MIN_BITS
    if n_distinctive or (is_rare and len(distinct) > 1 and size >= LONG):
        return run, Verdict.REPEATED
    if bits >= _MIN_BITS and len(rows) >= _SOME_ROWS:
        return run, Verdict.REPEATED
    if len(rows) == n_rows and (is_rare or n_rows >= _SOME_ROWS) and _is_whole_upload(run, known):
        return run, Verdict.REPEATED
    is_odd = len(distinct) >= _FEW_ROWS and (is_rare or len(rows) >= _SOME_ROWS)
    return run, Verdict.UNCLEAR if is_odd else Verdict.NEW


def _cut_at_uploads(run: Run, summary: SentSummary, known: KnownRows) -> tuple[Run, bool]:
    """Trim rows that chance added past an upload's edge, and say whether the run is closed."""
    ends = (0, len(summary.keys) - 1)
    first, after = int(run.serials[0]), int(run.serials[-1]) + 1
    reach = min(_FEW_ROWS, (len(run.rows) - 1) // 2)
    starts = [first] if run.rows[0] in ends else known.upload_starts(first, first + reach)
    stops = [after] if run.rows[-1] in ends else known.upload_starts(after - reach, after)
    kept = slice(min(starts, default=first) - first, max(stops, default=after) - first)
    if (np.delete(summary.sizes[run.rows], kept) >= LONG).any():
        return run, False
    return Run(run.rows[kept], run.serials[kept]), bool(starts and stops)


def _bits(rows: Longs, summary: SentSummary, n_known: int) -> float:
    """Measure in bits how surprising the run is. A repeated pattern, or a sort, counts once."""
    length = min(_CONTEXT_ROWS, len(rows))
    _, firsts = np.unique(_hashes(summary.keys[rows], length), return_index=True)
    counted = np.union1d(np.arange(length), firsts + length - 1)
    is_cycle = len(counted) < len(rows) / 2 and len(firsts) <= 2 * len(set(summary.keys[rows]))
    return 0 if is_cycle else float(np.log2(n_known / summary.n_hits[rows[counted]]).sum())


def _is_whole_upload(run: Run, known: KnownRows) -> bool:
    ends = int(run.serials[0]), int(run.serials[-1]) + 1
    return all(known.upload_starts(serial, serial) for serial in ends)
