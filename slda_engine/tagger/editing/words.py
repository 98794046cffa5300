"""Adding and removing words. Each becomes a rule, which later edits and retrainings obey too."""

import numpy as np

from slda_engine.metrics import top_words
from slda_engine.parameters import Indices
from slda_engine.tagger.editing.corrections import banned, refit_or_refuse, unchanged_targets
from slda_engine.tagger.editing.draft import ALL_TOPICS, Draft, Refused, with_rows

_ADDED_RANK = 5  # an added word is at least as likely as the topic's word of this rank
_OVER_BACKGROUND = 5.0  # and so much likelier than in the background, which makes it slab
_MOST_ADDED = 0.8  # the share of a topic that added words may take together
_LEADING_WORDS = 10  # a topic with a word among these is changed by its loss


def add_word(draft: Draft, word: int, topic: int) -> Draft:
    edited = with_rules_applied(with_rules(draft, [word], topic, has=True))
    return refit_or_refuse(edited, unchanged_targets(draft, edited, np.array([topic])))


def remove_words(draft: Draft, words: list[int], topic: int | None) -> Draft:
    """From every topic, if `topic` is None."""
    topic = ALL_TOPICS if topic is None else topic
    beta = draft.parameters.beta
    is_losing = np.ones(draft.n_topics, np.bool_)
    touched = np.flatnonzero([np.isin(top, words).any() for top in top_words(beta, _LEADING_WORDS)])
    if topic != ALL_TOPICS:
        is_losing, touched = np.arange(draft.n_topics) == topic, np.array([topic])
    has = beta[:, words].toarray() > 0
    is_bare = has.any(axis=1) & (has.sum(axis=1) == np.diff(beta.indptr))
    if len(bare := np.flatnonzero(is_losing & is_bare)):
        raise Refused(f"it is the only word of topic {bare[0]}. Dissolve that topic instead.")
    if not draft.parameters.pi[0] and (has.any(axis=0) & ~has[~is_losing].any(axis=0)).any():
        raise Refused(
            "plain LDA (`spike_share` 0) has no background to take it and its phrases, so some "
            "topic must."
        )
    edited = with_rules_applied(with_rules(draft, words, topic, has=False))
    return refit_or_refuse(edited, unchanged_targets(draft, edited, touched))


def with_rules(draft: Draft, words: list[int] | Indices, topic: int, *, has: bool) -> Draft:
    """In place of any that it contradicts."""
    rules = draft.parts.word_rules
    is_replaced = np.isin(rules[:, 1], words)
    if topic != ALL_TOPICS:
        is_replaced &= (rules[:, 0] != ALL_TOPICS) & (draft.parts.owners[rules[:, 0]] == topic)
    added = np.array([(topic, word, has) for word in words], np.int32).reshape(-1, 3)
    return draft.changed(word_rules=np.concatenate([rules[~is_replaced], added]))


def with_rules_applied(draft: Draft) -> Draft:
    """With every rule applied to the parts' words."""
    if not len(draft.parts.word_rules):
        return draft
    return _with_added_words(_without_removed_words(draft))


def _without_removed_words(draft: Draft) -> Draft:
    freed, tokens, weights = np.zeros(draft.parameters.n_words), {}, {}
    for part in np.flatnonzero(draft.parts.sizes).tolist():
        owner = draft.parts.owners[part]
        if len(words := np.union1d(banned(draft.parts, part), banned(draft.parts, owner))):
            tokens[part] = draft.tokens(part)
            weights[part] = draft.parts.word_weights[part].toarray()
            freed[words] += tokens[part][words]
            tokens[part][words] = weights[part][words] = 0
    draft = draft.changed(word_weights=with_rows(draft.parts.word_weights, weights))
    return draft.with_tokens(tokens).with_background(freed)


def _with_added_words(draft: Draft) -> Draft:
    parts, words, _ = draft.parts.word_rules[draft.parts.word_rules[:, 2] == 1].T
    topics, tokens = draft.parts.owners[parts], {}
    for topic in np.unique(topics).tolist():
        added, now = words[topics == topic], draft.parameters.beta[[topic]].toarray()[0]
        others = np.sort(np.delete(now, added))[::-1][:_ADDED_RANK]
        least = others[others > 0].min(initial=1)
        shares = _OVER_BACKGROUND * draft.parameters.background[added]
        # Measured against the other words, so that a later edit finds nothing more to add.
        rest = max(1 - now[added].sum(), 1 - _MOST_ADDED)
        wanted = np.maximum(least, rest * shares / (1 - min(shares.sum(), _MOST_ADDED)))
        wanted *= min(rest * _MOST_ADDED / (1 - _MOST_ADDED) / wanted.sum(), 1)
        if (missing := (wanted - now[added]).clip(0)).any():
            for part in draft.parts_in(topic).tolist():
                tokens[part] = draft.tokens(part)
                tokens[part][added] += missing * draft.parts.sizes[part]
    return draft.with_tokens(tokens)
