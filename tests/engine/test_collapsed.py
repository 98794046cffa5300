"""What the default method finds: in planted corpora, and in small and odd ones."""

from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from slda_engine import SparseLDA
from slda_engine.lda.inference import Predictor
from slda_engine.metrics import sparsity
from tests.support.planted import plant
from tests.support.tickets import TICKETS

VECTORIZER = CountVectorizer(stop_words="english")
TICKET_COUNTS = VECTORIZER.fit_transform([ticket["text"] for ticket in TICKETS])


@pytest.mark.parametrize("seed", range(3))
def test_planted_topics_and_spike_tokens_are_recovered(seed):
    planted = plant(seed=seed)
    model = SparseLDA(10, seed=seed).fit(planted.counts)
    assert planted.match(model.beta_)[1].min() > 0.95
    assert sparsity(model.beta_) > 0.8
    predictor = Predictor(model.parameters_)
    labels = predictor.label(planted.bags, predictor.infer(planted.bags))
    assert planted.spike_f1(labels.slab_probability) >= 0.85


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_two_of_many_planted_topics_are_merged(seed):
    planted = plant(1000, 20, length=60, seed=seed)
    assert planted.match(SparseLDA(20, seed=seed).fit(planted.counts).beta_)[1].min() > 0.9


@pytest.mark.slow
def test_topics_are_recovered_from_short_texts():
    planted = plant(3000, 8, 400, length=7, alpha=0.03)
    assert planted.match(SparseLDA(8).fit(planted.counts).beta_)[1].min() > 0.9


@pytest.mark.slow
def test_perplexity_falls_to_the_planted_number_of_topics():
    counts = plant(400, 5, 500, 60).counts
    one, two, five, twenty = (
        SparseLDA(n_topics).fit(counts[:300]).perplexity(counts[300:]) for n_topics in (1, 2, 5, 20)
    )
    assert one > two > five and 0.97 * five < twenty < two


def test_the_history_shows_the_fit_improving():
    history = SparseLDA(5).fit(plant(200, 5, 300, 60).counts).history_
    assert history[0]["word_log_likelihood"] < history[-1]["word_log_likelihood"] < 0
    assert 0.1 < history[-1]["spike_share"] < 0.35


def test_no_spike_is_plain_smoothed_lda():
    planted = plant(200, 4, 200, 60, spike_share=0)
    model = SparseLDA(4, spike_share=0).fit(planted.counts)
    assert model.pi_[0] == 0 and sparsity(model.beta_) == 0
    assert planted.match(model.beta_)[1].min() > 0.95


def test_learning_pi_moves_a_wrong_spike_share_toward_the_truth():
    counts = plant(300, 5, 300, 80, spike_share=0.15).counts
    fixed, learned = (
        SparseLDA(5, spike_share=0.6, learn_pi=learn).fit(counts).history_[-1]["spike_share"]
        for learn in (False, True)
    )
    assert abs(learned - 0.15) < abs(fixed - 0.15) - 0.05


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_the_three_themes_of_the_tickets_are_found_with_every_seed(seed):
    model = SparseLDA(3, seed=seed).fit(TICKET_COUNTS)
    tops = model.transform(TICKET_COUNTS).argmax(axis=1).reshape(3, 20)
    topics, sizes = zip(*(Counter(theme).most_common(1)[0] for theme in tops), strict=True)
    assert len(set(topics)) == 3 and min(sizes) >= 19
    assert model.transform(VECTORIZER.transform(["password"])).argmax() == topics[1]
    assert not model.warnings_


@pytest.mark.parametrize(("n_documents", "n_topics"), [(4, 50), (60, 40), (1, 2), (60, 300)])
def test_too_many_topics_give_a_warning_and_a_usable_model(n_documents, n_topics):
    counts = TICKET_COUNTS[:n_documents]
    model = SparseLDA(n_topics).fit(counts)
    model.parameters_.validate()
    assert f"{n_topics} topics are too many for {n_documents} distinct" in model.warnings_[0]
    n_empty = np.count_nonzero(model.beta_.sum(axis=1) == 0)
    assert n_empty < n_topics
    assert any(f"No words were found for {n_empty} " in w for w in model.warnings_) == (n_empty > 0)


def test_the_spike_does_not_take_over_ten_articles():
    model = SparseLDA(3).fit(plant(10, 3, 1500, 300).counts)
    assert model.pi_[0] / model.pi_.sum() < 0.4
    assert model.alpha_.max() < 1


def test_one_word_200_000_times_takes_over_nothing():
    planted = plant(300, 5, 500, 60)
    flood = sparse.csr_array(([200_000], ([0], [499])), (1, 500))
    model = SparseLDA(6).fit(sparse.vstack([planted.counts, flood]))
    assert model.background_[499] < 0.2
    assert planted.match(model.beta_)[1].min() > 0.9


def test_one_huge_document_does_not_claim_a_topic_of_the_tickets():
    counts = sparse.vstack([TICKET_COUNTS, VECTORIZER.transform(["parcel courier " * 3000])])
    tops = SparseLDA(3).fit(counts).transform(TICKET_COUNTS).argmax(axis=1).reshape(3, 20)
    assert sorted(np.median(tops, axis=1)) == [0, 1, 2]


@pytest.mark.slow
def test_weakly_themed_short_texts_do_not_melt_into_equal_topics():
    planted = plant(4000, 10, 500, length=5, alpha=0.1, spike_share=0.3)
    assert np.median(planted.match(SparseLDA(10).fit(planted.counts).beta_)[1]) > 0.9
