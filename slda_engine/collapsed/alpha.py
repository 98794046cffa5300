"""Fitting the Dirichlet prior of documents' topic mixes to sampled counts."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma

from slda_engine.collapsed.entries import TOKEN
from slda_engine.collapsed.logs import EXP
from slda_engine.collapsed.tables import BIN_SHIFT
from slda_engine.parameters import Floats

_ROUNDS = 3  # few, since each fit carries on from the last
_RANGE = (1e-4, 50.0)  # an unused topic can come back, and no topic drowns a document's own counts


def fit_alpha(alpha: Floats, histogram: NDArray[np.int64], centre: float, trust: float) -> Floats:
    """Rounds of Minka's fixed point, under a Gamma prior on each alpha with mean `centre`.

    `trust` is that prior's worth in documents. Without it, alpha explodes on a few documents.
    """
    n_topics = len(alpha)
    topics, bins = np.nonzero(histogram)
    n_documents, counts = histogram[topics, bins], EXP[bins << BIN_SHIFT] / TOKEN
    for _ in range(_ROUNDS):
        priors = np.append(alpha, alpha.sum())[topics]
        slopes = n_documents * (digamma(counts + priors) - digamma(priors))
        pulls = np.bincount(topics, slopes, n_topics + 1)
        alpha = (alpha * pulls[:-1] + trust * centre) / (pulls[-1] + trust)
    return alpha.clip(*_RANGE)
