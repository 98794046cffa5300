"""A training's encoder and vectors. Encoding takes most of its time, so it is done once."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.core.context import Context
from app.core.documents import Content, digest
from app.encoders.choice import AUTO, choose
from app.encoders.identity import EncoderId
from app.encoders.store import load_encoder
from app.jobs.attempt import Report
from app.models.trained import Trained
from app.text.detection import detect
from app.text.pipeline import TextPipeline
from app.text.prose import prose

Vectors = NDArray[np.float32]

_TEXTS_AT_ONCE = 4096


class Choice(NamedTuple):
    id: EncoderId | None
    warnings: list[str]


def choose_encoder(
    context: Context,
    asked: str,
    base: Trained | None,
    pipeline: TextPipeline,
    sample: Sequence[Content],
    report: Report,
) -> Choice:
    """A retraining keeps its base's encoder, unless it names another or is in another language."""
    if pipeline.stored.verbatim and asked == AUTO:
        why = "The corpus holds ready-made tokens or counts, and an encoder reads sentences."
        return Choice(None, [f"The model was trained on words only. {why}"])
    openings = [prose(pipeline, content)[:400] for content in sample]
    mixture = detect(openings, lambda: None)
    language = pipeline.settings.language
    assert language is not None
    if base and mixture.shares and mixture.main != language:  # the pipeline's is the base's
        language = mixture.main
    elif base and (inherited := base.facts.summary.encoder) and asked in (AUTO, inherited.name):
        return Choice(inherited, [])
    median_words = float(np.median(pipeline.count(sample).n_tokens))
    # About half of a text's words are stop words, which `n_tokens` leaves out.
    return Choice(
        *choose(context, asked, language, len(mixture.shares) > 1, 2 * median_words, report)
    )


class CorpusVectors:
    """An encoder that already knows the training documents."""

    def __init__(self, context: Context, id: EncoderId, n_documents: int) -> None:
        self.id = id
        self.vectors = np.zeros((n_documents, id.dimensions), np.float32)
        self._context, self._rows = context, dict[int, int]()

    def read(self, pipeline: TextPipeline, contents: Iterable[Content], report: Report) -> None:
        encoder, remaining, done = load_encoder(self._context, self.id), iter(contents), 0
        while texts := [prose(pipeline, content) for content in islice(remaining, _TEXTS_AT_ONCE)]:

            def report_part(part: float, done: int = done, size: int = len(texts)) -> None:
                report((done + part * size) / len(self.vectors))

            n_threads = self._context.settings.job_threads
            self.vectors[done : done + len(texts)] = encoder.encode(texts, n_threads, report_part)
            self._rows.update((digest(text), row) for row, text in enumerate(texts, done))
            done += len(texts)

    def encode(self, texts: Sequence[str], n_threads: int = 1) -> Vectors:
        rows = np.array([self._rows.get(digest(text), -1) for text in texts], np.intp)
        vectors, new = self.vectors[rows], np.flatnonzero(rows < 0)
        encoder = load_encoder(self._context, self.id)
        vectors[new] = encoder.encode([texts[place] for place in new.tolist()], n_threads)
        return vectors
