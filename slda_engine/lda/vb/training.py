"""Variational EM: its start, its M-step and its loop."""

import math
import zlib
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import coo_array, csr_array

from slda_engine.bags import Bags
from slda_engine.checkpoints import Checkpoints, load_matching
from slda_engine.lda.pruning import BACKGROUND_SMOOTHING, LDA_SMOOTHING, prune
from slda_engine.lda.vb import newton
from slda_engine.lda.vb.expectation import Documents, Statistics
from slda_engine.lda.vb.posterior import Estimate
from slda_engine.lda.vb.start import first_topics
from slda_engine.parameters import Backend, Floats, Parameters
from slda_engine.progress import History, Report
from slda_engine.threads import Pool

_STAGE = "variational EM"
_ITERATIONS = 40  # as many with the priors free as with them fixed
_TOLERANCE = 1e-5  # of the bound: about 0.01% of perplexity, which is not worth an iteration
# Eq 15 makes alpha small, and then tokens no longer move between topics. So the priors wait.
_FIXED_PRIOR_ITERATIONS = 20
# Keeps products out of the slow subnormal range. It is far too small to move the bound.
_MIN_COUNT = 1e-30


def train_vb(
    bags: Bags,
    n_words: int,
    n_topics: int,
    *,
    pi: Floats,
    report: Report,
    seed: int = 0,
    n_threads: int | None = None,
    effort: float = 1.0,
    learn_pi: bool = False,
    backend: Backend = "numba",
    start: csr_array,
    checkpoints: Checkpoints | None = None,
) -> tuple[Parameters, History]:
    """Train until the bound settles.

    `start` is K x V pseudo-counts: a prior that guides the topics, and is left out of the model.
    """
    prior = coo_array(start, dtype=np.float64).T
    settings = np.array([n_words, n_topics, seed % 2**32, effort, learn_pi, *pi])
    inputs = (settings, *bags, prior.data)
    fingerprint = np.array([zlib.crc32(np.ascontiguousarray(part).data) for part in inputs])
    documents = Documents(bags, n_topics, backend)
    if (state := load_matching(checkpoints, fingerprint)) is not None:
        documents.counts[:], bounds = state["counts"], state["bounds"].tolist()
        model = Estimate(*(np.array(state[name]) for name in Estimate._fields))
    else:
        topics = first_topics(bags, csr_array(prior.T), seed, partial(report, 0.0, _STAGE))
        model, bounds = _first_estimate(bags, topics, pi), []
    n_iterations = max(math.ceil(_ITERATIONS * effort), 2)

    def report_within(iteration: int, share: float) -> None:
        report((iteration + share) / (n_iterations + 1), _STAGE)

    with Pool(n_threads) as pool:
        while True:
            statistics = documents.update(model, pool, partial(report_within, len(bounds)))
            bounds.append(statistics.bound + _log_prior(model, prior))
            if len(bounds) >= n_iterations or _has_settled(bounds, _TOLERANCE / effort):
                break
            model = _maximise_topics(model, statistics.slab + prior, statistics.spike)
            if len(bounds) >= min(_FIXED_PRIOR_ITERATIONS, n_iterations // 2):
                model = _maximise_priors(model, statistics, learn_pi)
            if checkpoints is not None and checkpoints.due():
                saved = {"counts": documents.counts.copy(), "bounds": np.array(bounds)}
                checkpoints.save({"fingerprint": fingerprint, **model._asdict(), **saved})
    history: History = [{"iteration": i, "bound": bound} for i, bound in enumerate(bounds, 1)]
    return prune(statistics.slab.T, statistics.spike, model.alpha, model.pi), history


def _first_estimate(bags: Bags, topics: Floats, pi: Floats) -> Estimate:
    n_topics, n_words = topics.shape
    frequencies = np.bincount(bags.words, bags.counts, n_words).astype(np.float64)
    background = _normalised(frequencies + BACKGROUND_SMOOTHING)
    # As loose as it can be without drowning a document's own words.
    mean_length = frequencies.sum() / bags.n_documents
    alpha = np.full(n_topics, np.clip(mean_length / n_topics / 2, 0.1, 1.0))
    return Estimate(_normalised(topics.T), background, alpha, pi.astype(np.float64))


def _maximise_topics(model: Estimate, slab: Floats, spike: Floats) -> Estimate:
    """Eq 14, and its like for the background."""
    return model._replace(
        beta=_normalised(slab + (_MIN_COUNT if model.pi[0] else LDA_SMOOTHING)),
        background=_normalised(spike + BACKGROUND_SMOOTHING),
    )


def _maximise_priors(model: Estimate, statistics: Statistics, learn_pi: bool) -> Estimate:
    """Eqs 15 and 16."""
    model = model._replace(alpha=newton.improve(model.alpha, statistics.mean_log_theta))
    if learn_pi and model.pi[0]:
        return model._replace(pi=newton.improve(model.pi, statistics.mean_log_rate))
    return model


def _log_prior(model: Estimate, prior: coo_array) -> float:
    """The terms that smoothing and pseudo-counts add to the bound that the M-step maximises."""
    steering = (prior.data * np.log(model.beta[prior.coords])).sum()
    if model.pi[0]:
        return float(steering + BACKGROUND_SMOOTHING * np.log(model.background).sum())
    return float(steering + LDA_SMOOTHING * np.log(model.beta).sum())


def _has_settled(bounds: Sequence[float], tolerance: float) -> bool:
    if len(bounds) <= _FIXED_PRIOR_ITERATIONS + 1:
        return False
    return bounds[-1] - bounds[-2] <= tolerance * abs(bounds[-1])


def _normalised(counts: Floats) -> Floats:
    return np.ascontiguousarray(counts / counts.sum(axis=0))
