"""Every part of a model that can hold something of a row, and storing the model without it."""

import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.codebook import decisions
from app.codebook.entries import CodebookEntry, apply_changes, read_entries, unused_name
from app.codebook.naming.headings import from_rows
from app.codebook.tables import Lineage
from app.codebook.topic_words import RELEVANCE_WEIGHT, WordRanker
from app.core.storage.blobs import MissingBlob, read_blob, write_blob
from app.core.storage.columns import JsonObject
from app.core.storage.database import Database, lock_name
from app.models import file, store
from app.models.edits import Step
from app.models.erasing.fragments import Fragment, FragmentReader
from app.models.erasing.removal import MARK, Eraser, table_fragments, without_entries
from app.models.tables import Model
from app.models.trained import Facts, Trained
from slda_engine.service import Parameters

_NAME_CHARS = 200
_WORDS_IN_A_NAME = 3
_NO_WORDS = "(no words)"
Change = Callable[[str], str]

_QUOTED = re.compile(r"""(?<!\w)[“'"].*[”'"]""", re.DOTALL)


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

    def learned_fragments(self, reader: FragmentReader) -> set[Fragment]:
        """What it has from rows, as against what people typed."""
        return {
            *table_fragments(reader, self.trained.pipeline.stored),
            *reader.of_texts(map(from_rows, self.automatic_names())),
            *self.trained.edits.digests.tolist(),
            *self.decided,
        }

    def fragments(self, reader: FragmentReader) -> set[Fragment]:
        return self.learned_fragments(reader) | reader.of_texts(self.texts())

    def without(self, eraser: Eraser) -> "Contents":
        """Topics keep their numbers. One whose name is lost is named by its leading words."""
        decided = [digest for digest in self.decided if digest not in eraser.lost]
        narrow = replace(self, trained=_narrowed(self.trained, eraser), decided=decided)
        return narrow._renamed(eraser)._reworded(eraser.text)

    def _renamed(self, eraser: Eraser) -> "Contents":
        trained, taken = self.trained, {entry.name for entry in self.codebook}
        ranker = WordRanker(trained.parameters.beta, trained.word_counts)

        def rename(topic: int, old: str, *, is_typed: bool) -> str:
            if (name := eraser.text(old)) == old or old.startswith(_NO_WORDS):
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
        themes = _themes_without(entries, eraser)
        entries = [entry.model_copy(update={"theme": themes[entry.theme]}) for entry in entries]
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


def _themes_without(entries: list[CodebookEntry], eraser: Eraser) -> dict[str | None, str | None]:
    """A theme whose whole name is lost takes its first topic's, so that no two become one."""
    taken, themes = {entry.theme for entry in entries}, dict[str | None, str | None]()
    for entry in entries:
        if (name := entry.theme) not in themes:
            if name and (left := eraser.text(name)) != name:
                is_lost = not any(map(str.isalnum, left.replace(MARK, "")))
                name = unused_name(entry.name if is_lost else left, [*filter(None, taken)])
                taken.add(name := name[:_NAME_CHARS])
            themes[entry.theme] = name
    return themes


def _narrowed(trained: Trained, eraser: Eraser) -> Trained:
    old, edits = trained.pipeline, trained.edits
    pipeline, kept = eraser.pipeline(old.stored)
    passages = [
        text
        for text in trained.facts.summary.boilerplate
        if not eraser.is_lost(text) and eraser.lost.isdisjoint(old.boilerplate_in([text]))
    ]
    summary = {"vocabulary_size": len(pipeline.words), "boilerplate": passages}
    is_assigned = [each not in eraser.lost for each in edits.digests.tolist()]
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


def texts_in(reword: Callable[[Change], object]) -> set[str]:
    """The texts that a `reworded_` function visits.

    Each of those passes every text that came from rows or from people through `change`. So one
    function serves both to list the texts and to replace them.
    """
    found = set[str]()

    def note(text: str) -> str:
        found.add(text)
        return text

    reword(note)
    return found


