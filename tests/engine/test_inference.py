from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor, warm_up
from slda_engine.parameters import MAX_OWN_WEIGHT, PRIOR_RANGE, Parameters
from tests.support.planted import plant, plant_parameters

PLANTED = plant(400)
BAGS = PLANTED.bags
BACKENDS = ["numba", "numpy"]


@pytest.fixture(scope="module")
def predictor():
    warm_up()
    return Predictor(PLANTED.parameters)


@st.composite
def models_and_documents(draw, priors, counts):
    """Any valid model: topics may be empty, words in no topic, and the spike absent."""
    n_topics, n_words = draw(st.integers(1, 5)), draw(st.integers(1, 8))
    weights = draw(arrays(float, (n_topics, n_words), elements=st.sampled_from([0, 1, 7, 1000])))
    background = draw(arrays(float, n_words, elements=st.floats(1e-6, 1)))
    parameters = Parameters(
        csr_array(np.float32(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))),
        background / background.sum(),
        draw(arrays(float, n_topics, elements=priors)),
        np.array([draw(st.just(0.0) | priors), draw(priors)]),
        max_plain_passes=draw(st.integers(1, 20)),
        own_weight=draw(st.sampled_from([0, 0.2, MAX_OWN_WEIGHT])),
    )
    parameters.validate()
    documents = draw(arrays(float, (3, n_words), elements=st.sampled_from(counts)))
    return parameters, Bags.from_matrix(documents)


def assert_all_close(ours, theirs, tolerance):
    for left, right in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(left, right, rtol=tolerance, atol=tolerance)


def test_planted_mixes_and_spike_tokens_are_found(predictor):
    posterior = predictor.infer(BAGS)
    assert abs(posterior.theta - PLANTED.theta).sum(axis=1).mean() < 0.17
    assert posterior.slab_share.mean() == pytest.approx(0.8, abs=0.02)
    assert PLANTED.spike_f1(predictor.label(BAGS, posterior).slab_probability) > 0.93


@pytest.mark.parametrize("length", [2, 12, 300])
@pytest.mark.parametrize("topic", [None, 3, np.arange(40, dtype=np.int32) % 10])
def test_kernels_equal_the_oracle(length, topic):
    planted = plant(40, length=length)
    fast, oracle = (Predictor(planted.parameters, backend) for backend in BACKENDS)
    posterior = fast.infer(planted.bags)
    assert_all_close(posterior, oracle.infer(planted.bags), 1e-10)
    assert_all_close(*(p.label(planted.bags, posterior, topic) for p in (fast, oracle)), 1e-12)


@pytest.mark.parametrize("length", [400, 700, 3000, 20_000])
def test_accelerated_passes_read_as_well_and_only_a_long_text_gets_them(length):
    planted = plant(40, length=length)
    accelerated = replace(planted.parameters, max_plain_passes=6)
    posterior = Predictor(accelerated).infer(planted.bags)
    assert_all_close(posterior, Predictor(accelerated, "numpy").infer(planted.bags), 1e-10)
    slow = Predictor(planted.parameters).infer(planted.bags).theta
    assert np.array_equal(posterior.theta, slow) == (length == 400)
    assert abs(posterior.theta - planted.theta).sum() < 1.05 * abs(slow - planted.theta).sum()


@given(models_and_documents(st.floats(1e-3, 1e3), [0, 0.3, 1, 2, 40]))
def test_kernels_equal_the_oracle_on_odd_models(case):
    parameters, bags = case
    assert_all_close(*(Predictor(parameters, backend).infer(bags) for backend in BACKENDS), 1e-6)


@pytest.mark.parametrize("backend", BACKENDS)
@given(models_and_documents(st.sampled_from([*PRIOR_RANGE, 0.1]), [0, 1e-20, 1, 3, 1e12]))
def test_any_valid_model_gives_probabilities(backend, case):
    parameters, bags = case
    predictor = Predictor(parameters, backend)
    posterior = predictor.infer(bags)
    words = predictor.predict_words(bags)
    np.testing.assert_allclose(posterior.theta.sum(axis=1), 1, rtol=1e-9)
    np.testing.assert_allclose(words.sum(axis=1), 1, rtol=1e-6)
    assert np.isfinite(posterior.log_likelihood).all()
    for chances in (*posterior[:3], words, predictor.label(bags, posterior).slab_probability):
        assert ((chances >= 0) & (chances <= 1 + 1e-6)).all()


def test_an_answer_ignores_batch_threads_and_other_callers(predictor):
    expected = predictor.infer(BAGS)
    assert_all_close(predictor.infer(BAGS, n_threads=3), expected, 0)
    with ThreadPoolExecutor(4) as callers:
        alone = callers.map(lambda d: predictor.infer(BAGS.take(np.array([d]))), range(400))
    assert_all_close(map(np.concatenate, zip(*alone, strict=True)), expected, 0)


