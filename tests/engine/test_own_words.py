"""The spike's second part, on documents that repeat words of their own."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from slda_engine import SparseLDA
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.metrics import perplexity
from slda_engine.parameters import MAX_OWN_WEIGHT, Parameters
from tests.support.planted import plant

PLANTED = plant(400, n_topics=4, n_words=600, length=60)
WITH_OWN = replace(PLANTED.parameters, own_weight=0.2)


def with_bursts(share):
    """Each document says that share of its words four times as often."""
    counts = PLANTED.counts.copy()
    counts.data[np.random.default_rng(0).random(counts.nnz) < share] *= 4
    return counts


def fitted(counts, **settings):
    return SparseLDA(4, effort=0.2, **settings).fit(counts[:300]).parameters_


def test_the_weight_follows_how_much_documents_repeat():
    none, some, much = (fitted(with_bursts(share)).own_weight for share in (0, 0.05, 0.3))
    assert none <= 0.02 < some < much
    assert fitted(PLANTED.counts > 0).own_weight == 0


@pytest.mark.parametrize("method", ["collapsed", "vb"])
def test_the_learned_weight_is_near_the_best_for_unseen_documents(method):
    counts = with_bursts(0.1)
    model, unseen = fitted(counts, method=method), Bags.from_matrix(counts[300:])
    learned, plain, *others = (
        perplexity(Predictor(replace(model, own_weight=weight)), unseen).value
        for weight in (model.own_weight, *np.linspace(0, MAX_OWN_WEIGHT, 9))
    )
    assert learned < 0.9 * plain and learned < 1.01 * min(others)


def test_plain_lda_has_no_own_words():
    assert SparseLDA(4, effort=0.2, spike_share=0).fit(with_bursts(0.3)).own_weight_ == 0


def test_the_weight_leaves_the_mix_alone():
    bags = Bags.from_matrix(with_bursts(0.3))
    plain, own = (Predictor(model).infer(bags) for model in (PLANTED.parameters, WITH_OWN))
    np.testing.assert_equal(tuple(plain), tuple(own))


def test_a_word_that_was_used_is_expected_again_even_if_no_topic_has_it():
    counts = PLANTED.counts[:1].toarray()
    name = np.flatnonzero(PLANTED.parameters.beta.sum(axis=0) == 0)[-1]
    counts[0, name] = 5
    plain, own = (
        Predictor(model).predict_words(Bags.from_matrix(counts))[0, name]
        for model in (PLANTED.parameters, WITH_OWN)
    )
    assert plain < 0.001 and 0.01 < own < 5 / counts.sum()


def test_a_prediction_is_the_same_alone_in_a_batch_and_by_the_oracle():
    bags = Bags.from_matrix(with_bursts(0.3)[:20])
    together = Predictor(WITH_OWN).predict_words(bags)
    alone = [Predictor(WITH_OWN).predict_words(bags.take(np.array([d]))) for d in range(20)]
    np.testing.assert_array_equal(np.vstack(alone), together)
    np.testing.assert_allclose(Predictor(WITH_OWN, "numpy").predict_words(bags), together, 1e-9)


@pytest.mark.parametrize("topic", [None, 0])
def test_a_name_that_a_topic_barely_has_is_the_documents_own(topic):
    beta = csr_array(np.array([[0.99, 0.01, 0]], np.float32))
    model = Parameters(beta, np.array([0.001, 0.001, 0.998]), np.ones(1), np.array([2.0, 6.0]))
    bags = Bags.from_matrix([[3, 1, 1]])
    for weight, expected in (0, [True, True, False]), (0.2, [True, False, False]):
        predictor = Predictor(replace(model, own_weight=weight))
        labels = predictor.label(bags, predictor.infer(bags), topic)
        assert (labels.slab_probability >= 0.5).tolist() == expected


@pytest.mark.parametrize("weight", [-0.01, 0.5, float("nan")])
def test_a_weight_out_of_range_is_refused(weight):
    with pytest.raises(ValueError, match="own_weight"):
        replace(PLANTED.parameters, own_weight=weight).validate()
