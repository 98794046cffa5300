"""A model's text processing, fixed at training."""

import heapq
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, filterfalse, repeat
from operator import itemgetter
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from app.core.documents import Content
from app.text.arrays import Ints, Longs
from app.text.clean.edits import EditedText, Stretch
from app.text.count.counting import Counted
from app.text.count.lexicon import CodedSpan, Compounds, Lexicon
from app.text.count.matching import CONTINUED, IGNORED, IGNORED_SLOT, SLOT_MASK
from app.text.options import Preprocessing
from app.text.split.cache import MAX_CHUNK_CHARS, ChunkCache
from app.text.split.scanner import Scanner
from app.text.split.splitting import Kind, is_surely_words
from app.text.stored import STOP, UNKNOWN, Negation, StoredHead, StoredPipeline

__all__ = ["Compound", "Counted", "TextPipeline", "Token", "warm_up"]

TokenKind = Literal["known", "stop", "unknown", "ignored"]
_KINDS: dict[int, TokenKind] = {STOP: "stop", UNKNOWN: "unknown", IGNORED: "ignored"}
_CHUNK = re.compile(r"\S+")
_BYTES_PER_ENTRY = 150
_MIN_CACHED, _MAX_CACHED, _CACHED_PER_FORM = 5_000, 150_000, 4


class Token(NamedTuple):
    text: str
    start: int
    end: int
    kind: TokenKind
    word: int  # -1 unless known
    beside: tuple[int, ...] = ()  # also counted for it: a phrase's words, then a negation

    @property
    def words(self) -> tuple[int, ...]:
        """Every word of the vocabulary that it is counted as."""
        return (self.word, *self.beside) if self.word >= 0 else ()


class Compound(NamedTuple):
    """A word of the vocabulary that is made from others."""

    kind: Literal["phrase", "negation"]
    parts: tuple[int, ...]  # those that are in the vocabulary, in order


