"""Text in, topics out: the one path that /infer, /labels, training and batches all take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from app.core.documents import Content
from app.models.fit import FitCalibration
from app.text.pipeline import Counted, TextPipeline
from slda_engine.service import Backend, Parameters, Posterior, Predictor

DocumentStatus = Literal["ok", "empty", "no_known_words"]

# Stored assignments hold positions in this tuple, so it may only grow at the end.
STATUSES: tuple[DocumentStatus, ...] = ("ok", "empty", "no_known_words")
OK = 0
SLAB_THRESHOLD = 0.5


class Analysis(NamedTuple):
    counted: Counted
    posterior: Posterior
    statuses: NDArray[np.uint8]  # positions in STATUSES
    fit: NDArray[np.float64] | None  # None if the model is too small to calibrate


@dataclass(frozen=True)
class Analyzer:
    pipeline: TextPipeline
    predictor: Predictor
    calibration: FitCalibration | None

    @classmethod
    def of(
        cls,
        pipeline: TextPipeline,
        parameters: Parameters,
        backend: Backend,
        calibration: FitCalibration | None = None,
    ) -> Self:
        return cls(pipeline, Predictor(parameters, backend), calibration)

    def analyze(self, contents: Sequence[Content], n_threads: int = 1) -> Analysis:
        counted = self.pipeline.count(contents)
        posterior = self.predictor.infer(counted.bags, n_threads)
        statuses = np.where(counted.n_known, OK, np.where(counted.n_tokens, 2, 1)).astype(np.uint8)
        fit = None
        if self.calibration is not None:
            fit = self.calibration.scores(self.predictor, counted, posterior)
        return Analysis(counted, posterior, statuses, fit)
