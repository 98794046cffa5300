"""What a retraining takes from its base: the topics' words, their names and the edits."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, count

import numpy as np

from app.codebook.entries import CodebookEntry
from app.codebook.spelling import name_key
from app.core.context import Context
from app.editing.inputs import texts_of, with_assigned_rows
from app.editing.sample import read_sample
from app.encoders.store import load_encoder
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.schemas import ModelSettings
from app.models.store import ServedModel
from app.models.trained import Trained
from app.training.dataset import Dataset
from slda_engine.service import Parameters, Predictor, editing, without_words


def base_parameters(base: ServedModel, dataset: Dataset) -> Parameters:
    """What a base model learned of one encoder's vectors says nothing of another's."""
    parameters = editing.unmerged(base.trained.parameters)
    if retired := dataset.pipeline.stored.retired_words():
        parameters = replace(parameters, beta=without_words(parameters.beta, retired))
    if base.trained.facts.summary.encoder in (None, dataset.encoder):
        return parameters
    return replace(parameters, main_topics=None)


def first_codebook(
    names: list[str],
    given: Mapping[int, str],
    settings: ModelSettings,
    dataset: Dataset,
    base: ServedModel | None,
) -> list[CodebookEntry]:
    """A base's codebook carries over, but for a name that no person chose and that is now false.

    `names` are the training's own. `given` has those of labels, and of the seed lists that held.
    """
    inherited, labelled = base.codebook if base else [], settings.labelled_topics()
    ids = chain((e.id for e in inherited), count(max((e.id + 1 for e in inherited), default=0)))
    entries = [CodebookEntry.automatic(next(ids), name) for name in names]
    for topic in given:
        entries[topic].named_by = "label" if topic in labelled else "seed"
    if base is None:
        return entries
    retired = dataset.pipeline.stored.retired_words()
    seeds = {(topic, name_key(seed.name)) for topic, seed in settings.seeded_topics()}
    seeded_before = dict(base.trained.facts.settings.seeded_topics())
    for topic, (old, new) in enumerate(zip(inherited, entries, strict=False)):
        new.theme, new.hidden = old.theme, old.hidden
        if old.named_by == "person":
            is_stale = False
        elif (topic, name_key(old.name)) in seeds:
            is_stale = topic not in given
        elif old.named_by == "label":
            is_stale = False
        else:
            words = base.trained.pipeline.count([old.name]).bags.words
            holds_at_last = topic in given and topic in seeded_before
            is_stale = holds_at_last or bool(np.isin(words, retired).any())
        if not is_stale:
            new.name = old.name
            if old.named_by != "model":
                new.named_by = old.named_by
            elif new.named_by == "model":
                new.automatic_name = old.name
    return entries


def keep_edits(
    context: Context,
    base: Trained,
    corpus: tuple[str, int],
    dataset: Dataset,
    parameters: Parameters,
    labelled: Edits,
) -> tuple[Parameters, Edits]:
    """`labelled` has the texts with a label, over which an edit prevails."""
    if base.parameters.corrections is None:
        return parameters, labelled
    by_hand, backend = base.edits.only(~base.edits.is_label), context.settings.backend
    get_encoder = partial(load_encoder, context, dataset.encoder) if dataset.encoder else None
    predictor = Predictor(parameters, backend)
    reader = Analyzer(dataset.pipeline, predictor, None, get_encoder, dataset.encoder)
    sample = read_sample(context, reader, corpus, lambda _: None)
    parts = with_assigned_rows(context, reader, sample, by_hand)
    _, texts, assigned = texts_of(parts, sample, by_hand)

    n_old_words = base.parameters.n_words
    kept = editing.keep_edits(
        editing.widened(base.parameters, parameters.n_words),
        parameters,
        texts,
        assigned,
        backend,
        same_vectors=base.facts.summary.encoder == dataset.encoder,
        retired_words=dataset.pipeline.stored.retired_words(),
        new_holders=lambda word: [n for n in dataset.pipeline.holders(word) if n >= n_old_words],
    )
    edits = replace(labelled.assigning(by_hand.digests, by_hand.topics), history=by_hand.history)
    return kept.parameters, edits.following(kept.parts.owners, kept.parameters.emptied)
