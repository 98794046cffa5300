"""Runs of words that occur together far more often than chance."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.text.arrays import Flags, Longs
from app.text.count.matching import CONTINUED, IGNORED, SLOT_MASK
from app.text.learn.terms import Terms, TermSequence
from app.text.split.forms import is_hiragana, is_ideograph

_MIN_DOCUMENTS = 5
_MIN_SHARE = 0.0005
_MIN_NPMI = 0.55
_MIN_BOND = 0.25  # of the rarer part's occurrences, the share that is in the phrase
_MIN_BOND_TO_EXTEND = 0.7
_MIN_NPMI_OF_IDEOGRAPHS = 0.3  # two single characters are often a word that ICU lacks
_MAX_PHRASES = 5_000  # in a round
_ROUNDS = 2  # pairs, then pairs of those: up to four words
_MIN_NPMI_OF_PARTICLE = 0.3  # lower, since a particle is common everywhere
_MIN_STRANDED = 0.1  # "log in" can end a clause; "interested in" seldom does
_TERM_BITS = 21  # three terms make one key
_TERM_MASK = 2**_TERM_BITS - 1
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff"
_NEEDLESS_SPACE = re.compile(f"(?<=[{_UNSPACED}]) | (?=[{_UNSPACED}])")


class _Tally(NamedTuple):
    keys: Longs
    counts: NDArray[np.number]
    n_documents: NDArray[np.number]


class PhraseFinder:
    """Each method returns the phrases that it is given, then the new ones."""

    def __init__(
        self, terms: Terms, passages: Sequence[int], is_allowed: Callable[[TermSequence], bool]
    ) -> None:
        self._terms = terms
        self._passages = passages
        self._needed = max(
            _MIN_DOCUMENTS, _MIN_SHARE * terms.corpus.n_documents, terms.min_documents
        )
        self._is_allowed = is_allowed
        self._is_content = terms.are_content()

    def adjacent(self, phrases: list[TermSequence]) -> list[TermSequence]:
        """Find content words in a row, such as "credit card"."""
        stems = self._terms.stems
        for _ in range(_ROUNDS):
            parts = [(term,) for term in range(len(self._terms))] + phrases
            found = [parts[a] + parts[b] for a, b in self._bound_pairs(phrases)]
            # Japanese endings follow their verbs as faithfully as any phrase.
            found = [p for p in found if len(p) <= 2**_ROUNDS and not is_hiragana(stems[p[-1]])]
            known, phrases = phrases, self._extended(phrases, found)
            if len(phrases) == len(known):
                break
        return phrases

    def with_particles(
        self, phrases: list[TermSequence], particles: list[int]
    ) -> list[TermSequence]:
        """Find a content word followed by one of these stop words, such as "top up" or "log in"."""
        if not particles:
            return phrases
        totals, tallies, endings = self._zeros(phrases), [], []
        for units, documents, is_content in self._blocks(phrases, totals):
            is_word = is_content & (units < len(self._terms))
            at = np.flatnonzero(is_word[:-1] & np.isin(units[1:], particles))
            pairs = units[at] << 32 | units[at + 1]
            tallies.append(_tally(pairs, documents[at]))
            endings.append(pairs[units[at + 2] < 0])
        pairs, counts, n_documents = _merge(tallies)
        left, right = pairs >> 32, pairs & SLOT_MASK
        n_endings = np.bincount(pairs.searchsorted(np.concatenate(endings)), minlength=len(pairs))
        npmi = self._npmi(counts, totals[left], totals[right])
        is_stranded = (npmi >= _MIN_NPMI_OF_PARTICLE) & (n_endings >= _MIN_STRANDED * counts)
        is_bound = (is_stranded | (npmi >= _MIN_NPMI)) & (counts >= _MIN_BOND * totals[left])
        return self._extended(phrases, self._commonest(is_bound, n_documents, left, right))

    def linked(self, phrases: list[TermSequence]) -> list[TermSequence]:
        """Find two content words with a stop word between them, such as "cost of living"."""
        totals, tallies = self._zeros(phrases), []
        for units, documents, is_content in self._blocks(phrases, totals):
            is_term = (units >= 0) & (units < min(len(self._terms), _TERM_MASK))
            is_word, is_stop = is_term & is_content, is_term & ~is_content
            at = np.flatnonzero(is_word[:-2] & is_stop[1:-1] & is_word[2:])
            keys = (units[at] << _TERM_BITS | units[at + 1]) << _TERM_BITS | units[at + 2]
            tallies.append(_tally(keys, documents[at]))
        keys, counts, n_documents = _merge(tallies)
        left, link, right = (keys >> n * _TERM_BITS & _TERM_MASK for n in (2, 1, 0))
        is_bound = (self._npmi(counts, totals[left], totals[right]) >= _MIN_NPMI) & (left != right)
        is_bound &= counts >= _MIN_BOND * np.minimum(totals[left], totals[right])
        return self._extended(phrases, self._commonest(is_bound, n_documents, left, link, right))

    def _bound_pairs(self, phrases: list[TermSequence]) -> list[TermSequence]:
        totals, tallies = self._zeros(phrases), []
        for units, documents, is_content in self._blocks(phrases, totals):
            at = np.flatnonzero(is_content[:-1] & is_content[1:])
            tallies.append(_tally(units[at] << 32 | units[at + 1], documents[at]))
        is_frequent = totals >= self._needed
        pairs, counts, n_documents = _merge(
            tallies, lambda pairs: is_frequent[pairs >> 32] & is_frequent[pairs & SLOT_MASK]
        )
        left, right = pairs >> 32, pairs & SLOT_MASK
        npmi = self._npmi(counts, totals[left], totals[right])
        longer = np.maximum(left, right) >= len(self._terms)
        # A phrase grows only if it seldom stands alone: "Prime Minister" is not given a name.
        whole = np.where(
            longer, totals[np.maximum(left, right)], np.minimum(totals[left], totals[right])
        )
        bond = counts / whole
        is_bound = (npmi >= _MIN_NPMI) & (bond >= np.where(longer, _MIN_BOND_TO_EXTEND, _MIN_BOND))
        is_piece = np.array([*map(is_ideograph, self._terms.stems), *[False] * len(phrases)])
        is_bound |= is_piece[left] & is_piece[right] & (npmi >= _MIN_NPMI_OF_IDEOGRAPHS)
        return self._commonest(is_bound & (left != right), n_documents, left, right)

    def _zeros(self, phrases: list[TermSequence]) -> Longs:
        return np.zeros(len(self._terms) + len(phrases), np.int64)

    def _blocks(
        self, phrases: list[TermSequence], totals: Longs
    ) -> Iterator[tuple[Longs, Longs, Flags]]:
        """Yield each block's units, their documents, and which are content.

        Also count into `totals`.
        """
        is_content = np.append(self._is_content, np.ones(len(phrases), np.bool_))
        for _, starts, units in self._terms.resolved_blocks(phrases, self._passages):
            totals += np.bincount(units[units >= 0], minlength=len(totals))
            units = np.insert(units, starts[1:], IGNORED)
            is_kept = units != CONTINUED
            documents = np.repeat(np.arange(len(starts) - 1), np.diff(starts) + 1)[is_kept]
            kept = units[is_kept].astype(np.int64)
            yield kept, documents, is_content[kept.clip(0)]

    def _npmi(self, counts: NDArray[np.number], left: Longs, right: Longs) -> NDArray[np.float64]:
        size = len(self._terms.corpus.ids) + 1
        npmi: NDArray[np.float64] = np.log(counts * size / left / right) / np.log(size / counts)
        return npmi

    def _commonest(
        self, is_bound: Flags, n_documents: NDArray[np.number], *columns: Longs
    ) -> list[TermSequence]:
        chosen = np.flatnonzero(is_bound & (n_documents >= self._needed))
        chosen = chosen[np.argsort(-n_documents[chosen], kind="stable")[:_MAX_PHRASES]]
        return list(zip(*(column[chosen].tolist() for column in columns), strict=True))

    def _extended(
        self, phrases: list[TermSequence], found: list[TermSequence]
    ) -> list[TermSequence]:
        return list(dict.fromkeys([*phrases, *filter(self._is_allowed, found)]))


def spell_phrase(words: list[str]) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(words))


def _tally(keys: Longs, documents: Longs) -> _Tally:
    """Count the occurrences and the documents of each distinct key in a block."""
    distinct, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
    placed = np.sort(which << 32 | documents)
    n_documents = np.bincount(placed[np.diff(placed, prepend=-1) != 0] >> 32)
    return _Tally(distinct, counts.astype(np.int32), n_documents.astype(np.int32))


def _merge(tallies: list[_Tally], is_wanted: Callable[[Longs], Flags] | None = None) -> _Tally:
    keys, counts, n_documents = map(np.concatenate, zip(*tallies, strict=True))
    keep = is_wanted(keys) if is_wanted else slice(None)
    distinct, which = np.unique(keys[keep], return_inverse=True)
    return _Tally(distinct, np.bincount(which, counts[keep]), np.bincount(which, n_documents[keep]))
