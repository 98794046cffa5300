"""Splitting a topic, by the search that finds main topics, among its texts alone."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from slda_engine.discover.graph import Evidence
from slda_engine.parameters import Floats, Indices, Mask
from slda_engine.progress import no_tick
from slda_engine.tagger.editing.corrections import refit_or_refuse, unchanged_targets
from slda_engine.tagger.editing.draft import Draft, Refused
from slda_engine.tagger.editing.words import with_rules_applied
from slda_engine.tagger.main_topics import find_main_topics
from slda_engine.threads import Pool

_LEAST_TEXTS = 2  # in each part
_MOST_TEXTS = 1500  # the search reads so many, and the rest follow what is learned from them
_CLEAR_LEAD, _CLOSE_WEIGHT = 3.0, 3.0
_LEAST_SHARE = 0.25  # of its fair share of a word, below which a part does not get the word


def split(
    draft: Draft,
    topic: int,
    n_parts: int,
    wording_of: Callable[[Indices], csr_array | None],
    is_labelled: Mask,
) -> Draft:
    """The part with the most labelled texts keeps the number, or else the largest.

    `wording_of` gives further features of some texts.
    """
    members = np.flatnonzero(draft.top == topic)
    if len(members) < _LEAST_TEXTS * n_parts:
        raise Refused(
            f"it has {len(members)} distinct texts, and {n_parts} parts need "
            f"{_LEAST_TEXTS * n_parts}."
        )
    rows = members[np.random.default_rng(0).permutation(len(members))[:_MOST_TEXTS]]
    beliefs = _cut(draft, rows, n_parts, wording_of(rows))
    numbers = np.r_[topic, draft.n_topics + np.arange(n_parts - 1)]
    # A person chose the whole topic for these, not its first part.
    is_given = draft.assigned == topic
    cut = np.full(len(is_given), -1)
    cut[rows] = numbers[beliefs.argmax(axis=1)]
    edited = _divided(draft, topic, numbers, rows, beliefs)
    edited = edited.with_assigned(np.where(is_given, cut, draft.assigned))

    targets = unchanged_targets(draft, edited, np.array([topic]))
    # The topic's share of every text is divided, as far as the parts' words tell how.
    within = edited.theta[:, numbers] + 1e-30
    within[rows] = beliefs**2
    # A doubt between the parts is no reason to lose a text to another topic.
    rivals = np.delete(draft.theta, topic, axis=1).max(axis=1, initial=0)
    is_close = (draft.top == topic) & (draft.theta[:, topic] < _CLEAR_LEAD * rivals)
    within[is_close] = np.eye(n_parts)[within[is_close].argmax(axis=1)]
    targets.weights[is_close] = _CLOSE_WEIGHT
    targets.mixes[:, : draft.n_topics] = draft.theta
    targets.mixes[:, numbers] = draft.theta[:, [topic]] * within / within.sum(axis=1)[:, None]
    edited = _largest_first(
        refit_or_refuse(edited, targets, numbers), numbers, is_given & is_labelled
    )

    nearest = numbers[edited.theta[:, numbers].argmax(axis=1)]
    edited = edited.with_assigned(np.where(is_given, nearest, draft.assigned))
    if not np.isin(numbers, edited.top).all():
        raise Refused(_too_alike(n_parts))
    return edited


def _cut(draft: Draft, rows: Indices, n_parts: int, wording: csr_array | None) -> Floats:
    """Rows x parts, the largest part first."""
    counts = draft.texts.counts[rows]
    counts = counts[:, np.unique(counts.indices)]
    evidence = Evidence.of(counts, draft.texts.vectors[rows], wording)
    with Pool(1) as pool:
        found = find_main_topics(evidence, n_parts, 0, 0, pool, no_tick)
    beliefs = np.empty((len(rows), n_parts))
    beliefs[found.sample] = found.beliefs
    sizes = np.bincount(beliefs.argmax(axis=1), draft.texts.copies[rows], n_parts)
    if not sizes.all():
        raise Refused(_too_alike(n_parts))
    return beliefs[:, np.argsort(-sizes, kind="stable")]


def _divided(draft: Draft, topic: int, numbers: Indices, rows: Indices, beliefs: Floats) -> Draft:
    """Each of the topic's words is shared out as the parts' texts use it."""
    old, members = draft.parts_in(topic), np.eye(len(numbers))[beliefs.argmax(axis=1)]
    uses = (draft.texts.counts[rows].T @ members).T
    shares = uses.sum(axis=1) / uses.sum()
    uses[:, ~uses.any(axis=0)] = shares[:, None]
    uses[uses < _LEAST_SHARE * shares[:, None] * uses.sum(axis=0)] = 0
    tokens = np.sum([draft.tokens(part) for part in old], axis=0) * uses / uses.sum(axis=0)

    blends = np.zeros((len(numbers), draft.n_topics))
    blends[:, old] = members.T @ draft.posterior.theta[rows][:, old] + 1e-30
    blends /= blends.sum(axis=1, keepdims=True)
    edited = draft.with_blends(numbers, blends, shares * len(old))
    edited = edited.without(np.setdiff1d(old, topic))
    rules = draft.parts.word_rules
    removals = rules[(rules[:, 0] == topic) & (rules[:, 2] == 0), 1:]
    inherited = [(number, *rule) for number in numbers[1:] for rule in removals]
    edited = edited.changed(word_rules=np.vstack([rules, *inherited], dtype=np.int32))
    return with_rules_applied(edited.with_tokens(dict(zip(numbers.tolist(), tokens, strict=True))))


def _largest_first(draft: Draft, numbers: Indices, is_labelled: Mask) -> Draft:
    """Numbers the parts again, since what was learned may differ a little from the cut."""
    top = np.where(np.isin(draft.top, numbers), draft.theta.argmax(axis=1), draft.top)
    sizes = np.bincount(top, draft.texts.copies, draft.n_topics)[numbers]
    n_labelled = np.bincount(top[is_labelled], minlength=draft.n_topics)[numbers]
    places = np.lexsort((-sizes, -n_labelled))
    if not places[0]:
        return draft
    order = np.eye(draft.n_topics)[numbers[places]]
    return with_rules_applied(draft.with_blends(numbers, order, np.ones(len(numbers))))


def _too_alike(n_parts: int) -> str:
    return f"its texts are too alike for {n_parts} parts. Try fewer, or add a topic by examples."
