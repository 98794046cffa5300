import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import integrate, stats
from scipy.special import digamma

from slda_engine import SparseLDA, TrainingCanceled
from slda_engine.bags import Bags
from slda_engine.lda.inference import Predictor
from slda_engine.lda.vb import kernels, training
from slda_engine.lda.vb.posterior import Estimate
from slda_engine.threads import Pool
from tests.support.checkpoints import MemoryCheckpoints
from tests.support.planted import plant

SMALL = plant(60, n_topics=4, n_words=120, length=40)


def vb(n_topics=4, **settings):
    return SparseLDA(n_topics, **{"method": "vb", "n_threads": 1, "effort": 0.3} | settings)


def bounds(model):
    return np.array([entry["bound"] for entry in model.history_])


def assert_never_falls(values):
    assert np.isfinite(values).all()
    assert (np.diff(values) >= -1e-9 * (1 + abs(values[1:]))).all()


def assert_same_model(ours, theirs):
    assert (ours.beta_ != theirs.beta_).nnz == 0
    np.testing.assert_array_equal(ours.alpha_, theirs.alpha_)
    assert ours.history_ == theirs.history_


@pytest.mark.parametrize("seed", range(2))
def test_planted_topics_and_spike_tokens_are_recovered(seed):
    planted = plant(400, seed=seed)
    model = vb(10, seed=seed, effort=1).fit(planted.counts)
    assert planted.match(model.beta_)[1].min() > 0.95
    predictor, bags = Predictor(model.parameters_), planted.bags
    assert planted.spike_f1(predictor.label(bags, predictor.infer(bags)).slab_probability) >= 0.85
    np.testing.assert_allclose(model.predict_words(planted.counts).sum(axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize("options", [{}, {"learn_pi": True}, {"spike_share": 0}])
@pytest.mark.parametrize("seed_words", [None, [[20, 21], [], [70]]])
def test_the_bound_never_falls(options, seed_words):
    values = bounds(vb(effort=1, **options).fit(SMALL.counts, seed_words=seed_words))
    assert len(values) > 20
    assert values[-1] > values[0]
    assert_never_falls(values)


@settings(max_examples=25)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 6), st.integers(1, 6)),
        elements=st.sampled_from([0, 0.5, 1, 3, 5000]),
    ).filter(np.any),
    st.integers(1, 8),
    st.sampled_from([0, 0.001, 0.2, 0.99]),
    st.booleans(),
)
def test_odd_corpora_give_a_valid_model_and_a_rising_bound(counts, n_topics, share, learn_pi):
    model = vb(n_topics, spike_share=share, learn_pi=learn_pi, effort=0.2).fit(counts)
    model.parameters_.validate()
    assert_never_falls(bounds(model))


@pytest.mark.parametrize("pi", [(0.0, 1.0), (20.0, 30.0)])
def test_the_bound_lies_just_under_the_true_likelihood(pi):
    beta, background = np.array([[0.7, 0.1], [0.2, 0.2], [0.1, 0.7]]), np.array([0.2, 0.6, 0.2])
    model, counts = Estimate(beta, background, np.full(2, 6.0), np.array(pi)), np.array([3, 1, 1])

    def likelihood(points):
        theta = stats.beta(6, 6).ppf(points[0])
        rates = stats.beta(pi[1], pi[0]).ppf(points[1:]) if pi[0] else 1
        slab = np.array([theta, 1 - theta]) * rates
        words = beta @ slab + np.outer(background, 1 - slab.sum(axis=0))
        return (words ** counts[:, None]).prod(axis=0)

    cube = stats.qmc.Sobol(3, seed=0)
    exact = np.log(integrate.qmc_quad(likelihood, [1e-9] * 3, [1] * 3, qrng=cube).integral)
    documents = training.Documents(Bags.from_matrix([counts]), 2, "numba")
    statistics = documents.update(model, Pool(1), lambda share: None)
    assert exact - 0.2 < statistics.bound < exact
    np.testing.assert_allclose(statistics.slab.sum(axis=1) + statistics.spike, counts)


