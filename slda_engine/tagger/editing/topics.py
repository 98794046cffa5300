"""Merging and dissolving topics, and moving texts between them."""

from collections.abc import Sequence

import numpy as np

from slda_engine.clustering import Clusters
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.parameters import Indices, Mask
from slda_engine.progress import no_tick
from slda_engine.tagger.editing.corrections import Targets, refit_or_refuse, unchanged_targets
from slda_engine.tagger.editing.draft import Draft, Refused
from slda_engine.tagger.editing.words import with_rules_applied
from slda_engine.tagger.spreading import LabelSpreader

# How firmly a text holds its place in a topic that a person has just corrected.
_OPEN_WEIGHT = 0.02
_MOST_LOST = 0.98  # of a word, so that a topic which loses every text still has words

_LEAST_SPREAD = 20  # assigned rows: fewer are particular cases, and no sample of the corpus
_MOST_TEXTS = 4000  # neighbours take quadratic time, and the rest follow what is learned from these
_MODEL_WORTH = 6  # in examples of a topic. Rows under review are seldom typical ones
_SPREAD_WEIGHT = 0.5


def merge(draft: Draft, topics: Sequence[int]) -> Draft:
    """The first takes the others."""
    first, owners = topics[0], draft.parts.owners
    edited = draft.changed(owners=np.where(np.isin(owners, topics), np.int32(first), owners))
    edited = with_rules_applied(
        edited.with_assigned(np.where(np.isin(draft.assigned, topics), first, draft.assigned))
    )
    targets = unchanged_targets(draft, edited, np.array(topics))
    # Its documents are held too, or keeping the others out could push them out as well.
    kept = np.where(np.isin(draft.top, topics) & (draft.assigned < 0), first, targets.kept)
    return refit_or_refuse(edited, targets._replace(kept=kept))


def dissolve(draft: Draft, topic: int) -> Draft:
    if (~draft.parameters.emptied).sum() == 1:
        raise Refused("it is the model's last topic.")
    parts, owners, rules = draft.parts_in(topic), draft.parts.owners, draft.parts.word_rules
    edited = draft.with_background(np.sum([draft.tokens(part) for part in parts], axis=0))
    edited = edited.without(parts).changed(
        owners=np.where(owners == topic, np.arange(len(owners), dtype=np.int32), owners),
        word_rules=rules[~np.isin(rules[:, 0], np.flatnonzero(owners == topic))],
    )
    edited = with_rules_applied(
        edited.with_assigned(np.where(draft.assigned == topic, -1, draft.assigned))
    )
    return refit_or_refuse(edited, unchanged_targets(draft, edited, np.array([topic])))


def assign(draft: Draft, topics: Clusters) -> Draft:
    """`topics` has the new topic of each text, or -1."""
    rows = np.flatnonzero(topics >= 0)
    moved = rows[draft.theta[rows].argmax(axis=1) != topics[rows]]
    edited = with_their_words(draft, np.where(np.isin(np.arange(len(topics)), moved), topics, -1))
    edited = edited.with_assigned(np.where(topics < 0, draft.assigned, topics))
    touched = np.union1d(topics[rows], draft.top[rows])
    targets = unchanged_targets(draft, edited, touched)
    targets.weights[targets.kept < 0] = _OPEN_WEIGHT
    if len(rows) >= _LEAST_SPREAD and len(moved):
        _spread_assigned(draft, edited, targets)
    wanted = np.where(edited.assigned < 0, targets.mixes.argmax(axis=1), edited.assigned)
    return refit_or_refuse(
        without_their_words(edited, draft.top, wanted != draft.top), targets, touched
    )


def without_their_words(draft: Draft, topics: Clusters, is_leaving: Mask) -> Draft:
    """A topic loses as much of each word as the texts that leave it had. `topics` are theirs."""
    counts, tokens = draft.texts.counts, {}
    for topic in np.unique(topics[is_leaving]).tolist():
        is_own = topics == topic
        lost = (is_own & is_leaving) @ counts / np.maximum(is_own @ counts, 1)
        for part in draft.parts_in(topic).tolist():
            tokens[part] = draft.tokens(part) * (1 - _MOST_LOST * lost)
    return with_rules_applied(draft.with_tokens(tokens))


def with_their_words(draft: Draft, topics: Clusters) -> Draft:
    """Each text's words join its topic, so that they can explain its tag."""
    tokens = {}
    for topic in np.unique(topics[topics >= 0]).tolist():
        rows, parts = np.flatnonzero(topics == topic), draft.parts_in(topic)
        nearest = parts[draft.posterior.theta[rows][:, parts].argmax(axis=1)]
        for part in np.unique(nearest).tolist():
            added = draft.texts.counts[rows[nearest == part]].sum(axis=0)
            tokens[part] = draft.tokens(part) + added
    return with_rules_applied(draft.with_tokens(tokens))


def _spread_assigned(before: Draft, after: Draft, targets: Targets) -> None:
    """Changes the targets of the texts near many assigned rows, as if those had been labels."""
    rows = _sample(after, targets)
    assigned, mixes = after.assigned[rows], before.posterior.theta[rows].astype(np.float32)
    # By part, or a merged topic would be taken for one cluster and lose its outlying halves.
    is_own = (before.parts.owners == assigned[:, None]) & (before.parts.sizes > 0)
    parts = np.where(assigned < 0, -1, np.where(is_own, mixes, -1).argmax(axis=1))
    mixes[:, before.parts.sizes == 0] = 0
    evidence = Evidence.of(after.texts.counts[rows], after.texts.vectors[rows], labels=parts)
    graph = Graph(evidence, len(np.unique(after.top[rows])))
    spreader = LabelSpreader(evidence, graph, 0)
    beliefs = spreader.beliefs(parts, mixes, no_tick, _MODEL_WORTH, is_typical=False)
    targets.mixes[rows], targets.weights[rows] = beliefs @ before.ownership, _SPREAD_WEIGHT


def _sample(draft: Draft, targets: Targets) -> Indices:
    """Of the open texts, with up to half of the places for the assigned."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(targets.kept < 0))
    is_assigned = draft.assigned[rows] >= 0
    is_first = is_assigned & (np.cumsum(is_assigned) <= _MOST_TEXTS // 2)
    return rows[np.argsort(~is_first, kind="stable")[:_MOST_TEXTS]]
