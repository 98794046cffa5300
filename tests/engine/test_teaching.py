"""Labels spread to the documents that have none."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from slda_engine import SparseLDA
from slda_engine.clustering import ranks_within
from slda_engine.discover.graph import Evidence
from slda_engine.tagger import main_topics


def blobs(sizes, noise):
    """Vectors around a centre for each subject, beside words that say nothing."""
    random, subjects = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    vectors = random.normal(size=(len(sizes), 24))[subjects]
    vectors += noise * random.normal(size=vectors.shape)
    return random.multinomial(3, np.full(300, 1 / 300), len(subjects)), vectors, subjects


def accuracies(counts, vectors, truth, labels):
    """Ours and logistic regression's, on the rows without a label."""
    model = SparseLDA(truth.max() + 1, effort=0.05, n_threads=1)
    ours = model.fit_transform(counts, vectors=vectors, labels=labels).argmax(axis=1)
    theirs = LogisticRegression().fit(vectors[labels >= 0], labels[labels >= 0]).predict(vectors)
    return [(found == truth)[labels < 0].mean() for found in (ours, theirs)]


@pytest.mark.parametrize("sizes", [[60] * 8, [400, 100, 40, 30, 20, 20]], ids=["even", "uneven"])
def test_unlabelled_rows_help_a_few_examples(sizes):
    counts, vectors, truth = blobs(sizes, noise=1.5)
    ours, theirs = accuracies(counts, vectors, truth, np.where(ranks_within(truth) < 2, truth, -1))
    assert ours > theirs + 0.1


def test_labels_that_cut_across_the_subjects_are_learned_too():
    counts, vectors, _ = blobs([100] * 6, noise=0.5)
    tone = np.arange(600) % 2
    vectors[:, 0] += 2 * tone
    ours, _ = accuracies(counts, vectors, tone, np.where(np.arange(600) % 5, -1, tone))
    assert ours > 0.85


def test_a_rare_tone_is_not_taken_for_a_common_one():
    counts, vectors, _ = blobs([100] * 6, noise=0.5)
    tone = (np.arange(600) % 7 == 0).astype(int)
    vectors[:, 0] += 0.5 * tone
    ours, theirs = accuracies(counts, vectors, tone, np.where(np.arange(600) % 5, -1, tone))
    assert ours > theirs - 0.01


def test_a_common_label_for_all_else_keeps_the_subjects_that_have_no_example():
    counts, vectors, subjects = blobs([20] * 40, noise=0.7)
    truth = subjects.clip(max=3)
    is_coded = (ranks_within(subjects) < 2) & (subjects < 25)
    ours, theirs = accuracies(counts, vectors, truth, np.where(is_coded, truth, -1))
    assert ours > theirs - 0.01


def test_the_sample_has_every_labelled_row_of_a_large_corpus():
    labels = np.where(np.arange(50_000) % 20, -1, np.arange(50_000) // 20 % 3)
    nothing = csr_array((50_000, 0))
    sample = main_topics.sample_of(Evidence(nothing, nothing, nothing, labels, labels), 3, seed=0)
    assert (len(sample), (labels[sample] >= 0).sum()) == (10_000, 2500)
