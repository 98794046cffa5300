"""Which repeated passages are boilerplate, and which are what the documents have to say."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.text.count.passages import MIN_FREE_WORDS, WINDOW, Mark, Stock, stock_hashes
from app.text.learn.stock.chats import find_stock_lines
from app.text.learn.stock.excerpts import Example, readable_texts
from app.text.learn.stock.likeness import COHESION_RATIO, TermSet, are_unlike, cohesion
from app.text.learn.stock.messages import Message
from app.text.learn.stock.openings import find_openings
from app.text.learn.stock.repeats import LONG_WORDS, Gap, Repeat, WordStream, find_repeats, spread
from app.text.learn.terms import Terms
from app.text.split.forms import storable
from app.text.versions import words_of

_MAX_PASSAGES = 2_000
_CARRIERS = 40  # documents looked at for each passage
_BASELINE_DOCUMENTS = 300
_MAX_CONTEXT_TERMS = 300
_MIN_OWN_WORDS = 6
_VERY_LONG_WORDS = 20
_NEAR_EDGE_WORDS = 3  # room for a name after a signature
_SMALL_CORPUS = 200
_MAX_SIGNED_SHARE = 0.8
_NEARLY_ALWAYS = 0.9
_OPENING_ROUNDS = 3  # one opening may follow another, or make the texts that have it look alike
_MIN_LETTER_SHARE = 0.02


class _Placement(NamedTuple):
    """Where a passage typically stands. Own words are those outside every repeat."""

    own_before: float
    own_after: float
    repeated: float
    gap_before: float
    gap_after: float
    is_capitalised: bool


class Boilerplate(NamedTuple):
    hashes: list[int]
    texts: list[str]  # for people, the most widespread first


def find_boilerplate(
    terms: Terms, messages: Sequence[Message], read: Callable[[], Iterable[Content]]
) -> Boilerplate:
    """Each kind is looked for in what the kinds before it have left."""
    found = find_stock_lines(messages, terms)
    stream = WordStream(terms, stock_hashes(found))
    examples: dict[Stock, Example] = {}

    def note(starts: Sequence[int], length: int, marks: tuple[Mark, ...] = ()) -> None:
        forms = tuple(terms.forms[n] for n in stream.ids[starts[0] :][:length].tolist())
        documents = stream.documents(np.array(starts[:3])).tolist()
        examples.setdefault(Stock(forms, marks=marks), Example(forms, documents))

    for _ in range(_OPENING_ROUNDS):
        if not (openings := find_openings(stream)):
            break
        for opening in openings:
            note(*opening)
        stream = WordStream(terms, stock_hashes([*found, *examples]))
    repeats = find_repeats(stream)
    judge = _Judge(stream, repeats)
    for n, repeat in enumerate(sorted(repeats, key=lambda repeat: -len(repeat.starts))):
        if len(examples) < _MAX_PASSAGES and (marks := judge.marks(repeat)) is not None:
            note(repeat.starts[:3].tolist(), repeat.length, marks)
        if n % 50 == 0:
            terms.tick()
    texts = readable_texts(list(examples.values()), read, terms)
    found += [stock._replace(text=text) for stock, text in zip(examples, texts, strict=True)]
    seen = {stock.forms for stock in found}
    closings = _common_closings(terms, stream.needed(1))
    found += [Stock(forms, text) for forms, text in closings.items() if forms not in seen]
    return Boilerplate(stock_hashes(found), [*dict.fromkeys(s.text for s in found if s.text)])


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

    def marks(self, repeat: Repeat) -> tuple[Mark, ...] | None:
        """None if it is content."""
        place = self._placement(repeat)
        if self._is_prompt(repeat, place):
            return (Mark.ANYWHERE,)
        return () if self._is_boilerplate(repeat, place) else None

    def _is_boilerplate(self, repeat: Repeat, place: _Placement) -> bool:
        own = place.own_before + place.own_after
        if own < _MIN_OWN_WORDS:  # near-duplicates, or documents filled in from templates
            return self._is_sign_off(repeat) and self._signed_share <= _MAX_SIGNED_SHARE
        if not _stands_apart(place, repeat.length):
            return False
        if own <= place.repeated and self._is_form_letter(repeat):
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
            own = [len(part) - np.count_nonzero(part) for part in (before, after)]
            rows.append((*own, last - first - sum(own), stream.gaps[start], stream.gaps[end]))
        medians = np.median(np.array(rows, np.float64), axis=0).tolist()
        first_word = stream.terms.corpus.written[stream.ids[repeat.starts[0]]]
        return _Placement._make([*medians, first_word[0].isupper()])

    def _carriers(self, repeat: Repeat) -> Iterable[tuple[int, int]]:
        """The start and the document of some of its occurrences."""
        starts = spread(repeat.starts, _CARRIERS)
        return zip(starts.tolist(), self._stream.documents(starts).tolist(), strict=True)

    def _is_prompt(self, repeat: Repeat, place: _Placement) -> bool:
        """Whether it is a form's question: a short line that nearly every document has."""
        is_line = min(place.gap_before, place.gap_after) == Gap.LINE
        is_everywhere = len(repeat.starts) >= _NEARLY_ALWAYS * self._n_documents
        return is_line and is_everywhere and repeat.length < LONG_WORDS

    def _is_form_letter(self, repeat: Repeat) -> bool:
        """What its senders add is unlike the other texts. A disclaimer follows texts like them."""
        has_it = self._stream.documents(repeat.starts)
        if len(has_it) < _MIN_LETTER_SHARE * self._n_documents:
            return False
        lacks_it = np.setdiff1d(np.arange(self._n_documents), has_it)
        carriers, others = (
            [self._context(d, True, None) for d in spread(some, _BASELINE_DOCUMENTS).tolist()]
            for some in (has_it, lacks_it)
        )
        return are_unlike(carriers, others)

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
        return bool(is_echoed and cohesion(contexts) > COHESION_RATIO * baseline)

    @cached_property
    def _own_baseline(self) -> float:
        return self._baseline(own_only=True)

    @cached_property
    def _whole_baseline(self) -> float:
        return self._baseline(own_only=False)

    def _baseline(self, *, own_only: bool) -> float:
        documents = spread(np.arange(self._n_documents), _BASELINE_DOCUMENTS).tolist()
        return cohesion([self._context(document, own_only, None) for document in documents])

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
