"""Newton's method for a Dirichlet prior: Eq 15 for alpha, and Eq 16 for pi, which has two parts.

`mean_log` is the mean of E log x over the draws x from the prior.
"""

from scipy.special import digamma, gammaln, polygamma

from slda_engine.parameters import Floats

# Below this exp(E log x) underflows; above it the prior has long since drowned any document.
SMALLEST, LARGEST = 2e-3, 1e4
_STEPS = 10  # Newton's method needs few, and the next iteration carries on
_HALVINGS = 30  # a step cut to a billionth that still gains nothing is at the optimum


def objective(prior: Floats, mean_log: Floats) -> float:
    """The part of the bound that depends on the prior, for one draw."""
    return float(gammaln(prior.sum()) - gammaln(prior).sum() + ((prior - 1) * mean_log).sum())


def gradient(prior: Floats, mean_log: Floats) -> Floats:
    slope: Floats = digamma(prior.sum()) - digamma(prior) + mean_log
    return slope


def hessian(prior: Floats) -> tuple[Floats, float]:
    """As (diagonal, constant): the matrix is diag(diagonal) plus the constant in every cell."""
    return -polygamma(1, prior), float(polygamma(1, prior.sum()))


def direction(prior: Floats, mean_log: Floats) -> Floats:
    """The inverse Hessian times the gradient, in linear time by the Sherman-Morrison formula."""
    slope = gradient(prior, mean_log)
    diagonal, constant = hessian(prior)
    shift = (slope / diagonal).sum() / (1 / constant + (1 / diagonal).sum())
    step: Floats = (slope - shift) / diagonal
    return step


def improve(prior: Floats, mean_log: Floats) -> Floats:
    """A prior whose objective is no lower. A step is halved until it is positive and gains."""
    if len(prior) == 1:  # the only draw is 1, whatever the prior
        return prior
    for _ in range(_STEPS):
        step, current = direction(prior, mean_log), objective(prior, mean_log)
        for halvings in range(_HALVINGS):
            trial = prior - step / 2**halvings
            if (trial > 0).all():
                trial = trial.clip(SMALLEST, LARGEST)
                if objective(trial, mean_log) > current:
                    break
        else:
            return prior
        prior = trial
    return prior
