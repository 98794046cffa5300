"""Says when nothing fits, by ranking how well the model explains a text among held-out ones."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from app.text.pipeline import Counted
from slda_engine.service import Bags, Posterior, Predictor, kernel, on_backend

Floats = NDArray[np.float64]

LOW_FIT = 0.05
MIN_DOCUMENTS = 15
_FEW_KNOWN = 0.2  # a text with no more than this share of known words fits no model
_FEWEST_PEERS, _MOST_PEERS = 50, 400
_SHORTEST_PEER = 0.8  # of the length in question
_PROBABILITY_WEIGHT = 0.5
_UNKNOWN_RARITY = 8  # an unknown word is this many times rarer than the mean known one
# Familiarity is in nats a token; no model's comes near this.
_LIMIT = 1000.0
_SPACING = 5 * _LIMIT

_Familiarity = Annotated[float, Field(ge=-_LIMIT, le=_LIMIT, allow_inf_nan=False)]
_Sample = Annotated[tuple[_Familiarity, ...], Field(min_length=1, max_length=10_000)]


class FitCalibration(BaseModel):
    """The familiarity of held-out text: `samples[i]` is for texts of about 2**i tokens."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    samples: Annotated[tuple[_Sample, ...], Field(min_length=1, max_length=40)]

    @classmethod
    def learn(cls, predictor: Predictor, held_out: Counted) -> Self | None:
        """None for too few documents. They must have shaped neither topics nor vocabulary."""
        held_out = _by_bag(held_out)
        usable = np.flatnonzero(held_out.n_known)
        if len(usable) < MIN_DOCUMENTS:
            return None
        longest = np.quantile(held_out.n_tokens[usable], 0.95)
        samples = []
        for step in range(math.ceil(math.log2(longest)) + 1):
            texts = _of_like_length(held_out, usable, 2**step)
            values, _ = _familiarity(predictor, texts, predictor.infer_plain(texts.bags))
            samples.append(tuple(np.sort(values).round(3).tolist()))
        return cls(samples=tuple(samples))

    def scores(self, predictor: Predictor, counted: Counted, posterior: Posterior) -> Floats:
        """From 0 to 1 for each text: the share of held-out texts of its length that fit worse."""
        parameters = predictor.parameters
        if parameters.main_topics and not parameters.tags_several:  # or else it is plain already
            posterior = predictor.infer_plain(counted.bags)
        ranks = on_backend(_ranks, predictor.backend)
        return ranks(
            len(self.samples), *self._curves(), *_familiarity(predictor, counted, posterior)
        )

    @cached_property
    def _curves(self) -> Callable[[], tuple[Floats, Floats]]:
        """Every length's curve from familiarity to rank, end to end, so one look-up serves all."""
        values, ranks = zip(*map(_rank_curve, self.samples), strict=True)
        shifted = [curve + _SPACING * step for step, curve in enumerate(values)]
        curves = np.concatenate(shifted), np.concatenate(ranks)
        return lambda: curves  # bare arrays here would break pydantic's test of equality


def fit_scores(
    calibration: FitCalibration | None, predictor: Predictor, counted: Counted, posterior: Posterior
) -> Floats:
    """NaN without a calibration, except for a text of which almost no word is known."""
    if calibration is None:
        scores = np.full(len(counted.n_known), np.nan)
    else:
        scores = calibration.scores(predictor, counted, posterior)
    on_backend(_lower_where_few_are_known, predictor.backend)(
        scores, counted.n_known, counted.n_tokens
    )
    return scores


def warm_up() -> None:
    """Compile or load the kernels, so that no request waits for them."""
    bags, one, count = Bags.from_matrix(np.ones((1, 1))), np.ones(1), np.ones(1, np.int64)
    familiarity, lengths = _per_token(bags.indptr, bags.counts, count, one, one, 1.0)
    scores = _ranks(1, *_rank_curve((0.0,)), familiarity, lengths)
    _lower_where_few_are_known(scores, count, count)


def _by_bag(counted: Counted) -> Counted:
    """Lengths as the likelihood has them: with the words that count beside a phrase."""
    n_known = counted.bags.lengths().astype(np.int64)
    return Counted(counted.bags, counted.n_tokens - counted.n_known + n_known, n_known)


