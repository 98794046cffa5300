"""Seed lists: their words' ids for the engine, and whether their topics came out about them."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from app.core.notices import Notice, notice
from app.models.schemas import ModelSettings, SeedTopic
from app.tagging.assignments import Assignments
from app.tagging.tags import Tags
from app.text.pipeline import TextPipeline
from app.training.dataset import Dataset

_MAIN_WORDS = 10


class Seeds:
    def __init__(self, settings: ModelSettings, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        self._lists: list[tuple[int, SeedTopic, dict[str, list[int]]]] = []
        self.warnings: list[Notice] = []
        for topic, seed in settings.seeded_topics():
            known = {word: ids for word in seed.words if (ids := pipeline.word_ids(word))}
            self._lists.append((topic, seed, known))
            if missing := [word for word in dict.fromkeys(seed.words) if word not in known]:
                effect = "they were left out" if known else "nothing anchors the topic"
                self.warnings.append(
                    notice(
                        "unknown_seed_words",
                        "Seed words of {name!r} are not in the vocabulary, so {effect}: {words!r}.",
                        name=seed.name,
                        effect=effect,
                        words=missing,
                    )
                )

    def word_ids(self) -> list[list[int]]:
        """For topics 0, 1 and so on, up to the last that has a list."""
        ids: defaultdict[int, set[int]] = defaultdict(set)
        for topic, _, known in self._lists:
            ids[topic].update(*known.values())
        return [sorted(ids[topic]) for topic in range(max(ids, default=-1) + 1)]

    def held(self, beta: csr_array, dataset: Dataset, table: Assignments) -> dict[int, str]:
        """By topic, the names of the lists that held. Each that did not adds a warning.

        A list holds if a seed is among its topic's main words, and most seeds either are or bring
        most of their documents with them. A rare seed can only do the second.
        """
        names: dict[int, str] = {}
        if not self._lists:
            return names
        tags, serials = Tags.of(table), dataset.serials[dataset.training_index.rows]
        by_word = dataset.counts.tocsc()
        for topic, seed, known in self._lists:
            row = beta[[topic]]
            main = row.indices[np.argsort(-row.data, kind="stable")[:_MAIN_WORDS]].tolist()
            others = [word for word, ids in known.items() if set(ids).isdisjoint(main)]
            has_tag = np.isin(serials, table.serials[tags.rows[tags.topics == topic]])
            found = (has_tag[by_word[:, known[word]].indices] for word in others)
            n_strays = sum(2 * is_here.sum() < len(is_here) for is_here in found)
            if len(others) < len(known) and 2 * n_strays < len(known):
                names.setdefault(topic, seed.name)
            elif known:
                words = [self._pipeline.words[word] for word in main]
                self.warnings.append(
                    notice(
                        "seeds_did_not_hold",
                        "The seed words of {name!r} did not hold: topic {topic} is led by "
                        "{main_words!r}, and not by {words!r}. So the list does not name it. "
                        "Use more seeds, with no second meaning, or more topics.",
                        name=seed.name,
                        topic=topic,
                        main_words=words[:5],
                        words=others,
                    )
                )
        return names
