"""Fits a model's corrections, so that texts go where an edit wants them and the rest stay."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from slda_engine.clustering import Clusters
from slda_engine.geometry import Points
from slda_engine.parameters import Corrections, Floats, Indices, Mask
from slda_engine.tagger.editing.draft import ALL_TOPICS, Draft, Refused, with_rows
from slda_engine.tagger.learning import learn
from slda_engine.tagger.mentions import ReadPassages, firsts_of

# The share of other topics' rows that may move: more is repaired, and much more is refused.
_REPAIRED_ABOVE, _REFUSED_ABOVE = 0.015, 0.03
_REPAIRS = 5
_NO_TOPICS = np.array([], np.intp)
_STRAY_WEIGHT = 4.0  # multiplies a text's weight each time that it strays
_ASSIGNED_WEIGHT = 4.0
_ITERATIONS = 30
# The spread of the Gaussian priors on a step's weights, each in its feature's unit.
_VECTOR_SPREAD, _WORD_SPREAD, _BIAS_SPREAD = 3.0, 1.0, 0.3
_WORD_SPREAD_WITHOUT_VECTORS = 2.0
_MOST_WEIGHTS = 100_000  # of words x parts, which bounds the time and the model's growth
_LEAST_WEIGHT = 0.02  # in nats: a smaller one is not stored
_NEAR = 0.02  # a text with less of the changing topics than this is learned from only if it strays
_FAR_TEXTS = 1500  # a sample of those texts, which stands for the others


class Targets(NamedTuple):
    """What an edit wants for each text of a draft."""

    mixes: Floats  # D x K: the mix that it should get
    weights: Floats  # D: how much that matters
    kept: Clusters  # D: the top topic that it must not lose, or -1


def unchanged_targets(before: Draft, after: Draft, touched: Indices) -> Targets:
    """Texts of the `touched` topics stay as they are in `after`, and the others as they were."""
    is_kept = ~np.isin(before.top, touched) & (after.assigned < 0)
    kept, mixes = np.where(is_kept, before.top, -1), after.theta.copy()
    strays = np.flatnonzero(is_kept & (after.top != kept))
    mixes[strays] = 0
    mixes[strays, : before.n_topics] = before.theta[strays]
    mixes[:, after.parameters.emptied] = 0
    mixes /= np.maximum(mixes.sum(axis=1, keepdims=True), 1e-30)
    return Targets(mixes, np.ones(len(kept)), kept)


def refit_or_refuse(draft: Draft, targets: Targets, topics: Indices = _NO_TOPICS) -> Draft:
    """As `refit`, but refuses if too many texts still have a wrong topic."""
    refitted = refit(draft, targets, topics)
    _refuse_if_many(_share_lost(refitted, targets))
    return refitted


def keeping_others(before: Draft, after: Draft, touched: Indices) -> Draft:
    """`after`, refitted so that the topics that are not `touched` keep their rows."""
    if after.parameters.tags_several:
        return holding_tags(before, after, touched)
    return refit_or_refuse(after, unchanged_targets(before, after, touched))


def holding_tags(before: Draft, after: Draft, touched: Indices) -> Draft:
    """For several tags. Each other topic that has lost rows learns to take them back."""
    copies = before.texts.copies[firsts_of(before.texts.rows)]
    had = np.pad(before.tags, ((0, 0), (0, after.n_topics - before.n_topics)))
    had[:, touched] = False
    sizes, weights = copies @ had, np.zeros(had.shape, np.float32)
    for repair in range(_REPAIRS + 1):
        is_lost = had & ~after.tags
        topics = np.flatnonzero(copies @ is_lost > _REPAIRED_ABOVE * sizes)
        if not len(topics) or repair == _REPAIRS:
            break
        weights[is_lost] = np.maximum(_STRAY_WEIGHT * weights[is_lost], 1)
        after = learned(after, weights, topics)
    _refuse_if_many((copies @ is_lost).sum() / max(sizes.sum(), 1))
    return after


def learned(
    draft: Draft,
    decisions: Points,
    topics: Indices,
    alone: Indices | None = None,
    hold: Floats | float = 1.0,
) -> Draft:
    """For several tags. Decisions are on rows, or on passages if it learns from some `alone`."""
    read = draft.read
    if alone is not None:
        own = read.vectors[alone], read.theta[alone], read.is_slab[alone]
        read = ReadPassages(np.arange(len(alone)), read.bags.take(alone), *own)
        decisions = decisions[alone]
    parameters = learn(draft.parameters, read, decisions, topics, hold)
    parts = parameters.corrections
    assert parts is not None
    rows = {}
    for part in draft.parts_in(topics).tolist():
        if len(words := np.union1d(banned(parts, part), banned(parts, parts.owners[part]))):
            rows[part] = parts.word_weights[part].toarray()
            rows[part][words] = 0
    parts = replace(parts, word_weights=with_rows(parts.word_weights, rows))
    return draft.with_same_mixes(parameters.corrected(parts), draft.assigned)


def _refuse_if_many(share: float) -> None:
    if share > _REFUSED_ABOVE:
        raise Refused(
            f"it would move {share:.0%} of the other topics' documents, and an edit may move "
            f"{_REFUSED_ABOVE:.0%}. Make a smaller edit, or train a new model."
        )


def refit(draft: Draft, targets: Targets, topics: Indices) -> Draft:
    """Fit the weights of `topics` to the targets, then bring back the texts that moved wrongly."""
    mixes, weights, kept = targets.mixes.copy(), targets.weights.copy(), targets.kept
    if len(assigned := np.flatnonzero(draft.assigned >= 0)):
        mixes[assigned] = np.eye(draft.n_topics)[draft.assigned[assigned]]
        weights[assigned] = _ASSIGNED_WEIGHT
    refitted = _learn(draft, mixes, weights, topics) if len(topics) else draft
    for _ in range(_REPAIRS):
        strays = np.flatnonzero((kept >= 0) & (refitted.top != kept))
        if _share_lost(refitted, targets) <= _REPAIRED_ABOVE:
            return refitted
        weights[strays] = _STRAY_WEIGHT * np.maximum(weights[strays], 1)
        mixes[strays] *= 0.7
        mixes[strays, kept[strays]] += 0.3
        # It is enough to hold back the topics that took them.
        topics = np.union1d(topics, refitted.top[strays])
        refitted = _learn(refitted, mixes, weights, topics)
    return refitted


def _share_lost(draft: Draft, targets: Targets) -> float:
    """A merged topic's own rows are counted apart, or their number would hide the others' loss."""
    is_merged = np.bincount(draft.parts.owners, minlength=draft.n_topics)[targets.kept] > 1
    copies, is_lost = draft.texts.copies * (targets.kept >= 0), draft.top != targets.kept
    return float(
        max(
            copies[group] @ is_lost[group] / max(copies[group].sum(), 1)
            for group in (is_merged, ~is_merged)
        )
    )


def banned(corrections: Corrections, part: int) -> Indices:
    """The words that were removed from a part."""
    parts, words, has = corrections.word_rules.T
    is_removed = (has == 0) & np.isin(parts, (ALL_TOPICS, part))
    is_added = (has == 1) & (corrections.owners[parts] == corrections.owners[part])
    return np.setdiff1d(words[is_removed], words[is_added]).astype(np.intp)


def _learn(draft: Draft, mixes: Floats, weights: Floats, topics: Indices) -> Draft:
    """Multinomial logistic regression from the present mix on. All other parts are one class."""
    from scipy.optimize import minimize  # slow to import, and serving never needs it

    parts = draft.parts_in(topics)
    owners, theta = draft.parts.owners[parts], draft.posterior.theta
    rows, weights = _chosen(theta[:, parts].sum(axis=1) + mixes[:, owners].sum(axis=1), weights)
    theta, weights = theta[rows], weights[:, None].astype(np.float32)
    others = np.delete(theta, parts, axis=1).sum(axis=1, keepdims=True)
    start = np.log(np.hstack([theta[:, parts], others]) + 1e-30).astype(np.float32)
    # A topic's target is met by its parts together.
    numbers, groups = np.unique(owners, return_inverse=True)
    groups = np.append(groups, len(numbers))
    adding = csr_array(np.eye(len(numbers) + 1, dtype=np.float32)[groups])
    wanted = mixes[rows][:, numbers]
    wanted = np.hstack([wanted, (1 - wanted.sum(axis=1, keepdims=True)).clip(0)])
    wanted = (weights * wanted).astype(np.float32)

    main = draft.parameters.main_topics
    centred = draft.texts.vectors[rows] - (main.centre if main else 0)
    dense = np.hstack([_VECTOR_SPREAD * centred, np.full((len(rows), 1), _BIAS_SPREAD)], dtype="f")
    words, spreads, sparse = _word_features(draft, rows, weights[:, 0], len(parts))
    is_allowed = np.column_stack([~np.isin(words, banned(draft.parts, part)) for part in parts])

    def unpack(flat: Floats) -> tuple[Points, Points]:
        steps = flat.reshape(-1, len(parts)).astype(np.float32)
        return steps[: dense.shape[1]], steps[dense.shape[1] :]

    def cost(flat: Floats) -> tuple[float, Floats]:
        of_dense, of_words = unpack(flat)
        scores = start.copy()
        scores[:, :-1] += dense @ of_dense + sparse @ of_words
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-60))
        mix = odds / odds.sum(axis=1, keepdims=True)
        sums = mix @ adding
        errors = (mix * (weights - (wanted / sums)[:, groups]))[:, :-1]
        slopes = np.vstack([dense.T @ errors, is_allowed * (sparse.T @ errors)])
        loss = flat @ flat / 2 - (wanted * np.log(sums)).sum(dtype=np.float64)
        return loss, slopes.ravel() + flat

    zeros = np.zeros((dense.shape[1] + len(words)) * len(parts))
    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    of_dense, of_words = unpack(
        minimize(cost, zeros, jac=True, method="L-BFGS-B", options=options).x
    )
    bias, directions = draft.parts.bias.copy(), draft.parts.directions.copy()
    bias[parts] += _BIAS_SPREAD * of_dense[-1]
    directions[parts] += _VECTOR_SPREAD * of_dense[:-1].T
    changed = {}
    for part, steps in zip(parts.tolist(), of_words.T, strict=True):
        row = draft.parts.word_weights[[part]].toarray()[0]
        row[words] += spreads * steps
        changed[part] = row * (abs(row) >= _LEAST_WEIGHT)
    word_weights = with_rows(draft.parts.word_weights, changed)
    return draft.changed(bias=bias, directions=directions, word_weights=word_weights)


def _chosen(nearness: Floats, weights: Floats) -> tuple[Indices, Floats]:
    """The texts to learn from, and their weights."""
    is_far: Mask = (nearness < _NEAR) & (weights <= 1)
    stride = 1 + int(is_far.sum()) // _FAR_TEXTS
    rows = np.flatnonzero(~is_far | (np.cumsum(is_far) % stride == 0))
    return rows, np.where(is_far, stride * weights, weights)[rows]


def _word_features(
    draft: Draft, rows: Indices, weights: Floats, n_parts: int
) -> tuple[Indices, Floats, csr_array]:
    """The words that get weights, the spread of each one's prior, and the texts' features."""
    counts = draft.texts.counts[rows]
    uses = weights @ counts.sign()
    words = np.sort(np.argsort(-uses, kind="stable")[: _MOST_WEIGHTS // n_parts])
    words = words[uses[words] > 0]
    rarity = np.log(1 + len(draft.assigned) / draft.texts.counts.count_nonzero(axis=0)[words])
    spread = _WORD_SPREAD if draft.parameters.n_dimensions else _WORD_SPREAD_WITHOUT_VECTORS
    spreads = spread * rarity / np.average(rarity, weights=uses[words])
    features = counts[:, words] * spreads / np.sqrt(np.maximum(counts.sum(axis=1), 1))[:, None]
    return words, spreads, csr_array(features, dtype=np.float32)
