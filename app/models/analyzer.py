"""Text in, topics out: the one path that /infer, /labels, training and batches all take."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, overload

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content, digest
from app.encoders.identity import EncoderId
from app.models.edits import Edits
from app.models.fit import LOW_FIT, FitCalibration, fit_scores
from app.models.trained import Trained
from app.text.pipeline import Counted, TextPipeline
from app.text.prose import prose
from slda_engine.service import Backend, Posterior, Predictor

DocumentStatus = Literal["ok", "empty", "no_known_words"]

# Stored assignments hold positions in this tuple, so it may only grow at the end.
STATUSES: tuple[DocumentStatus, ...] = ("ok", "empty", "no_known_words")
OK = 0
SLAB_THRESHOLD = 0.5
_SURE = 0.5  # below this, the top topic is less likely than all the others together


class Encodes(Protocol):
    def encode(self, texts: Sequence[str], n_threads: int = 1) -> NDArray[np.float32]: ...


class Analysis(NamedTuple):
    counted: Counted
    posterior: Posterior
    statuses: NDArray[np.uint8]  # positions in STATUSES
    fit: NDArray[np.float64]  # NaN where there is too little to tell by, or the text is assigned


@dataclass(frozen=True)
class Analyzer:
    pipeline: TextPipeline
    predictor: Predictor
    calibration: FitCalibration | None
    # None for words only. An encoder is large, so it is loaded only for a text to read.
    get_encoder: Callable[[], Encodes] | None = None
    encoder_id: EncoderId | None = None  # with it, stored rows are not encoded again
    edits: Edits = field(default_factory=Edits)
    # What stored evidence calls each word. With None, that is its position.
    word_numbers: NDArray[np.int32] | None = None

    @classmethod
    def of(
        cls, trained: Trained, backend: Backend, get_encoder: Callable[[], Encodes] | None
    ) -> Self:
        predictor, facts = Predictor(trained.parameters, backend), trained.facts
        return cls(
            trained.pipeline,
            predictor,
            facts.fit,
            get_encoder,
            facts.summary.encoder,
            trained.edits,
            trained.word_numbers,
        )

    def analyze(
        self,
        contents: Sequence[Content],
        n_threads: int = 1,
        vectors: NDArray[np.float32] | None = None,
    ) -> Analysis:
        return self.analyze_counted(contents, self.pipeline.count(contents), n_threads, vectors)

    def analyze_counted(
        self,
        contents: Sequence[Content],
        counted: Counted,
        n_threads: int = 1,
        vectors: NDArray[np.float32] | None = None,
    ) -> Analysis:
        is_read = counted.n_known > 0
        if self.predictor.parameters.tags_by_vector_alone:
            for row in np.flatnonzero(~is_read).tolist():  # a non-answer leaves no prose
                is_read[row] = any(map(str.isalpha, prose(self.pipeline, contents[row])))
        if vectors is None:
            vectors = self._vectors(contents, np.flatnonzero(is_read), n_threads)
        posterior = self.predictor.infer(counted.bags, n_threads, vectors)
        statuses = np.where(is_read, OK, np.where(counted.n_tokens, 2, 1)).astype(np.uint8)
        fit = fit_scores(self.calibration, self.predictor, counted, posterior)
        fit[counted.n_tokens == 0] = np.nan  # it is told by words, and stop words tell nothing
        if len(self.edits.digests):
            topics = self.edits.assigned(np.fromiter(map(digest, contents), np.uint64))
            rows = np.flatnonzero(topics >= 0)  # a person's word settles these, whatever their fit
            posterior.theta[rows], statuses[rows], fit[rows] = 0, OK, np.nan
            posterior.theta[rows, topics[rows]] = 1
        return Analysis(counted, posterior, statuses, fit)

    def _vectors(
        self, contents: Sequence[Content], rows: NDArray[np.intp], n_threads: int
    ) -> NDArray[np.float32] | None:
        """Zeros, but for those rows."""
        if self.get_encoder is None:
            return None
        vectors = np.zeros((len(contents), self.predictor.parameters.n_dimensions), np.float32)
        texts = [prose(self.pipeline, contents[row]) for row in rows.tolist()]
        vectors[rows] = self.get_encoder().encode(texts, n_threads)
        return vectors


@overload
def is_unsure(top_probability: float, fit: float) -> bool: ...
@overload
def is_unsure(
    top_probability: NDArray[np.float32], fit: NDArray[np.float32]
) -> NDArray[np.bool_]: ...
def is_unsure(top_probability: Any, fit: Any) -> Any:
    """Whether a person should check a tag. `fit` may be NaN."""
    return (top_probability < _SURE) | (fit < LOW_FIT)
