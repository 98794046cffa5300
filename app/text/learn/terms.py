"""The forms and stems of an encoded corpus, numbered, and counts over them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from app.text.arrays import Flags, Ints, Longs
from app.text.count import matching
from app.text.count.matching import FIXED_OUTCOMES, IGNORED, IGNORED_SLOT
from app.text.count.passages import form_key
from app.text.language.non_answers import non_answers
from app.text.learn.numbering import N_MARKS, NumberedCorpus
from app.text.options import Preprocessing
from app.text.split.forms import storable
from app.text.split.splitting import MAX_WORD_CHARS
from app.text.stored import MAX_PHRASE_WORDS, NUMBER_MARK, OWN_MARK, STOP_MARK, StoredPipeline
from app.text.versions import LATEST

N_FIXED = len(FIXED_OUTCOMES)
_WORDS_PER_TICK = 20_000

TermSequence = tuple[int, ...]
Block = tuple[Ints, Longs, Ints]  # ids, starts, outcomes


class Terms:
    """A term is a stem's number, which serves as its slot while a pipeline is being learned."""

    def __init__(
        self,
        corpus: NumberedCorpus,
        settings: Preprocessing,
        base: StoredPipeline | None,
        tick: Callable[[], None],
    ) -> None:
        assert settings.language and isinstance(settings.stop_words, list)
        self.corpus, self.settings, self.base, self.tick = corpus, settings, base, tick
        self.min_documents, self.max_documents = _document_limits(settings, corpus.n_documents)
        self.verbatim = base.verbatim if base else corpus.is_all_tokens
        self.speller = LATEST.speller(settings.language, bool(settings.stem))
        self.non_answers = non_answers(self.speller.form) if settings.strip_boilerplate else []
        self.stop_forms = frozenset(settings.stop_words)
        self.stems = [""] * N_FIXED
        self.numbers: dict[str, int] = {}
        self.form_stems = dict(base.forms) if base else {}
        if not self.verbatim:  # `_unstem` gives these again, unless their entry was dropped
            self.form_stems = {f: s for f, s in self.form_stems.items() if s[0] != OWN_MARK}
        for stem in (*base.stems, *base.synonyms) if base else ():
            self.number(stem)
        self.unstemmed = set() if self.verbatim else self._unstem(settings.no_stem or ())
        self.synonyms: dict[int, int] = {}  # a term, to the one that it counts as
        self.joins: dict[TermSequence, int] = {}  # and runs of terms, to the same end
        self.forms = [""] * N_MARKS  # by id, as are `keys` and `slots`
        slots = [IGNORED_SLOT] * N_MARKS
        for n in range(N_MARKS, len(corpus.written)):
            slots.append(self._add(corpus.written[n], bool(corpus.is_token[n])))
            if n % _WORDS_PER_TICK == 0:
                tick()
        self.slots = self.written_terms = np.array(slots, np.int32)
        self.keys = np.array([form_key(form) if form else 0 for form in self.forms], np.int32)
        self.keys[corpus.is_token] = 0

    def __len__(self) -> int:
        return len(self.stems)

    def number(self, stem: str) -> int:
        if stem not in self.numbers:
            self.numbers[stem] = len(self.stems)
            self.stems.append(stem)
        return self.numbers[stem]

    def set_synonyms(self, synonyms: dict[int, int]) -> None:
        self.synonyms = synonyms
        self.slots = np.array(self.respelled(range(len(self))), np.int32)[self.written_terms]

    def respelled(self, terms: Iterable[int]) -> TermSequence:
        return tuple(self.synonyms.get(term, term) for term in terms)

    def counted_as(self, terms: Iterable[int]) -> TermSequence:
        """Return the terms that these count as, once synonyms and joins are applied."""
        rest = self.respelled(terms)
        counted = []
        while rest:
            sizes = range(min(len(rest), MAX_PHRASE_WORDS), 1, -1)
            size = next((n for n in sizes if rest[:n] in self.joins), 1)
            counted.append(self.joins.get(rest[:size], rest[0]))
            rest = rest[size:]
        return tuple(counted)

    def of_words(self, words: Iterable[str]) -> TermSequence:
        """Return the words' terms, before synonyms and joins are applied."""
        return tuple(
            self.number(NUMBER_MARK + word)
            if word in self.corpus.splitter.numbers
            else self._form_term(self.speller.form(word))
            for word in words
        )

    def of_text(self, text: str) -> TermSequence:
        """The terms of a caller's word or phrase."""
        if self.verbatim and text in self.numbers:
            return self.counted_as([self.numbers[text]])
        return self.counted_as(self.of_words(self.corpus.splitter.words(text)))

    def find(self, form: str) -> list[int]:
        """Return a list of the form's term, which is empty if the corpus lacks it."""
        stem = STOP_MARK + form if form in self.stop_forms else self.form_stems.get(form, "")
        return [self.numbers[stem]] if stem in self.numbers else []

    def is_stop(self, term: int) -> bool:
        stem = self.stems[term]
        return stem.startswith(STOP_MARK) and (not self.verbatim or stem[1:] in self.stop_forms)

    def is_stop_word(self, written_id: int) -> bool:
        return self.forms[written_id] in self.stop_forms

    def are_content(self) -> Flags:
        """Return, for each term, whether it is a word and not a stop word."""
        return np.array([n >= N_FIXED and not self.is_stop(n) for n in range(len(self))])

    def spelling(self, written_id: int) -> str:
        written = self.corpus.written[written_id]
        if self.corpus.is_token[written_id]:
            return storable(written)
        return self.speller.spelling(written)

    def resolved_blocks(
        self, phrases: Sequence[tuple[int, ...]], passages: Sequence[int]
    ) -> Iterator[Block]:
        """Yield each block's ids, starts and units. A unit is a term, or a phrase numbered on."""
        stems = enumerate(self.stems[N_FIXED:], N_FIXED)
        terms = [IGNORED if stem.startswith(NUMBER_MARK) else n for n, stem in stems]
        rules = matching.build_rules(
            [*FIXED_OUTCOMES, *terms],
            {phrase: n for n, phrase in enumerate(phrases, len(self))},
            self.joins,
            passages,
            self.non_answers,
        )
        codes = self.codes()
        for ids, starts in self.corpus.blocks():
            yield ids, starts, matching.resolve(codes[ids], starts, rules)
            self.tick()

    def codes(self) -> Longs:
        return self.keys.astype(np.int64) << 32 | self.slots

    def _unstem(self, texts: Iterable[str]) -> set[str]:
        """Gives each word a stem of its own. "officers" goes with "officer", not with "office"."""
        stem = self.speller.stem
        listed = [self.speller.form(w) for text in texts for w in self.corpus.splitter.words(text)]
        plurals = {form + "s": form for form in listed if form != stem(form) == stem(form + "s")}
        owners = plurals | {form: form for form in listed}
        for form, owner in owners.items():
            self.number(OWN_MARK + owner)
            self.form_stems[form] = OWN_MARK + owner
        return set(owners)

    def _add(self, written: str, is_token: bool) -> int:
        if written in self.corpus.splitter.numbers and not is_token:
            self.forms.append("")  # as boilerplate is matched whatever its numbers
            return self.number(NUMBER_MARK + written)
        is_long = len(written) > MAX_WORD_CHARS
        form = storable(written) if is_long else self.speller.form(written)
        self.forms.append(form)
        if is_token and (self.verbatim or is_long) and form not in self.stop_forms:
            self.form_stems.setdefault(form, storable(written))
            return self.number(storable(written))
        return self._form_term(form)

    def _form_term(self, form: str) -> int:
        if form in self.stop_forms:
            return self.number(STOP_MARK + form)
        if form not in self.form_stems:
            self.form_stems[form] = self.speller.stem(form)
        return self.number(self.form_stems[form])


def _document_limits(settings: Preprocessing, n_documents: int) -> tuple[int, int]:
    """Return `min_df` and `max_df` as numbers of documents."""
    assert settings.min_df and settings.max_df
    needed = settings.min_df * n_documents if settings.min_df < 1 else settings.min_df
    allowed = settings.max_df * n_documents if settings.max_df <= 1 else settings.max_df
    return max(math.ceil(round(needed, 6)), 1), math.floor(round(allowed, 6))
