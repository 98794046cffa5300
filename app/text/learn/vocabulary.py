"""Which stems and phrases become words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.text.count import counting
from app.text.language.stop_words import TELLING
from app.text.learn.control import Control
from app.text.learn.negated_words import with_negations
from app.text.learn.settings import Style, max_documents, min_documents
from app.text.learn.shown_forms import Spellings
from app.text.learn.terms import N_FIXED, Block, Terms, TermSequence
from app.text.options import Preprocessing
from app.text.split.forms import is_fragment, is_ideograph
from app.text.stored import STOP, UNKNOWN, Join, Phrase, StoredPipeline
from app.text.versions import LATEST

_LARGE_CORPUS = 200


class CallerTerms(NamedTuple):
    """The caller's seed words, extra stop words and other lists, as terms."""

    kept: list[TermSequence]
    stopped: list[TermSequence]
    control: Control


class Vocabulary:
    """A unit is a term, or the number of terms plus a phrase's place in `phrases`."""

    def __init__(
        self,
        terms: Terms,
        phrases: list[TermSequence],
        passages: list[int],
        wishes: CallerTerms,
        style: Style,
    ) -> None:
        self._terms = terms
        self._phrases = phrases
        self._passages = passages
        self._style = style
        self._is_content = np.append(terms.are_content(), np.ones(len(phrases), np.bool_))
        self._units = {phrase: n for n, phrase in enumerate(phrases, len(terms))}
        self._kept = self._mask([*wishes.kept, *((t,) for kept in wishes.kept for t in kept)])
        self._stopped = self._mask(wishes.stopped)
        self._control = wishes.control
        self._kept |= self._mask([(term,) for term in wishes.control.kept]) & ~self._stopped
        self._kept &= self._is_content
        beside = style.phrases_beside
        self._parts = {u: p for p, u in self._units.items() if beside and not self._stopped[u]}
        self.frequencies = np.zeros(len(terms) + len(phrases), np.int64)  # in documents
        self._spellings = Spellings(terms)
        self.seen = self._spellings.seen
        self._tally()
        self.n_over_limit = 0

    def build(self, settings: Preprocessing, base: StoredPipeline | None) -> StoredPipeline:
        outcomes = np.full(len(self.frequencies), UNKNOWN, np.int64)
        is_stop = self._stop_units(settings)
        outcomes[is_stop] = STOP
        shown = self._spellings.shown(self._control.names, self._parts)
        inherited = self._inherit(base, outcomes, shown) if base else []
        words = {word: n for n, word in enumerate(inherited)}
        for unit in sorted(self._choose(settings, outcomes, len(words)), key=shown.__getitem__):
            outcomes[unit] = words.setdefault(shown[unit], len(words))
        self._lend_phrases(outcomes)
        stored = self._stored(settings, list(words), outcomes.tolist(), base)
        if not stored.negators or not settings.phrases:
            return stored
        needed = min_documents(settings, self._terms.corpus.n_documents)
        return with_negations(stored, self._terms, self._outcome_blocks(outcomes), needed)

    def _unit_blocks(self) -> Iterator[Block]:
        return self._terms.resolved_blocks(self._phrases, self._passages)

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
        table = counting.parts_table(len(self.frequencies), self._parts)
        for ids, starts, units in self._unit_blocks():
            units[(units >= 0) & ~self._is_content[units.clip(0)]] = STOP
            present = counting.count(units, starts, table).bags.words
            self.frequencies += np.bincount(present, minlength=len(self.frequencies))
            self._spellings.add(ids, units)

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

    def _inherit(
        self, base: StoredPipeline, outcomes: NDArray[np.int64], shown: dict[int, str]
    ) -> list[str]:
        """Returns the base's words, of which one that has become a synonym may be respelled."""
        terms, words = self._terms, list(base.words)
        earlier: dict[TermSequence, int] = {(terms.number(s),): w for s, w in base.stems.items()}
        earlier |= {tuple(map(terms.number, p.stems)): p.word for p in base.phrases}
        earlier = {was: w for was, w in earlier.items() if self._control.dropped.isdisjoint(was)}
        # A word shown as "housing" goes to that form once it is not stemmed, and not to "house".
        apart = {f for f in terms.unstemmed if base.forms.get(f) != terms.form_stems[f]}
        # What has kept its terms comes last, so that it also keeps its word.
        for was in sorted(earlier, key=lambda was: terms.counted_as(was) == was):
            now, word = terms.counted_as(was), earlier[was]
            unit = now[0] if len(now) == 1 else self._units.get(now)
            if unit is None or word < 0 or (self._stopped[unit] and not self._kept[unit]):
                continue
            if not apart or apart.isdisjoint(map(terms.speller.form, words[word].split())):
                outcomes[unit] = word
        taken = set(words)
        for term in self._control.names:
            if outcomes[term] >= 0 and shown[term] not in taken:
                words[outcomes[term]] = shown[term]
                taken.add(shown[term])
        return words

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
        terms, names = self._terms, self._terms.stems
        phrases = {p: outcomes[u] for p, u in self._units.items() if outcomes[u] != UNKNOWN}
        joins = {way: term for way, term in terms.joins.items() if outcomes[term] != UNKNOWN}
        needed = {term for phrase in (*phrases, *joins) for term in phrase}
        # Even if it never occurs, a word that is not stemmed must not fall back on its stem.
        needed.update(terms.respelled(terms.number(terms.form_stems[f]) for f in terms.unstemmed))
        stems = {
            names[term]: outcomes[term]
            for term in range(N_FIXED, len(names))
            if (outcomes[term] != UNKNOWN and self._is_content[term]) or term in needed
            if term not in terms.synonyms
        }
        synonyms = {names[a]: names[b] for a, b in terms.synonyms.items() if names[b] in stems}
        forms = {
            f: stem for f, stem in terms.form_stems.items() if stem in stems or stem in synonyms
        }
        stopped = set(map(str.lower, settings.extra_stop_words or ()))
        return StoredPipeline(
            version=LATEST.number,
            settings=settings,
            verbatim=terms.verbatim,
            words=words,
            stems=stems,
            forms=forms,
            phrases=[Phrase(stems=[names[t] for t in p], word=w) for p, w in phrases.items()],
            boilerplate=self._passages,
            negations=base.negations if base else [],
            hyphens=terms.corpus.hyphens,
            non_answers=terms.non_answers,
            telling=sorted(terms.stop_forms.intersection(TELLING.split()) - stopped),
            synonyms=synonyms,
            joins=[
                Join(stems=[names[t] for t in way], stem=names[to]) for way, to in joins.items()
            ],
            **self._style._asdict(),
        )
