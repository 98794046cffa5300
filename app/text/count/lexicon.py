"""A stored pipeline's tables, arranged for look-up: a word's code, and the phrases that hold it."""

import string
import struct
from array import array
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from app.text.arrays import Ints, Longs
from app.text.count import counting
from app.text.count.matching import (
    FIXED_OUTCOMES,
    IGNORED,
    IGNORED_SLOT,
    STOP_SLOT,
    UNKNOWN_SLOT,
    build_rules,
    resolve,
    spare_telling_words,
)
from app.text.count.negation import Negator
from app.text.count.passages import form_key
from app.text.split.cache import MAX_CHUNK_CHARS, ChunkCache
from app.text.split.forms import is_fragment, storable
from app.text.split.splitting import MAX_WORD_CHARS, Kind, is_plain_word
from app.text.stored import NUMBER_MARK, STOP_MARK, StoredPipeline
from app.text.versions import version_of

_pack = struct.Struct("q").pack

CodedSpan = tuple[int, int, Kind, int]

_Stems = tuple[str, ...]


class Lexicon:
    """Gives words their codes. Slots number the fixed outcomes, then the words, then the stems."""

    def __init__(self, stored: StoredPipeline, capacity: int) -> None:
        settings = stored.settings
        assert settings.language and isinstance(settings.stop_words, list)
        version = version_of(stored)
        self.splitter = version.splitter(bool(settings.strip_boilerplate), stored.hyphens)
        self._speller = version.speller(settings.language, bool(settings.stem))
        self._word_codes = ChunkCache(self.word_code, capacity)  # for chunks too long to recur
        self._verbatim = stored.verbatim
        self._stop_forms = frozenset(settings.stop_words)
        outcomes = [*FIXED_OUTCOMES, *range(len(stored.words))]
        self._word_slots = {word: n for n, word in enumerate(stored.words, len(FIXED_OUTCOMES))}
        self._stem_slots = {stem: n for n, stem in enumerate(stored.stems, len(outcomes))}
        self._stem_slots |= {stem: self._stem_slots[to] for stem, to in stored.synonyms.items()}
        if stored.synonyms or stored.joins or settings.no_stem:
            for word in stored.retired_words():  # or a seed would find what a synonym once was
                del self._word_slots[stored.words[word]]
        self._form_slots = {form: self._stem_slots[stem] for form, stem in stored.forms.items()}
        for form in self._stop_forms:
            self._form_slots[form] = self._stem_slots.get(STOP_MARK + form, STOP_SLOT)
        # Numbers are ignored, except inside one of the caller's phrases, such as "windows 10".
        numbers = {stem: IGNORED for stem in stored.stems if stem.startswith(NUMBER_MARK)}
        self.number_slots = {s.removeprefix(NUMBER_MARK): self._stem_slots[s] for s in numbers}
        self.forms = self._form_slots.keys()
        # ASCII capitals that do not simply stand for their small letters.
        turkish = "I" if settings.language == "tr" else ""
        self.special_capitals = string.ascii_uppercase if stored.verbatim else turkish
        self.rules = build_rules(
            [*outcomes, *(stored.stems | numbers).values()],
            {self._slots(phrase.stems): phrase.word for phrase in stored.phrases},
            {self._slots(join.stems): self._stem_slots[join.stem] for join in stored.joins},
            stored.boilerplate,
            stored.non_answers,
        )
        self._telling = np.array(sorted(map(form_key, stored.telling)), np.int64)
        self.parts = stored.parts_beside()
        self._parts_table = counting.parts_table(len(stored.words), self.parts)
        negated = {negation.of: negation.word for negation in stored.negations}
        self._negator = (
            Negator(stored.negators, len(stored.words), negated, self.parts) if negated else None
        )

    def read(self, codes: Longs, starts: Longs) -> tuple[Ints, Ints]:
        """Return each code's outcome, and its negated word or -1 if the model has negations."""
        outcomes = resolve(codes, starts, self.rules)
        if len(self._telling):
            spare_telling_words(codes, starts, self._telling, outcomes)
        if self._negator is None:
            return outcomes, outcomes[:0]
        return outcomes, self._negator.find(codes, outcomes, starts).words

    def count(self, codes: Longs, starts: Longs) -> counting.Counted:
        outcomes, negations = self.read(codes, starts)
        return counting.count(outcomes, starts, self._parts_table, negations)

    def word_code(self, written: str) -> int:
        form = self._speller.form(written)
        slot = self._word_slots.get(written) if self._verbatim else None
        return form_key(form) << 32 | (slot or self._form_slot(form))

    def plain_codes(self, forms: list[str]) -> Longs:
        """Return the `word_code` of many known forms, which must be of small ASCII letters."""
        if self._verbatim:
            return np.fromiter(map(self.word_code, forms), np.int64, len(forms))
        keys = np.fromiter(map(form_key, forms), np.int64, len(forms))
        slots = np.fromiter(map(self._form_slots.get, forms), np.int64, len(forms))
        return np.asarray(keys << 32 | slots)

    def token_code(self, token: str) -> int:
        """Look a ready-made token up in the vocabulary as it stands, or else by its stem."""
        if not token or token.isspace():
            return IGNORED_SLOT
        if slot := self._word_slots.get(storable(token)):
            return slot
        if len(token) > MAX_WORD_CHARS:
            return UNKNOWN_SLOT
        outcome = int(self.rules.phrases.outcomes[self._form_slot(self._speller.form(token))])
        # The word's own slot is used, not its stem's, so that tokens never join into a phrase.
        return len(FIXED_OUTCOMES) + outcome if outcome >= 0 else FIXED_OUTCOMES.index(outcome)

    def coded_spans(self, chunk: str) -> Iterator[CodedSpan]:
        code = self._word_codes.__getitem__ if len(chunk) > MAX_CHUNK_CHARS else self.word_code
        for start, end, kind in self.splitter.split(chunk):
            if kind is Kind.WORD:
                yield start, end, kind, code(chunk[start:end])
            else:
                yield start, end, kind, self.number_slots.get(chunk[start:end], IGNORED_SLOT)

    def packed_chunk(self, chunk: str) -> bytes:
        if is_plain_word(chunk):
            return _pack(self.word_code(chunk))
        return array("q", map(itemgetter(3), self.coded_spans(chunk))).tobytes()

    def packed_token(self, token: str) -> bytes:
        return _pack(self.token_code(token))

    def _slots(self, stems: list[str]) -> tuple[int, ...]:
        return tuple(self._stem_slots[stem] for stem in stems)

    def _form_slot(self, form: str) -> int:
        slot = self._form_slots.get(form)
        if slot is None:
            slot = self._stem_slots.get(self._speller.stem(form))
        if slot is None:
            return STOP_SLOT if self._stop_forms and is_fragment(form) else UNKNOWN_SLOT
        return slot


