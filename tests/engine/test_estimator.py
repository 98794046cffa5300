"""SparseLDA as a library: its contract, whatever the corpus."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from slda_engine import SparseLDA, TrainingCanceled
from tests.support.checkpoints import MemoryCheckpoints
from tests.support.planted import plant
from tests.support.tickets import TICKETS

COUNTS = plant(120, 3, 150, 40).counts
METHODS = pytest.mark.parametrize("method", ["collapsed", "vb"])


def assert_same(first, second):
    np.testing.assert_array_equal(first.beta_.toarray(), second.beta_.toarray())
    for name in ("background_", "alpha_", "pi_"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    assert first.history_ == second.history_


@pytest.fixture(scope="module")
def model():
    return SparseLDA(3).fit(COUNTS)


@given(
    counts=arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=8),
        elements=st.sampled_from([0, 0, 1e-6, 0.3, 1, 2, 50, 1e9]),
    ).filter(np.any),
    n_topics=st.sampled_from([1, 2, 5, 40]),
    spike_share=st.sampled_from([0, 1e-12, 0.2, 0.9999]),
    effort=st.sampled_from([1e-6, 0.02, 0.1]),
    learn_pi=st.booleans(),
    retrain=st.booleans(),
)
def test_any_counts_give_a_valid_model(counts, n_topics, spike_share, effort, learn_pi, retrain):
    model = SparseLDA(n_topics, spike_share=spike_share, effort=effort, learn_pi=learn_pi)
    model.fit(counts)
    if retrain:
        model.fit(counts[::-1, ::-1], base=model, seed_words=[[0]])
    model.parameters_.validate()
    assert model.beta_.shape == (n_topics, counts.shape[1])
    np.testing.assert_allclose(model.transform(counts).sum(axis=1), 1)
    np.testing.assert_allclose(model.predict_words(counts).sum(axis=1), 1, atol=1e-5)
    assert model.history_ and json.dumps(model.history_, allow_nan=False)


@pytest.mark.slow
def test_the_model_ignores_the_thread_count():
    counts = plant(1500, 6, 400, 50).counts
    one, two, five = (SparseLDA(6, n_threads=n, effort=0.1).fit(counts) for n in (1, 2, 5))
    assert_same(one, two)
    assert_same(one, five)


@pytest.mark.slow
def test_a_fresh_process_gives_the_same_model(model, tmp_path):
    sparse.save_npz(tmp_path / "counts.npz", COUNTS)
    script = """
