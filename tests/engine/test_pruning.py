import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from slda_engine.lda.pruning import prune

ALPHA, PI = np.full(2, 0.1), np.array([2.0, 8.0])
AMOUNTS = st.sampled_from([0, 1e-30, 0.04, 0.5, 3, 1e7])


def test_a_count_is_kept_for_what_it_adds_to_the_background():
    """Three tokens of a common word say nothing about a topic; two of a rare one do."""
    slab = np.array([[3, 2, 500, 0], [0, 0, 0, 500]], float)
    model = prune(slab, np.array([400.0, 0, 0, 0]), ALPHA, PI)
    assert (model.beta.toarray() > 0).tolist() == [[0, 1, 1, 0], [0, 0, 0, 1]]


def test_the_background_is_scaled_down_but_takes_no_bursts():
    """A word that is nearly all filler is sampled with far more weight than it has."""
    slab, spike = np.array([[0, 0, 0, 500], [0, 0, 0, 500]], float), np.array([1e3, 1e3, 1e5, 0])
    model = prune(slab, spike, ALPHA, PI, word_scale=np.array([1, 2, 0.01, 1]))
    np.testing.assert_allclose(model.background[:3], model.background[0])


def test_the_corpus_frequencies_survive_pruning():
    rng = np.random.default_rng(0)
    slab, spike = rng.gamma(0.2, 200, (2, 50)), rng.gamma(1, 20, 50)
    share = spike.sum() / (spike.sum() + slab.sum())
    model = prune(slab, spike, ALPHA, np.array([share, 1 - share]))
    assert model.beta.nnz < 80 and model.pi[0] > share
    topics = slab.sum(axis=1) / slab.sum() @ model.beta
    predicted = model.pi[0] * model.background + model.pi[1] * topics
    frequencies = spike + slab.sum(axis=0)
    np.testing.assert_allclose(predicted, frequencies / frequencies.sum(), atol=1e-3)


@given(arrays(float, (2, 5), elements=AMOUNTS), arrays(float, 5, elements=AMOUNTS), st.booleans())
def test_any_counts_give_a_valid_model(slab, spike, has_spike):
    model = prune(slab, spike, ALPHA, PI * [has_spike, 1])
    model.validate()
    assert has_spike or model.beta.nnz == slab.size
