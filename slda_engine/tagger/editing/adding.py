"""Adding a topic: its seeds draw the texts that are more like them than like their own topic."""

import numpy as np
from scipy.sparse import csr_array

from slda_engine.clustering import membership
from slda_engine.geometry import Points, unit, weighted_words
from slda_engine.parameters import Floats, Indices, Mask
from slda_engine.tagger.editing.corrections import refit_or_refuse, unchanged_targets
from slda_engine.tagger.editing.draft import Draft, Refused
from slda_engine.tagger.editing.topics import without_their_words
from slda_engine.tagger.editing.words import with_rules

_VECTOR_SHARE = 0.7  # of the likeness, beside the words'
_ROUNDS = 3
_SEED_SHARE = 0.5  # of the new topic's centre, so that it cannot wander from its seeds
_NOISE_LEFT = 0.4  # of the texts' own lengths, so that one example is a group too
_SURE = 0.9  # the share of the new topic that its texts should get
_BEST_RANK, _NEARLY_BEST = 5, 0.5  # a text seeds it if its words match half as well as the fifth's
_LEAST_LIFT = 1.0  # a word is the topic's by what its texts have beyond this many times the usual


def add_topic(draft: Draft, rows: Indices, words: Indices) -> Draft:
    """The texts in `rows` are assigned to it, and `words` added. Either may be empty."""
    topic, counts, assigned = draft.n_topics, draft.texts.counts, draft.assigned.copy()
    assigned[rows] = topic
    seeds = np.union1d(rows, _most_about(draft, words))
    if not len(seeds):
        raise Refused("no document that is free to move has any of its words.")
    is_member = _gathered(draft, seeds) & (assigned < 0)
    is_member[seeds] = True
    found = counts[np.flatnonzero(is_member)].sum(axis=0, dtype=np.float64)
    usual = counts.sum(axis=0, dtype=np.float64)
    tokens = (found - _LEAST_LIFT * usual * found.sum() / usual.sum()).clip(0)
    tokens = tokens if tokens.any() else found

    blend = draft.posterior.theta[is_member].sum(axis=0) + 1e-6 * (draft.parts.sizes > 0)
    blend /= blend.sum()
    share = max(tokens.sum(), 1) / (blend @ draft.parts.sizes)
    edited = draft.with_blends(np.array([topic]), blend[None], np.array([share]))
    edited = with_rules(edited.with_tokens({topic: tokens}), words, topic, has=True)
    edited = without_their_words(edited.with_assigned(assigned), draft.top, is_member)

    targets = unchanged_targets(draft, edited, np.unique(draft.top[seeds]))
    targets.mixes[:] = np.pad(draft.theta, ((0, 0), (0, 1)))
    targets.mixes[is_member] *= 1 - _SURE
    targets.mixes[is_member, topic] = _SURE
    edited = refit_or_refuse(edited, targets, np.array([topic]))
    if topic not in edited.top:
        raise Refused("its words set no document apart. Give examples, or other words.")
    return edited


def _most_about(draft: Draft, words: Indices) -> Indices:
    matches = weighted_words(draft.texts.counts)[:, words].sum(axis=1) * (draft.assigned < 0)
    best = np.sort(matches[matches > 0])[-_BEST_RANK:].min(initial=np.inf)
    return np.flatnonzero(matches >= _NEARLY_BEST * best)


def _gathered(draft: Draft, seeds: Indices) -> Mask:
    """A few rounds of k-means, in which the new topic wins texts from its seeds' topics."""
    words, vectors = weighted_words(draft.texts.counts), draft.texts.vectors
    vectors, share = unit(vectors - vectors.mean(axis=0)), _VECTOR_SHARE * bool(vectors.shape[1])

    def likeness(groups: csr_array) -> Floats:
        return share * _likeness(vectors, groups) + (1 - share) * _likeness(words, groups)

    rows = np.arange(len(draft.top))
    is_open, is_member = np.isin(draft.top, draft.top[seeds]), (is_seed := np.isin(rows, seeds))
    for _ in range(_ROUNDS):
        left = likeness(membership(np.where(is_member, -1, draft.top), draft.n_topics))
        centre = (
            _SEED_SHARE * is_seed / len(seeds) + (1 - _SEED_SHARE) * is_member / is_member.sum()
        )
        new = likeness(csr_array(centre[:, None], dtype=np.float32))[:, 0]
        is_member = is_seed | is_open & (new > left[rows, draft.top])
    return is_member


def _likeness(points: Points | csr_array, groups: csr_array) -> Floats:
    """Texts x groups: the cosine to what a group's other texts have in common.

    The plain cosine to their mean would always favour a large group, whose noise cancels out.
    """
    sums, own = groups.T @ points, groups.power(2).sum(axis=0)
    products = points @ sums.T
    products = products.toarray() if isinstance(products, csr_array) else products
    shared = (groups * products).sum(axis=0) - own
    return np.asarray((products - groups) / np.sqrt(shared.clip(0) + _NOISE_LEFT * own + 1e-12))
