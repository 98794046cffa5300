"""The words that explain a tag: the slab words that weigh most in its spans and in its topic."""

import numpy as np
from numpy.typing import NDArray

from app.models.tags import EVIDENCE_WORDS
from slda_engine.service import Bags, Posterior, Predictor

SLAB_THRESHOLD = 0.5


def find_evidence(
    predictor: Predictor,
    bags: Bags,
    posterior: Posterior,
    topics: NDArray[np.int32],
    span_tags: NDArray[np.intp],
) -> NDArray[np.int32]:
    """Tags x EVIDENCE_WORDS. `bags` and `posterior` have a row for each span."""
    evidence = np.full((len(topics), EVIDENCE_WORDS), -1, np.int32)
    slab_probability = predictor.label(bags, posterior, topics[span_tags]).slab_probability
    slab = np.flatnonzero(slab_probability >= SLAB_THRESHOLD)
    if not len(slab):
        return evidence
    cells = span_tags[bags.owners()[slab]] * predictor.n_words + bags.words[slab]
    cells, places = np.unique(cells, return_inverse=True)
    tags, words = np.divmod(cells, predictor.n_words)
    weights = np.bincount(places, bags.counts[slab] * slab_probability[slab])
    weights *= np.sqrt(predictor.parameters.beta[topics[tags], words])
    ranks = np.arange(len(tags)) - np.searchsorted(tags, tags)
    best = ranks < EVIDENCE_WORDS
    evidence[tags[best], ranks[best]] = words[np.lexsort((-weights, tags))][best]
    return evidence
