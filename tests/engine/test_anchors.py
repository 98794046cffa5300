"""Topics of passages whose vectors follow their setting more than their subject."""

import numpy as np
import pytest

from slda_engine import SparseLDA
from slda_engine.discover.anchors import form_clusters, suggest_n_anchors
from slda_engine.geometry import unit

N, N_WORDS, RARE = 1200, 40, 5


@pytest.fixture(scope="module")
def made():
    """Word k names subject k. Subject 4 is a little commoner than the rare one."""
    random = np.random.default_rng(0)
    subjects = random.choice(6, N, p=[0.22, 0.22, 0.22, 0.22, 0.08, 0.04])
    meanings = unit(random.normal(size=(N_WORDS, 64)))
    settings = unit(random.normal(size=(N, 8)) @ random.normal(size=(8, 64)))
    counts = np.zeros((N, N_WORDS))
    counts[np.arange(N), subjects] = counts[np.arange(N), random.integers(6, N_WORDS, N)] = 1
    vectors = unit(0.5 * meanings[subjects] + settings + random.normal(size=(N, 64)) / 12)
    arguments = {"vectors": vectors, "texts": np.arange(N) // 3, "word_vectors": meanings}
    return subjects, counts, arguments


def leading_words(made, n_topics, **more):
    _, counts, arguments = made
    model = SparseLDA(n_topics, n_threads=1).fit(counts, **arguments, **more)
    return model, model.beta_.toarray().argmax(axis=1).tolist()


def test_only_passages_that_shade_into_each_other_are_anchored(made):
    subjects, _, arguments = made
    apart = unit(np.eye(64)[np.arange(N) % 12] + arguments["vectors"] / 2)
    assert form_clusters(apart)
    assert suggest_n_anchors(apart, len(subjects)) is None
    assert suggest_n_anchors(arguments["vectors"], 1600) == 18


def test_topics_are_the_commonest_subjects_and_a_retraining_keeps_their_numbers(made):
    base, words = leading_words(made, 5)
    assert sorted(words) == [0, 1, 2, 3, 4]
    assert leading_words(made, 6, base=base)[1] == [*words, RARE]


def test_a_rare_subject_that_weighs_more_gets_a_topic(made):
    weights = np.where(made[0] == RARE, 6, 1)
    assert sorted(leading_words(made, 5, weights=weights)[1]) == [0, 1, 2, 3, RARE]


@pytest.mark.parametrize("name", ["weights", "word_vectors"])
def test_an_argument_of_another_size_is_named(made, name):
    _, counts, arguments = made
    with pytest.raises(ValueError, match=name):
        SparseLDA(5).fit(counts, **(arguments | {name: np.ones(3)}))


def test_two_words_for_one_subject_share_a_topic(made):
    """Words 0 and 6 are too unlike to be called synonyms, but are used in alike passages."""
    subjects, counts, arguments = made
    counts, other = counts.copy(), (subjects == 0) & (np.arange(N) % 2 == 0)
    counts[:, 6], counts[other, 0] = other, 0
    meanings = arguments["word_vectors"]
    vectors = unit(arguments["vectors"] + 0.5 * np.outer(other, meanings[6]))
    model, words = leading_words((subjects, counts, arguments | {"vectors": vectors}), 5)
    assert model.beta_.toarray()[:, 0].argmax() == model.beta_.toarray()[:, 6].argmax()
    assert {1, 2, 3, 4} < set(words)
