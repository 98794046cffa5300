"""Texts for naming a search's topics. A search tags no corpus, so it tags a sample."""

import numpy as np

from app.analysis.topics.sample import read_openings
from app.codebook.naming.budget import OPENING_CHARS, documents_per_topic
from app.core.context import Context
from app.core.documents import Content
from app.training.dataset import Dataset
from slda_engine.service import Bags, Parameters, Predictor

_DOCUMENTS_AT_ONCE = 1_000  # each has a probability for every topic


class Sampler:
    def __init__(self, context: Context, corpus_id: str, dataset: Dataset) -> None:
        self._context, self._corpus_id, self._dataset = context, corpus_id, dataset
        self._serials = dataset.serials[dataset.training_index.rows]

    def by_topic(self, parameters: Parameters) -> list[list[Content]]:
        counts, encoded = self._dataset.counts, self._dataset.encoded
        db, settings, n_topics = self._context.db, self._context.settings, parameters.n_topics
        with_words = np.flatnonzero(np.diff(counts.indptr))
        sample = np.random.default_rng(0).permutation(with_words)
        sample = sample[: n_topics * documents_per_topic(n_topics)]
        texts = read_openings(db, self._corpus_id, self._serials[sample], OPENING_CHARS)
        predictor = Predictor(parameters, settings.backend)
        found: list[list[Content]] = [[] for _ in range(n_topics)]
        for start in range(0, len(sample), _DOCUMENTS_AT_ONCE):
            rows = sample[start : start + _DOCUMENTS_AT_ONCE]
            vectors = encoded.vectors[rows] if encoded and parameters.n_dimensions else None
            bags = Bags.from_matrix(counts[rows])
            top = predictor.infer(bags, settings.job_threads, vectors).theta.argmax(axis=1)
            for serial, topic in zip(self._serials[rows].tolist(), top.tolist(), strict=True):
                found[topic].append(texts[serial])
        return found
