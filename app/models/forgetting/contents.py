"""All of a model that can hold something of a row, and the same without the lost traces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.codebook.entries import CodebookEntry
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.models.forgetting.removal import MARK, Forgetting, table_traces
from app.models.forgetting.traces import Trace, TraceReader
from app.models.forgetting.wording import reworded_facts, reworded_step, texts_in
from app.models.trained import Trained
from slda_engine.service import Parameters

_NAME_CHARS = 200
_WORDS_IN_A_NAME = 3
_NO_WORDS = "(no words)"


@dataclass(frozen=True)
class Contents:
    name: str | None
    trained: Trained
    codebook: list[CodebookEntry]
    decided: Sequence[int] = ()  # the digests in its lineage's record of decisions

    def texts(self) -> set[str]:
        """Names, themes, lists of words and whatever its messages quote."""
        passages = self.trained.facts.summary.boilerplate
        return texts_in(self._reworded).union(self.automatic_names(), passages)

    def automatic_names(self) -> list[str]:
        names = {topic.default_name for topic in self.trained.facts.topics}
        names |= {entry.automatic_name for entry in self.codebook}
        names -= {seed.name for seed in self.trained.facts.settings.seed_words}
        return [name for name in names if not name.startswith(_NO_WORDS)]

    def learned_traces(self, reader: TraceReader) -> set[Trace]:
        """What it has from rows, as against what people typed."""
        return {
            *table_traces(reader, self.trained.pipeline.stored),
            *reader.of_texts(self.automatic_names()),
            *self.trained.edits.digests.tolist(),
            *self.decided,
        }

    def traces(self, reader: TraceReader) -> set[Trace]:
        return self.learned_traces(reader) | reader.of_texts(self.texts())

    def without(self, forgetting: Forgetting) -> "Contents":
        """Topics keep their numbers. One whose name is lost is named by its leading words."""
        decided = [digest for digest in self.decided if digest not in forgetting.lost]
        narrow = replace(self, trained=_narrowed(self.trained, forgetting), decided=decided)
        return narrow._renamed(forgetting)._reworded(forgetting.text)

    def _renamed(self, forgetting: Forgetting) -> "Contents":
        trained, taken = self.trained, {entry.name for entry in self.codebook}
        ranker = WordRanker(trained.parameters.beta, trained.word_counts)

        def rename(topic: int, old: str, *, is_typed: bool) -> str:
            if (name := forgetting.text(old)) == old or old.startswith(_NO_WORDS):
                return old
            if name == MARK or (MARK in name and not is_typed):
                ids = ranker.rank(topic, _WORDS_IN_A_NAME, RELEVANCE_WEIGHT).ids
                name = ", ".join(trained.pipeline.words[word] for word in ids) or _NO_WORDS
            name = name[: _NAME_CHARS - 10]
            numbered = chain([name], (f"{name} ({number})" for number in count(topic)))
            taken.add(name := next(each for each in numbered if each not in taken))
            return name

        topics, entries = [], []
        for topic, entry in enumerate(self.codebook):
            facts = trained.facts.topics[topic]
            automatic = facts.default_name, entry.automatic_name
            names = {
                old: rename(topic, old, is_typed=old not in automatic)
                for old in dict.fromkeys([entry.name, *automatic])
            }
            topics.append(facts.model_copy(update={"default_name": names[facts.default_name]}))
            changes = {"name": names[entry.name], "automatic_name": names[entry.automatic_name]}
            entries.append(entry.model_copy(update=changes))
        renamed = trained.facts.model_copy(update={"topics": topics})
        return replace(self, trained=replace(trained, facts=renamed), codebook=entries)

    def _reworded(self, change: Callable[[str], str]) -> "Contents":
        def name(text: str | None) -> str | None:
            return text and change(text)[:_NAME_CHARS]

        edits = self.trained.edits
        history = [reworded_step(step, change) for step in edits.history]
        trained = replace(
            self.trained,
            facts=reworded_facts(self.trained.facts, change),
            edits=replace(edits, history=history),
        )
        entries = [
            entry.model_copy(
                update={"theme": name(entry.theme)}
                | ({} if entry.name == entry.automatic_name else {"name": name(entry.name)})
            )
            for entry in self.codebook
        ]
        return replace(self, name=name(self.name), trained=trained, codebook=entries)


def _narrowed(trained: Trained, forgetting: Forgetting) -> Trained:
    old, edits = trained.pipeline, trained.edits
    pipeline, kept = forgetting.pipeline(old.stored)
    passages = [
        text
        for text in trained.facts.summary.boilerplate
        if not forgetting.is_lost(text) and forgetting.lost.isdisjoint(old.boilerplate_in([text]))
    ]
    summary = {"vocabulary_size": len(pipeline.words), "boilerplate": passages}
    is_assigned = [each not in forgetting.lost for each in edits.digests.tolist()]
    columns = np.flatnonzero(kept) if kept.any() else np.array([0])  # the last for a stand-in
    return replace(
        trained,
        parameters=_parameters(trained.parameters, kept, columns),
        pipeline=pipeline,
        word_counts=(trained.word_counts * kept)[columns],
        facts=trained.facts.model_copy(
            update={"summary": trained.facts.summary.model_copy(update=summary)}
        ),
        edits=edits.only(np.array(is_assigned, np.bool_)),
        erased_words=np.union1d(trained.erased_words, trained.word_numbers[~kept]),
    )


def _parameters(old: Parameters, kept: NDArray[np.bool_], columns: NDArray[np.intp]) -> Parameters:
    if kept.all():
        return old

    def narrowed(matrix: csr_array) -> csr_array:
        narrow = matrix[:, columns] * np.float32(kept.any())
        narrow.eliminate_zeros()
        return narrow

    def topics(beta: csr_array) -> csr_array:
        narrow = narrowed(beta)
        narrow.data /= np.repeat(narrow.sum(axis=1), np.diff(narrow.indptr))
        return narrow

    background = old.background[columns]
    new = replace(old, beta=topics(old.beta), background=background / background.sum())
    if (parts := old.corrections) is None:
        return new
    rules = parts.word_rules[kept[parts.word_rules[:, 1]]]
    rules[:, 1] = (np.cumsum(kept) - 1)[rules[:, 1]]
    weights = narrowed(parts.word_weights)
    return new.corrected(
        replace(parts, beta=topics(parts.beta), word_weights=weights, word_rules=rules)
    )