class Compounds:
    def __init__(self, stored: StoredPipeline) -> None:
        self._ways: dict[int, list[_Stems]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[_Stems, int]]] = defaultdict(list)
        self._negations = {negation.of: negation.word for negation in stored.negations}
        # A word's first join spells it. The others, and those of a single word, are synonyms.
        kept = {stored.stems[join.stem]: join.stems for join in reversed(stored.joins)}
        phrases = [(stems, word) for word, stems in kept.items() if " " in stored.words[word]]
        phrases += [(phrase.stems, phrase.word) for phrase in stored.phrases]
        for word, shown in enumerate(() if stored.verbatim else stored.words):
            if "-" in shown and " " not in shown:  # it may be read as one word
                forms = shown.casefold().split("-")
                phrases.append(([stored.forms.get(f, STOP_MARK + f) for f in forms], word))
        for stem, word in stored.stems.items():
            self._ways[word].append((stem,))
        for stems, word in phrases:
            self._ways[word].append(tuple(stems))
            for stem in stems if word >= 0 else ():
                self._by_stem[stem].append((tuple(stems), word))

    def __call__(self, word: int) -> list[int]:
        """Return the words that hold it: for "card", "card payment", "e-card" and "no card"."""
        found, pending = {word}, [word]
        while pending:
            new = set(self._around(pending.pop())) - found
            found |= new
            pending += new
        return sorted(found - {word})

    def _around(self, word: int) -> Iterator[int]:
        if word in self._negations:
            yield self._negations[word]
        for way in self._ways.get(word, ()):
            for stems, phrase in self._by_stem.get(way[0], ()):
                if any(stems[start : start + len(way)] == way for start in range(len(stems))):
                    yield phrase
