"""Which stems and phrases become words, and how each is shown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.text import counting, matching
from app.text.encoding import N_MARKS
from app.text.forms import is_fragment, is_ideograph
from app.text.negated_words import with_negations
from app.text.options import Preprocessing
from app.text.phrases import TermSequence, spell_phrase
from app.text.settings import Style, max_documents, min_documents
from app.text.stored import STOP, UNKNOWN, Passage, Phrase, StoredPipeline
from app.text.terms import N_FIXED, Block, Terms

_LARGE_CORPUS = 200


class Wishes(NamedTuple):
    """The caller's seed words and extra stop words, as terms."""

    kept: list[TermSequence]
    stopped: list[TermSequence]


class Vocabulary:
    """A unit is a term, or the number of terms plus a phrase's place in `phrases`."""

    def __init__(
        self,
        terms: Terms,
        phrases: list[TermSequence],
        passages: list[Passage],
        wishes: Wishes,
        style: Style,
    ) -> None:
        self._terms = terms
        self._phrases = phrases
        self._passages = passages
        self._style = style
        self._is_content = np.append(terms.are_content(), np.ones(len(phrases), np.bool_))
        self._units = {phrase: n for n, phrase in enumerate(phrases, len(terms))}
        self._kept = self._mask([*wishes.kept, *((t,) for kept in wishes.kept for t in kept)])
        self._kept &= self._is_content
        self._stopped = self._mask(wishes.stopped)
        self.frequencies = np.zeros(len(terms) + len(phrases), np.int64)  # in documents
        self._written_counts = np.zeros(len(terms.slots), np.int64)
        self._spelled_phrases: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
        self._tally()
        self.n_over_limit = 0

    def build(self, settings: Preprocessing, base: StoredPipeline | None) -> StoredPipeline:
        outcomes = np.full(len(self.frequencies), UNKNOWN, np.int64)
        is_stop = self._stop_units(settings)
        outcomes[is_stop] = STOP
        words = {word: n for n, word in enumerate(base.words if base else ())}
        if base:
            self._inherit(base, outcomes)
        shown = self._shown_forms()
        for unit in sorted(self._choose(settings, outcomes, len(words)), key=shown.__getitem__):
            outcomes[unit] = words.setdefault(shown[unit], len(words))
        self._lend_phrases(outcomes)
        stored = self._stored(settings, list(words), outcomes.tolist(), base)
        if not stored.negators or not settings.phrases:
            return stored
        needed = min_documents(settings, self._terms.corpus.n_documents)
        return with_negations(stored, self._terms, self._outcome_blocks(outcomes), needed)

    def _unit_blocks(self) -> Iterator[Block]:
        return self._terms.resolved_blocks(self._phrases, matching.passage_keys(self._passages))

    def _outcome_blocks(self, outcomes: NDArray[np.int64]) -> Iterator[Block]:
        for ids, starts, units in self._unit_blocks():
            units[units >= 0] = outcomes[units[units >= 0]]
            yield ids, starts, units

    def _mask(self, sequences: Sequence[TermSequence]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self._terms) + len(self._phrases), np.bool_)
        mask[[s[0] if len(s) == 1 else self._units.get(s, 0) for s in sequences]] = True
        mask[:N_FIXED] = False
        return mask

    def _tally(self) -> None:
        beside = self._style.phrases_beside
        parts = {u: p for p, u in self._units.items() if beside and not self._stopped[u]}
        table = counting.parts_table(len(self.frequencies), parts)
        for ids, starts, units in self._unit_blocks():
            units[(units >= 0) & ~self._is_content[units.clip(0)]] = STOP
            present = counting.count(units, starts, table).bags.words
            self.frequencies += np.bincount(present, minlength=len(self.frequencies))
            alone = ids[(units >= 0) & (units < len(self._terms))]
            self._written_counts += np.bincount(alone, minlength=len(self._written_counts))
            for first in np.flatnonzero(units >= len(self._terms)).tolist():
                unit = int(units[first])
                end = first + len(self._phrases[unit - len(self._terms)])
                self._spelled_phrases[unit][tuple(ids[first:end].tolist())] += 1
        for unit in parts:
            for run, count in self._spelled_phrases[unit].items():
                self._written_counts[list(run)] += count

    def _stop_units(self, settings: Preprocessing) -> NDArray[np.bool_]:
        allowed = max_documents(settings, self._terms.corpus.n_documents)
        is_stop = self._stopped | ~self._is_content | (self.frequencies > allowed)
        if settings.stop_words and not self._terms.verbatim:
            is_stop[self._fragments(settings)] = True
        return is_stop & ~self._kept

    def _fragments(self, settings: Preprocessing) -> list[int]:
        """Terms that count only inside a phrase."""
        terms = self._terms
        # Most single characters are pieces of words that ICU lacks; a small corpus needs them.
        drops_ideographs = settings.language == "zh" and terms.corpus.n_documents >= _LARGE_CORPUS
        return [
            terms.numbers[stem]
            for form, stem in terms.form_stems.items()
            if is_fragment(form) or (drops_ideographs and is_ideograph(form))
        ]

    def _inherit(self, base: StoredPipeline, outcomes: NDArray[np.int64]) -> None:
        numbers = self._terms.numbers
        earlier = {numbers[stem]: outcome for stem, outcome in base.stems.items()}
        for phrase in base.phrases:
            earlier[self._units[tuple(numbers[stem] for stem in phrase.stems)]] = phrase.word
        for unit, outcome in earlier.items():
            if outcome >= 0 and (self._kept[unit] or not self._stopped[unit]):
                outcomes[unit] = outcome

    def _choose(
        self, settings: Preprocessing, outcomes: NDArray[np.int64], n_inherited: int
    ) -> list[int]:
        assert settings.max_vocabulary
        needed = np.where(self._kept, 1, min_documents(settings, self._terms.corpus.n_documents))
        units = np.flatnonzero((outcomes == UNKNOWN) & (self.frequencies >= needed))
        units = units[np.lexsort((-self.frequencies[units], ~self._kept[units]))]
        room = max(settings.max_vocabulary - n_inherited, int(self._kept[units].sum()))
        self.n_over_limit = max(len(units) - room, 0)
        return [int(unit) for unit in units[:room]]

    def _shown_forms(self) -> dict[int, str]:
        spellings: dict[int, Counter[str]] = defaultdict(Counter)
        counts, slots = self._written_counts.tolist(), self._terms.slots.tolist()
        for n in range(N_MARKS, len(counts)):
            if counts[n]:
                spellings[slots[n]][self._terms.spelling(n)] += counts[n]
        for unit, variants in self._spelled_phrases.items():
            for ids, count in variants.items():
                spellings[unit][spell_phrase([self._terms.spelling(n) for n in ids])] += count
        self._terms.tick()
        return {unit: _commonest(counted) for unit, counted in spellings.items()}

    def _lend_phrases(self, outcomes: NDArray[np.int64]) -> None:
        """A word that is too rare outside its phrase, such as "Kong", counts as the phrase."""
        units = np.arange(len(self._terms), len(outcomes))
        for unit in units[np.argsort(-self.frequencies[units], kind="stable")].tolist():
            for term in self._phrases[unit - len(self._terms)]:
                is_rarer = self.frequencies[term] <= self.frequencies[unit]
                if outcomes[term] == UNKNOWN and outcomes[unit] >= 0 and is_rarer:
                    outcomes[term] = outcomes[unit]

    def _stored(
        self,
        settings: Preprocessing,
        words: list[str],
        outcomes: list[int],
        base: StoredPipeline | None,
    ) -> StoredPipeline:
        names = self._terms.stems
        phrases = {p: outcomes[u] for p, u in self._units.items() if outcomes[u] != UNKNOWN}
        in_phrases = {term for phrase in phrases for term in phrase}
        stems = {
            names[term]: outcomes[term]
            for term in range(N_FIXED, len(names))
            if (outcomes[term] != UNKNOWN and self._is_content[term]) or term in in_phrases
        }
        return StoredPipeline(
            version=self._terms.version.number,
            settings=settings,
            verbatim=self._terms.verbatim,
            words=words,
            stems=stems,
            forms={form: stem for form, stem in self._terms.form_stems.items() if stem in stems},
            phrases=[Phrase(stems=[names[t] for t in p], word=w) for p, w in phrases.items()],
            boilerplate=self._passages,
            negations=base.negations if base else [],
            hyphens=self._terms.corpus.hyphens,
            non_answers=self._terms.non_answers,
            **self._style._asdict(),
        )


def _commonest(spellings: Counter[str]) -> str:
    """A tie goes to lower case, then to the shortest."""
    return min(
        spellings, key=lambda text: (-spellings[text], text != text.lower(), len(text), text)
    )
