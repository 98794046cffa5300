"""The sampler's parts: its arithmetic, its layout, and the kernels against the NumPy oracle."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from slda_engine.bags import Bags
from slda_engine.lda.collapsed import logs
from slda_engine.lda.collapsed.chain import Shard, Step
from slda_engine.lda.collapsed.entries import TOKEN, block_edges
from slda_engine.lda.collapsed.plan import make_plan
from slda_engine.lda.collapsed.tables import BIN_SHIFT, N_BINS
from slda_engine.lda.collapsed.training import fit_alpha, merge_topics
from slda_engine.threads import Pool
from tests.support.planted import plant


def shard_of(counts, n_topics, **settings):
    bags = Bags.from_matrix(counts)
    plan = replace(make_plan(bags, counts.shape[1], n_topics), **settings)
    return Shard(bags, np.full(bags.n_documents, -1, np.int32), plan, Pool(1))


def test_fixed_point_logs_are_within_one_percent_and_invert():
    values = np.geomspace(1e-3, 2**31, 5000)
    fixed = logs.log(values)
    assert np.all(np.diff(fixed) >= 0)
    np.testing.assert_allclose([logs.in_nats(x) for x in fixed], np.log(values), atol=0.01)
    np.testing.assert_allclose(logs.EXP[fixed], values, rtol=0.006)


@pytest.mark.parametrize(("n_threads", "spike_share"), [(1, 0.2), (2, 0.0), (6, 0.2)])
def test_threads_that_share_sweeps_draw_what_single_steps_do(n_threads, spike_share, monkeypatch):
    monkeypatch.setattr("slda_engine.lda.collapsed.chain._ENTRIES_PER_THREAD", 1000)
    bags, keeps = plant(1500, 6, 400, 50).bags, [at % 3 == 0 for at in range(20)]
    corpus = bags, np.full(1500, -1, np.int32), make_plan(bags, 400, 6)
    alpha, inherited = np.full(6, 0.1), 9000 * np.arange(7)
    stepped = Shard(*corpus, Pool(1))
    expected = stepped.count()
    for sweep, keep in enumerate(keeps):
        stepped.sample(Step(sweep, alpha, spike_share, expected + inherited))
        expected = stepped.count(keep)
    with Pool(n_threads) as pool:
        shared = Shard(*corpus, pool)
        n_sweeps = shared.sweep(Step(0, alpha, spike_share, shared.count() + inherited), keeps)
    assert n_sweeps == 20
    np.testing.assert_array_equal(shared.totals, expected)
    np.testing.assert_array_equal(shared.topics, stepped.topics)
    np.testing.assert_array_equal(shared.sums, stepped.sums)


@given(
    seed=st.integers(0, 2**32),
    n_topics=st.sampled_from([1, 2, 7, 31, 32, 70]),
    n_documents=st.sampled_from([1, 5, 300]),
    spike_share=st.sampled_from([0.0, 0.2, 0.95]),
    scale=st.sampled_from([0.01, 1, 9]),
)
def test_kernels_match_the_numpy_oracle_exactly(seed, n_topics, n_documents, spike_share, scale):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.3, (n_documents, 12))
    counts[:, 0] += 1
    prior = csr_array(rng.poisson(0.1, (12, n_topics + 1)) * 40)
    alpha = 10 ** rng.uniform(-4, 1.5, n_topics)
    outcomes = []
    for backend in ("numba", "numpy"):
        shard = shard_of(counts * scale, n_topics, backend=backend, seed=seed)
        shard.set_extra_counts(prior)
        for sweep in range(3):
            shard.sample(Step(sweep, alpha, spike_share, shard.count(keep=True)))
        outcomes.append((shard.count(), shard.topics, shard.sums, *shard.summarise()))
    for compiled, plain in zip(*outcomes, strict=True):
        np.testing.assert_array_equal(compiled, plain)
    assert shard.topics.max() < n_topics + (spike_share > 0)


@pytest.mark.parametrize("temperature", [1.0, 1.3])
def test_draws_follow_the_conditional_distribution(temperature):
    """Each document is one token of a word of its own, so only the prior counts bear on it."""
    n, alpha, in_word = 30_000, np.array([0.5, 0.1, 2.0, 1.0]), np.array([3, 40, 0, 1])
    words = csr_array((np.ones(n), np.arange(n), np.arange(n + 1)))
    shard = shard_of(words, 4, smoothing=0.25, temperature=temperature)
    shard.set_extra_counts(csr_array(np.tile([*(TOKEN * in_word), 0], (n, 1))))
    shard.count()
    sizes = np.array([1, 4, 2, 1]) * 10**6
    shard.sample(Step(0, alpha, 0.0, TOKEN * np.append(sizes, 0)))
    expected = (alpha * (in_word + 0.25) / (sizes + 0.25 * n)) ** (1 / temperature)
    np.testing.assert_allclose(np.bincount(shard.topics) / n, expected / expected.sum(), atol=0.01)


def test_shards_that_exchange_counts_follow_the_same_chain_as_one():
    counts = plant(700, 4, 100, 20).counts
    bags = Bags.from_matrix(counts)
    plan, cut = make_plan(bags, 100, 4), block_edges(bags)[1]
    start_topics = np.full(700, -1, np.int32)
    whole, *parts = (
        Shard(bags.take(rows), start_topics[rows], plan, Pool(1), rows[0])
        for rows in (np.arange(700), np.arange(cut), np.arange(cut, 700))
    )
    for sweep in range(5):
        step = Step(sweep, np.full(4, 0.1), 0.2, whole.count())
        whole.sample(step)
        for part, others in zip(parts, [p.own_counts() for p in parts[::-1]], strict=True):
            part.set_extra_counts(others)
            part.count()
            part.sample(step)
    np.testing.assert_array_equal(whole.topics, np.concatenate([part.topics for part in parts]))


def test_repeats_count_for_less_and_fractions_for_what_they_are():
    weights = shard_of(np.array([[0.5, 1, 2, 100]]), 3).own_counts().sum(axis=1) / TOKEN
    assert weights[:2].tolist() == [0.5, 1]
    assert 1 < weights[2] < 2 and 10 < weights[3] < 60


def histogram_of(mixes):
    histogram = np.zeros((mixes.shape[1] + 1, N_BINS), np.int64)
    for row, counts in zip(histogram, [*mixes.T, mixes.sum(axis=1)], strict=True):
        bins = np.rint(logs.log(TOKEN * counts[counts > 0]) / 2**BIN_SHIFT).astype(int)
        np.add.at(row, bins, 1)
    return histogram


def settled_alpha(mixes, trust):
    alpha, histogram = np.full(mixes.shape[1], 0.1), histogram_of(mixes)
    for _ in range(100):
        alpha = fit_alpha(alpha, histogram, 0.1, trust)
    return alpha


def test_alpha_is_recovered_from_counts():
    rng, alpha = np.random.default_rng(0), np.array([0.03, 0.2, 1.0])
    mixes = rng.multinomial(50, rng.dirichlet(alpha, 5000))
    np.testing.assert_allclose(settled_alpha(mixes, trust=10), alpha, rtol=0.1)


def test_alpha_does_not_explode_on_a_few_even_documents():
    mixes = np.full((10, 3), 2)
    assert settled_alpha(mixes, trust=0).min() > 5
    assert settled_alpha(mixes, trust=100).max() < 0.3


def test_merging_joins_the_pieces_of_each_topic():
    rng = np.random.default_rng(0)
    beta = plant(1, 4, 400).parameters.beta.toarray()
    source, sizes = [2, 0, 2, 1, 3, 0, 2], [900, 3000, 50, 800, 2000, 700, 4000]
    counts = rng.poisson(beta[source].T * sizes).astype(np.float32)
    assert merge_topics(counts, 4).tolist() == [0, 1, 0, 2, 3, 1, 0]


def test_merging_takes_empty_topics_first():
    counts = np.array([[5, 0, 0, 0], [0, 0, 5, 0]], np.float32)
    groups = merge_topics(counts, 2)
    assert set(groups) == {0, 1} and groups[0] != groups[2]
