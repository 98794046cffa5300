"""The edits that differ for a model of several tags, whose texts are the passages of its rows.

`verdicts` is rows x topics: 1 where people gave the tag, -1 where they ruled it out, and else 0.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from slda_engine.geometry import Points, unit, weighted_words
from slda_engine.parameters import Floats, Indices, Mask
from slda_engine.tagger.editing import operations
from slda_engine.tagger.editing.corrections import fitted, holding_tags, learned
from slda_engine.tagger.editing.draft import Draft, Refused, with_rows
from slda_engine.tagger.learning import AS_IT_IS
from slda_engine.tagger.mentions import firsts_of

Verdicts = NDArray[np.int8]

# A topic's present answers are together worth so many rows, and as many more as were coded for it.
_MODEL_WORTH = 30
_DECISION_WEIGHT = 4.0  # in rows. It falls to 1 as coded rows make the model surer
_LEFT_ALONE = 0.3  # of a tag that a person saw on a row, or saw missing, and did not change
_ODDS = 0.5, 4.0
# A correction is evidence by how far the model was wrong, within these nats. For each nat, one
# other row may follow it, or this share of the topic's rows.
_EVIDENCE, _SHARE_FOR_A_NAT = (0.5, 3.0), 0.005
_MOST_SUPPORT = 5  # It counts once more for each like decision before it, up to so many times.
_MANY = 15  # Corrections that come together in such numbers begin to speak of the whole model.
_FIRM = 0.3  # in rows: the least worth of each present answer beside a topic's first correction
_REPAIRS, _STRAY_WEIGHT = 5, 4.0
_CLEAR = 1.0  # in nats from the threshold: where a row that strayed is put back
_SEED_WEIGHT, _MEMBER_WEIGHT = 8.0, 2.0
_START = -4.0  # in nats: a new topic's logit before it has learned anything
_MOST_CANDIDATES, _MOST_USUAL = 1000, 300  # passages that may seed a topic, and rows to contrast
_NO_TOPICS = np.array([], np.intp)


def teach(draft: Draft, verdicts: Verdicts, is_new: Mask, is_corrected: Mask) -> Draft:
    edited = learn_verdicts(draft, verdicts, is_new, is_corrected)
    return holding_tags(draft, edited, np.flatnonzero(_is_wrong(draft, verdicts, is_new).any(0)))


def learn_verdicts(draft: Draft, verdicts: Verdicts, is_new: Mask, is_corrected: Mask) -> Draft:
    """Refits the topics on which the model disagrees with one of the new verdicts.

    `is_corrected` has the rows that edits decided on. The other verdicts are labels, which the
    training has learned already: to fit them again would only lose what it drew from other rows.
    """
    is_wrong, n_coded = _is_wrong(draft, verdicts, is_new), abs(verdicts[~is_corrected]).sum(axis=0)
    worth = _MODEL_WORTH + n_coded
    weights = np.maximum(_DECISION_WEIGHT * _MODEL_WORTH / worth, 1)
    decisions = np.where(verdicts, weights * verdicts, _LEFT_ALONE * (2 * draft.tags - 1))
    # A tag needs only its threshold, so a missed one costs more than a false one.
    odds = (1 / draft.parts.thresholds - 1).clip(*_ODDS)
    decisions *= np.where(decisions > 0, odds, 1) * is_corrected[:, None]
    if not is_wrong.any():
        return draft
    earlier = verdicts * (is_corrected[:, None] & ~is_new)
    n_corrections = is_wrong.sum() + abs(earlier).sum(axis=0)
    hold = (worth / len(verdicts)).clip(_FIRM / n_corrections**1.5, 1)
    wanted = np.where(decisions, decisions > 0, AS_IT_IS)
    weights = np.where(decisions, abs(decisions), hold)
    topics, start = np.flatnonzero(is_wrong.any(axis=0)), draft
    edited = fitted(draft, topics, wanted, weights)
    # A passage's words join its new topic, so that they can explain the tag.
    passages, gained = np.nonzero(edited.spans(is_wrong & (verdicts > 0)))
    if len(passages):
        joining = np.full(len(draft.top), -1)
        joining[passages] = gained
        start, edited = (operations.with_their_words(each, joining) for each in (draft, edited))

    reach, margins = _reach(draft, verdicts * is_wrong, earlier), _margins(draft)
    clear = expit(np.where(draft.tags, margins.clip(_CLEAR), margins.clip(max=-_CLEAR)))
    for _ in range(_REPAIRS):
        is_moved = (verdicts == 0) & (edited.tags != draft.tags) & is_wrong.any(axis=0)
        if not (is_stray := _beyond(reach, is_moved, _margins(edited) - margins)).any():
            break
        wanted = np.where(is_stray, clear, wanted)
        weights = np.where(is_stray, np.maximum(_STRAY_WEIGHT * weights, 1), weights)
        edited = fitted(start, topics, wanted, weights)
    return edited


def _reach(draft: Draft, corrections: Verdicts, earlier: Verdicts) -> dict[int, Floats]:
    """How many other rows may gain (1) and lose (-1) each topic."""
    rows_for_a_nat = np.maximum(_SHARE_FOR_A_NAT * draft.tags.sum(axis=0), 1)
    evidence = abs(_margins(draft)).clip(*_EVIDENCE) * rows_for_a_nat
    growth, reach = (np.count_nonzero(corrections) / _MANY) ** 3, {}
    for side in 1, -1:
        support = np.minimum(1 + (earlier == side).sum(axis=0), _MOST_SUPPORT)
        rows = (evidence * (corrections == side)).sum(axis=0)
        reach[side] = np.round(rows * (support + growth) + growth)
    return reach


def _beyond(reach: dict[int, Floats], is_moved: Mask, rise: Floats) -> Mask:
    """Of the rows that moved, all but the corrected ones' kin, whose logits changed the most."""
    for side, most in reach.items():
        moves = side * rise * is_moved
        is_moved = is_moved & ((moves <= 0) | ((-moves).argsort(axis=0).argsort(axis=0) >= most))
    return is_moved


