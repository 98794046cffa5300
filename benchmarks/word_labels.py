"""Word labels, judged by a corpus's categories.

Under a held-out story's top topic, words particular to the story's own category should be slab,
and words particular to another category should be spike: both those that the story happens
to use, which are often on its subject after all, and those planted in it at random.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from benchmarks.dataset import Dataset
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Parameters

PARTICULAR_SHARE = 0.9
MIN_DOCUMENTS = 10
PLANTED_WORDS = 5


class LabelScores(NamedTuple):
    own_slab: float
    other_spike: float
    planted_spike: float


def particular_categories(dataset: Dataset) -> NDArray[np.str_]:
    """For each word, the category that holds nine in ten of its training tokens, else ""."""
    categories = np.unique(dataset.train_labels)
    tokens = np.array([dataset.train[dataset.train_labels == c].sum(axis=0) for c in categories])
    concentrated = tokens.max(axis=0) >= PARTICULAR_SHARE * tokens.sum(axis=0)
    common = (dataset.train > 0).sum(axis=0) >= MIN_DOCUMENTS
    return np.where(concentrated & common, categories[tokens.argmax(axis=0)], "")


def score_word_labels(parameters: Parameters, dataset: Dataset) -> LabelScores:
    predictor, stories = Predictor(parameters), dataset.held_out
    categories = particular_categories(dataset)
    own = categories == dataset.held_out_labels[:, None]
    other = ~own & (categories != "")
    planted = _plant(other & (stories.toarray() == 0))
    return LabelScores(
        own_slab=_slab_share(predictor, stories, own),
        other_spike=1 - _slab_share(predictor, stories, other),
        planted_spike=1 - _slab_share(predictor, stories + csr_array(planted), planted),
    )


def _plant(candidates: NDArray[np.bool_]) -> NDArray[np.bool_]:
    random = np.random.default_rng(0)
    planted = np.zeros_like(candidates)
    for row, allowed in zip(planted, candidates, strict=True):
        row[random.permutation(np.flatnonzero(allowed))[:PLANTED_WORDS]] = True
    return planted


def _slab_share(predictor: Predictor, stories: csr_array, judged: NDArray[np.bool_]) -> float:
    """Of the tokens that `judged` (stories x words) marks, under each story's top topic."""
    bags = Bags.from_matrix(stories)
    posterior = predictor.infer(bags)
    top_topics = posterior.theta.argmax(axis=1).astype(np.int32)
    slab = predictor.label(bags, posterior, top_topics).slab_probability >= 0.5
    return float(np.average(slab, weights=bags.counts * judged[bags.owners(), bags.words]))
