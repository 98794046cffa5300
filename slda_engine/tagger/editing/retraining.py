"""Makes a base model's edits hold in the model that was retrained from it.

The retraining is of the base's parts, so that the halves of a merged topic are still found.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from slda_engine.bags import Bags
from slda_engine.clustering import Clusters
from slda_engine.lda.inference import Predictor
from slda_engine.parameters import Backend, Indices, Mask, Parameters
from slda_engine.tagger.editing import several
from slda_engine.tagger.editing.corrections import Targets, learned, refit
from slda_engine.tagger.editing.draft import Draft, Texts, editable, with_rows
from slda_engine.tagger.editing.operations import with_rules_applied, with_their_words

_SURE = 0.5  # a text that the base placed with less than this is left to the retraining
_FREE_WEIGHT = 0.3
_FEW_TEXTS = 10  # too few for a retraining to learn what a part is


def unmerged(parameters: Parameters) -> Parameters:
    if (parts := parameters.corrections) is None:
        return parameters
    return parameters.corrected(replace(parts, owners=np.arange(len(parts.owners), dtype=np.int32)))


def keep_edits(
    edited: Parameters,
    retrained: Parameters,
    texts: Texts,
    assigned: Clusters,
    verdicts: several.Verdicts,
    is_by_hand: Mask,
    backend: Backend,
    *,
    same_vectors: bool,
    retired_words: Sequence[int],
    new_holders: Callable[[int], list[int]],
) -> Draft:
    """Both models have the same words, and the edited one's topics are the first.

    `new_holders` gives the phrases with a word that only the retraining has learned.
    """
    unknown = np.zeros((len(assigned), edited.n_dimensions), np.float32)
    base = Draft(
        edited, texts if same_vectors else texts._replace(vectors=unknown), assigned, backend
    )
    read = Predictor(retrained, backend).infer(Bags.from_matrix(texts.counts), 1, texts.vectors)
    sizes = texts.copies * texts.counts.sum(axis=1) @ (read.theta * read.slab_rate)
    kept = Draft(editable(retrained, sizes), texts, assigned, backend)
    n_old, owners, rules = base.n_topics, kept.parts.owners.copy(), base.parts.word_rules
    owners[:n_old] = base.parts.owners
    more = [(part, new, 0) for part, word, has in rules if not has for new in new_holders(word)]
    rules = np.concatenate([rules, np.array(more, np.int32).reshape(-1, 3)])
    kept = kept.without(np.flatnonzero(base.parts.sizes == 0))
    kept = with_rules_applied(
        kept.changed(owners=owners, word_rules=rules[~np.isin(rules[:, 1], retired_words)])
    )
    is_corrected = np.diff(base.parts.word_weights.indptr) > 0
    if retrained.tags_several:
        kept = _with_base_tags(base, kept, is_corrected, verdicts, same_vectors=same_vectors)
        return several.learn_verdicts(kept, verdicts, is_by_hand[:, None], is_by_hand)
    n_texts = np.bincount(base.posterior.theta.argmax(axis=1), minlength=n_old)
    if same_vectors:
        kept = _with_base_weights(base, kept, np.flatnonzero(is_corrected & (n_texts < _FEW_TEXTS)))
    is_misplaced = kept.theta.argmax(axis=1) != kept.assigned
    kept = with_their_words(kept, np.where(is_misplaced, kept.assigned, -1))

    # The borders of the topics that people shaped stay, except toward topics that are new.
    is_merged = base.parts.owners != np.arange(n_old)
    shaped = np.union1d(
        base.parts.owners[is_corrected | is_merged], kept.assigned[kept.assigned >= 0]
    )
    is_held: Mask = np.isin(base.top, shaped) | np.isin(kept.top, shaped)
    is_held &= (base.theta.max(axis=1) >= _SURE) & (kept.top < n_old)
    mixes = kept.theta.copy()
    mixes[is_held] = np.pad(base.theta[is_held], ((0, 0), (0, kept.n_topics - n_old)))
    held_in = np.where(is_held & (kept.assigned < 0), base.top, -1)
    targets = Targets(mixes, np.where(is_held, 1, _FREE_WEIGHT), held_in)
    return refit(kept, targets, shaped)


def _with_base_tags(
    base: Draft, kept: Draft, is_corrected: Mask, verdicts: several.Verdicts, *, same_vectors: bool
) -> Draft:
    """For several tags. A topic keeps what people taught it, unless labels have taught it again."""
    old, new = base.parts, kept.parts
    is_taught = np.diff(new.word_weights.indptr)[: base.n_topics] > 0
    parts = np.flatnonzero(is_corrected & ~is_taught & (old.sizes > 0))
    names = "bias", "directions", "mix_weights", "thresholds"
    weights = {name: getattr(new, name).copy() for name in names}
    for name in names if same_vectors else {*names} - {"directions"}:
        weights[name][parts] = getattr(old, name)[parts]
    if (
        same_vectors
        and (was := base.parameters.main_topics)
        and (now := kept.parameters.main_topics)
    ):
        weights["bias"][parts] += old.directions[parts] @ (now.centre - was.centre)
    rows = {part: old.word_weights[part].toarray() for part in parts.tolist()}
    kept = kept.changed(word_weights=with_rows(new.word_weights, rows), **weights)
    if same_vectors:  # The mixes have changed under those weights.
        chances = np.pad(base.mentions.probabilities, ((0, 0), (0, kept.n_topics - base.n_topics)))
        is_tag = np.pad(base.tags, ((0, 0), (0, kept.n_topics - base.n_topics)))
        held = np.where(is_tag != kept.tags, np.where(is_tag, chances, chances - 1), 0)
        kept = learned(kept, held * (verdicts == 0), np.unique(old.owners[parts]))
    return kept


def _with_base_weights(base: Draft, kept: Draft, parts: Indices) -> Draft:
    """These parts keep the base's weights, since too few texts here could fit them again."""
    parameters, old = kept.parameters, base.parameters.main_topics
    if (main := parameters.main_topics) and old:
        main = replace(main, directions=main.directions.copy(), bias=main.bias.copy())
        main.directions[parts], main.bias[parts] = old.directions[parts], old.bias[parts]
        parameters = replace(parameters, main_topics=main)
    bias, directions = kept.parts.bias.copy(), kept.parts.directions.copy()
    bias[parts], directions[parts] = base.parts.bias[parts], base.parts.directions[parts]
    rows = {part: base.parts.word_weights[part].toarray() for part in parts.tolist()}
    weights = with_rows(kept.parts.word_weights, rows)
    return kept.changed(parameters, bias=bias, directions=directions, word_weights=weights)
