"""Decides which topics each row speaks of, and in which of its passages."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from slda_engine.bags import Bags
from slda_engine.geometry import Points, unit
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import MIX_THRESHOLD, Floats, Indices, Mask, Parameters

_DOUBT = 0.01  # a mix is never so sure that no decision could outweigh it
# A learned topic's evidence adds up over a row's passages, less a little for their number.
_SOFTNESS, _LENGTH_COST = 0.8, 0.1
# A weak top topic stands a little over the threshold, or the least correction would undo them all.
_CUSHION = 0.3
# A clause such as "good food and service" also earns a topic that has about one of its words.
_MINOR_SHARE, _A_WORD, _CLAUSE_WORDS = 0.12, 0.9, 20
_NEVER = -40.0  # in nats


class ReadPassages(NamedTuple):
    """P passages of R rows, by row. Every row has at least one."""

    rows: Indices  # P
    bags: Bags
    vectors: Points  # P x dimensions, of which there are none for words only
    theta: Floats  # P x K: each one's mix, best by part and else by topic
    is_slab: Mask  # P: False for one that says nothing on any topic


class Mentions(NamedTuple):
    probabilities: Floats  # R x K: that the row speaks of the topic
    is_tag: Mask  # R x K
    scores: Floats  # P x K: how much the passage speaks of the topic, from 0 to 1
    earns: Mask  # P x K: whether it is a span of its row's tag, which then has at least one


def find_mentions(predictor: Predictor, read: ReadPassages) -> Mentions:
    """A row's answer depends on its own passages alone, and a topic's on its own weights."""
    if not predictor.parameters.tags_several:
        earns = np.zeros(read.theta.shape, np.bool_)
        earns[np.arange(len(earns)), read.theta.argmax(axis=1)] = read.is_slab
        return Mentions(read.theta, earns, read.theta, earns)
    parts, logits = predictor.parameters.corrections, passage_logits(predictor, read)
    if parts is None:
        return mentions_of(logits, read.rows, 0.0, MIX_THRESHOLD)
    found = mentions_of(logits, read.rows, 1 - parts.mix_weights, parts.thresholds)
    for part in np.flatnonzero(parts.owners != np.arange(len(parts.owners))).tolist():
        for table in found:
            owned = table[:, parts.owners[part]]
            np.maximum(owned, table[:, part], out=owned)
            table[:, part] = 0
    return found


def mix_scores(read: ReadPassages) -> Floats:
    """P x K: what the mix alone says. From MIX_THRESHOLD on, the passage earns the topic."""
    scores, top = read.theta.copy(), (np.arange(len(read.theta)), read.theta.argmax(axis=1))
    scores[top] = np.maximum(scores[top], MIX_THRESHOLD + _CUSHION * scores[top])
    lengths = read.bags.lengths()[:, None]
    has_word = (scores > _MINOR_SHARE) & (scores * lengths > _A_WORD) & (lengths <= _CLAUSE_WORDS)
    np.maximum(scores, MIX_THRESHOLD, out=scores, where=has_word)
    scores[~read.is_slab] = 0
    return scores


def passage_logits(predictor: Predictor, read: ReadPassages) -> Floats:
    """P x K, by part."""
    logits: Floats = logit(_DOUBT + (1 - 2 * _DOUBT) * mix_scores(read))
    if (parts := predictor.parameters.corrections) is not None:
        logits *= parts.mix_weights
        logits += predictor.taught_scores(read.bags, read.vectors)
        logits[:, parts.sizes == 0] = _NEVER
    return silenced(logits, read.bags, read.vectors)


def silenced(logits: NDArray[Any], bags: Bags, vectors: Points) -> NDArray[Any]:
    """In place: a passage with no known word and no vector speaks of nothing."""
    logits[(np.diff(bags.indptr) == 0) & ~vectors.any(axis=1)] = _NEVER
    return logits


def per_root_length(bags: Bags, n_words: int) -> csr_array:
    lengths = np.sqrt(np.maximum(bags.lengths(), 1)).astype(np.float32)
    return bags._replace(counts=bags.counts / lengths[bags.owners()]).to_matrix(n_words)


def centred(parameters: Parameters, vectors: Points) -> Points:
    """A missing vector counts as the mean one."""
    if (main := parameters.main_topics) is None:
        return vectors[:, :0]
    return np.where(vectors.any(axis=1, keepdims=True), unit(vectors) - main.centre.astype("f"), 0)


def mentions_of(
    logits: Floats, rows: Indices, learned: Floats | float, thresholds: Floats | float
) -> Mentions:
    """A tag's spans are its best passage, and any other that would earn it alone."""
    of_rows, bars = pooled(logits, rows, learned)[0], logit(thresholds)
    is_tag, best = of_rows >= bars, np.maximum.reduceat(logits, firsts_of(rows))
    earns = is_tag[rows] & (logits >= np.minimum(best, bars)[rows])
    return Mentions(expit(of_rows), is_tag, expit(logits), earns)


def pooled(
    logits: NDArray[Any], rows: Indices, learned: Floats | float
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row's logits, and each passage's share in them.

    `learned` runs from 0, where a row is as sure as its best passage, to 1.
    """
    firsts, scale = firsts_of(rows), np.asarray(learned, logits.dtype)
    best = np.maximum.reduceat(logits, firsts)
    shares = np.exp(np.maximum((logits - best[rows]) / (_SOFTNESS * scale + 1e-6), _NEVER))
    sums = np.add.reduceat(shares, firsts)
    lengths = np.log(np.diff(firsts, append=len(rows)), dtype=logits.dtype)[:, None]
    return best + scale * (_SOFTNESS * np.log(sums) - _LENGTH_COST * lengths), shares / sums[rows]


def firsts_of(rows: Indices) -> Indices:
    return np.flatnonzero(np.diff(rows, prepend=-1))
