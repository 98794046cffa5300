import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma

from slda_engine.lda.vb import newton


@st.composite
def problems(draw):
    """A prior to start from, and the mean logs of another: the one that should be found."""
    size = draw(st.integers(2, 6))
    priors = st.lists(st.floats(0.02, 90), min_size=size, max_size=size).map(np.array)
    start, true = draw(priors), draw(priors)
    return start, digamma(true) - digamma(true.sum()), true


def differences(function, at):
    steps = np.diag(1e-5 * at)
    return np.array([(function(at + h) - function(at - h)) / (2 * h.sum()) for h in steps])


@given(problems())
def test_derivatives_agree_with_finite_differences(problem):
    prior, mean_log, _ = problem
    slope = differences(lambda at: newton.objective(at, mean_log), prior)
    np.testing.assert_allclose(newton.gradient(prior, mean_log), slope, rtol=1e-5, atol=1e-5)
    curvature = differences(lambda at: newton.gradient(at, mean_log), prior)
    diagonal, constant = newton.hessian(prior)
    np.testing.assert_allclose(np.diag(diagonal) + constant, curvature, rtol=1e-5, atol=1e-7)


@given(problems())
def test_the_direction_solves_the_newton_system(problem):
    prior, mean_log, _ = problem
    diagonal, constant = newton.hessian(prior)
    solved = np.linalg.solve(np.diag(diagonal) + constant, newton.gradient(prior, mean_log))
    np.testing.assert_allclose(newton.direction(prior, mean_log), solved, rtol=1e-6, atol=1e-6)


@given(problems())
def test_steps_climb_to_the_true_prior(problem):
    prior, mean_log, true = problem
    for _ in range(10):
        before, prior = newton.objective(prior, mean_log), newton.improve(prior, mean_log)
        assert newton.objective(prior, mean_log) >= before
    assert prior == pytest.approx(true, rel=1e-3)


def test_a_prior_with_no_optimum_stays_finite():
    prior = np.ones(2)
    for _ in range(5):
        prior = newton.improve(prior, np.log([0.5, 0.5]))
    assert prior.tolist() == [newton.LARGEST] * 2