def _rank_curve(sample: tuple[float, ...]) -> tuple[Floats, Floats]:
    """Points on a continuous curve from familiarity to rank. Ties share their middle rank."""
    values, ties = np.unique(sample, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2) / (len(sample) + 1)
    # Past the extremes the rank runs out gradually, which keeps poor fits in order.
    reach, edge = max(np.ptp(values) / 2, 0.01), 0.45 * _SPACING
    points = np.r_[-edge, values[0] - reach, values, values[-1] + reach, edge]
    return points, np.r_[0, 0, ranks, 1, 1]


def _familiarity(
    predictor: Predictor, counted: Counted, posterior: Posterior
) -> tuple[Floats, Floats]:
    """A token's mean gain from the topics over bare word frequencies, plus some of its likelihood.

    Foreign text has words that no topic brings together, and words that are rare or unknown.
    Each text's length comes with it.
    """
    bags, n_unknown = counted.bags, counted.n_tokens - counted.n_known
    likelihoods = posterior.log_likelihood, predictor.prior_log_likelihood(bags)
    surprise = math.log(_UNKNOWN_RARITY * predictor.n_words)
    per_token = on_backend(_per_token, predictor.backend)
    return per_token(bags.indptr, bags.counts, n_unknown, *likelihoods, surprise)


# These are compiled because, for one text, NumPy's calls would take longer than its inference.
@kernel
def _per_token(
    indptr: NDArray[np.int64],
    counts: NDArray[np.float32],
    n_unknown: NDArray[np.int64],
    in_topics: Floats,
    by_frequency: Floats,
    surprise: float,
) -> tuple[Floats, Floats]:
    means, lengths = np.empty(len(n_unknown)), np.empty(len(n_unknown))
    for d in range(len(n_unknown)):
        length = np.float64(n_unknown[d])
        for at in range(indptr[d], indptr[d + 1]):
            length += counts[at]
        lengths[d] = max(length, 1.0)
        likelihood = in_topics[d] - surprise * n_unknown[d]
        means[d] = (in_topics[d] - by_frequency[d] + _PROBABILITY_WEIGHT * likelihood) / lengths[d]
    return means, lengths


@kernel
def _ranks(
    n_curves: int, points: Floats, heights: Floats, familiarity: Floats, lengths: Floats
) -> Floats:
    """Between the ranks on the curves of the two nearest lengths."""
    ranks = np.zeros(len(lengths))
    for d in range(len(lengths)):
        place = min(np.log2(lengths[d]), n_curves - 1)
        for curve in range(int(place), min(int(place) + 2, n_curves)):
            point = familiarity[d] + _SPACING * curve
            at = min(max(int(np.searchsorted(points, point)), 1), len(points) - 1)
            part = (point - points[at - 1]) / (points[at] - points[at - 1])
            rank = heights[at - 1] + part * (heights[at] - heights[at - 1])
            ranks[d] += (1 - abs(place - curve)) * rank
    return ranks


@kernel
def _lower_where_few_are_known(
    scores: Floats, n_known: NDArray[np.int64], n_tokens: NDArray[np.int64]
) -> None:
    for d in range(len(scores)):
        if n_known[d] <= _FEW_KNOWN * n_tokens[d] and not scores[d] < LOW_FIT:
            scores[d] = _FEW_KNOWN * n_known[d] / max(n_tokens[d], 1)  # under LOW_FIT


def _of_like_length(held_out: Counted, usable: NDArray[np.intp], length: int) -> Counted:
    """The documents nearest in length, with the longer ones thinned to it at random."""
    ratios = held_out.n_tokens[usable] / length
    too_short = ratios < _SHORTEST_PEER
    n_peers = min(max(int((~too_short).sum()), _FEWEST_PEERS), _MOST_PEERS)
    nearest = usable[np.lexsort((abs(np.log(ratios)), too_short))[:n_peers]]
    bags, n_tokens = held_out.bags.take(nearest), held_out.n_tokens[nearest]
    random = np.random.default_rng(length)
    for d in np.flatnonzero(n_tokens > length).tolist():
        _, counts = bags.document(d)
        tokens = np.append(counts, n_tokens[d] - counts.sum()).astype(np.int64).clip(0)
        counts[:] = random.multivariate_hypergeometric(tokens, length)[:-1]
        n_tokens[d] = length
    bags = bags.with_counts(bags.counts)
    n_known = bags.lengths().astype(np.int64)
    # Texts with no known word get no score, so they are no one's peers while there are others.
    scored = np.flatnonzero(n_known) if n_known.any() else np.arange(len(n_known))
    return Counted(bags.take(scored), n_tokens[scored], n_known[scored])
