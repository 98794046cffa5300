"""Which stems, phrases and negations become words of the vocabulary, and how each is spelled."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

import numpy as np

from app.text.arrays import Flags, Ints, Longs
from app.text.count import counting
from app.text.count.matching import CONTINUED
from app.text.count.negation import Negator
from app.text.language.stop_words import TELLING
from app.text.learn.caller_terms import CallerTerms
from app.text.learn.numbering import N_MARKS
from app.text.learn.phrases import spell_phrase
from app.text.learn.settings import Style
from app.text.learn.terms import N_FIXED, Block, Terms, TermSequence
from app.text.split.forms import is_fragment, is_ideograph
from app.text.stored import STOP, UNKNOWN, Join, Negation, Phrase, StoredPipeline
from app.text.versions import LATEST

_LARGE_CORPUS = 200

_MIN_NEGATED_DOCUMENTS = 2


class Vocabulary:
    """Chooses among units, which are the terms and then the `phrases`, numbered in one run."""

    def __init__(
        self,
        terms: Terms,
        phrases: list[TermSequence],
        passages: list[int],
        caller: CallerTerms,
        style: Style,
    ) -> None:
        self._terms, self._phrases, self._passages, self._style = terms, phrases, passages, style
        self._is_content = np.append(terms.are_content(), np.ones(len(phrases), np.bool_))
        self._units = {phrase: n for n, phrase in enumerate(phrases, len(terms))}
        self._kept = self._mask([*caller.seeds, *((t,) for kept in caller.seeds for t in kept)])
        self._stopped = self._mask(caller.stopped)
        self._caller = caller
        self._kept |= self._mask([(term,) for term in caller.kept]) & ~self._stopped
        self._kept &= self._is_content
        beside = style.phrases_beside
        self._parts = {u: p for p, u in self._units.items() if beside and not self._stopped[u]}
        self.frequencies = np.zeros(len(terms) + len(phrases), np.int64)  # in documents
        self._spellings = _Spellings(terms)
        self.seen = self._spellings.seen
        self._tally()
        self.n_over_limit = 0

    def build(self) -> StoredPipeline:
        base = self._terms.base
        outcomes = np.full(len(self.frequencies), UNKNOWN, np.int64)
        outcomes[self._stop_units()] = STOP
        shown = self._spellings.shown(self._caller.names, self._parts)
        inherited = self._inherit(base, outcomes, shown) if base else []
        words = {word: n for n, word in enumerate(inherited)}
        for unit in sorted(self._choose(outcomes, len(words)), key=shown.__getitem__):
            outcomes[unit] = words.setdefault(shown[unit], len(words))
        self._count_rare_words_as_phrases(outcomes)
        stored = self._stored(list(words), outcomes.tolist())
        if not stored.negators or not stored.settings.phrases:
            return stored
        return _with_negations(stored, self._terms, self._outcome_blocks(outcomes))

    def _unit_blocks(self) -> Iterator[Block]:
        return self._terms.resolved_blocks(self._phrases, self._passages)

    def _outcome_blocks(self, outcomes: Longs) -> Iterator[Block]:
        for ids, starts, units in self._unit_blocks():
            units[units >= 0] = outcomes[units[units >= 0]]
            yield ids, starts, units

    def _mask(self, sequences: Sequence[TermSequence]) -> Flags:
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

    def _stop_units(self) -> Flags:
        is_stop = self._stopped | ~self._is_content | (self.frequencies > self._terms.max_documents)
        if self._terms.settings.stop_words and not self._terms.verbatim:
            is_stop[self._fragments()] = True
        return is_stop & ~self._kept

    def _fragments(self) -> list[int]:
        """Return the terms that count only inside a phrase, such as single letters."""
        terms, settings = self._terms, self._terms.settings
        # Most single characters are pieces of words that ICU lacks; a small corpus needs them.
        drops_ideographs = settings.language == "zh" and terms.corpus.n_documents >= _LARGE_CORPUS
        return [
            terms.numbers[stem]
            for form, stem in terms.form_stems.items()
            if is_fragment(form) or (drops_ideographs and is_ideograph(form))
        ]

    def _inherit(self, base: StoredPipeline, outcomes: Longs, shown: dict[int, str]) -> list[str]:
        """Returns the base's words, of which one that has become a synonym may be respelled."""
        terms, words = self._terms, list(base.words)
        earlier: dict[TermSequence, int] = {(terms.number(s),): w for s, w in base.stems.items()}
        earlier |= {tuple(map(terms.number, p.stems)): p.word for p in base.phrases}
        earlier = {was: w for was, w in earlier.items() if self._caller.dropped.isdisjoint(was)}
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
        for term in self._caller.names:
            if outcomes[term] >= 0 and shown[term] not in taken:
                words[outcomes[term]] = shown[term]
                taken.add(shown[term])
        return words

    def _choose(self, outcomes: Longs, n_inherited: int) -> list[int]:
        settings = self._terms.settings
        assert settings.max_vocabulary
        needed = np.where(self._kept, 1, self._terms.min_documents)
        units = np.flatnonzero((outcomes == UNKNOWN) & (self.frequencies >= needed))
        units = units[np.lexsort((-self.frequencies[units], ~self._kept[units]))]
        room = max(settings.max_vocabulary - n_inherited, int(self._kept[units].sum()))
        self.n_over_limit = max(len(units) - room, 0)
        return [int(unit) for unit in units[:room]]

    def _count_rare_words_as_phrases(self, outcomes: Longs) -> None:
        """A word that is too rare outside its phrase, such as "Kong", counts as the phrase."""
        units = np.arange(len(self._terms), len(outcomes))
        for unit in units[np.argsort(-self.frequencies[units], kind="stable")].tolist():
            for term in self._phrases[unit - len(self._terms)]:
                is_rarer = self.frequencies[term] <= self.frequencies[unit]
                if outcomes[term] == UNKNOWN and outcomes[unit] >= 0 and is_rarer:
                    outcomes[term] = outcomes[unit]

    def _stored(self, words: list[str], outcomes: list[int]) -> StoredPipeline:
        terms, names, settings = self._terms, self._terms.stems, self._terms.settings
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
            negations=terms.base.negations if terms.base else [],
            hyphens=terms.corpus.hyphens,
            non_answers=terms.non_answers,
            telling=sorted(terms.stop_forms.intersection(TELLING.split()) - stopped),
            synonyms=synonyms,
            joins=[
                Join(stems=[names[t] for t in way], stem=names[to]) for way, to in joins.items()
            ],
            **self._style._asdict(),
        )


