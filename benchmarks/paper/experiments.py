"""Train sLDA and plain LDA with both methods over the paper's numbers of topics."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from scipy.sparse import csr_array

from benchmarks import ours
from benchmarks.dataset import Dataset
from benchmarks.evaluate import COHERENCE_WORDS, npmi, perplexity, top_words, topic_perplexity
from benchmarks.peers import Job
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.lda.own_weight import with_own_weight
from slda_engine.metrics import memory_cost_reduction, sparsity
from slda_engine.parameters import Parameters

TOPIC_COUNTS = (10, 20, 40, 60, 80, 100)
METHODS = ("collapsed", "vb")
# Added to each of LDA's word-topic counts, on top of the smoothing that it was trained with.
EXTRA_SMOOTHING = (-0.005, 0, 0.01, 0.03, 0.1)
EXTRA_OWN_WEIGHT = (-0.02, 0, 0.02, 0.04)  # added to the weight that LDA learns
NEGLIGIBLE_COUNT = 0.4

log = logging.getLogger("benchmarks")


@dataclass(frozen=True)
class Pair:
    """sLDA and LDA, trained alike, and what was measured on them."""

    slda: Parameters
    lda: Parameters
    measures: dict[str, float]


Pairs = dict[int, Pair]  # by number of topics
Grid = dict[str, Pairs]  # by method


def a_third_of(dataset: Dataset) -> Dataset:
    """The paper's smaller WSJ set is a third of its larger, with the same test documents."""
    return replace(dataset, train=dataset.train[::3], train_labels=dataset.train_labels[::3])


def train_grid(dataset: Dataset) -> Grid:
    return {method: train_pairs(dataset, method) for method in METHODS}


def train_pairs(dataset: Dataset, method: str = METHODS[0]) -> Pairs:
    return {n_topics: train_pair(dataset, n_topics, method) for n_topics in TOPIC_COUNTS}


def train_pair(dataset: Dataset, n_topics: int, method: str) -> Pair:
    log.info("%s, %s, K=%d, %d documents", dataset.name, method, n_topics, dataset.train.shape[0])
    job = Job(dataset, n_topics, 0, cpu_count())
    slda = ours.train(job, method=method).model.parameters_
    lda = ours.train(job, method=method, spike_share=0).model.parameters_
    sizes = dataset.train.sum(axis=1) @ mixtures(lda, dataset.train)
    weights = lda.beta.toarray() * sizes[:, None]
    smoothed = [
        replace(lda, beta=_normalised(np.maximum(weights + extra, weights / 2)))
        for extra in EXTRA_SMOOTHING
    ]
    counted = csr_array(weights - weights.min(axis=1, keepdims=True) > NEGLIGIBLE_COUNT)
    measures = {
        "slda_perplexity": perplexity(Predictor(slda), dataset),
        "topics_perplexity": topic_perplexity(slda, dataset),
        "lda_perplexity": min(topic_perplexity(each, dataset) for each in smoothed),
        "own_lda_perplexity": _best_with_own_words(lda, smoothed, dataset),
        "own_weight": slda.own_weight,
        "slda_npmi": _coherence(slda, dataset),
        "lda_npmi": _coherence(lda, dataset),
        "slda_sparsity": sparsity(slda.beta),
        "lda_sparsity": sparsity(lda.beta),
        "cut_lda_sparsity": sparsity(counted),
        "slda_memory": memory_cost_reduction(slda.beta),
        "lda_memory": memory_cost_reduction(lda.beta),
        "cut_lda_memory": memory_cost_reduction(counted),
        "slda_peak": float(mixtures(slda, dataset.held_out).max(axis=1).mean()),
        "lda_peak": float(mixtures(lda, dataset.held_out).max(axis=1).mean()),
    }
    return Pair(slda, lda, measures)


def _best_with_own_words(lda: Parameters, smoothed: list[Parameters], dataset: Dataset) -> float:
    """LDA learns a weight as sLDA does. Hindsight picks its smoothing, and mends the weight."""

    def score(model: Parameters, extra: float = 0) -> float:
        return perplexity(Predictor(replace(model, own_weight=max(weight + extra, 0))), dataset)

    weight = with_own_weight(lda, Bags.from_matrix(dataset.train)).own_weight
    best = min(smoothed, key=score)
    return min(score(best, extra) for extra in EXTRA_OWN_WEIGHT)


def _coherence(parameters: Parameters, dataset: Dataset) -> float:
    return float(npmi(top_words(parameters, COHERENCE_WORDS), dataset.train).mean())


def mixtures(parameters: Parameters, counts: csr_array) -> NDArray[np.float64]:
    return Predictor(parameters).infer(Bags.from_matrix(counts), cpu_count()).theta


def _normalised(weights: NDArray[np.float64]) -> csr_array:
    return csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
