"""Fixed openings, which lead into texts on any subject: "The reason for my call is that"."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.text.arrays import Ints
from app.text.count.passages import MAX_NAME_WORDS, MIN_FREE_WORDS, Mark
from app.text.language.non_answers import CONTACT_WORDS
from app.text.learn.stock.repeats import Gap, WordStream, spread
from app.text.learn.stock.similarity import cohesion, go_with_any_subject

_SAMPLE = 1_000
_MIN_DOCUMENTS = 8
_MIN_SHARE = 0.05  # for one that only speaks of getting in touch
_MIN_SHARE_IF_LONG, _MIN_SHARE_IF_SHORT = 0.1, 0.25
_NEARLY_ALL = 0.9
_MAX_WORDS = 30  # a longer one is a form letter
_MIN_OWN_WORDS = 3
_MAX_COHESION = 0.5
_MIN_USE = 2 / 3  # of the texts with one of its words, the share that has the opening
_CONTEXT_WORDS = 100
_WORDS_AFTER_NAME = 3

Places = dict[int, int]  # by document: the position of its next word


class Opening(NamedTuple):
    """An opening, or one of its parts if a name interrupts it."""

    starts: list[int]  # in a few documents
    length: int
    marks: tuple[Mark, ...] = ()


class OpeningFinder:
    def __init__(self, stream: WordStream) -> None:
        self._stream, terms = stream, stream.terms
        has_words = np.flatnonzero(np.diff(stream.doc_starts))
        self._starts = {d: int(stream.doc_starts[d]) for d in spread(has_words, _SAMPLE).tolist()}
        self._needed = max(_MIN_DOCUMENTS, _MIN_SHARE * len(self._starts))
        self._contact = [term for word in CONTACT_WORDS.split() for term in terms.find(word)]

    def openings(self) -> Iterator[Opening]:
        pending = [(group, 1) for group in self._by_next_words(self._starts, 1)]
        while pending:
            group, length = pending.pop()
            group, parts = self._grown(group, length)
            if sum(part.length for part in parts) > _MAX_WORDS:
                continue
            if self._is_stock(group, parts):
                yield from (part for part in parts if part.length > 1)
            elif len(parts) == 1:
                pending += [(some, parts[0].length + 1) for some in self._by_next_words(group, 1)]

    @cached_property
    def _past_shared_words(self) -> Places:
        """For each text, the position at which it stops sharing its opening with many others."""
        places, groups = dict(self._starts), [self._starts]
        for _ in range(_MAX_WORDS):
            groups = [some for group in groups for some in self._by_next_words(group, 1)]
            for group in groups:
                places |= group
        return places

    def _by_next_words(self, group: Places, n_words: int) -> list[Places]:
        """Split a group by its next words. Return the large parts, moved past those words."""
        stream, groups = self._stream, defaultdict[bytes, Places](dict)
        for document, place in group.items():
            if place + n_words <= stream.doc_starts[document + 1]:
                keys = stream.terms.keys[stream.ids[place : place + n_words]]
                groups[keys.tobytes()][document] = place + n_words
        return [some for some in groups.values() if len(some) >= self._needed]

    def _agreeing(self, group: Places, n_words: int, n_texts: int) -> Places:
        most = max(self._by_next_words(group, n_words), key=len, default={})
        return most if len(most) >= _NEARLY_ALL * n_texts else {}

    def _grown(self, group: Places, length: int) -> tuple[Places, list[Opening]]:
        """Extend an opening for as long as nearly all of its texts agree."""
        parts: list[Opening] = []
        while sum(part.length for part in parts) + length <= _MAX_WORDS:
            if longer := self._agreeing(group, 1, len(group)):
                group, length = longer, length + 1
            elif longer := self._agreeing(self._past_name(group), _WORDS_AFTER_NAME, len(group)):
                parts.append(self._part(group, length, parts))
                group, length = longer, _WORDS_AFTER_NAME
            else:
                break
        return group, [*parts, self._part(group, length, parts)]

    def _part(self, group: Places, length: int, earlier: list[Opening]) -> Opening:
        marks = (Mark.ANYWHERE, Mark.AFTER_NAME, Mark.LONG_NAME) if earlier else ()
        return Opening([end - length for end in list(group.values())[:3]], length, marks)

    def _past_name(self, group: Places) -> Places:
        past = {}
        for document, place in group.items():
            are_names = self._capitals(place, document)[:MAX_NAME_WORDS]
            if n_words := int(np.logical_and.accumulate(are_names).sum()):
                past[document] = place + n_words
        return past

    def _capitals(self, place: int, document: int) -> list[bool]:
        written = self._stream.terms.corpus.written
        return [written[n][0].isupper() for n in self._rest(place, document)[: 3 * _MIN_OWN_WORDS]]

    def _rest(self, place: int, document: int) -> Ints:
        return self._stream.ids[place : self._stream.doc_starts[document + 1]][:_CONTEXT_WORDS]

    def _is_stock(self, group: Places, parts: list[Opening]) -> bool:
        stream, share = self._stream, len(group) / len(self._starts)
        ids = np.concatenate([stream.ids[part.starts[0] :][: part.length] for part in parts])
        words = stream.content_terms(ids)
        if len(ids) < 2 or not len(words) or not self._leads_into_prose(group, share):
            return False
        having = [stream.content_terms(self._rest(place, d)) for d, place in group.items()]
        if cohesion(having) > _MAX_COHESION:  # a template, or a form letter
            return False
        if np.isin(words, self._contact).mean() > 2 / 3 and len(ids) + len(words) > 3:
            return True
        if share < (_MIN_SHARE_IF_LONG if len(ids) >= MIN_FREE_WORDS else _MIN_SHARE_IF_SHORT):
            return False
        # One that is set apart is a label, and so may be the openings of the other texts.
        is_apart = np.median(stream.gaps[list(group.values())]) >= Gap.PAUSE
        starts = self._past_shared_words if is_apart else self._starts
        others = [
            stream.content_terms(self._rest(p, d)) for d, p in starts.items() if d not in group
        ]
        n_elsewhere = np.sum([np.isin(words, terms) for terms in having + others], axis=0)
        is_its_own = len(group) / (len(group) + np.median(n_elsewhere)) >= _MIN_USE
        return bool(is_its_own) and go_with_any_subject(having, others)

    def _leads_into_prose(self, group: Places, share: float) -> bool:
        """Whether prose follows it.

        A whole sentence that only some texts have may be their point, unless it comes on top: they
        are then longer than the other texts, by at least half of it.
        """
        is_sentence = np.median(self._stream.gaps[list(group.values())]) >= Gap.SENTENCE
        rests = [self._capitals(place, document) for document, place in group.items()]
        is_prose = np.median([len(rest) - sum(rest) for rest in rests]) >= _MIN_OWN_WORDS
        if not is_prose or share >= _NEARLY_ALL or not is_sentence:
            return bool(is_prose)
        n_words = {d: len(self._rest(place, d)) for d, place in self._starts.items()}
        halfway = [n_words.pop(d) - (place - self._starts[d]) / 2 for d, place in group.items()]
        return bool(np.median(halfway) >= np.median(list(n_words.values())))