@pytest.mark.parametrize("options", [{"learn_pi": True}, {"spike_share": 0}])
def test_kernels_equal_the_oracle(options):
    fast, oracle = (
        vb(backend=backend, effort=0.15, **options).fit(SMALL.counts)
        for backend in ("numba", "numpy")
    )
    np.testing.assert_allclose(bounds(fast), bounds(oracle), rtol=1e-8)
    np.testing.assert_allclose(fast.beta_.toarray(), oracle.beta_.toarray(), atol=1e-6)
    np.testing.assert_allclose(fast.alpha_, oracle.alpha_, rtol=1e-6)


@given(st.floats(2e-3, 20) | st.floats(20, 1e9))
def test_exp_digamma(x):
    assert np.log(kernels.exp_digamma(x)) == pytest.approx(digamma(x), abs=1e-9)


def test_the_seed_matters_and_the_thread_count_does_not(monkeypatch):
    monkeypatch.setitem(training._CHUNK_CELLS, "numba", 10_000)
    model = vb().fit(SMALL.counts)
    assert_same_model(vb(n_threads=3).fit(SMALL.counts), model)
    assert vb(seed=1).fit(SMALL.counts).history_ != model.history_


def test_pi_is_learned_only_on_request():
    fixed, learned = (vb(learn_pi=flag).fit(SMALL.counts).pi_ for flag in (False, True))
    assert fixed.sum() == pytest.approx(100)
    assert learned.sum() != pytest.approx(100)


def test_plain_lda_is_dense_and_has_no_spike():
    model = vb(spike_share=0).fit(SMALL.counts)
    assert model.pi_[0] == 0
    assert model.beta_.toarray().all()


def test_effort_sets_the_iterations_and_progress_rises_to_one():
    fractions = []
    model = vb(effort=0.25).fit(SMALL.counts, callback=lambda p: fractions.append(p.fraction))
    assert [entry["iteration"] for entry in model.history_] == list(range(1, 11))
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 10
    assert fractions[-1] == 1


def test_a_cancelled_training_resumes_to_the_same_model():
    checkpoints, fractions = MemoryCheckpoints(), []
    with pytest.raises(TrainingCanceled):
        vb().fit(SMALL.counts, checkpoints=checkpoints, callback=lambda p: p.fraction < 0.6)
    resumed = vb().fit(
        SMALL.counts, checkpoints=checkpoints, callback=lambda p: fractions.append(p.fraction)
    )
    assert min(fraction for fraction in fractions if fraction) > 0.5
    assert_same_model(resumed, vb().fit(SMALL.counts))


@pytest.mark.parametrize("change", [{"seed": 1}, {"n_topics": 3}, {"spike_share": 0.3}])
def test_a_checkpoint_of_another_training_is_refused(change):
    checkpoints = MemoryCheckpoints()
    vb().fit(SMALL.counts, checkpoints=checkpoints)
    with pytest.raises(ValueError, match="other counts or settings"):
        vb(**change).fit(SMALL.counts, checkpoints=checkpoints)


def test_seed_words_anchor_topics_in_order():
    order = [2, 0, 3]
    seeds = np.argsort(-SMALL.parameters.beta.toarray())[order, :3].tolist()
    found, _ = SMALL.match(vb().fit(SMALL.counts, seed_words=seeds).beta_)
    assert found[order].tolist() == [0, 1, 2]


def test_a_base_models_topics_keep_their_numbers_as_one_is_added():
    planted = plant(300, n_topics=5, n_words=300, length=60)
    base = vb(4).fit(planted.counts[planted.theta[:, 4] < 0.01])
    grown = vb(5, seed=1).fit(planted.counts, base=base)
    before, (after, cosines) = planted.match(base.beta_)[0], planted.match(grown.beta_)
    assert after.tolist() == [*before, 4]
    assert cosines.min() > 0.9
