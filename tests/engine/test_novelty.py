"""Pools of made-up texts: twenty subjects of thirty words each, and words that all of them use."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from slda_engine.discover.novelty import Similarity, Walk, find_new_subjects

N_OLD, N_NEW, N_WORDS = 1_000, 250, 900


def pool(seed, planted=(), n_new=N_NEW):
    """The last rows have the `planted` subjects. Those from 20 up are in no other row."""
    random = np.random.default_rng(seed)
    subjects = np.r_[random.integers(20, size=N_OLD + n_new - len(planted)), planted].astype(int)
    own = 30 * subjects[:, None] + random.integers(30, size=(len(subjects), 6))
    words = np.c_[own, random.integers(800, N_WORDS, size=(len(subjects), 3))]
    counts = np.zeros((len(subjects), N_WORDS), np.float32)
    np.add.at(counts, (np.arange(len(subjects))[:, None], words), 1)
    return counts, np.arange(len(subjects)) >= N_OLD, subjects


def found(counts, is_new, vectors=None):
    return find_new_subjects(csr_array(counts), is_new, vectors=vectors)


def test_each_new_subject_is_found_apart_and_one_that_grew_is_not():
    counts, is_new, subjects = pool(0, [20] * 30 + [21] * 20 + [3] * 45)
    groups = sorted((subjects[each.rows] for each in found(counts, is_new)), key=len)
    assert [np.bincount(group).argmax() for group in groups] == [21, 20]
    for group, subject, size in zip(groups, (21, 20), (20, 30), strict=True):
        assert (group == subject).sum() >= 0.9 * max(size, len(group))


def test_a_corner_of_a_subject_is_judged_by_the_growth_around_it():
    counts, is_new, _ = pool(8, [3] * 60, n_new=500)
    assert found(counts, is_new) == []


def test_vectors_find_a_subject_that_no_word_shows():
    counts, is_new, subjects = pool(1)
    subjects[-25:] = 20
    random = np.random.default_rng(1)
    vectors = np.eye(21, 32)[subjects] + random.normal(0, 0.1, (len(subjects), 32))
    assert found(counts, is_new) == []
    [subject] = found(counts, is_new, vectors.astype(np.float32))
    assert set(subject.rows) >= set(np.flatnonzero(subjects == 20)) and subject.p_value < 1e-6


def test_near_copies_make_no_subject_but_belong_to_one():
    counts, is_new, _ = pool(2, [20] * 60)
    varied = counts.copy()
    counts[-40:] = counts[-1]
    counts[np.arange(-40, 0), np.arange(700, 740)] = 1  # as if each were signed
    [subject] = found(counts, is_new)
    assert set(subject.rows) >= set(range(len(counts) - 40, len(counts)))
    counts[-60:-40] = varied[:20]
    assert found(counts, is_new) == []


def test_a_subject_larger_than_the_classifier_is_found_whole():
    counts, is_new, subjects = pool(3, [20] * 1_200, n_new=1_800)
    [subject] = found(counts, is_new)
    assert (subjects[subject.rows] == 20).sum() >= 0.95 * max(1_200, len(subject.rows))


def test_by_chance_a_walk_multiplies_its_stake_no_more_often_than_its_p_value_says():
    counts, *_ = pool(4)
    similarity, random, stakes = (
        Similarity(csr_array(counts[:200]), None, None),
        np.random.default_rng(4),
        [],
    )
    for _ in range(60):
        is_new = random.permutation(200) < 60
        walk = Walk(similarity, is_new, np.ones(200, np.bool_))
        walk.visit(np.flatnonzero(is_new)[:1])
        walk.run()
        stakes.append(np.exp(walk.log_evidence(n_given=1)))
    assert 0 < np.mean(np.array(stakes) >= 4) <= 1 / 4


@pytest.mark.parametrize("n_new", [0, 1, 2, 3])
def test_the_smallest_pools_have_no_subject(n_new):
    assert found(np.ones((3, 2), np.float32), np.arange(3) < n_new) == []