def _margins(draft: Draft) -> Floats:
    """Rows x topics, in nats from the threshold."""
    chances = draft.mentions.probabilities.clip(1e-9, 1 - 1e-9)
    return np.asarray(logit(chances) - logit(draft.parts.thresholds))


def _is_wrong(draft: Draft, verdicts: Verdicts, is_new: Mask) -> Mask:
    return np.asarray(is_new & (verdicts != 0) & (draft.tags != (verdicts > 0)))


def split(
    draft: Draft,
    topic: int,
    n_parts: int,
    wording_of: Callable[[Indices], csr_array | None],
    verdicts: Verdicts,
) -> Draft:
    """Cuts the topic's passages, so a row may get several of the parts."""
    has = np.where(verdicts, verdicts > 0, draft.tags)
    is_member = draft.spans(has)[:, topic]
    rows, beliefs = operations.cut(draft, np.flatnonzero(is_member), n_parts, wording_of)
    numbers = np.r_[topic, draft.n_topics + np.arange(n_parts - 1)]
    edited = operations.divided(draft, topic, numbers, rows, beliefs)

    decisions = np.zeros((len(is_member), edited.n_topics), np.float32)
    decisions[np.ix_(rows, numbers)] = _MEMBER_WEIGHT * (2 * np.eye(n_parts) - 1)[beliefs.argmax(1)]
    is_taught = ~is_member | decisions.any(axis=1)
    edited = learned(edited, decisions, numbers, np.flatnonzero(is_taught))
    # Each row has the parts that are nearest to its passages, and a row without the topic none.
    wanted = np.zeros(edited.tags.shape, np.float32)
    wanted[:, numbers] = -1
    nearest = numbers[edited.mentions.scores[is_member][:, numbers].argmax(axis=1)]
    wanted[draft.texts.rows[is_member], nearest] = _MEMBER_WEIGHT
    edited = holding_tags(draft, learned(edited, wanted, numbers), np.array([topic]))
    if not edited.tags[:, numbers].any(axis=0).all():
        raise Refused(operations.too_alike(n_parts))
    return edited


