"""Floors under topic and label quality at default settings, so that speed cannot cost it unseen.

Each bounds the mean of five seeds, and lies at least three standard errors of that mean from the
mean of ten (four for `ap`). Raise one when quality improves; never lower one to get a pass.
"""

from functools import cache

import numpy as np
import pytest

from benchmarks.dataset import load_dataset
from benchmarks.evaluate import evaluate
from benchmarks.word_labels import score_word_labels
from slda_engine import SparseLDA

TOPICS = {"ap": 50, "bbc": 20, "agnews": 50}
CEILINGS = {
    "ap": {"perplexity": 1375},
    "bbc": {"perplexity": 1289},
    "agnews": {"perplexity": 982},
}
FLOORS = {
    "ap": {"npmi": 0.235, "diversity": 0.61, "sparsity": 0.895},
    "bbc": {"npmi": 0.225, "diversity": 0.68, "sparsity": 0.83, "nmi": 0.565},
    "agnews": {"npmi": 0.18, "diversity": 0.6, "sparsity": 0.915, "nmi": 0.33},
}


def mean(results, measure):
    return np.mean([getattr(result, measure) for result in results])


def cases(bounds):
    return [(corpus, *bound) for corpus, found in bounds.items() for bound in found.items()]


@pytest.fixture(scope="module")
def trained(corpora_dir):
    @cache
    def train(corpus):
        dataset = load_dataset(corpora_dir, corpus)
        models = (SparseLDA(TOPICS[corpus], seed=seed, n_threads=1) for seed in range(5))
        return [(model.fit(dataset.train).parameters_, dataset) for model in models]

    return train


@pytest.fixture(scope="module")
def scores(trained):
    of_seeds = cache(lambda corpus: [evaluate(*each) for each in trained(corpus)])
    return lambda corpus, measure: mean(of_seeds(corpus), measure)


@pytest.mark.parametrize(("corpus", "measure", "ceiling"), cases(CEILINGS))
def test_ceiling(scores, corpus, measure, ceiling):
    assert scores(corpus, measure) <= ceiling


@pytest.mark.parametrize(("corpus", "measure", "floor"), cases(FLOORS))
def test_floor(scores, corpus, measure, floor):
    assert scores(corpus, measure) >= floor


@pytest.mark.parametrize("corpus", TOPICS)
def test_the_spike_takes_a_fair_share_of_tokens(scores, corpus):
    assert 0.05 <= scores(corpus, "spike_share") <= 0.4


def test_labels_follow_a_storys_category(trained):
    labels = [score_word_labels(*each) for each in trained("bbc")]
    assert mean(labels, "own_slab") >= 0.9
    assert mean(labels, "planted_spike") >= 0.95
    assert mean(labels, "other_spike") >= 0.75
