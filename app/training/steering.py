"""What a retraining takes from its base: the topics' words, and their names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from app.codebook.spelling import name_key
from app.models.schemas import ModelSettings
from app.models.store import ServedModel
from app.models.trained import CodebookEntry, TopicFacts
from app.training.dataset import Dataset
from slda_engine.service import Parameters, editing, without_words


def base_parameters(base: ServedModel, dataset: Dataset) -> Parameters:
    """What a base model learned of one encoder's vectors says nothing of another's."""
    parameters = editing.unmerged(base.trained.parameters)
    if retired := dataset.pipeline.stored.retired_words():
        parameters = replace(parameters, beta=without_words(parameters.beta, retired))
    if base.trained.facts.summary.encoder in (None, dataset.encoder):
        return parameters
    return replace(parameters, main_topics=None)


def first_labels(
    topics: list[TopicFacts],
    given: Mapping[int, str],
    settings: ModelSettings,
    dataset: Dataset,
    base: ServedModel | None,
) -> tuple[list[CodebookEntry], list[TopicFacts]]:
    """A base's labels carry over, but for a name that no person chose and that is now false.

    `given` has the names of the labels, and of the seed lists that held.
    """
    labels, topics = [CodebookEntry(name=facts.default_name) for facts in topics], list(topics)
    if base is None:
        return labels, topics
    earlier, retired = base.trained.facts, dataset.pipeline.stored.retired_words()
    seeds = {(topic, name_key(seed.name)) for topic, seed in settings.seeded_topics()}
    seeded_before = dict(earlier.settings.seeded_topics())
    for topic, (label, facts) in enumerate(zip(base.codebook, earlier.topics, strict=True)):
        name = label.name
        if name in (facts.default_name, facts.carried_name):
            if (topic, name_key(name)) in seeds:
                is_stale = topic not in given
            elif name in earlier.settings.label_topics:
                is_stale = False
            else:
                words = base.trained.pipeline.count([name]).bags.words
                holds_at_last = topic in given and topic in seeded_before
                is_retired = bool(np.isin(words, retired).any())
                is_stale = holds_at_last or is_retired
            name = topics[topic].default_name if is_stale else name
            topics[topic] = topics[topic].model_copy(update={"carried_name": name})
        labels[topic] = label.model_copy(update={"name": name})
    return labels, topics