class TextPipeline:
    """Turns texts into tokens and counts. It is immutable and thread-safe."""

    # The passages as people wrote them. Model files hold only hashes, so a loaded one has none.
    boilerplate: Sequence[str] = ()

    def __init__(self, stored: StoredPipeline, boilerplate: Sequence[str] = ()) -> None:
        self.stored = stored
        self.boilerplate = list(boilerplate)
        n_entries = len(stored.stems) + len(stored.forms) + 4 * len(stored.phrases)
        self._describe(stored, len(stored.forms), n_entries + len(stored.boilerplate))

    def __reduce__(self) -> tuple[object, ...]:
        """Another process builds its own tables."""
        return TextPipeline.from_json, (self.to_json(),)

    def _describe(self, head: StoredPipeline | StoredHead, n_forms: int, n_entries: int) -> None:
        self.words = head.words
        self.settings = head.settings
        self._capacity = min(_MIN_CACHED + _CACHED_PER_FORM * n_forms, _MAX_CACHED)
        n_entries += 2 * len(self.words) + 5 * self._capacity // 2
        self.nbytes = _BYTES_PER_ENTRY * n_entries

    @cached_property
    def lexicon(self) -> Lexicon:
        """The look-up tables. They are built on first use, since many requests read no text."""
        return Lexicon(self.stored, self._capacity // 2)

    @cached_property
    def _spans(self) -> ChunkCache[list[CodedSpan]]:
        coded_spans = self.lexicon.coded_spans
        return ChunkCache(lambda chunk: list(coded_spans(chunk)), self._capacity // 2)

    @cached_property
    def long_cuts(self) -> dict[int, NDArray[np.int32]]:
        """By digest, the spans of long texts that `passages.cut` has cut, which is slow."""
        return {}

    @cached_property
    def _tokens(self) -> ChunkCache[bytes]:
        return ChunkCache(self.lexicon.packed_token, _MIN_CACHED + len(self.words))

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self.lexicon, self._capacity)

    @cached_property
    def compounds(self) -> dict[int, Compound]:
        """The phrases and negations among `words`, by id."""
        phrases, negations = self.stored.phrase_parts(), self.stored.negations
        return {word: Compound("phrase", parts) for word, parts in phrases.items()} | {
            negation.word: Compound("negation", (negation.of,)) for negation in negations
        }

    @cached_property
    def holders(self) -> Compounds:
        return Compounds(self.stored)

    @cached_property
    def _keeping_sign_offs(self) -> "TextPipeline":
        settings = self.settings.model_copy(update={"strip_boilerplate": False})
        return TextPipeline(self.stored.model_copy(update={"settings": settings}))

    def boilerplate_in(self, contents: Sequence[Content]) -> set[int]:
        """Return the hashes of `stored.boilerplate` that the texts hold, even inside a sign-off."""
        passages, held = self.lexicon.rules.passages, set[int]()
        for pipeline in (self, self._keeping_sign_offs) if len(passages.hashes) else ():
            held.update(passages.hashes[passages.find(*pipeline._codes(contents))[1]].tolist())
        return held

    def count(self, contents: Sequence[Content]) -> Counted:
        return self.lexicon.count(*self._codes(contents))

    def count_one(self, content: Content) -> Counted:
        """Count one text without building the scanner, which takes a fifth of a model's load."""
        codes = np.fromiter(map(itemgetter(3), self._content_spans(content)), np.int64)
        return self.lexicon.count(codes, np.array([0, len(codes)], np.int64))

    def form_keys(self, contents: Sequence[Content]) -> tuple[Longs, Longs]:
        """Return the key of each written word that is not ignored, and its document's number."""
        return self._written_words(contents, are_ignored=False)

    def words_in_order(self, texts: Sequence[str]) -> tuple[Ints, Longs]:
        """Return each span's own outcome, whatever phrase it is in, and where each text starts."""
        codes, starts = self._codes(texts)
        is_ignored = self.lexicon.read(codes, starts)[0] == IGNORED
        outcomes = self.lexicon.rules.phrases.outcomes[codes & SLOT_MASK]
        return np.where(is_ignored, IGNORED, outcomes), starts

    def left_out(self, text: str) -> list[Stretch]:
        """Return where the `ignored` tokens are, but for numbers."""
        spans = list(self._content_spans(text))
        codes = np.fromiter(map(itemgetter(3), spans), np.int64, len(spans))
        outcomes = self.lexicon.read(codes, np.array([0, len(codes)], np.int64))[0]
        return _not_numbers(
            text,
            (s[:2] for s in compress(spans, (outcomes == IGNORED).data) if s[2] <= Kind.IGNORED),
        )

    def left_out_of_all(self, texts: Sequence[str]) -> Iterator[list[Stretch]]:
        """The same. In most texts, each chunk tells it by itself, which is far quicker."""
        chunks = filterfalse(is_surely_words, {chunk for text in texts for chunk in text.split()})
        odd = {chunk: found for chunk in chunks if (found := self._left_out_of_chunk(chunk))}
        for text, is_whole in zip(texts, self.ignores_no_stretch(texts), strict=True):
            if not is_whole:
                yield self.left_out(text)
            elif odd.keys().isdisjoint(text.split()):
                yield []
            else:
                yield [
                    (chunk.start() + start, chunk.start() + end)
                    for chunk in _CHUNK.finditer(text)
                    for start, end in odd.get(chunk[0], ())
                ]

    def _left_out_of_chunk(self, chunk: str) -> list[Stretch]:
        spans = self.lexicon.splitter.split(chunk)
        return _not_numbers(chunk, (span[:2] for span in spans if span[2] == Kind.IGNORED))

    def ignores_no_stretch(self, texts: Sequence[str]) -> list[bool]:
        """Tell which texts surely have no `ignored` token but numbers and addresses."""
        with_boilerplate = set(self._written_words(texts, are_ignored=True)[1].tolist())
        editor = self.lexicon.splitter.editor
        return [
            number not in with_boilerplate and not (cues and EditedText(text, editor).is_moved)
            for number, (text, cues) in enumerate(zip(texts, editor.cued(texts), strict=True))
        ]

    def counted_words(self, codes: Longs) -> list[int]:
        """Return the `words` of one text's tokens in order. It finds no offsets, so it is fast."""
        outcomes, negations = self.lexicon.read(codes, np.array([0, len(codes)], np.int64))
        known = outcomes >= 0
        words: list[int] = []
        negated = negations[known].tolist() if len(negations) else repeat(-1)
        for word, negation in zip(outcomes[known].tolist(), negated, strict=False):
            words += (word, *self.lexicon.parts.get(word, ()))
            if negation >= 0:
                words.append(negation)
        return words

    def tokens(self, content: Content) -> list[Token]:
        """Return each word or phrase in order. Ready-made tokens count as joined by spaces."""
        return list(self.iter_tokens(content))

    def iter_tokens(self, content: Content) -> Iterator[Token]:
        text = content if isinstance(content, str) else " ".join(content)
        # Tuples would take five times the memory of this flat array.
        spans = array("q", chain.from_iterable(self._content_spans(content)))
        codes = np.array(spans[3::4], np.int64)
        outcomes, negations = self.lexicon.read(codes, np.array([0, len(codes)], np.int64))
        numbers = iter(spans)
        last: Token | None = None  # held back, since a phrase may go on
        for start, end, kind, _, outcome, negation in zip(
            *[numbers] * 4, outcomes.data, negations.data or repeat(-1), strict=False
        ):
            if outcome == CONTINUED and last:
                last = last._replace(text=text[last.start : end], end=end)
            elif outcome >= 0 or kind <= Kind.IGNORED:
                if last:
                    yield last
                if outcome < 0:
                    last = Token(text[start:end], start, end, _KINDS[outcome], -1)
                    continue
                beside = self.lexicon.parts.get(outcome, ())
                if negation >= 0:
                    beside += (negation,)
                last = Token(text[start:end], start, end, "known", outcome, beside)
        if last:
            yield last

    def word_by_word(self, phrase: Token) -> Iterator[Token]:
        """Yield a token for each word of a phrase that counts beside its words."""
        negations = {
            self.compounds[n].parts[0]: (n,) for n in phrase.beside if self._is_negation(n)
        }
        for start, end, kind, code in self._content_spans(phrase.text):
            word = int(self.lexicon.rules.phrases.outcomes[code & SLOT_MASK])
            place = phrase.text[start:end], phrase.start + start, phrase.start + end
            if word in phrase.words:
                yield Token(*place, "known", word, negations.get(word, ()))
            elif kind <= Kind.IGNORED:
                yield Token(*place, _KINDS.get(word, "unknown"), -1)

    def word_ids(self, text: str) -> list[int]:
        """The words of the vocabulary that a seed word or phrase stands for."""
        tokens = self.tokens([text])
        if not any(token.kind == "known" for token in tokens):
            tokens = self.tokens(text)
        ids: list[int] = []
        for token in tokens:
            # "not working" must not draw in "working", nor "credit card" every card.
            negations = [word for word in token.beside if self._is_negation(word)]
            ids += negations or token.words[:1]
        return list(dict.fromkeys(ids))

    def to_json(self) -> bytes:
        return self.stored.model_dump_json(exclude_defaults=True).encode()

    @classmethod
    def from_json(cls, data: bytes) -> "TextPipeline":
        try:
            return cls(StoredPipeline.model_validate_json(data))
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            if fault["loc"] == ("version",):
                raise ValueError("The text processing is of an unknown version.") from None
            place = ".".join(map(str, fault["loc"]))[:80] or "the top"
            detail = f"The text processing is invalid at {place}: {fault['msg']}."
            raise ValueError(detail) from None

    def _written_words(
        self, contents: Sequence[Content], *, are_ignored: bool
    ) -> tuple[Longs, Longs]:
        codes, starts = self._codes(contents)
        is_ignored = self.lexicon.read(codes, starts)[0] == IGNORED
        places = np.flatnonzero((codes >> 32 != 0) & (is_ignored == are_ignored))
        return codes[places] >> 32, np.searchsorted(starts, places, "right") - 1

    def _is_negation(self, word: int) -> bool:
        return word in self.compounds and self.compounds[word].kind == "negation"

    def _codes(self, contents: Sequence[Content]) -> tuple[Longs, Longs]:
        texts = [content for content in contents if isinstance(content, str)]
        codes, starts = self._scanner.scan(texts)
        if len(texts) == len(contents):
            return codes, starts
        scanned = iter(np.split(codes, starts[1:-1]))
        parts = [
            next(scanned)
            if isinstance(content, str)
            else np.frombuffer(b"".join(map(self._tokens.__getitem__, content)), np.int64)
            for content in contents
        ]
        return np.concatenate(parts), np.cumsum([0, *map(len, parts)], dtype=np.int64)

    def _content_spans(self, content: Content) -> Iterable[CodedSpan]:
        if not isinstance(content, str):
            return self._token_spans(content)
        edited = EditedText(content, self.lexicon.splitter.editor)
        spans = self._chunk_spans(edited.text)
        if not edited.is_moved:
            return spans
        kept = ((*edited.origin(start, end), kind, code) for start, end, kind, code in spans)
        taken = [(*span, Kind.IGNORED, IGNORED_SLOT) for span in edited.taken(self._listed_spans)]
        # Each gap has left a pause among the kept spans, so those taken out need only a place.
        return heapq.merge(kept, sorted(taken), key=itemgetter(0))

    def _listed_spans(self, text: str) -> list[tuple[int, int]]:
        return [span[:2] for span in self._chunk_spans(text) if span[2] <= Kind.IGNORED]

    def _chunk_spans(self, text: str) -> Iterator[CodedSpan]:
        offset = 0
        for chunk in text.split():
            offset = text.index(chunk, offset)
            is_long = len(chunk) > MAX_CHUNK_CHARS
            spans = self.lexicon.coded_spans(chunk) if is_long else self._spans[chunk]
            for start, end, kind, code in spans:
                yield offset + start, offset + end, kind, code
            offset += len(chunk)

    def _token_spans(self, tokens: list[str]) -> Iterator[CodedSpan]:
        start = 0
        for token in tokens:
            kind = Kind.WORD if token.strip() else Kind.PAUSE
            yield start, start + len(token), kind, self.lexicon.token_code(token)
            start += len(token) + 1


def _not_numbers(text: str, stretches: Iterable[Stretch]) -> list[Stretch]:
    return [(start, end) for start, end in stretches if not text[start:end][:1].isdigit()]


def warm_up() -> None:
    """Compile or load the kernels, so that no request waits for them."""
    settings = Preprocessing(
        language="en",
        stem=False,
        stop_words=[],
        extra_stop_words=[],
        phrases=False,
        strip_boilerplate=True,
        min_df=1,
        max_df=1,
        max_vocabulary=1,
    )
    empty = StoredPipeline(
        version=3,
        settings=settings,
        verbatim=False,
        words=["work", "not work"],
        stems={},
        forms={},
        phrases=[],
        boilerplate=[0],
        telling=["like"],
        negations=[Negation(of=0, word=1)],
    )
    TextPipeline(empty).count(["unknown"])


class _Unchecked(StoredPipeline):
    """Skips the checks of the large tables, which would take as long as parsing them."""

    words: list[str]
    stems: dict[str, int]
    forms: dict[str, str]

    def _consistent(self) -> Self:  # type: ignore[override]
        return self


class CheckedPipeline(TextPipeline):
    """A pipeline read from JSON that was already checked when it was stored."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._describe(StoredHead.model_validate_json(data), data.count(b'":"'), data.count(b'":'))
        self.nbytes += len(data)

    @cached_property
    def stored(self) -> StoredPipeline:  # type: ignore[override]
        return _Unchecked.model_validate_json(self._data)
