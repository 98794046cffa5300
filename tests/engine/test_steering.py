"""Seed words and retraining from a base model."""

import numpy as np
import pytest
from scipy import sparse

from slda_engine import SparseLDA
from slda_engine.metrics import top_words, topic_similarity
from tests.support.planted import plant

PLANTED = plant(600, 6, 600, 60, alpha=0.05)
SEEDS = [top.tolist() for top in top_words(PLANTED.parameters.beta, 3)]

pytestmark = pytest.mark.parametrize("method", ["collapsed", "vb"])


def with_new_topic(n_documents):
    """Documents over 40 words that follow the planted ones."""
    rng = np.random.default_rng(0)
    new = rng.multinomial(50, rng.dirichlet(np.ones(40)), n_documents)
    return sparse.hstack([sparse.csr_array((n_documents, 600)), new], format="csr")


def widened(matrix):
    return sparse.hstack([matrix, sparse.csr_array((matrix.shape[0], 40))], format="csr")


def test_seed_words_anchor_their_topics_in_place(method):
    model = SparseLDA(6, method=method).fit(PLANTED.counts, seed_words=[SEEDS[4], [], SEEDS[1]])
    found, similarity = PLANTED.match(model.beta_)
    assert (found[4], found[1]) == (0, 2)
    assert similarity[[4, 1]].min() > 0.95  # so the seeds' pull is not in the model


def test_a_seed_word_that_never_occurs_does_no_harm(method):
    model = SparseLDA(6, method=method, effort=0.3)
    model.fit(widened(PLANTED.counts), seed_words=[[620], np.array([*SEEDS[2], 621])])
    assert PLANTED.match(model.beta_[:, :600])[0][2] == 1
    assert model.beta_[:, 600:].nnz == 0


@pytest.mark.slow
def test_documents_keep_their_topics_in_a_grown_corpus(method):
    old = PLANTED.counts[:500]
    base = SparseLDA(6, method=method).fit(old)
    before = base.transform(old)
    grown = SparseLDA(6, method=method, seed=1).fit(PLANTED.counts, base=base)
    assert np.mean(grown.transform(old).argmax(axis=1) == before.argmax(axis=1)) >= 0.97
    np.testing.assert_array_equal(base.transform(old), before)


@pytest.mark.slow
@pytest.mark.parametrize("n_old_documents", [600, 0])
def test_an_added_topic_learns_the_new_words_and_the_others_stay(method, n_old_documents):
    base, new = SparseLDA(6, method=method).fit(PLANTED.counts), with_new_topic(80)
    counts = sparse.vstack([widened(PLANTED.counts[:n_old_documents]), new])
    grown = SparseLDA(7, method=method).fit(counts, base=base)
    assert (grown.transform(new).argmax(axis=1) == 6).all()
    assert topic_similarity(widened(base.beta_), grown.beta_).diagonal().min() > 0.9


@pytest.mark.slow
def test_new_words_join_a_topic_when_none_is_added(method):
    base = SparseLDA(6, method=method).fit(PLANTED.counts)
    counts = sparse.vstack([widened(PLANTED.counts), with_new_topic(150)])
    assert SparseLDA(6, method=method).fit(counts, base=base).beta_[:, 600:].sum() > 0.2


@pytest.mark.slow
def test_repeated_retraining_keeps_beta_sparse(method):
    model = SparseLDA(6, method=method, effort=0.3).fit(PLANTED.counts)
    first = model.beta_.nnz
    for seed in range(4):
        model.set_params(seed=seed).fit(PLANTED.counts, base=model)
    assert model.beta_.nnz < 1.3 * first


@pytest.mark.parametrize("seed_words", [[[0]] * 7, [[600]], [[-1]], [["refund"]], [3], ["ab"]])
def test_bad_seed_words_are_refused(method, seed_words):
    with pytest.raises(ValueError, match="seed_words"):
        SparseLDA(6, method=method).fit(PLANTED.counts, seed_words=seed_words)


def test_a_base_must_fit_inside_the_new_model(method):
    base = PLANTED.parameters
    with pytest.raises(ValueError, match="base has 6 topics"):
        SparseLDA(5, method=method).fit(PLANTED.counts, base=base)
    with pytest.raises(ValueError, match="base's 600 words"):
        SparseLDA(6, method=method).fit(PLANTED.counts[:, :599], base=base)
    with pytest.raises(ValueError, match="base must be"):
        SparseLDA(6, method=method).fit(PLANTED.counts, base="model.slda")
