"""Documents of each topic, to name it by, taken from the training's own."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from app.analysis.texts import read_openings
from app.codebook.naming.names import OPENING_CHARS, documents_per_topic
from app.codebook.naming.subjects import Meanings
from app.core.context import Context
from app.core.documents import Content
from app.encoders.store import load_encoder
from app.text.passages import cut
from app.training.dataset import Dataset
from slda_engine.service import Bags, Parameters, Predictor

_DOCUMENTS_AT_ONCE = 1_000  # each has a probability for every topic
_CUT_CHARS = 20_000  # of each row: its later passages name no topic
_SURE, _FEWEST = 0.5, 10  # A passage that is less sure earns no tag, so it seldom names a topic.


class Sampler:
    """A search tags no corpus, and a row's opening may not be what earned its tag."""

    def __init__(self, context: Context, corpus_id: str, dataset: Dataset) -> None:
        self._context, self._corpus_id, self._dataset = context, corpus_id, dataset

    def by_topic(self, parameters: Parameters) -> list[list[Content]]:
        sample, topics = self._sample(parameters)
        found: list[list[Content]] = [[] for _ in range(parameters.n_topics)]
        for text, topic in zip(self.texts(sample), topics.tolist(), strict=True):
            if text:
                found[topic].append(text)
        return found

    def meanings(self, parameters: Parameters) -> Meanings | None:
        encoded = self._dataset.encoded
        if encoded is None or not parameters.n_dimensions:
            return None
        sample, topics = self._sample(parameters)
        vectors = [encoded.vectors[sample[topics == t]] for t in range(parameters.n_topics)]
        return Meanings.of(vectors, load_encoder(self._context, encoded.id).encode)

    def _sample(self, parameters: Parameters) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Some documents, and the top topic of each."""
        counts, encoded = self._dataset.counts, self._dataset.encoded
        settings, n_topics = self._context.settings, parameters.n_topics
        with_words = np.flatnonzero(np.diff(counts.indptr))
        sample = np.random.default_rng(0).permutation(with_words)
        sample = sample[: n_topics * documents_per_topic(n_topics)]
        predictor, topics = Predictor(parameters, settings.backend), np.zeros_like(sample)
        sure = np.zeros(len(sample))
        for start in range(0, len(sample), _DOCUMENTS_AT_ONCE):
            some = sample[start : start + _DOCUMENTS_AT_ONCE]
            vectors = encoded.vectors[some] if encoded and parameters.n_dimensions else None
            posterior = predictor.infer(
                Bags.from_matrix(counts[some]), settings.job_threads, vectors
            )
            topics[start : start + len(some)] = posterior.theta.argmax(axis=1)
            sure[start : start + len(some)] = posterior.theta.max(axis=1)
        is_kept = (sure >= _SURE) | (not self._dataset.tags_several)
        is_kept |= np.bincount(topics, is_kept, n_topics)[topics] < _FEWEST
        return sample[is_kept], topics[is_kept]

    def texts(self, documents: NDArray[np.intp]) -> list[Content]:
        """That of a row which has been erased is blank."""
        dataset, rows = self._dataset, self._dataset.document_rows
        serials = dataset.serials[rows[documents]].tolist()
        n_chars = _CUT_CHARS if dataset.of_passages else OPENING_CHARS
        openings = read_openings(self._context.db, self._corpus_id, serials, n_chars)
        if not dataset.of_passages:
            return [openings.get(serial, "") for serial in serials]
        passages, pieces = cut(dataset.pipeline, list(openings.values())), defaultdict(list)
        owners = np.array(list(openings), np.int64)[passages.rows].tolist()
        for serial, piece in zip(owners, passages.contents, strict=True):
            pieces[serial].append(piece)
        places = documents - np.searchsorted(rows, rows[documents])
        return [
            pieces[serial][place] if place < len(pieces.get(serial, ())) else ""
            for serial, place in zip(serials, places.tolist(), strict=True)
        ]
