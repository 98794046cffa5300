from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from slda_engine import metrics
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.metrics import split_halves
from slda_engine.parameters import Parameters
from tests.support.planted import plant, plant_parameters

BETA = csr_array(np.float32([[0.5, 0.25, 0.25, 0], [0, 0, 0, 0], [0, 0.4, 0, 0.6], [0, 0, 0, 1]]))


@given(arrays(int, (4, 6), elements=st.integers(0, 9)))
def test_halves_share_out_each_documents_tokens(counts):
    read, scored = (half.to_matrix(6).toarray() for half in split_halves(Bags.from_matrix(counts)))
    np.testing.assert_array_equal(read + scored, counts)
    np.testing.assert_array_equal(scored.sum(axis=1), counts.sum(axis=1) // 2)


def test_huge_and_fractional_counts_are_shared_out_too():
    counts = np.array([[1e9, 0.3, 2.5]])
    read, scored = (half.to_matrix(3).toarray() for half in split_halves(Bags.from_matrix(counts)))
    np.testing.assert_allclose(read + scored, counts, rtol=1e-6)


def test_a_document_splits_alike_anywhere_and_without_favouring_early_words():
    bags, order = plant(200).bags, np.array([7, 199, 7, 0])
    read, scored = split_halves(bags)
    for moved, expected in zip(split_halves(bags.take(order))[0], read.take(order), strict=True):
        np.testing.assert_array_equal(moved, expected)
    means = [np.average(half.words, weights=half.counts) for half in (read, scored)]
    assert means[0] == pytest.approx(means[1], rel=0.03)


def test_a_uniform_model_has_the_vocabularys_size_as_perplexity():
    uniform = np.full(50, 0.02)
    model = Parameters(csr_array(np.float32([uniform])), uniform, np.ones(1), np.ones(2))
    counts = np.zeros((5000, 50))
    counts[:-1, :5], counts[-1, 0] = 1, 1
    result = metrics.perplexity(Predictor(model), Bags.from_matrix(counts))
    assert result == (pytest.approx(50), 2 * 4999, 4999)


def test_perplexity_prefers_the_true_model():
    planted = plant(100)
    true, other = (
        metrics.perplexity(Predictor(model), planted.bags).value
        for model in (planted.parameters, plant_parameters(seed=1))
    )
    assert true < other / 2


def test_perplexity_is_none_with_nothing_to_score():
    predictor = Predictor(plant_parameters())
    assert metrics.perplexity(predictor, Bags.from_matrix(np.eye(3, 1000))) == (None, 0, 0)


def test_measures_of_beta_alone():
    assert metrics.sparsity(BETA) == 10 / 16
    assert metrics.memory_cost_reduction(BETA) == 2 * 3 / 4
    assert [top.tolist() for top in metrics.top_words(BETA, 2)] == [[0, 1], [], [3, 1], [3]]
    assert metrics.diversity(BETA) == 4 / 6
    assert metrics.diversity(csr_array((2, 4))) is None


def test_coherence_at_its_extremes():
    def of_third_topic(rows):
        return metrics.coherence(BETA, csr_array(np.array(rows)))[2]

    assert of_third_topic([[0, 1, 0, 3], [1, 0, 0, 0]]) == pytest.approx(1)
    assert of_third_topic([[0, 1, 0, 0], [0, 0, 0, 1]]) == -1
    assert of_third_topic([[0, 1, 0, 1]]) == 0
    assert metrics.coherence(BETA, csr_array(np.ones((2, 4))))[1::2] == [None, None]
    assert metrics.coherence(BETA, csr_array((0, 4))) == [None] * 4


def test_coherence_equals_its_definition_across_blocks():
    planted = plant(5000, n_topics=3, n_words=100, length=10)
    present = planted.counts.toarray() > 0

    def npmi(first, second):
        joint = (present[:, first] & present[:, second]).mean()
        return np.log(joint / present[:, first].mean() / present[:, second].mean()) / -np.log(joint)

    beta = planted.parameters.beta
    tops = np.argsort(-beta.toarray())[:, :10]
    expected = [np.mean([npmi(*pair) for pair in combinations(top, 2)]) for top in tops]
    assert metrics.coherence(beta, planted.counts) == pytest.approx(expected)


def test_similarity_runs_from_disjoint_to_equal():
    similarity = metrics.topic_similarity(BETA[[0, 3]], BETA)
    np.testing.assert_allclose(similarity, [[1, 0, 0.1**0.5, 0], [0, 0, 0.6**0.5, 1]], rtol=1e-6)
