"""The edits that a person can ask for. Each takes a `Draft` and returns another.

Each changes the topics' words, says where the texts should then be, and refits the corrections.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from slda_engine.clustering import Clusters, membership
from slda_engine.discover.graph import Evidence, Graph
from slda_engine.geometry import Points, unit, weighted_words
from slda_engine.metrics import top_words
from slda_engine.parameters import Floats, Indices, Mask
from slda_engine.progress import no_tick
from slda_engine.tagger.editing.corrections import (
    Targets,
    banned,
    keeping_others,
    learned,
    refit_or_refuse,
    unchanged_targets,
)
from slda_engine.tagger.editing.draft import ALL_TOPICS, Draft, Refused, with_rows
from slda_engine.tagger.main_topics import find_main_topics
from slda_engine.tagger.spreading import LabelSpreader
from slda_engine.threads import Pool

# Adding and removing words. Each becomes a rule, which later edits and retrainings obey too.

_ADDED_RANK = 5  # an added word is at least as likely as the topic's word of this rank
_OVER_BACKGROUND = 5.0  # and so much likelier than in the background, which makes it slab
_MOST_ADDED = 0.8  # the share of a topic that added words may take together
_LEADING_WORDS = 10  # a topic with a word among these is changed by its loss


def add_word(draft: Draft, word: int, topic: int) -> Draft:
    edited = with_rules_applied(with_rules(draft, [word], topic, has=True))
    if draft.parameters.tags_several:  # A code's tags follow its weights, and not its words.
        decisions = np.zeros((len(draft.top), draft.n_topics), np.float32)
        decisions[draft.texts.counts[:, [word]].nonzero()[0], topic] = 1
        edited = learned(edited, decisions, np.array([topic]), np.arange(len(decisions)))
    return keeping_others(draft, edited, np.array([topic]))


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
    return keeping_others(draft, edited, touched)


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


# Merging and dissolving topics, and moving texts between them.

# How firmly a text holds its place in a topic that a person has just corrected.
_OPEN_WEIGHT = 0.02
_MOST_LOST = 0.98  # of a word, so that a topic which loses every text still has words

_LEAST_SPREAD = 20  # assigned rows: fewer are particular cases, and no sample of the corpus
_MOST_SPREAD_TEXTS = (
    4000  # neighbours take quadratic time, and the rest follow what is learned from these
)
_MODEL_WORTH = 6  # in examples of a topic, since rows under review are seldom typical
_SPREAD_WEIGHT = 0.5


def merge(draft: Draft, topics: Sequence[int]) -> Draft:
    """The first takes the others."""
    first, owners = topics[0], draft.parts.owners
    edited = draft.changed(owners=np.where(np.isin(owners, topics), np.int32(first), owners))
    edited = with_rules_applied(
        edited.with_assigned(np.where(np.isin(draft.assigned, topics), first, draft.assigned))
    )
    if draft.parameters.tags_several:  # A row has the topic if it has any of its parts.
        return keeping_others(draft, edited, np.array(topics))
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
    return keeping_others(draft, edited, np.array([topic]))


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
    is_first = is_assigned & (np.cumsum(is_assigned) <= _MOST_SPREAD_TEXTS // 2)
    return rows[np.argsort(~is_first, kind="stable")[:_MOST_SPREAD_TEXTS]]


# Splitting a topic, by the search that finds main topics, among its texts alone.

_LEAST_TEXTS = 2  # in each part
_MOST_SPLIT_TEXTS = 1500  # the search reads so many, and the rest follow what is learned from them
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
    rows, beliefs = cut(draft, draft.members(topic), n_parts, wording_of)
    numbers = np.r_[topic, draft.n_topics + np.arange(n_parts - 1)]
    # A person chose the whole topic for these, not its first part.
    is_given = draft.assigned == topic
    parts = np.full(len(is_given), -1)
    parts[rows] = numbers[beliefs.argmax(axis=1)]
    edited = divided(draft, topic, numbers, rows, beliefs)
    edited = edited.with_assigned(np.where(is_given, parts, draft.assigned))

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
        raise Refused(too_alike(n_parts))
    return edited


def cut(
    draft: Draft, members: Indices, n_parts: int, wording_of: Callable[[Indices], csr_array | None]
) -> tuple[Indices, Floats]:
    """A sample of these texts, and their beliefs in each part, the largest part first."""
    members = members[np.diff(draft.texts.counts.indptr)[members] > 0]
    if len(members) < _LEAST_TEXTS * n_parts:
        raise Refused(
            f"it has {len(members)} distinct texts, and {n_parts} parts need "
            f"{_LEAST_TEXTS * n_parts}."
        )
    rows = members[np.random.default_rng(0).permutation(len(members))[:_MOST_SPLIT_TEXTS]]
    counts = draft.texts.counts[rows]
    counts = counts[:, np.unique(counts.indices)]
    evidence = Evidence.of(counts, draft.texts.vectors[rows], wording_of(rows))
    with Pool(1) as pool:
        found = find_main_topics(evidence, n_parts, 0, 0, pool, no_tick)
    beliefs = np.empty((len(rows), n_parts))
    beliefs[found.sample] = found.beliefs
    sizes = np.bincount(beliefs.argmax(axis=1), draft.texts.copies[rows], n_parts)
    if not sizes.all():
        raise Refused(too_alike(n_parts))
    return rows, beliefs[:, np.argsort(-sizes, kind="stable")]


def divided(draft: Draft, topic: int, numbers: Indices, rows: Indices, beliefs: Floats) -> Draft:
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


def too_alike(n_parts: int) -> str:
    return f"its texts are too alike for {n_parts} parts. Try fewer, or add a topic by examples."


# Adding a topic: its seeds draw the texts that are more like them than like their own topic.

_VECTOR_SHARE = 0.7  # of the likeness, beside the words'
VECTOR_WORTH = _VECTOR_SHARE / (1 - _VECTOR_SHARE)
SETS_NONE_APART = "its words set no document apart. Give examples, or other words."
_ROUNDS = 3
_LEAST_LIKENESS = 0.75  # to the new topic, of a passage that joins it, beside its median seed's
_SEED_SHARE = 0.5  # of the new topic's centre, so that it cannot wander from its seeds
_NOISE_LEFT = 0.4  # of the texts' own lengths, so that one example is a group too
_MEMBER_SHARE = 0.9  # the share of the new topic that its texts should get
_BEST_RANK, _NEARLY_BEST = 5, 0.5  # a text seeds it if its words match half as well as the fifth's
_LEAST_LIFT = 1.0  # a word is the topic's by what its texts have beyond this many times the usual


def add_topic(draft: Draft, rows: Indices, words: Indices) -> Draft:
    """The texts in `rows` are assigned to it, and `words` added. Either may be empty."""
    topic, assigned = draft.n_topics, draft.assigned.copy()
    assigned[rows] = topic
    seeds = np.union1d(rows, best_matches(draft, words))
    edited, is_member = with_new_topic(draft, seeds, words)
    edited = without_their_words(edited.with_assigned(assigned), draft.top, is_member)

    targets = unchanged_targets(draft, edited, np.unique(draft.top[seeds]))
    targets.mixes[:] = np.pad(draft.theta, ((0, 0), (0, 1)))
    targets.mixes[is_member] *= 1 - _MEMBER_SHARE
    targets.mixes[is_member, topic] = _MEMBER_SHARE
    edited = refit_or_refuse(edited, targets, np.array([topic]))
    if topic not in edited.top:
        raise Refused(SETS_NONE_APART)
    return edited


def with_new_topic(draft: Draft, seeds: Indices, words: Indices) -> tuple[Draft, Mask]:
    """With a topic that has the words of the texts around these, and those texts."""
    topic, counts = draft.n_topics, draft.texts.counts
    if not len(seeds):
        raise Refused("no document that is free to move has any of its words.")
    is_member = _members_around(draft, seeds) & (draft.assigned < 0)
    is_member[seeds] = True
    found = counts[np.flatnonzero(is_member)].sum(axis=0, dtype=np.float64)
    usual = counts.sum(axis=0, dtype=np.float64)
    tokens = (found - _LEAST_LIFT * usual * found.sum() / usual.sum()).clip(0)
    tokens = tokens if tokens.any() else found

    blend = draft.posterior.theta[is_member].sum(axis=0) + 1e-6 * (draft.parts.sizes > 0)
    blend /= blend.sum()
    share = max(tokens.sum(), 1) / (blend @ draft.parts.sizes)
    edited = draft.with_blends(np.array([topic]), blend[None], np.array([share]))
    return with_rules(edited.with_tokens({topic: tokens}), words, topic, has=True), is_member


def best_matches(draft: Draft, words: Indices) -> Indices:
    matches = weighted_words(draft.texts.counts)[:, words].sum(axis=1) * (draft.assigned < 0)
    best = np.sort(matches[matches > 0])[-_BEST_RANK:].min(initial=np.inf)
    return np.flatnonzero(matches >= _NEARLY_BEST * best)


def _members_around(draft: Draft, seeds: Indices) -> Mask:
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
        if draft.parameters.tags_several:
            # Many passages are like no topic, so to be nearer than their own says too little.
            is_member &= is_seed | (new > _LEAST_LIKENESS * np.median(new[seeds]))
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
