"""The one evaluator. A peer's topics become a model without a spike, folded in as ours are.

Peers have no term for a document's own words, so sLDA's topics are compared without it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.dataset import Dataset
from benchmarks.peers import Topics
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.metrics import memory_cost_reduction, sparsity
from slda_engine.parameters import Parameters

COHERENCE_WORDS = 10
DIVERSITY_WORDS = 25
NMI_DOCUMENTS = 5000
ALPHA_FACTORS = (0.5, 0.7, 1, 1.4, 2, 2.8)
_CHECKED_DOCUMENTS = 50


class Scores(NamedTuple):
    perplexity: float
    npmi: float
    diversity: float
    nmi: float  # NaN for a corpus without labels
    sparsity: float
    memory_cost: float  # Eq 19
    spike_share: float


def as_parameters(topics: Topics) -> Parameters:
    """Plain LDA with the peer's own alpha and smoothing. The background is never drawn from."""
    weights = topics.weights.astype(np.float64)
    n_words = weights.shape[1]
    return Parameters(
        beta=csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)),
        background=np.full(n_words, 1 / n_words),
        # MALLET lets the alpha of an empty topic reach zero.
        alpha=np.maximum(topics.alpha.astype(np.float64), 1e-8),
        pi=np.array([0.0, 100.0]),
    )


def evaluate(parameters: Parameters, dataset: Dataset) -> Scores:
    predictor = Predictor(parameters)
    _check_probabilities(predictor, dataset)
    top = top_words(parameters, DIVERSITY_WORDS)
    return Scores(
        perplexity=topic_perplexity(parameters, dataset),
        npmi=float(npmi(top[:, :COHERENCE_WORDS], dataset.train).mean()),
        diversity=len(np.unique(top)) / top.size,
        nmi=label_agreement(predictor, dataset),
        sparsity=sparsity(parameters.beta),
        memory_cost=memory_cost_reduction(parameters.beta),
        spike_share=spike_share(predictor, dataset),
    )


def _check_probabilities(predictor: Predictor, dataset: Dataset) -> None:
    """Predictions that summed to more than 1 would buy a low perplexity."""
    read = Bags.from_matrix(dataset.observed[:_CHECKED_DOCUMENTS])
    every_word = Bags.from_matrix(np.ones((read.n_documents, len(dataset.words))))
    chances = predictor.predict_entries(read, every_word).reshape(read.n_documents, -1)
    if not np.allclose(chances.sum(axis=1), 1, atol=1e-4):
        raise ValueError("The predictions are not probabilities: they do not sum to 1.")


def perplexity(predictor: Predictor, dataset: Dataset) -> float:
    """Document completion: infer from one half of each held-out document, score the other."""
    scored = Bags.from_matrix(dataset.scored)
    chances = predictor.predict_entries(Bags.from_matrix(dataset.observed), scored)
    return float(np.exp(-np.average(np.log(chances), weights=scored.counts.astype(np.float64))))


def topic_perplexity(parameters: Parameters, dataset: Dataset) -> float:
    return perplexity(Predictor(replace(parameters, own_weight=0.0)), dataset)


def perplexity_at_best_alpha(parameters: Parameters, dataset: Dataset) -> float:
    """sLDA rescales alpha for inference. This grants a peer as much, and with hindsight."""
    return min(
        topic_perplexity(replace(parameters, alpha=factor * parameters.alpha), dataset)
        for factor in ALPHA_FACTORS
    )


def top_words(parameters: Parameters, n: int) -> NDArray[np.intp]:
    """Always `n` a topic, so a topic with few words gains nothing from a short list."""
    return np.argsort(-parameters.beta.toarray(), axis=1, kind="stable")[:, :n]


def npmi(top: NDArray[np.intp], counts: csr_array) -> NDArray[np.float64]:
    """Each topic's mean over its pairs of words; -1 for a pair that shares no document."""
    present = (counts > 0).astype(np.float64).tocsc()
    first, second = np.triu_indices(top.shape[1], 1)
    means = []
    for words in top:
        together = (present[:, words].T @ present[:, words]).toarray() / counts.shape[0]
        alone, joint = together.diagonal(), together[first, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            pairs = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
        means.append(np.select([joint == 0, joint == 1], [-1, 1], pairs).mean())
    return np.array(means)


def label_agreement(predictor: Predictor, dataset: Dataset) -> float:
    """NMI between training documents' top topics and their labels."""
    labelled = np.flatnonzero(dataset.train_labels != "")[:NMI_DOCUMENTS]
    labels = dataset.train_labels[labelled]
    if len(set(labels)) < 2:
        return float("nan")
    theta = predictor.infer(Bags.from_matrix(dataset.train[labelled])).theta
    return float(normalized_mutual_info_score(labels, theta.argmax(axis=1)))


def spike_share(predictor: Predictor, dataset: Dataset) -> float:
    """The share of held-out tokens labelled spike when no topic is named."""
    bags = Bags.from_matrix(dataset.held_out)
    slab = predictor.label(bags, predictor.infer(bags)).slab_probability >= 0.5
    return float(bags.counts[~slab].sum() / bags.counts.sum())