class _Spellings:
    """Counts how the corpus spells each unit of a `Vocabulary`."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._alone = np.zeros(len(terms.slots), np.int64)  # by written id
        self._runs: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)  # of ids, by unit

    def add(self, ids: Ints, units: Ints) -> None:
        is_continued = np.append(units == CONTINUED, False)
        self._alone += np.bincount(
            ids[(units >= 0) & ~is_continued[1:]], minlength=len(self._alone)
        )
        edges = np.flatnonzero(np.diff(is_continued)).tolist()
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            self._runs[int(units[first])][tuple(ids[first : last + 1].tolist())] += 1

    def seen(self) -> set[TermSequence]:
        """Return each term that is written anywhere, and each run of terms that counted as one."""
        runs = (list(run) for counted in self._runs.values() for run in counted)
        singles = {(term,) for term in self._terms.written_terms.tolist()}
        return singles | {tuple(self._terms.slots[run].tolist()) for run in runs}

    def shown(self, names: Mapping[int, str], beside: Container[int]) -> dict[int, str]:
        """Return each unit's usual spelling.

        `names` overrides it, and phrases in `beside` count too.
        """
        terms, alone = self._terms, self._alone.copy()
        spellings: dict[int, Counter[str]] = defaultdict(Counter)
        for unit, runs in self._runs.items():
            for run, count in runs.items():
                alone[list(run)] += count * (unit in beside)
                if unit < len(terms):
                    spellings[unit][spell_phrase([*map(terms.spelling, run)])] += count
        counts, slots = alone.tolist(), terms.slots.tolist()
        for n in range(N_MARKS, len(counts)):
            if counts[n]:
                spellings[slots[n]][terms.spelling(n)] += counts[n]
        named = {term: _in_usual_case(name, spellings[term]) for term, name in names.items()}

        def spelled(run: Sequence[int]) -> str:
            is_synonym = (terms.written_terms[n] != slots[n] for n in run)
            pairs = zip(run, is_synonym, strict=True)
            return spell_phrase(
                [named[slots[n]] if is_it else terms.spelling(n) for n, is_it in pairs]
            )

        for unit in (unit for unit in self._runs if unit >= len(terms)):
            for run, count in self._runs[unit].items():
                spellings[unit][spelled(run)] += count
        terms.tick()
        return {unit: _commonest(some) for unit, some in spellings.items() if some} | named


def _in_usual_case(name: str, spellings: Counter[str]) -> str:
    alike = Counter(
        {text: n for text, n in spellings.items() if text.casefold() == name.casefold()}
    )
    return _commonest(alike) if alike else name


def _commonest(spellings: Counter[str]) -> str:
    """Return the commonest spelling. A tie goes to lower case, then to the shortest."""
    return min(
        spellings, key=lambda text: (-spellings[text], text != text.lower(), len(text), text)
    )


def _with_negations(
    stored: StoredPipeline, terms: Terms, blocks: Iterable[Block]
) -> StoredPipeline:
    """Add the common negations as words. `blocks` has the corpus's outcomes under `stored`."""
    frequencies, runs = _count_negations(stored, terms, blocks)
    frequencies[[negation.of for negation in stored.negations]] = 0
    assert stored.settings.max_vocabulary
    room = max(stored.settings.max_vocabulary - len(stored.words), 0)
    commonest = np.argsort(-frequencies, kind="stable")[:room]
    words, negations = dict.fromkeys(stored.words), list(stored.negations)
    for word in commonest[
        frequencies[commonest] >= max(terms.min_documents, _MIN_NEGATED_DOCUMENTS)
    ].tolist():
        if (shown := _negation_text(runs[word], terms)) not in words:
            negations.append(Negation(of=word, word=len(words)))
            words[shown] = None
    return stored.model_copy(update={"words": list(words), "negations": negations})


