"""Which of a file's rows are sent again, which are new, and which are unclear.

An id, or a time to the second, settles a row by itself. Any other row is a repeat only as part of
an overlap, which shows in the rows' order, in their dates, or in many texts that are rare.
"""

import numpy as np

from app.corpora.upload.repeats.known import KnownRows, Longs, Mask
from app.corpora.upload.repeats.likeness import DAY, HOUR, MINUTE, Match
from app.corpora.upload.repeats.pairing import Pairs
from app.corpora.upload.repeats.runs import Verdict, find_runs, is_an_upload
from app.corpora.upload.repeats.sent import LONG, SentRows, SentSummary

_NEARLY_ALL = 0.9
_MIN_OVERLAP_SHARE = 0.2  # of the rare texts; chance and form letters explain fewer
_FEW, _SEVERAL, _MANY = 3, 5, 10


class Overlap:
    """Judges one file against the known rows. With `is_strict`, any look-alike is a repeat."""

    def __init__(
        self, sent: SentRows, known: KnownRows, *, trusts_ids: bool, is_strict: bool
    ) -> None:
        self._known, self._is_strict = known, is_strict
        self._hits = known.find(*sent.numbers()[:2])
        self._summary = SentSummary.of(sent, self._hits)
        self.pairs = Pairs(sent, self._summary, self._hits, known, trusts_ids=trusts_ids)
        self._by_order = np.zeros(len(sent), np.int64)
        self.verdicts = np.zeros(len(sent), np.int64)
        if len(self._hits.serials):
            self._pair_by_place()
            self._pair_the_rest()
            self.verdicts = self._weigh()

    def _pair_by_place(self) -> None:
        """Pair the rows whose id or run names a partner, unless another copy has the same cells."""
        pairs, named = self.pairs, [self.pairs.by_id()]
        for run, verdict in find_runs(self._summary, self._hits, self._known):
            self._by_order[run.rows] = np.maximum(self._by_order[run.rows], verdict)
            named.append(run)
        for rows, serials in named:
            pairs.propose(rows, serials, _is_same)
        is_named = self._by_order > 0
        is_named[named[0][0]] = True
        pairs.search(is_named, _is_same)
        for rows, serials in named:
            pairs.propose(rows, serials, lambda match: True)

    def _pair_the_rest(self) -> None:
        """Pair rare texts first, since their partners show where those of common ones would be."""
        summary, pairs = self._summary, self.pairs
        is_telling = (summary.moments > 0) | (summary.n_hits <= 1)
        for accepts in (_is_same, _is_close):
            pairs.search(is_telling, accepts, reads_all=self._is_strict)
        pairs.search(summary.is_distinctive, lambda match: True)
        anchors = pairs.serials[self._anchors()]
        may_be_whole = len(is_telling) >= _MANY and summary.n_hits.all()
        if len(anchors) or may_be_whole or self._is_strict:
            for accepts in (_is_same, _is_close):
                pairs.search(~is_telling, accepts, near=anchors, reads_all=self._is_strict)

    def _anchors(self) -> Mask:
        """The pairs that are evidence of an overlap."""
        by_order: Mask = (self._by_order == Verdict.REPEATED) & self.pairs.where(_is_close)
        return self._certain() | self._rare() | by_order

    def _certain(self) -> Mask:
        pairs, moments = self.pairs, self._summary.moments
        same_second: Mask = (pairs.moments == moments) & (moments % MINUTE > 0)
        return pairs.where(lambda match: match.has_same_id) | (same_second & pairs.where(_is_close))

    def _rare(self) -> Mask:
        """Paired texts that neither side has twice: long ones, or many of middling size."""
        summary, is_close = self._summary, self.pairs.where(_is_close)
        is_once = (summary.n_sent == 1) & (summary.n_hits <= 1) & (summary.sizes >= LONG // 2)
        n_paired = (is_once & is_close).sum()
        are_many = n_paired >= max(_MANY, _MIN_OVERLAP_SHARE * is_once.sum())
        are_all = n_paired >= _FEW and is_close.all()
        return is_close & (is_once if are_many or are_all else summary.is_distinctive)

    def _weigh(self) -> Longs:
        pairs, certain, rare = self.pairs, self._certain(), self._rare()
        is_same, is_close = pairs.where(_is_same), pairs.where(_is_close)
        verdicts = np.where(is_close, np.maximum(self._by_order, rare), Verdict.NEW)
        verdicts[certain | self._on_repeated_days(certain | rare)] = Verdict.REPEATED
        if self._are_too_many_for_chance(rare):
            verdicts[rare] = Verdict.REPEATED
        anchors = self._anchors() & (verdicts == Verdict.REPEATED)
        is_ordered = anchors.any() and np.mean(self._by_order[anchors] > 0) >= _NEARLY_ALL
        if anchors.any():
            verdicts = np.maximum(verdicts, is_close * self._beside(anchors, is_ordered))
            self._settle_earlier_additions(verdicts)
        elif is_same.all():
            verdicts = np.maximum(verdicts, self._as_a_whole())

        has_proof = (certain | rare).any()
        if self._is_strict and not (is_ordered and has_proof):
            verdicts[is_same] = Verdict.REPEATED
        if not (has_proof or verdicts[is_same].any()):  # short answers from other people
            verdicts[self._summary.moments == 0] = Verdict.NEW
        verdicts[~is_same] = verdicts[~is_same].clip(max=Verdict.UNCLEAR)
        verdicts[self._moved()] = Verdict.UNCLEAR
        return verdicts

    def _are_too_many_for_chance(self, rare: Mask) -> bool:
        if not rare.any():
            return False
        moments = self._summary.moments
        meanwhile = (moments >= moments[rare].min()) & (moments <= moments[rare].max())
        n_distinctive = (self._summary.is_distinctive & meanwhile).sum()
        is_everything = self.pairs.where(_is_close).all()
        return bool(is_everything or rare.sum() >= max(_FEW, _MIN_OVERLAP_SHARE * n_distinctive))

    def _on_repeated_days(self, has_proof: Mask) -> Mask:
        """The dated pairs, if nearly all the file's rows of their period have a partner."""
        moments = self._summary.moments
        dated: Mask = self.pairs.where(_is_close) & (moments > 0) & (self.pairs.moments > 0)
        if not dated.any():
            return dated
        first, last = moments[dated].min(), moments[dated].max()
        # An export may have been made in the middle of a day, so such a day need not be whole.
        before = (moments > 0) & (moments < last + (last % DAY > 0))
        after = moments > first - (first % DAY > 0)
        periods = [before, after, *[before & after] * bool((before & after).sum() >= _MANY)]
        share = max(dated[period].mean() if period.any() else 0 for period in periods)
        has_minutes = len(moments) > 1 and (moments[dated] % HOUR > 0).any()
        if has_minutes or has_proof[dated].any():
            return dated & (share >= _NEARLY_ALL)
        return dated & (share == 1 and dated.sum() >= _FEW and first // DAY < last // DAY)

    def _beside(self, anchors: Mask, is_ordered: bool) -> Longs:
        """Judge the other pairs of a file that overlaps, by where their partners lie."""
        serials, days = self.pairs.serials, self._summary.moments // DAY
        is_whole = self.pairs.where(_is_close).all()
        first, last = serials[anchors].min(), serials[anchors].max()
        is_inside = (serials >= first) & (serials <= last)
        is_dense = is_inside.sum() >= _NEARLY_ALL * (last - first + 1)
        verdicts = (is_inside & is_dense) * np.int64(Verdict.REPEATED)
        if not is_ordered:
            others = self._at_the_edges(first, last) if is_dense else Verdict.UNCLEAR
            verdicts = np.maximum(verdicts, others)
            verdicts[:] = Verdict.REPEATED if is_whole else verdicts
        is_meanwhile = (days >= days[anchors].min()) & (days <= days[anchors].max())
        is_dated = (days > 0) & (self.pairs.moments > 0)
        judged: Longs = np.where(is_dated, (is_meanwhile | is_whole) * Verdict.REPEATED, verdicts)
        return judged

    def _at_the_edges(self, first: int, last: int) -> Longs:
        """Judge the partners next to an overlap.

        They belong to it if they reach an upload's end.
        """
        serials = self.pairs.serials
        verdicts: Longs = np.zeros_like(serials)
        start, stop = first, last + 1
        while self.pairs.is_taken(start - 1):
            start -= 1
        while self.pairs.is_taken(stop):
            stop += 1
        verdicts[(serials >= start) & (serials < stop)] = Verdict.UNCLEAR
        start = max(self._known.upload_starts(start, first), default=first)
        stop = min(self._known.upload_starts(last + 1, stop), default=last + 1)
        verdicts[(serials >= start) & (serials < stop)] = Verdict.REPEATED
        return verdicts

    def _settle_earlier_additions(self, verdicts: Longs) -> None:
        """Mark the remaining rows as repeats if they are just what an earlier upload added."""
        rest = np.flatnonzero(verdicts != Verdict.REPEATED)
        may_be = len(rest) and self.pairs.where(_is_same)[rest].all()
        if may_be and is_an_upload(rest, self._summary, self._hits, self._known):
            verdicts[rest] = Verdict.REPEATED

    def _as_a_whole(self) -> Verdict:
        """Judge short answers that are all stored in another order: a sorted copy, or chance."""
        summary, n_rows = self._summary, len(self.verdicts)
        n_texts, n_variants = len(np.unique(summary.keys)), len(np.unique(summary.variants))
        if n_rows < _MANY or n_texts < _FEW:
            return Verdict.NEW
        is_one_stretch = np.ptp(self.pairs.serials) + 1 == n_rows
        has_own_cells = n_variants > n_texts and n_variants >= _NEARLY_ALL * n_rows
        return Verdict(int(is_one_stretch) + int(has_own_cells))  # one sign alone is unclear

    def _moved(self) -> Mask:
        """Find dated rows that recur under other ids or time zones, if too many for chance."""
        summary, pairs = self._summary, self.pairs
        is_telling = summary.is_distinctive | (self._by_order == Verdict.REPEATED)
        is_dated = (summary.moments > 0) & (pairs.moments > 0)
        moved: Mask = is_telling & is_dated & pairs.where(lambda match: not _is_close(match))
        return moved & (len(np.unique(summary.keys[moved])) >= _SEVERAL)


def _is_same(match: Match) -> bool:
    return match.is_same


def _is_close(match: Match) -> bool:
    """Whether it is the same row, perhaps after some of its cells have changed."""
    return match.has_same_id or not (match.has_other_id or match.is_redated)