def add_topic(draft: Draft, rows: Indices, words: Indices) -> Draft:
    """The topic is one more tag, which takes none from the others."""
    topic = draft.n_topics
    seeds = np.union1d(_in_common(draft, rows, words), operations.best_matches(draft, words))
    edited, is_member = operations.with_new_topic(draft, seeds, words)
    edited = operations.with_rules_applied(edited)
    is_new, parts = np.arange(edited.n_topics) == topic, edited.parts
    edited = edited.changed(
        mix_weights=np.where(is_new, 0, parts.mix_weights),
        thresholds=np.where(is_new, 0.5, parts.thresholds),
        bias=np.where(is_new, _START, parts.bias),
        directions=parts.directions * ~is_new[:, None],
        word_weights=with_rows(parts.word_weights, {topic: np.zeros(parts.beta.shape[1])}),
    )
    decisions = np.zeros((len(is_member), edited.n_topics), np.float32)
    decisions[is_member, topic], decisions[seeds, topic] = _MEMBER_WEIGHT, _SEED_WEIGHT
    edited = learned(edited, decisions, np.array([topic]), np.arange(len(decisions)))
    # Weak passages add up in a long row, so rows with no member and no word learn to lack it.
    firsts = firsts_of(draft.texts.rows)
    of_rows = np.maximum.reduceat(decisions, firsts)
    has_word = np.add.reduceat(draft.texts.counts[:, words].sum(axis=1), firsts) > 0
    is_lacking = (of_rows[:, topic] == 0) & ~has_word
    # A named row that is unlike the rest has the tag by decision, and must not draw its own kin.
    of_rows *= edited.tags
    of_rows[is_lacking, topic] = -1
    edited = learned(edited, of_rows, np.array([topic]))
    if not len(rows) and not edited.tags[:, topic].any():
        raise Refused(operations.SETS_NONE_APART)
    return holding_tags(draft, edited, _NO_TOPICS, may_gain=False)


def _in_common(draft: Draft, rows: Indices, words: Indices) -> Indices:
    """A passage of each row: those that say what these rows all say, and other rows do not."""
    texts, random = draft.texts, np.random.default_rng(0)
    own = np.flatnonzero(np.isin(texts.rows, rows))
    if len(own) == len(rows):
        return own
    others = np.setdiff1d(texts.rows, rows)
    usual = np.flatnonzero(np.isin(texts.rows, random.permutation(others)[:_MOST_USUAL]))
    candidates = random.permutation(own)[:_MOST_CANDIDATES]
    weighted, vectors = weighted_words(texts.counts), unit(texts.vectors - texts.vectors.mean(0))

    def likeness(left: Indices, right: Indices) -> Points:
        by_words = (weighted[left] @ weighted[right].T).toarray()
        return np.asarray(by_words + operations.VECTOR_WORTH * vectors[left] @ vectors[right].T)

    def of_rows(passages: Indices) -> Points:
        """Rows x candidates: that of the row's nearest passage."""
        firsts = np.flatnonzero(np.diff(texts.rows[passages], prepend=-1))
        return np.asarray(np.maximum.reduceat(likeness(passages, candidates), firsts))

    sample = own[np.isin(texts.rows[own], random.permutation(rows)[:_MOST_USUAL])]
    lift = of_rows(sample).mean(axis=0) - (of_rows(usual).mean(axis=0) if len(usual) else 0)
    lift += texts.counts[candidates][:, words].sum(axis=1) > 0
    chosen = candidates[np.argsort(-lift, kind="stable")[: 1 + min(len(rows) // 2, 20)]]
    order = np.lexsort((-likeness(own, chosen).mean(axis=1), texts.rows[own]))
    return own[order[np.flatnonzero(np.diff(texts.rows[own], prepend=-1))]]
