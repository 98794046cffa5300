"""Seed words and base models: from names and words to what the engine and the topics need."""

from dataclasses import replace

from app.core.errors import quoted
from app.encoders.identity import EncoderId
from app.models.schemas import SeedTopic
from app.models.store import Served
from app.models.trained import TopicLabel
from app.text.pipeline import TextPipeline
from slda_engine.service import Parameters


def seed_word_ids(
    seeds: list[SeedTopic], pipeline: TextPipeline
) -> tuple[list[list[int]], list[str]]:
    """Each seeded topic's word ids, and a warning for each topic with seeds that have none."""
    ids, warnings = [], []
    for seed in seeds:
        found = {word: pipeline.word_ids(word) for word in seed.words}
        ids.append(sorted({word_id for word_ids in found.values() for word_id in word_ids}))
        if missing := [quoted(word) for word, word_ids in found.items() if not word_ids]:
            effect = "they were left out" if ids[-1] else "nothing anchors the topic"
            warnings.append(
                f"Seed words of {quoted(seed.name)} are not in the vocabulary, so {effect}: "
                f"{', '.join(missing)}."
            )
    return ids, warnings


def base_parameters(base: Served, encoder: EncoderId | None) -> Parameters:
    """What a base model learned of one encoder's vectors says nothing of another's."""
    parameters = base.trained.parameters
    if base.trained.facts.summary.encoder in (None, encoder):
        return parameters
    return replace(parameters, main_topics=None)


def first_labels(names: list[str], seeds: list[SeedTopic], base: Served | None) -> list[TopicLabel]:
    """A base model's labels carry over, except for a name that a new seed list replaces."""
    labels = [TopicLabel(name=name) for name in names]
    old_seeds = []
    if base is not None:
        labels[: len(base.labels)] = base.labels
        old_seeds = base.trained.facts.settings.seed_words
    for topic, seed in enumerate(seeds):
        if topic >= len(old_seeds) or seed.name != old_seeds[topic].name:
            labels[topic] = labels[topic].model_copy(update={"name": seed.name})
    return labels