def test_a_short_text_rounds_alike_alone_and_beside_a_long_one(predictor):
    counts = np.tri(70, 1000)  # of 1 to 70 words
    together = predictor.infer(Bags.from_matrix(counts))
    alone = (predictor.infer(Bags.from_matrix(row[None])) for row in counts)
    assert_all_close(map(np.concatenate, zip(*alone, strict=True)), together, 0)


def test_an_answer_ignores_the_order_of_the_vocabulary(predictor):
    """Sums then run in another order, as they do on a processor with other vector widths."""
    order, model = np.random.default_rng(0).permutation(1000), PLANTED.parameters
    shuffled = replace(model, beta=model.beta[:, order], background=model.background[order])
    posterior = Predictor(shuffled).infer(Bags.from_matrix(PLANTED.counts[:, order]))
    assert_all_close(posterior, predictor.infer(BAGS), 1e-10)


@pytest.mark.slow
def test_read_only_arrays_are_accepted(predictor):
    bags = Bags(*(np.frombuffer(part.tobytes(), part.dtype) for part in BAGS))
    assert_all_close(predictor.infer(bags), predictor.infer(BAGS), 1e-12)


def test_a_lone_token_gets_its_exact_posterior(predictor):
    model = PLANTED.parameters
    word = np.diff(model.beta.tocsc().indptr).argmax()
    joint = 0.1 * 0.8 * model.beta[:, [word]].toarray().ravel().astype(float)
    chance = joint.sum() + 0.2 * model.background[word]
    bags = Bags.from_matrix(np.arange(1000)[None] == word)
    posterior = predictor.infer(bags)
    weights = model.alpha + joint / chance
    np.testing.assert_allclose(posterior.theta[0], weights / weights.sum(), rtol=0.01)
    assert posterior.log_likelihood[0] == pytest.approx(np.log(chance), abs=0.01)
    assert predictor.prior_log_likelihood(bags)[0] == pytest.approx(np.log(chance))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("n_documents", [0, 2])
def test_empty_documents_get_the_prior(backend, n_documents):
    predictor = Predictor(PLANTED.parameters, backend)
    bags = Bags.from_matrix(np.zeros((n_documents, 1000)))
    posterior = predictor.infer(bags)
    np.testing.assert_allclose(posterior.theta, np.full((n_documents, 10), 0.1))
    assert predictor.prior_log_likelihood(bags).tolist() == [0] * n_documents
    assert predictor.label(bags, posterior).topic.size == 0


def test_labels_follow_the_named_topic():
    beta = csr_array(np.float32([[1, 0, 0], [0, 1, 0]]))
    predictor = Predictor(Parameters(beta, np.float64([1, 1, 8]) / 10, np.ones(2), np.ones(2)))
    bags = Bags.from_matrix([[4, 4, 2]])
    posterior = predictor.infer(bags)
    whole_mix, second = (predictor.label(bags, posterior, topic) for topic in (None, 1))
    assert whole_mix.topic.tolist() == [0, 1, -1]
    assert (whole_mix.slab_probability >= 0.5).tolist() == [True, True, False]
    rate = posterior.slab_rate[0, 1]
    np.testing.assert_allclose(second.slab_probability, [0, rate / (rate + (1 - rate) / 10), 0])


def test_plain_lda_has_only_slab_tokens():
    planted = plant(20, spike_share=0)
    posterior = Predictor(planted.parameters).infer(planted.bags)
    np.testing.assert_allclose(posterior.slab_rate, 1, rtol=1e-12)
    np.testing.assert_allclose(posterior.slab_share, 1, rtol=1e-12)


@pytest.mark.parametrize("own_weight", [0, 0.2])
def test_predicted_entries_are_cells_of_the_whole_prediction(own_weight):
    predictor = Predictor(replace(PLANTED.parameters, own_weight=own_weight))
    cells = predictor.predict_words(BAGS)[BAGS.owners(), BAGS.words]
    np.testing.assert_allclose(predictor.predict_entries(BAGS, BAGS), cells)


def test_a_thousand_topics():
    parameters = plant_parameters(1000, 5000, alpha=0.001)
    bags = Bags.from_matrix((30 * parameters.beta[[7, 999]]).ceil())
    assert Predictor(parameters).infer(bags).theta.argmax(axis=1).tolist() == [7, 999]


def test_mismatched_arguments_never_reach_a_kernel(predictor):
    posterior = predictor.infer(BAGS)
    with pytest.raises(ValueError, match="has 1000 words"):
        predictor.infer(Bags.from_matrix(np.ones((1, 1001))))
    with pytest.raises(ValueError, match="from 0 to 9"):
        predictor.label(BAGS, posterior, 10)
    with pytest.raises(ValueError, match="not that of these documents"):
        predictor.label(BAGS.take(np.arange(3)), posterior)