def reworded_settings(settings: JsonObject, change: Change) -> JsonObject:
    """Those of a model or of a search, as stored."""

    def seed(old: JsonObject) -> JsonObject:
        words = [word for word in map(change, old["words"]) if MARK not in word]
        return {"name": change(old["name"])[:_NAME_CHARS], "words": words or [MARK]}

    def code(old: JsonObject) -> JsonObject:
        texts = {k: old[k] and change(old[k]) for k in ("description", "theme", "label")}
        kept = {k: text if text == old[k] else None for k, text in texts.items()}
        return old | kept | {"examples": [text for text in old["examples"] if change(text) == text]}

    changes: dict[str, Callable[[Any], Any]] = {
        "codebook": lambda codes: [code(c) for c in codes if change(c["name"]) == c["name"]],
        "preprocessing": lambda options: without_entries(options, lambda e: change(e) != e),
        "seed_words": lambda seeds: [seed(each) for each in seeds],
        "label_topics": lambda topics: {k: topic for k, topic in topics.items() if change(k) == k},
    }
    return {k: changes[k](value) if k in changes else value for k, value in settings.items()}


def reworded_facts(facts: Facts, change: Change) -> Facts:
    values = facts.model_dump(mode="json")
    summary, metrics = values["summary"], values["metrics"]
    values["settings"] = reworded_settings(values["settings"], change)
    summary["last_edit"] = summary["last_edit"] and _message(summary["last_edit"], change)
    for part in summary, metrics:
        part["warning_details"] = [_warning(each, change) for each in part["warning_details"]]
    for topic in (metrics["label_agreement"] or {}).get("topics", ()):
        topic["label"] = change(topic["label"])
    return Facts.model_validate(values)


def reworded_step(step: Step, change: Change) -> Step:
    changes = {
        "description": _message(step.description, change),
        "word": step.word and change(step.word),
        "words": step.words and [change(word) for word in step.words],
        "name": step.name and change(step.name),
        "previous_name": step.previous_name and change(step.previous_name),
    }
    return step.model_copy(update=changes)


def _warning(details: JsonObject, change: Change) -> JsonObject:
    def changed(value: Any) -> Any:
        if isinstance(value, list):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    values = {name: changed(v) for name, v in details.items() if name not in ("code", "message")}
    return {"code": details["code"], "message": _message(details["message"], change), **values}


def _message(message: str, change: Change) -> str:
    """The words outside its quotation marks are the service's own, whoever else wrote them."""
    return _QUOTED.sub(lambda quoted: change(quoted[0]), message)


def read_contents(db: Database, model_id: str) -> tuple[Model, Contents] | None:
    """None if it has been deleted, or has no file yet."""
    with db.read() as session:
        model = session.get(Model, model_id, options=[undefer(Model.topics)])
        if model is None or model.format_version is None:
            return None
        codebook = read_entries(session, model.lineage_id, model.topics)
        decided = decisions.all_digests(session, model.lineage_id)
    try:
        trained = file.decode(read_blob(db, model_id, store.BLOB))
    except MissingBlob:
        return None
    if len(codebook) < len(model.topics):
        return None
    listed = {"boilerplate": model.summary.get("boilerplate", [])}  # which no file holds
    summary = trained.facts.summary.model_copy(update=listed)
    trained = replace(trained, facts=trained.facts.model_copy(update={"summary": summary}))
    return model, Contents(model.name, trained, codebook, decided)


def rewrite(db: Database, model_id: str, eraser_for: Callable[[Contents], Eraser]) -> None:
    """Changes a stored model in one transaction. It starts again if the model changed meanwhile."""
    while found := read_contents(db, model_id):
        model, old = found
        eraser = eraser_for(old)
        if not eraser.lost:
            return
        new = old.without(eraser)
        new.trained.validate()
        data, values = store.pack(new.trained, new.codebook)
        values |= {"name": new.name, "file_revision": model.file_revision + 1}
        with db.write() as session:
            lock_name(session.connection(), f"lineage {model.lineage_id}")
            now = session.scalar(select(Model).filter_by(id=model_id).with_for_update(of=Model))
            if now is None or _state(now) != _state(model):
                continue
            if store.read_codebook(session, model_id) != old.codebook:
                continue
            write_blob(lambda: nullcontext(session), model_id, store.BLOB, BytesIO(data))
            for name, value in values.items():
                setattr(now, name, value)
            apply_changes(session, model.lineage_id, old.codebook, new.codebook)
            decisions.erase(session, model.lineage_id, [*{*old.decided} - {*new.decided}])
            lineage = session.get_one(Lineage, model.lineage_id)
            lineage.n_rewrites += 1
            lineage.codebook_revision += 1
        return


def _state(model: Model) -> tuple[object, ...]:
    return model.file_revision, model.name, model.summary
