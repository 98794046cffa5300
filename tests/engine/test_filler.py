"""The spike finds filler by its spread, with no list."""

import numpy as np
import pytest
from scipy import sparse

from slda_engine import SparseLDA
from slda_engine.bags import Bags
from slda_engine.lda.filler import filler_shares
from tests.support.planted import plant

# Its first hundred words are in no topic, and are most of the text.
PLANTED = plant(600, 8, 1000, 150, spike_share=0.55)


def shares_of(counts):
    return filler_shares(Bags.from_matrix(counts), counts.shape[1], 0, lambda: None)


def test_words_that_are_everywhere_are_filler_and_a_topics_words_are_not():
    shares = shares_of(PLANTED.counts)
    assert shares[:100].mean() > 0.95
    assert (PLANTED.parameters.beta @ shares).max() < 0.05


def test_filler_far_beyond_the_spike_share_stays_out_of_the_topics():
    model = SparseLDA(8).fit(PLANTED.counts)
    assert model.beta_[:, :100].sum(axis=1).max() < 0.02
    assert PLANTED.match(model.beta_)[1].min() > 0.95
    assert 0.45 < model.pi_[0] / model.pi_.sum() < 0.7


def test_a_subject_of_most_of_the_corpus_keeps_its_words():
    planted = plant(2400, 8, 1000, 30, alpha=0.01)
    topics = planted.theta.argmax(axis=1)
    counts = planted.counts[(topics == 0) | (np.arange(2400) % 12 == 0)]  # 63% are topic 0
    assert (planted.parameters.beta @ shares_of(counts))[0] < 0.05


def test_long_texts_that_are_a_fifth_filler_keep_their_content():
    planted = plant(600, 8, 1000, 150, spike_share=0)
    counts = planted.counts.toarray()
    counts[:, 0] = 37
    shares = shares_of(sparse.csr_array(counts))
    assert shares[0] == 1 and (planted.parameters.beta @ shares).mean() < 0.05


def test_a_seed_word_is_never_filler():
    model = SparseLDA(8, effort=0.2).fit(PLANTED.counts, seed_words=[[3]])
    assert model.beta_[0, 3] > 0.01


def test_known_filler_stays_out_of_the_topics_unless_it_is_a_seed_or_all_there_is():
    first, second = PLANTED.parameters.beta.argmax(axis=1)[:2].tolist()
    known = np.isin(np.arange(1000), [first, second])
    model = SparseLDA(8, effort=0.2).fit(PLANTED.counts, filler=known, seed_words=[[second]])
    assert not model.beta_[:, [first]].nnz and model.beta_[0, second] > 0.01
    assert SparseLDA(8, effort=0.1).fit(PLANTED.counts, filler=np.ones(1000)).beta_.nnz
    for bad in (known[1:], 2 * known):
        with pytest.raises(ValueError, match="filler must hold a share from 0 to 1"):
            SparseLDA(8).fit(PLANTED.counts, filler=bad)


def test_a_document_of_filler_alone_does_no_harm():
    only_filler = sparse.csr_array(([2, 1], ([0, 0], [3, 4])), (1, 1000))
    counts = sparse.vstack([only_filler, PLANTED.counts], format="csr")
    assert PLANTED.match(SparseLDA(8, effort=0.2).fit(counts).beta_)[1].min() > 0.9


def test_form_letters_whose_every_word_is_everywhere_have_no_filler():
    counts = np.ones((200, 3))
    assert not shares_of(sparse.csr_array(counts)).any()
    vectors = np.random.default_rng(0).normal(size=(200, 4))
    assert SparseLDA(3, effort=0.1).fit(counts, vectors=vectors).beta_.nnz


def test_a_word_that_is_everywhere_but_marks_a_label_is_that_topics():
    labels, counts = np.arange(600) % 8, PLANTED.counts.toarray()
    word = int(shares_of(PLANTED.counts).argmax())
    counts[:, word] = np.where(labels == 0, 6, 2)
    assert shares_of(sparse.csr_array(counts))[word] == 1
    model = SparseLDA(8, effort=0.1, n_threads=1).fit(sparse.csr_array(counts), labels=labels)
    assert model.parameters_.beta[0, word] > 0
