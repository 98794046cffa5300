"""Reads the tone of passages and tags. Stored models' answers depend on these rules."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from app.core.documents import Content
from app.models.tags import MIXED, NEGATIVE, NEUTRAL, NO_TONE, POSITIVE, SENTIMENTS
from app.text.pipeline import TextPipeline
from app.text.prose import OPENING_CHARS, prose_of_all

Floats = NDArray[np.float64]
Weight = Annotated[float, Field(gt=-1e6, lt=1e6)]
Words = Annotated[list[Annotated[str, Field(max_length=60)]], Field(max_length=2000)]

CUE_WEIGHT = 0.3  # beside a lean, which is 1 for plain praise
_TOKEN = re.compile(r"\w+|[.,;:!?？]")
_NEGATION_REACH = 3  # words
_WORDS_ENCODED = 100  # about as many as an encoder reads
_NEIGHBOURS, _CONTEXT_WEIGHT = 4, 0.7
_LEAST_LEAN, _LEAST_FEELING, _MOST_MIXED_LEAN = 0.1, 0.85, 0.3


class Clues(NamedTuple):
    """What the words of P passages give away."""

    praise: Floats
    blame: Floats
    has_cue: Floats
    has_negation: Floats
    asks: Floats
    n_words: Floats

    @property
    def lean(self) -> Floats:
        """It grows with the root of the cues' number, so in a long text they outweigh the rest."""
        return (self.praise - self.blame) / np.sqrt(np.maximum(self.praise + self.blame, 1))

    @property
    def signs(self) -> Floats:
        """P x 3: what tells an opinion from a question or a fact."""
        return np.column_stack([self.has_cue, self.has_negation, self.asks]) / 2


class Cues(BaseModel):
    """Words that give tone away. `_` joins a pair, and a word that ends in `*` is a beginning."""

    positive: Words = []
    negative: Words = []
    negations: Words = []
    plain: Words = []  # pairs whose first word is no cue there

    def clues(self, texts: Sequence[str]) -> Clues:
        return Clues(*np.array([self._read(text) for text in texts], np.float64).reshape(-1, 6).T)

    @cached_property
    def _values(self) -> dict[str, int]:
        kinds = (self.positive, 1), (self.negative, -1), (self.plain, 0)
        return {word: value for words, value in kinds for word in words}

    @cached_property
    def _beginnings(self) -> tuple[str, ...]:
        return tuple(word[:-1] for word in self._values if word.endswith("*"))

    def _read(self, text: str) -> tuple[float, ...]:
        tokens = _TOKEN.findall(re.sub("['’]", "", text.lower()))
        values, beginnings, negations = self._values, self._beginnings, {*self.negations}
        praise = blame = 0.0
        n_negations = n_cues = n_turned = negated_until = next_at = 0
        for at, (word, following) in enumerate(zip(tokens, [*tokens[1:], ""], strict=False)):
            if at < next_at:
                continue
            if (value := values.get(f"{word}_{following}")) is not None:
                next_at = at + 2
            elif word in negations:
                n_negations, negated_until = n_negations + 1, at + 1 + _NEGATION_REACH
            elif not word[0].isalnum():
                negated_until = 0
            elif (value := values.get(word)) is None and word.startswith(beginnings):
                value = values[next(filter(word.startswith, beginnings)) + "*"]
            if value:
                if at < negated_until:
                    value, n_turned, negated_until = -value, n_turned + 1, 0
                praise, blame, n_cues = praise + (value > 0), blame + (value < 0), n_cues + 1
        blame += 0.4 * (n_negations - n_turned)  # Most of what is said not to be is missed.
        asks = tokens[-1:] in (["?"], ["？"])
        return praise, blame, n_cues > 0, n_negations > 0, asks, len(tokens)


class Tone(BaseModel):
    """Two linear scores of a passage. Each list ends with its bias."""

    model_config = ConfigDict(frozen=True)

    cues: Cues
    lean: list[Weight]  # of the vector: from -1 for blame to 1 for praise
    feeling: list[Weight]  # of the vector and `Clues.signs`: from 0 for a fact to 1 for an opinion

    def reads(self, n_dimensions: int) -> bool:
        return n_dimensions > 0 and len(self.lean) - 1 == len(self.feeling) - 4 == n_dimensions

    def of_passages(
        self, rows: NDArray[np.intp], texts: Sequence[str], vectors: NDArray[np.float32]
    ) -> NDArray[np.uint8]:
        """Each depends on the passages of its own row alone."""
        clues = self.cues.clues(texts)
        share_encoded = _WORDS_ENCODED / np.maximum(clues.n_words, _WORDS_ENCODED)
        lean = share_encoded * score(self.lean, vectors) + CUE_WEIGHT * clues.lean
        lean += _CONTEXT_WEIGHT * _around(rows, lean)
        strength = np.abs(lean)
        feeling = score(self.feeling, np.hstack([vectors, clues.signs])) + strength
        fewer, more = np.sort([clues.praise, clues.blame], axis=0)
        is_mixed = (fewer >= np.maximum(1, more / 2)) & (strength < _MOST_MIXED_LEAN)
        is_neutral = (strength < _LEAST_LEAN) | (feeling < _LEAST_FEELING)
        tones = np.select([is_mixed, is_neutral, lean > 0], [MIXED, NEUTRAL, POSITIVE], NEGATIVE)
        return tones.astype(np.uint8)


def score(weights: Sequence[float], features: NDArray[np.floating]) -> Floats:
    """With no matrix product, whose bits would depend on the batch."""
    return np.asarray((features * np.array(weights[:-1])).sum(axis=1) + weights[-1])


def wording(pipeline: TextPipeline, contents: Sequence[Content]) -> list[str]:
    """What cues are looked for in: the prose, and a long text's ending too."""
    texts = prose_of_all(pipeline, contents)
    for at, content in enumerate(contents):
        if len(content) > OPENING_CHARS:
            ending = content[max(OPENING_CHARS, len(content) - OPENING_CHARS) :]
            texts[at] += " " + prose_of_all(pipeline, [ending])[0]
    return texts


def tag_tones(
    span_tones: NDArray[np.uint8], span_tags: NDArray[np.intp], n_tags: int
) -> NDArray[np.uint8]:
    """That of a tag's spans, of which the neutral ones give way. It is mixed if they disagree."""
    has = np.zeros((len(SENTIMENTS), n_tags), np.bool_)
    has[span_tones, span_tags] = True
    has[MIXED] |= has[POSITIVE] & has[NEGATIVE]
    order = [MIXED, POSITIVE, NEGATIVE, NEUTRAL]
    return np.select(list(has[order]), order, NO_TONE).astype(np.uint8)


def _around(rows: NDArray[np.intp], leans: Floats) -> Floats:
    """The mean lean of a passage's neighbours, drawn toward 0. Each step away halves the weight."""
    sums, weights = np.zeros(len(rows)), np.ones(len(rows))
    for step in range(1, min(_NEIGHBOURS + 1, len(rows))):
        weight = (rows[step:] == rows[:-step]) * 0.5 ** (step - 1)
        for here, there in ((np.s_[step:], np.s_[:-step]), (np.s_[:-step], np.s_[step:])):
            sums[here] += weight * leans[there]
            weights[here] += weight
    return sums / weights
