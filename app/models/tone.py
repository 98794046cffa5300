"""Reads the tone of passages and tags. Stored models' answers depend on these rules."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from app.core.documents import Content
from app.models.tags import MIXED, NEGATIVE, NEUTRAL, NO_TONE, POSITIVE, SENTIMENTS
from app.text.language.cues import Cues
from app.text.pipeline import TextPipeline
from app.text.prose import OPENING_CHARS, prose_of_all

Floats = NDArray[np.float64]
Weight = Annotated[float, Field(gt=-1e6, lt=1e6)]

CUE_WEIGHT = 0.3  # beside a lean, which is 1 for plain praise
_WORDS_ENCODED = 100  # about as many as an encoder reads
_NEIGHBOURS, _CONTEXT_WEIGHT = 4, 0.9
_QUESTION_WEIGHT = 0.4
_LEAST_LEAN, _LEAST_UNSAID_BLAME, _MOST_MIXED_LEAN, _LEAST_FEELING = 0.15, 0.25, 0.3, 0.85


class Tone(BaseModel):
    """Two linear scores of a passage. Each list ends with its bias."""

    model_config = ConfigDict(frozen=True)

    cues: Cues
    lean: list[Weight]  # of the vector: from -1 for blame to 1 for praise
    feeling: list[Weight]  # of `Clues.beside`: from 0 for a fact to 1 for an opinion

    def reads(self, n_dimensions: int) -> bool:
        return n_dimensions > 0 and len(self.lean) - 1 == len(self.feeling) - 4 == n_dimensions

    def of_passages(
        self, rows: NDArray[np.intp], texts: Sequence[str], vectors: NDArray[np.float32]
    ) -> NDArray[np.uint8]:
        """Each depends on the passages of its own row alone, up to a "but" on either side."""
        clues = self.cues.clues(texts)
        share_encoded = _WORDS_ENCODED / np.maximum(clues.n_words, _WORDS_ENCODED)
        lean = share_encoded * score(self.lean, vectors) + CUE_WEIGHT * clues.lean
        lean += _CONTEXT_WEIGHT * _around(rows + clues.turns.cumsum(), lean)
        strength, blames = np.abs(lean), clues.blame > 0
        feeling = score(self.feeling, clues.beside(vectors)) + strength
        feeling -= _QUESTION_WEIGHT * clues.asks * ~blames
        fewer, more = np.sort([clues.praise, clues.blame], axis=0)
        is_mixed = (fewer >= np.maximum(1, more / 2)) & (strength < _MOST_MIXED_LEAN)
        least = np.where((lean > 0) | blames, _LEAST_LEAN, _LEAST_UNSAID_BLAME)
        is_neutral = (strength < least) | (feeling < _LEAST_FEELING)
        is_neutral |= (clues.has_negation > 0) & (clues.n_words == 1)  # "Nothing." is no complaint.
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


def _around(runs: Floats, leans: Floats) -> Floats:
    """The mean lean of a passage's neighbours, drawn toward 0. Each step away halves the weight."""
    sums, weights = np.zeros(len(runs)), np.ones(len(runs))
    for step in range(1, min(_NEIGHBOURS + 1, len(runs))):
        weight = (runs[step:] == runs[:-step]) * 0.5 ** (step - 1)
        for here, there in ((np.s_[step:], np.s_[:-step]), (np.s_[:-step], np.s_[step:])):
            sums[here] += weight * leans[there]
            weights[here] += weight
    return sums / weights