import pickle, sys, scipy.sparse, slda_engine
model = slda_engine.SparseLDA(3, n_threads=3).fit(scipy.sparse.load_npz(sys.argv[1]))
assert "sklearn" not in sys.modules
pickle.dump(model, sys.stdout.buffer)
"""
    command = [sys.executable, "-c", script, tmp_path / "counts.npz"]
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    other = pickle.loads(subprocess.check_output(command, env=environment))
    assert_same(model, other)
    np.testing.assert_array_equal(model.transform(COUNTS), other.transform(COUNTS))


def test_the_seed_changes_the_model(model):
    assert not np.array_equal(SparseLDA(3, seed=1).fit(COUNTS).alpha_, model.alpha_)


def test_the_numpy_back_end_trains_the_same_model():
    compiled, plain = (SparseLDA(3, effort=0.2, backend=b).fit(COUNTS) for b in ("numba", "numpy"))
    assert_same(compiled, plain)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, np.float32, list])
def test_every_form_of_the_counts_gives_the_same_model(model, form):
    assert_same(SparseLDA(3).fit(form(COUNTS.toarray())), model)


def test_duplicates_and_empty_rows_change_nothing(model):
    padded = sparse.vstack([COUNTS[:1] * 0, COUNTS, COUNTS[[7] * 30]])
    assert_same(SparseLDA(3).fit(padded), model)


@METHODS
def test_progress_rises_to_one(method):
    seen = []
    SparseLDA(3, method=method, effort=0.3).fit(COUNTS, callback=seen.append)
    fractions = [progress.fraction for progress in seen]
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    assert len(set(fractions)) > 10 and all(progress.stage for progress in seen)


@METHODS
def test_the_callback_cancels_and_leaves_the_estimator_unfitted(method):
    model = SparseLDA(3, method=method)
    with pytest.raises(TrainingCanceled):
        model.fit(COUNTS, callback=lambda progress: np.float64(progress.fraction) < 0.2)
    assert not hasattr(model, "beta_")
    with pytest.raises(ZeroDivisionError):
        model.fit(COUNTS, callback=lambda progress: 1 / 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("counts", "n_stages"), [(COUNTS, 1), (plant(30, 3, 900, 900).counts, 2)], ids=["short", "long"]
)
def test_every_checkpoint_resumes_to_the_identical_model(counts, n_stages):
    model, checkpoints, states = SparseLDA(3, effort=0.08, n_threads=1), MemoryCheckpoints(), []
    model.fit(counts, checkpoints=checkpoints, callback=lambda _: states.append(checkpoints.state))
    assert len({len(state["alpha"]) for state in states if state}) == n_stages  # merging ends one
    for checkpoints.state in {int(state["sweep"]): state for state in states if state}.values():
        done, seen = int(checkpoints.state["sweep"]), []
        assert_same(clone(model).fit(counts, checkpoints=checkpoints, callback=seen.append), model)
        assert len(seen) <= len(states) - done


@pytest.mark.parametrize(("seed", "counts"), [(1, COUNTS), (0, COUNTS[1:])])
def test_a_checkpoint_of_another_training_is_refused(seed, counts):
    checkpoints = MemoryCheckpoints()
    SparseLDA(3, effort=0.05).fit(COUNTS, checkpoints=checkpoints)
    with pytest.raises(ValueError, match="other counts or settings"):
        SparseLDA(3, effort=0.05, seed=seed).fit(counts, checkpoints=checkpoints)


def test_a_damaged_checkpoint_never_reaches_the_kernels():
    checkpoints = MemoryCheckpoints()
    model = SparseLDA(3, effort=0.05).fit(COUNTS, checkpoints=checkpoints)
    checkpoints.state["topics"][0] = 999
    with pytest.raises(ValueError, match="damaged"):
        model.fit(COUNTS, checkpoints=checkpoints)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("n_topics", value) for value in (0, 2.5, True, "3", 10**6)),
        *(("effort", value) for value in (0, np.nan, np.inf, None)),
        *(("spike_share", value) for value in (-0.1, 1, np.nan)),
        ("seed", -1),
        ("n_threads", 0),
        ("learn_pi", "no"),
        ("method", "gibbs"),
        ("backend", "cuda"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be .*{value}"):
        SparseLDA(**{name: value}).fit(COUNTS)


@pytest.mark.parametrize("shape", [(3, 4), (0, 4), (3, 0)])
def test_counts_without_words_are_refused(shape):
    with pytest.raises(ValueError, match="no words"):
        SparseLDA().fit(np.zeros(shape))


def test_misuse_is_explained(model):
    with pytest.raises(ValueError, match="not fitted"):
        SparseLDA().transform(COUNTS)
    with pytest.raises(ValueError, match="149 columns, but the model has 150"):
        model.transform(COUNTS[:, 1:])
    with pytest.raises(ValueError, match="two tokens"):
        model.perplexity(COUNTS * 0)
    with pytest.raises(ValueError, match="'topics'"):
        model.set_params(topics=3)


def test_it_works_in_a_scikit_learn_pipeline():
    texts = [ticket["text"] for ticket in TICKETS]
    pipeline = make_pipeline(CountVectorizer(stop_words="english"), SparseLDA(3, seed=2))
    assert repr(clone(pipeline)[-1]) == "SparseLDA(n_topics=3, seed=2)"
    np.testing.assert_array_equal(pipeline.fit_transform(texts), pipeline.transform(texts))


def test_a_grid_search_prefers_the_planted_number_of_topics():
    search = GridSearchCV(SparseLDA(effort=0.3), {"n_topics": np.arange(1, 4)}, cv=KFold(2))
    assert search.fit(COUNTS).best_params_ == {"n_topics": 3}
