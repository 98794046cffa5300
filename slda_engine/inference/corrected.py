"""From the mix of an edited model's parts to that of its topics. See `Corrections`."""

from dataclasses import replace

import numpy as np

from slda_engine.inference.prior import PriorTables
from slda_engine.inference.tables import Posterior
from slda_engine.parameters import Corrections, Floats, MainTopics, Parameters


def parts_of(parameters: Parameters, edited: Corrections) -> Parameters:
    return replace(parameters, beta=edited.beta, alpha=edited.alpha, corrections=None)


def correction_tables(edited: Corrections, main: MainTopics | None) -> PriorTables:
    """The factors have the form of a belief about the main topic, so its kernel gives them."""
    by_word = edited.word_weights.tocsc()
    centre = np.zeros(0) if main is None else main.centre
    directions = edited.directions[:, : len(centre)].copy()
    return PriorTables(
        by_word.indptr.astype(np.int64),
        by_word.indices.astype(np.uint32),
        by_word.data.astype(np.float32),
        directions,
        (directions * centre).sum(axis=1),
        np.where(edited.sizes > 0, edited.bias, -np.inf),
        np.zeros(len(edited.bias)),
        1.0,
    )


def reweigh(posterior: Posterior, factors: Floats) -> Posterior:
    theta = posterior.theta * factors
    return posterior._replace(theta=theta / theta.sum(axis=1, keepdims=True))


def fold(posterior: Posterior, parameters: Parameters) -> Posterior:
    """Gives each merged part's share to its owner, in place."""
    if parameters.corrections is None:
        return posterior
    owners, theta, rate = parameters.corrections.owners, posterior.theta, posterior.slab_rate
    for part in np.flatnonzero(owners != np.arange(len(owners))).tolist():
        owner = owners[part]
        theta[:, owner] += theta[:, part]
        share = theta[:, part] / np.maximum(theta[:, owner], 1e-300)
        rate[:, owner] += share * (rate[:, part] - rate[:, owner])
        theta[:, part] = 0
    return posterior
