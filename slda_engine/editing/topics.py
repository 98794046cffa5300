"""Merging and dissolving topics, and moving texts between them."""

from collections.abc import Sequence

import numpy as np

from slda_engine.clustering import Clusters
from slda_engine.editing.draft import Draft, Mask, Refused
from slda_engine.editing.learning import teach, unchanged
from slda_engine.editing.spreading import LEAST_ROWS, spread
from slda_engine.editing.words import obeying

# How firmly a text holds its place in a topic that a person has just corrected.
_OPEN_WEIGHT = 0.02
_MOST_LOST = 0.98  # of a word, so that a topic which loses every text still has words
_NO_TOPICS = np.array([], np.intp)


def merge(draft: Draft, topics: Sequence[int]) -> Draft:
    """The first takes the others."""
    first, owners = topics[0], draft.parts.owners
    edited = draft.changed(owners=np.where(np.isin(owners, topics), np.int32(first), owners))
    edited = obeying(
        edited.with_assigned(np.where(np.isin(draft.assigned, topics), first, draft.assigned))
    )
    lesson = unchanged(draft, edited, np.array(topics))
    # Its documents are held too, or keeping the others out could push them out as well.
    kept = np.where(np.isin(draft.top, topics) & (draft.assigned < 0), first, lesson.kept)
    return teach(edited, lesson._replace(kept=kept), _NO_TOPICS)


def dissolve(draft: Draft, topic: int) -> Draft:
    if (~draft.parameters.emptied).sum() == 1:
        raise Refused("it is the model's last topic.")
    parts, owners, rules = draft.parts_in(topic), draft.parts.owners, draft.parts.word_rules
    edited = draft.with_background(np.sum([draft.tokens(part) for part in parts], axis=0))
    edited = edited.without(parts).changed(
        owners=np.where(owners == topic, np.arange(len(owners), dtype=np.int32), owners),
        word_rules=rules[~np.isin(rules[:, 0], np.flatnonzero(owners == topic))],
    )
    edited = obeying(edited.with_assigned(np.where(draft.assigned == topic, -1, draft.assigned)))
    return teach(edited, unchanged(draft, edited, np.array([topic])), _NO_TOPICS)


def assign(draft: Draft, topics: Clusters) -> Draft:
    """`topics` has the new topic of each text, or -1."""
    rows = np.flatnonzero(topics >= 0)
    moved = rows[draft.theta[rows].argmax(axis=1) != topics[rows]]
    edited = with_their_words(draft, np.where(np.isin(np.arange(len(topics)), moved), topics, -1))
    edited = edited.with_assigned(np.where(topics < 0, draft.assigned, topics))
    touched = np.union1d(topics[rows], draft.top[rows])
    lesson = unchanged(draft, edited, touched)
    lesson.weights[lesson.kept < 0] = _OPEN_WEIGHT
    if len(rows) >= LEAST_ROWS and len(moved):
        spread(draft, edited, lesson)
    wanted = np.where(edited.assigned < 0, lesson.targets.argmax(axis=1), edited.assigned)
    return teach(without_their_words(edited, draft.top, wanted != draft.top), lesson, touched)


def without_their_words(draft: Draft, topics: Clusters, is_leaving: Mask) -> Draft:
    """A topic loses as much of each word as the texts that leave it had. `topics` are theirs."""
    counts, tokens = draft.texts.counts, {}
    for topic in np.unique(topics[is_leaving]).tolist():
        is_own = topics == topic
        lost = (is_own & is_leaving) @ counts / np.maximum(is_own @ counts, 1)
        for part in draft.parts_in(topic).tolist():
            tokens[part] = draft.tokens(part) * (1 - _MOST_LOST * lost)
    return obeying(draft.with_tokens(tokens))


def with_their_words(draft: Draft, topics: Clusters) -> Draft:
    """Each text's words join its topic, so that they can explain its tag."""
    tokens = {}
    for topic in np.unique(topics[topics >= 0]).tolist():
        rows, parts = np.flatnonzero(topics == topic), draft.parts_in(topic)
        nearest = parts[draft.posterior.theta[rows][:, parts].argmax(axis=1)]
        for part in np.unique(nearest).tolist():
            tokens[part] = draft.tokens(part) + draft.texts.counts[rows[nearest == part]].sum(
                axis=0
            )
    return obeying(draft.with_tokens(tokens))
