"""The paper's indicator, lifted from the word to the passage: which passages speak of a topic."""

import numpy as np
from scipy.special import expit, logsumexp

from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Floats, Mask
from slda_engine.tagger.mentions import ReadPassages, centred, firsts_of

# The probability that a passage is slab and has its top topic. Where the spike is no class of its
# own, the sign of it is that no topic stands out.
_LEAST, _LEAST_WITHOUT_CLASS = 0.5, 0.35
_WORDLESS = 0.2  # So a passage with no known word is slab only as its text's best.
_PLAINLY_SPIKE = 0.02  # below this, not even a text's best passage is slab
# In a long text, some passage strays into nearly every topic. So at these numbers of words, a
# topic needs this share of the text's mix.
_LONG_WORDS, _LEAST_SHARES = (300, 1000), (0.0, 0.06)


def slab_passages(predictor: Predictor, read: ReadPassages) -> Mask:
    """Of those that `read.is_slab` allows. A text's answer depends on its own passages alone."""
    main = predictor.parameters.main_topics
    if not predictor.parameters.tags_several or not len(read.rows):
        return read.is_slab
    firsts, slab, least_sure = firsts_of(read.rows), 1.0 * read.is_slab, _LEAST_WITHOUT_CLASS
    if main is not None and len(main.spike):
        slab, least_sure = slab * _slab_probabilities(predictor, read), _LEAST
    lengths = read.bags.lengths()
    sure = slab * read.theta.max(axis=1) * np.where(lengths > 0, 1, _WORDLESS)
    is_best = sure == np.maximum.reduceat(sure, firsts)[read.rows]
    is_slab = (sure >= least_sure) | (is_best & (slab >= _PLAINLY_SPIKE))
    n_words = np.add.reduceat(lengths, firsts)
    mixes = text_mixes(read._replace(is_slab=is_slab))
    least = np.minimum(np.interp(n_words, _LONG_WORDS, _LEAST_SHARES), mixes.max(axis=1) / 2)
    return np.asarray(is_slab & (mixes[read.rows, read.theta.argmax(axis=1)] >= least[read.rows]))


def text_mixes(read: ReadPassages) -> Floats:
    """R x K: its passages' mixes, each weighing as its words. Spike ones count only if all are."""
    weights = (read.bags.lengths() + 1) * np.where(read.is_slab, 1, 1e-6)
    sums = np.add.reduceat(read.theta * weights[:, None], firsts_of(read.rows))
    return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def _slab_probabilities(predictor: Predictor, read: ReadPassages) -> Floats:
    """The spike is one more class of the main topics' regression, in which no word has a gain."""
    parameters, main = predictor.parameters, predictor.parameters.main_topics
    assert main is not None
    # A matrix product would round differently in another batch.
    spike = (centred(parameters, read.vectors) * main.spike[:-1]).sum(axis=1) + main.spike[-1]
    scores = predictor.main_scores(read.bags, read.vectors)
    return np.asarray(expit(logsumexp(scores, axis=1) - spike))