def _count_negations(
    stored: StoredPipeline, terms: Terms, blocks: Iterable[Block]
) -> tuple[Longs, dict[int, Counter[tuple[int, ...]]]]:
    """For each word, count the documents that deny it, and the runs of written ids that do so."""
    n_words, codes = len(stored.words), terms.codes()
    itself = {word: word for word in range(n_words)}
    negator = Negator(stored.negators, n_words, itself, stored.parts_beside())
    frequencies = np.zeros(n_words, np.int64)
    runs: dict[int, Counter[tuple[int, ...]]] = defaultdict(Counter)
    for ids, starts, outcomes in blocks:
        denied, distances = negator.find(codes[ids], outcomes, starts)
        frequencies += np.bincount(counting.count(denied, starts).bags.words, minlength=n_words)
        for place in np.flatnonzero(denied >= 0).tolist():
            cue, end = place + int(distances[place]), place + 1
            while end < len(outcomes) and outcomes[end] == CONTINUED:
                end += 1
            run = ids[cue:end] if cue < place else ids[end - 1 : cue + 1]
            runs[int(denied[place])][tuple(run.tolist())] += 1
    return frequencies, runs


def _negation_text(runs: Mapping[tuple[int, ...], int], terms: Terms) -> str:
    """Spell a negation as the corpus does, preferring short ways such as "not working"."""
    scores: dict[str, float] = defaultdict(float)
    for run, count in runs.items():
        scores[_spelled(run, terms)] += count / len(run) ** 2
    return min(scores, key=lambda text: (-scores[text], len(text), text))


def _spelled(run: Sequence[int], terms: Terms) -> str:
    first, *others = map(terms.spelling, run)
    return spell_phrase([first.lower() if terms.is_stop_word(run[0]) else first, *others])
