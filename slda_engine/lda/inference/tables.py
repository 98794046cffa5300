"""A model laid out for inference, and what else both back ends share."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_engine.parameters import MAX_PASSES, Parameters

# From this many tokens, a pass favours the topics that the last one raised. That halves the passes
# that an article needs, but would make a text of a few words overconfident.
MOMENTUM_TOKENS = 7
# Plain LDA keeps a spike too small to change any answer, so a word in no topic has a probability.
_MIN_SPIKE = 1e-30
GROUP = 4  # entries that the kernel reads at once: a 256-bit vector of float64
RUN = 8 * GROUP  # entries that it copies at once, which is all that most words have


def plan_passes(n_tokens: float, max_plain_passes: int) -> tuple[int, bool]:
    """How many passes a document gets, and whether they are accelerated.

    Run to convergence, the updates commit a short text to one reading of its words, and predict
    its other words worse than after a few passes. The best number grows as the root of the length:
    2 passes for a sentence, 4 or 5 for an article. Accelerated passes have more momentum, so
    half as many will do.
    """
    n_passes = min(int(2.3 + math.sqrt(n_tokens) / 5), MAX_PASSES)
    if n_passes > max_plain_passes:
        return max(n_passes // 2, max_plain_passes), True
    return n_passes, False


class Tables(NamedTuple):
    """Beta by word: entries `starts[w]:starts[w + 1]` are the topics that have word w.

    Entries of no weight fill each word's last group, and one run after the last word.
    """

    starts: NDArray[np.int64]  # V + 1
    topics: NDArray[np.uint32]  # unsigned, which spares kernels the test for a negative index
    weights: NDArray[np.float32]
    background: NDArray[np.float64]  # V
    alpha: NDArray[np.float64]  # K
    pi_spike: float
    pi_slab: float
    max_plain_passes: int

    @classmethod
    def of(cls, parameters: Parameters) -> "Tables":
        by_word = parameters.beta.tocsc(copy=True)
        by_word.eliminate_zeros()
        sizes = np.diff(by_word.indptr)
        starts = np.cumulative_sum(-(-sizes // GROUP) * GROUP, dtype=np.int64, include_initial=True)
        places = np.arange(by_word.nnz) + np.repeat(starts[:-1] - by_word.indptr[:-1], sizes)
        # The fillers' topics vary, or each addition to one would wait for the last.
        topics = np.arange(starts[-1] + RUN, dtype=np.uint32) % parameters.n_topics
        weights = np.zeros(starts[-1] + RUN, np.float32)
        topics[places], weights[places] = by_word.indices, by_word.data
        return cls(
            starts,
            topics,
            weights,
            parameters.background.copy(),
            parameters.alpha.copy(),
            max(float(parameters.pi[0]), _MIN_SPIKE),
            float(parameters.pi[1]),
            int(parameters.max_plain_passes),
        )


class Posterior(NamedTuple):
    """What is believed of each document, having read it."""

    theta: NDArray[np.float64]  # D x K: the topic mix; rows sum to 1
    slab_rate: NDArray[np.float64]  # D x K: lambda, the chance that a topic's token is slab
    slab_share: NDArray[np.float64]  # D: the expected share of tokens that are slab
    log_likelihood: NDArray[np.float64]  # D: the sum over tokens of log p(word | the other tokens)
