"""Which repeated passages are boilerplate, and which are what the documents have to say."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.text.excerpts import Example, readable_texts
from app.text.forms import storable
from app.text.passages import MIN_FREE_WORDS, WINDOW, passage_hashes
from app.text.repeats import LONG_WORDS, Gap, Repeat, WordStream, find_repeats, spread
from app.text.terms import Terms
from app.text.versions import words_of

_MAX_PASSAGES = 2_000
_CARRIERS = 40  # documents looked at for each passage
_BASELINE_DOCUMENTS = 300
_MAX_CONTEXT_TERMS = 300
_MIN_OWN_WORDS = 6
_VERY_LONG_WORDS = 20
_NEAR_EDGE_WORDS = 3  # room for a name after a signature
_COHESION_RATIO = 1.6
_SMALL_CORPUS = 200
_MAX_SIGNED_SHARE = 0.8
_NEARLY_ALWAYS = 0.9

TermSet = NDArray[np.int32]


class _Placement(NamedTuple):
    """Where a passage typically stands. Own words are those outside every repeat."""

    own_before: float
    own_after: float
    gap_before: float
    gap_after: float
    is_capitalised: bool


class Boilerplate(NamedTuple):
    hashes: list[int]
    texts: list[str]  # for people, the most widespread first


def find_boilerplate(terms: Terms, read: Callable[[], Iterable[Content]]) -> Boilerplate:
    stream = WordStream(terms, [])
    repeats = find_repeats(stream)
    judge = _Judge(stream, repeats)
    examples: dict[tuple[str, ...], Example] = {}
    for n, repeat in enumerate(sorted(repeats, key=lambda repeat: -len(repeat.starts))):
        if len(examples) < _MAX_PASSAGES and judge.is_boilerplate(repeat):
            ids = stream.ids[repeat.starts[0] :][: repeat.length].tolist()
            forms = tuple(terms.forms[n] for n in ids)
            examples.setdefault(forms, Example(forms, stream.documents(repeat.starts[:3]).tolist()))
        if n % 50 == 0:
            terms.tick()
    texts = readable_texts(list(examples.values()), read, terms)
    found = dict(zip(examples, texts, strict=True))
    for forms, text in _common_closings(terms, stream.needed(1)).items():
        found.setdefault(forms, text)
    return Boilerplate(passage_hashes(found), list(found.values()))


def _common_closings(terms: Terms, needed: float) -> dict[tuple[str, ...], str]:
    """Sign-offs go by rule. The common ones are listed too, and so found in odd places as well."""
    texts: dict[tuple[str, ...], str] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    for closing, count in terms.corpus.closings.most_common(_MAX_PASSAGES):
        text = " ".join(chunk for chunk in closing.split() if chunk.strip("<>")).lstrip(".!?- ")
        forms = tuple(map(terms.speller.form, words_of(text)))
        texts.setdefault(forms, storable(text))
        counts[forms] += count
    return {
        forms: texts[forms] for forms, n in counts.most_common() if n >= needed and len(forms) > 1
    }


class _Judge:
    def __init__(self, stream: WordStream, repeats: list[Repeat]) -> None:
        self._stream = stream
        self._repeats = repeats
        self._is_content = stream.terms.are_content()
        self._n_documents = len(stream.doc_starts) - 1

    def is_boilerplate(self, repeat: Repeat) -> bool:
        place = self._placement(repeat)
        own = place.own_before + place.own_after
        if own < _MIN_OWN_WORDS:  # near-duplicates, or documents filled in from templates
            return self._is_sign_off(repeat) and self._signed_share <= _MAX_SIGNED_SHARE
        if not _stands_apart(place, repeat.length):
            return False
        is_minor = repeat.length < own
        if not place.own_before and not is_minor and place.gap_after < Gap.LINE:
            return False  # a stock opening that is most of what its documents say
        if place.own_before and is_minor and repeat.length >= LONG_WORDS:
            return True
        return not self._is_on_subject(repeat, own_only=True)

    def _placement(self, repeat: Repeat) -> _Placement:
        stream = self._stream
        rows = []
        for start, document in self._carriers(repeat):
            first, last = stream.doc_starts[document : document + 2]
            end = start + repeat.length
            before, after = stream.is_repeated[first:start], stream.is_repeated[end:last]
            own = (len(part) - np.count_nonzero(part) for part in (before, after))
            rows.append((*own, stream.gaps[start], stream.gaps[end]))
        medians = np.median(np.array(rows, np.float64), axis=0).tolist()
        first_word = stream.terms.corpus.written[stream.ids[repeat.starts[0]]]
        return _Placement._make([*medians, first_word[0].isupper()])

    def _carriers(self, repeat: Repeat) -> Iterable[tuple[int, int]]:
        """The start and the document of some of its occurrences."""
        starts = spread(repeat.starts, _CARRIERS)
        return zip(starts.tolist(), self._stream.documents(starts).tolist(), strict=True)

    def _is_sign_off(self, repeat: Repeat) -> bool:
        """Whether it nearly always ends a document, as a sentence that follows any subject."""
        stream, starts = self._stream, repeat.starts
        documents = stream.documents(starts)
        is_last = starts + repeat.length == stream.doc_starts[documents + 1]
        is_apart = (stream.gaps[starts] >= Gap.SENTENCE) & (starts > stream.doc_starts[documents])
        is_placed = (is_last & is_apart).mean() >= _NEARLY_ALWAYS
        return bool(is_placed) and not self._is_on_subject(repeat, own_only=False)

    @cached_property
    def _signed_share(self) -> float:
        """If nearly every templated document has a sign-off, it is a part of the template."""
        n_signed = sum(len(repeat.starts) for repeat in self._repeats if self._is_sign_off(repeat))
        return n_signed / self._n_documents

    def _is_on_subject(self, repeat: Repeat, *, own_only: bool) -> bool:
        """Whether its documents are alike otherwise, and use its words elsewhere."""
        stream = self._stream
        words = self._terms(stream.ids[repeat.starts[0] :][: repeat.length])
        contexts = [
            self._context(document, own_only, slice(start, start + repeat.length))
            for start, document in self._carriers(repeat)
        ]
        echo = np.isin(words, np.concatenate(contexts)).sum() / max(len(words), 1)
        if self._n_documents < _SMALL_CORPUS and echo >= 1 / 2:
            return True
        baseline = self._own_baseline if own_only else self._whole_baseline
        is_echoed = echo >= 1 / 3 or (not own_only and len(words) > 0)
        return bool(is_echoed and _cohesion(contexts) > _COHESION_RATIO * baseline)

    @cached_property
    def _own_baseline(self) -> float:
        return self._baseline(own_only=True)

    @cached_property
    def _whole_baseline(self) -> float:
        return self._baseline(own_only=False)

    def _baseline(self, *, own_only: bool) -> float:
        documents = spread(np.arange(self._n_documents), _BASELINE_DOCUMENTS).tolist()
        return _cohesion([self._context(document, own_only, None) for document in documents])

    def _context(self, document: int, own_only: bool, without: slice | None) -> TermSet:
        first, end = self._stream.doc_starts[document : document + 2]
        ids = self._stream.ids[first:end]
        keep = ~self._stream.is_repeated[first:end] if own_only else np.ones(len(ids), np.bool_)
        if without:
            keep[without.start - first : without.stop - first] = False
        return self._terms(ids[keep][:_MAX_CONTEXT_TERMS])

    def _terms(self, ids: NDArray[np.int32]) -> TermSet:
        slots = self._stream.terms.slots[ids]
        return np.unique(slots[self._is_content[slots]])


def _stands_apart(place: _Placement, length: int) -> bool:
    """A turn of phrase recurs inside sentences; boilerplate has lines or an edge to itself."""
    weaker_gap = min(place.gap_before, place.gap_after)
    opens, ends = place.own_before == 0, place.own_after == 0
    if length >= LONG_WORDS:
        near_edge = min(place.own_before, place.own_after) <= _NEAR_EDGE_WORDS
        needed_gap = Gap.SENTENCE if length >= _VERY_LONG_WORDS else Gap.LINE
        return near_edge or weaker_gap >= needed_gap
    if weaker_gap == Gap.LINE:
        return opens or ends or length >= MIN_FREE_WORDS
    if ends:
        starts_afresh = length >= WINDOW or (length > 3 and place.is_capitalised)
        return starts_afresh or (length > 2 and place.gap_before >= Gap.SENTENCE)
    if opens:
        return length >= 3 and place.gap_after >= Gap.PAUSE
    return length >= MIN_FREE_WORDS and place.own_after <= _NEAR_EDGE_WORDS and weaker_gap > 0


def _cohesion(documents: list[TermSet]) -> float:
    """The mean cosine between two of the documents."""
    documents = [terms for terms in documents if len(terms)]
    n = len(documents)
    if n < 2:
        return 0.0
    weights = np.concatenate([np.full(len(terms), len(terms) ** -0.5) for terms in documents])
    total = np.bincount(np.unique(np.concatenate(documents), return_inverse=True)[1], weights)
    return max(float(total @ total) - n, 0.0) / (n * (n - 1))
