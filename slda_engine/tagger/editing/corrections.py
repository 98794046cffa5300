"""Fits a model's corrections, so that texts go where an edit wants them and the rest stay."""

from typing import NamedTuple

import numpy as np

from slda_engine.clustering import Clusters
from slda_engine.geometry import Points
from slda_engine.parameters import Corrections, Floats, Indices
from slda_engine.tagger.editing.draft import ALL_TOPICS, Draft, Refused
from slda_engine.tagger.learning import AS_IT_IS, learn
from slda_engine.tagger.mentions import ReadPassages, firsts_of

# The share of other topics' rows that may move: more is repaired, and much more is refused.
_REPAIRED_ABOVE, _REFUSED_ABOVE = 0.015, 0.03
_REPAIRS = 5
_NO_TOPICS = np.array([], np.intp)
_STRAY_WEIGHT = 4.0  # multiplies a text's weight each time that it strays
_ASSIGNED_WEIGHT = 4.0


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


def holding_tags(before: Draft, after: Draft, touched: Indices, *, may_gain: bool = True) -> Draft:
    """For several tags. Each other topic that has lost rows learns to take them back.

    Unless it `may_gain`, it also learns to give up those that it has gained.
    """
    copies = before.texts.copies[firsts_of(before.texts.rows)]
    had = np.pad(before.tags, ((0, 0), (0, after.n_topics - before.n_topics)))
    had[:, touched] = False
    sizes, weights = copies @ had, np.zeros(had.shape, np.float32)
    for repair in range(_REPAIRS + 1):
        is_lost = had & ~after.tags
        is_moved = is_lost if may_gain else (had != after.tags) & (sizes > 0)
        topics = np.flatnonzero(copies @ is_moved > _REPAIRED_ABOVE * sizes)
        if not len(topics) or repair == _REPAIRS:
            break
        weights[is_moved] = np.maximum(_STRAY_WEIGHT * weights[is_moved], 1)
        after = learned(after, np.where(had, weights, -weights), topics)
    _refuse_if_many((copies @ is_lost).sum() / max(sizes.sum(), 1))
    return after


def learned(
    draft: Draft, decisions: Points, topics: Indices, alone: Indices | None = None
) -> Draft:
    """For several tags. A decision is a weight: positive to have a topic, negative to lack it."""
    wanted = np.where(decisions, decisions > 0, AS_IT_IS)
    return fitted(draft, topics, wanted, np.where(decisions, abs(decisions), 1), alone)


def fitted(
    draft: Draft, topics: Indices, wanted: Floats, weights: Floats, alone: Indices | None = None
) -> Draft:
    """Every edit learns by this: from rows, or else from the passages in `alone`."""
    read = draft.read
    if alone is not None:
        own = read.vectors[alone], read.theta[alone], read.is_slab[alone]
        read = ReadPassages(np.arange(len(alone)), read.bags.take(alone), *own)
        wanted, weights = wanted[alone], weights[alone]

    def banned_in(topic: int) -> Indices:
        return np.concatenate([banned(draft.parts, n) for n in (topic, *draft.parts_in(topic))])

    parameters = learn(draft.predictor, read, topics, wanted, weights, banned_in)
    if parameters.tags_several:
        return draft.with_same_mixes(parameters, draft.assigned)
    return Draft(parameters, draft.texts, draft.assigned, draft.backend)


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
    refitted = fitted(draft, topics, mixes, weights[:, None]) if len(topics) else draft
    for _ in range(_REPAIRS):
        strays = np.flatnonzero((kept >= 0) & (refitted.top != kept))
        if _share_lost(refitted, targets) <= _REPAIRED_ABOVE:
            return refitted
        weights[strays] = _STRAY_WEIGHT * np.maximum(weights[strays], 1)
        mixes[strays] *= 0.7
        mixes[strays, kept[strays]] += 0.3
        # It is enough to hold back the topics that took them.
        topics = np.union1d(topics, refitted.top[strays])
        refitted = fitted(refitted, topics, mixes, weights[:, None])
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
