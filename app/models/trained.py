"""Everything about a model that only an erasure changes once it has succeeded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from app.models.edits import Edits
from app.models.fit import FitCalibration
from app.models.schemas import Metrics, ModelSettings, ModelSummary
from app.models.scope import Scope
from app.models.tone import Tone
from app.text.pipeline import TextPipeline
from slda_engine.service import Parameters

Share = Annotated[float, Field(ge=0, le=1.000001)]

_DRIFTED_SHARE, _DRIFTED_SIMILARITY = 0.2, 0.9


class TopicFacts(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    default_name: str
    n_documents: Annotated[int, Field(ge=0)] | None  # A file of format 1 has no counts.
    document_share: Share
    mean_probability: Share
    coherence: float | None
    similarity_to_base: Share | None
    new_share: Share | None = None

    @property
    def drifted(self) -> bool:
        """Its words say little, since a retraining blends them with the base's."""
        if self.new_share is not None:
            return self.new_share >= _DRIFTED_SHARE
        return self.similarity_to_base is not None and self.similarity_to_base < _DRIFTED_SIMILARITY


class Facts(BaseModel):
    settings: ModelSettings
    summary: ModelSummary
    metrics: Metrics
    topics: list[TopicFacts]
    fit: FitCalibration | None
    tone: Tone | None = None  # for words only, or a model from before there was tone
    # With one label a row, a tag's probability is from the mix raised to this power.
    sharpness: float = Field(1.0, gt=0, le=1)
    # What the training found, for the methods paragraph.
    n_form_letters: int = 0
    was_dominated: bool = False


@dataclass(frozen=True)
class Trained:
    parameters: Parameters
    pipeline: TextPipeline
    word_counts: NDArray[np.float64]  # V: tokens in the training documents
    facts: Facts
    edits: Edits = field(default_factory=Edits)
    # The numbers of the words that erasures took out, rising.
    erased_words: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    scope: Scope | None = None  # without one, no text is outside its subject

    @cached_property
    def word_numbers(self) -> NDArray[np.int32]:
        """V: each word's position before any erasure, by which stored evidence names it."""
        n_numbers = self.parameters.n_words + len(self.erased_words)
        return np.delete(np.arange(n_numbers, dtype=np.int32), self.erased_words)

    def words_at(self, numbers: list[int]) -> list[str]:
        """The words with these numbers, in order. An erased word is left out, as is -1."""
        return [word for n in numbers if (word := self._words_by_number.get(n))]

    @cached_property
    def _words_by_number(self) -> dict[int, str]:
        return dict(zip(self.word_numbers.tolist(), self.pipeline.words, strict=True))

    def validate(self) -> None:
        """Raise ValueError unless the parts agree."""
        self.parameters.validate()
        self.edits.validate(self.parameters.emptied)
        n_topics, n_words = self.parameters.beta.shape
        if not len(self.pipeline.words) == len(self.word_counts) == n_words:
            raise ValueError("The vocabulary does not match the topics' words.")
        if not ((self.word_counts >= 0) & (self.word_counts < 1e15)).all():
            raise ValueError("A word's count is negative or not a number.")
        if not len(self.facts.topics) == self.facts.settings.n_topics == n_topics:
            raise ValueError("The number of topics is not the same throughout.")
        if self.scope is not None:
            self.scope.validate(self.parameters)
        encoder = self.facts.summary.encoder
        if self.parameters.n_dimensions != (encoder.dimensions if encoder else 0):
            raise ValueError("The topics do not match the vectors of the encoder that it names.")
        if self.facts.tone and not self.facts.tone.reads(self.parameters.n_dimensions):
            raise ValueError("The weights of tone do not match the encoder's vectors.")
