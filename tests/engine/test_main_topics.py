"""A document's main topic: from its neighbours, its vector, a label, a seed word or a base."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn.base import clone

from slda_engine import SparseLDA
from slda_engine.bags import Bags
from slda_engine.discover.cuts import refine, regroup
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import unit
from slda_engine.lda.inference import Predictor
from slda_engine.tagger import main_topics
from slda_engine.threads import Pool
from tests.support.planted import plant

K = 6
PLANTED = plant(900, K, 400, length=4, alpha=0.01, spike_share=0.4)
COUNTS, TRUTH = PLANTED.counts, PLANTED.theta.argmax(axis=1)
_random = np.random.default_rng(0)
VECTORS = 3 + _random.normal(size=(K, 16))[TRUTH] + 0.7 * _random.normal(size=(900, 16))


def accuracy(mixes, truth=TRUTH):
    table = np.zeros((mixes.shape[1], K))
    np.add.at(table, (mixes.argmax(axis=1), truth), 1)
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(truth)


@pytest.fixture(scope="module")
def model():
    return SparseLDA(K).fit(COUNTS[:700], vectors=VECTORS[:700])


def test_vectors_place_new_texts_that_their_words_cannot(model):
    models = (SparseLDA(K, seed=seed).fit(COUNTS[:700]) for seed in range(8))  # Seeds vary widely.
    by_words = np.mean([accuracy(each.transform(COUNTS[700:]), TRUTH[700:]) for each in models])
    by_both = model.transform(COUNTS[700:], vectors=VECTORS[700:])
    assert 0.6 < by_words < 0.9 < accuracy(by_both, TRUTH[700:])
    assert PLANTED.match(model.beta_)[1].min() > 0.75


def test_a_vector_between_two_topics_gives_a_less_sure_tag(model):
    centres = [VECTORS[topic == TRUTH].mean(axis=0) for topic in (0, 1)]
    vectors = [*centres, (centres[0] + centres[1]) / 2]
    tops = model.transform(np.zeros((3, 400)), vectors=vectors).max(axis=1)
    assert tops[2] < 0.7 < 0.8 < tops[:2].min()


def test_an_answer_is_the_same_alone_in_a_batch_and_on_either_back_end(model):
    together = model.transform(COUNTS, vectors=VECTORS)
    alone = [model.transform(COUNTS[[d]], vectors=VECTORS[[d]])[0] for d in range(0, 900, 9)]
    np.testing.assert_array_equal(alone, together[::9])
    plain = Predictor(model.parameters_, "numpy")
    mixes = plain.infer(Bags.from_matrix(COUNTS), vectors=VECTORS.astype(np.float32)).theta
    np.testing.assert_allclose(mixes, together, atol=1e-9)


def test_threads_and_the_scale_of_vectors_do_not_change_the_model(model):
    again = clone(model).set_params(n_threads=1).fit(COUNTS[:700], vectors=4 * VECTORS[:700])
    np.testing.assert_array_equal(
        again.transform(COUNTS, vectors=VECTORS), model.transform(COUNTS, vectors=VECTORS)
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", ["collapsed", "vb"])
@pytest.mark.parametrize("vectors", [VECTORS, None], ids=["vectors", "words"])
def test_labels_number_the_first_topics_and_the_rest_are_found(method, vectors):
    labels = np.full(900, -1)
    for label, topic in enumerate([4, 2, 5]):
        labels[np.flatnonzero(topic == TRUTH)[:8]] = label
    mixes = SparseLDA(K, method=method).fit_transform(COUNTS, vectors=vectors, labels=labels)
    assert [np.bincount(mixes.argmax(axis=1)[t == TRUTH]).argmax() for t in (4, 2, 5)] == [0, 1, 2]
    assert accuracy(mixes) > (0.6 if vectors is None else 0.9)


def test_a_retraining_keeps_the_documents_in_their_topics(model):
    before = model.transform(COUNTS, vectors=VECTORS).argmax(axis=1)
    after = SparseLDA(K, seed=5).fit_transform(COUNTS, vectors=VECTORS, base=model).argmax(axis=1)
    assert (before == after).mean() > 0.97


def test_documents_outside_the_graphs_sample_are_placed_too(monkeypatch):
    monkeypatch.setattr(main_topics, "_SAMPLE", 200)
    model = SparseLDA(K).fit(COUNTS, vectors=VECTORS)
    assert accuracy(model.transform(COUNTS, vectors=VECTORS)) > 0.9
    assert PLANTED.match(model.beta_)[1].min() > 0.75


def test_wording_parts_texts_whose_words_are_alike():
    """Two crossing ways to halve the corpus, of which the wording follows one."""
    halves = np.random.default_rng(1).integers(2, size=(2, 400))
    rare = np.eye(40)[np.arange(400) % 40]
    counts = np.hstack([np.eye(2)[halves[0]], np.eye(2)[halves[1]], rare])
    for followed in halves:
        topics = SparseLDA(2).fit_transform(counts, wording=np.eye(2)[followed]).argmax(axis=1)
        assert abs(np.corrcoef(topics, followed)[0, 1]) > 0.95


@pytest.mark.parametrize(
    ("n_topics", "alpha", "has_main_topics"), [(20, 0.01, True), (20, 1, False), (2, 0.01, True)]
)
def test_texts_that_form_no_clusters_are_left_to_the_sampler(n_topics, alpha, has_main_topics):
    model = SparseLDA(n_topics, effort=0.05).fit(
        plant(1200, n_topics, 1500, 10, alpha=alpha).counts
    )
    assert (model.parameters_.main_topics is not None) == has_main_topics


def test_where_clusters_are_faint_no_topic_withers():
    planted = plant(3000, 10, 600, 5, alpha=0.5)
    evidence = Evidence.of(planted.counts.astype(np.float32), None)
    beliefs = refine(evidence, Graph(evidence, 10), planted.theta.argmax(axis=1), 10, lambda: None)
    assert np.bincount(beliefs.argmax(axis=1), minlength=10).min() > 200  # of 300 each


def test_articles_with_many_topics_and_plain_lda_keep_one_prior_for_all():
    assert SparseLDA(20, effort=0.05).fit(plant(60).counts).parameters_.main_topics is None
    assert SparseLDA(K, spike_share=0, effort=0.05).fit(COUNTS).parameters_.main_topics is None


@pytest.mark.parametrize(("n_rows", "n_topics"), [(1, 3), (2, 2), (3, 7), (9, 1), (9, 4)])
@pytest.mark.parametrize("scale", [0, 1], ids=["zero vectors", "vectors"])
def test_a_tiny_corpus_trains(n_rows, n_topics, scale):
    vectors = scale * VECTORS[:n_rows]
    model = SparseLDA(n_topics, effort=0.05).fit(COUNTS[:n_rows], vectors=vectors)
    model.parameters_.validate()
    np.testing.assert_allclose(model.transform(COUNTS[:n_rows], vectors=vectors).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"vectors": VECTORS[:5]}, "vectors has 5 rows, but the counts have 900"),
        ({"vectors": VECTORS[:, 0]}, "documents x dimensions"),
        ({"vectors": VECTORS * np.nan}, "finite"),
        ({"labels": np.full(900, K)}, "a topic from 0 to 5, or -1"),
        ({"labels": ["billing"] * 900}, "a topic from 0 to 5, or -1"),
        ({"labels": [0]}, "labels has 1 rows"),
        ({"wording": -COUNTS}, "wording must be a matrix of counts"),
    ],
)
def test_bad_rows_are_refused_with_the_cause(given, said):
    with pytest.raises(ValueError, match=said):
        SparseLDA(K).fit(COUNTS, **given)


@pytest.mark.parametrize("vectors", [None, VECTORS[:, :3]])
def test_a_model_asks_for_the_vectors_that_it_was_fitted_with(model, vectors):
    with pytest.raises(ValueError, match="fitted with vectors of 16 dimensions"):
        model.transform(COUNTS, vectors=vectors)


@pytest.mark.parametrize(
    "change", [{"bias": np.zeros(2)}, {"centre": np.zeros(3)}, {"strength": np.nan}]
)
def test_unusable_weights_never_reach_a_kernel(model, change):
    main_topics = replace(model.parameters_.main_topics, **change)
    with pytest.raises(ValueError, match="Invalid model"):
        replace(model.parameters_, main_topics=main_topics).validate()


@pytest.mark.slow
def test_regrouping_splits_a_topic_that_is_two_and_merges_two_that_are_one():
    unhinted = np.full(900, -1)
    counts, vectors = COUNTS.astype(np.float32), unit(VECTORS)
    graph = Graph(Evidence(counts, vectors, counts, unhinted, unhinted), K, Pool(1), lambda: None)
    wrong = np.where(TRUTH == 1, 0, TRUTH)
    wrong[np.flatnonzero(TRUTH == 2)[::2]] = 1
    mended = regroup(graph, wrong, np.arange(K), 0.3 * K, lambda: None)
    assert accuracy(np.eye(K)[wrong]) < 0.8 and accuracy(np.eye(K)[mended]) > 0.95
