"""Makes a version: the edits, then every row's topics, then its measures and its file."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
from sqlalchemy.orm import Session

from app.codebook import decisions
from app.codebook.entries import CodebookEntry, add_entries, apply_changes, unused_name
from app.codebook.tables import Lineage
from app.core.context import Context
from app.core.notices import notice
from app.core.storage.blobs import read_blob
from app.core.storage.database import Database, Write, find
from app.editing.editor import Editor
from app.editing.history import Undo, bring_back_names
from app.editing.inputs import EditInputs, read_given, refuse_unknown_ids
from app.editing.schemas import AddTopic, EditsRequest
from app.editing.scope import widened_scope
from app.jobs.queue import Attempt, Report, success
from app.models import store, versions
from app.models.analyzer import Analyzer
from app.models.edits import in_short
from app.models.erasing.tracking import ErasureCheck, retry_after_erasures
from app.models.store import ServedModel
from app.models.tables import Model
from app.models.trained import Facts, TopicFacts, Trained
from app.tagging.assigning import Tagged
from app.tagging.assignments import save_assignments
from slda_engine.service import metrics

REQUEST = "request"
_NO_PERPLEXITY = notice(
    "no_perplexity", "Perplexity is not measured: edits learn from the test documents too."
)
_NO_DOCUMENTS = notice(
    "no_documents",
    "The model was edited without its documents, so the topics' sizes are those from before, "
    "and nothing checked that other topics keep their documents.",
)


@dataclass(frozen=True)
class EditTask:
    model_id: str  # of the new version
    parent_id: str
    corpus: tuple[str, int] | None  # its id and version
    request: EditsRequest

    @property
    def corpus_ids(self) -> set[str]:
        """Those whose rows it learns from."""
        others = {edit.corpus_id for edit in self.request.edits if isinstance(edit, AddTopic)}
        return {each for each in (*others, self.corpus and self.corpus[0]) if each}

    def check(self, db: Database) -> ErasureCheck:
        return ErasureCheck(db, self.corpus_ids, self.parent_id)

    def undo(self, context: Context, parent: ServedModel) -> Undo | None:
        edit = self.request.edits[0]
        return Undo(context, parent, edit.model_id) if edit.op == "undo" else None


@dataclass(frozen=True)
class NewVersion:
    """Its blobs are stored, and `publish` does the rest."""

    values: dict[str, Any]  # that complete its row
    parent: ServedModel  # with the codebook as the edits read it
    editor: Editor
    trained: Trained
    undo: Undo | None

    def publish(self, session: Session, model: Model) -> None:
        """Call it with the lineage locked."""
        for name, value in self.values.items():
            setattr(model, name, value)
        if self.undo:
            entries = _with_ids(self.editor.names.entries, self.undo.topic_ids)
            model.topics = [entry.own() for entry in entries]
            bring_back_names(session, model, self.trained, self.parent)
        else:
            entries = self._write_codebook(session, model)
            model.topics = [entry.own() for entry in entries]
            said = self.editor.decided.said([entry.id for entry in entries])
            decisions.record(session, model.lineage_id, model.id, said)
        passages = session.get_one(Model, self.parent.id).summary["boilerplate"]  # in no file
        model.summary = model.summary | {"boilerplate": passages}
        versions.make_current(session, model)

    def _write_codebook(self, session: Session, model: Model) -> list[CodebookEntry]:
        """Writes only what the edits changed, so that renames made in the meantime stay."""
        lineage_id, entries = model.lineage_id, self.editor.names.entries
        read, first_id = self.parent.codebook, session.get_one(Lineage, lineage_id).next_topic_id
        new_ids = range(first_id, first_id + len(entries) - len(read))
        entries = _with_ids(entries, [*(entry.id for entry in read), *new_ids])
        renamed = model.job.payload.get("renamed", ()) if model.job else ()
        for entry, old in zip(entries, read, strict=False):
            if entry.id in renamed:  # That came after the request, so it outranks a merge's name.
                entry.name, entry.named_by = old.name, old.named_by
        old_names = {entry.name for entry in read}
        now = store.read_codebook(session, self.parent.id)
        taken = {entry.name for entry in now} - old_names
        gone = {old.theme for old in read} - {entry.theme for entry in now} - {None}
        renamed_themes = {old.theme: new.theme for old, new in zip(read, now, strict=True)}
        for entry in entries[len(read) :]:
            entry.theme = renamed_themes[entry.theme] if entry.theme in gone else entry.theme
        for entry in entries:
            if entry.name not in old_names:
                entry.name = unused_name(entry.name, taken)
                entry.automatic_name = entry.automatic_name if entry.given_name else entry.name
        apply_changes(session, lineage_id, read, entries[: len(read)])
        add_entries(session, lineage_id, entries[len(read) :])
        return entries


def _with_ids(entries: list[CodebookEntry], ids: list[int]) -> list[CodebookEntry]:
    return [e.model_copy(update={"id": each}) for e, each in zip(entries, ids, strict=True)]


def run(attempt: Attempt) -> None:
    context, job = attempt.context, attempt.job
    with context.db.read() as session:
        model = find(session, Model, job.resource_id)
    assert model.parent_model_id is not None
    request = EditsRequest.model_validate_json(read_blob(context.db, job.id, REQUEST))
    corpus = (job.corpus_id, model.corpus_version or 0) if job.corpus_id else None
    task = EditTask(model.id, model.parent_model_id, corpus, request)

    def make(check: ErasureCheck) -> None:
        version = make_version(context, attempt.write, task, attempt.stage("editing", 0.02, 0.97))
        with context.db.write() as session:
            check.hold_corpora(session)
            # The lineage is locked before the job's row, as a delete does, or they could deadlock.
            row = versions.lock_lineage(session, model.id)
            check.hold_model(session)
            attempt.lease.update(session, **success())
            version.publish(session, row)

    retry_after_erasures(lambda: task.check(context.db), make)
    versions.prune(context, model.lineage_id)


def make_version(context: Context, write: Write, task: EditTask, report: Report) -> NewVersion:
    """A refusal stores nothing."""
    parent = store.serve(context, task.parent_id)
    corpus, edits = task.corpus, task.request.edits
    if undo := task.undo(context, parent):
        editor, trained = undo.make(task.model_id, corpus, lambda part: report(part / 2))
    else:
        given = [read_given(context, corpus, edit) for edit in edits if corpus]
        if corpus:
            refuse_unknown_ids(context, corpus, edits)
        inputs = EditInputs(context, parent, corpus, edits, given, lambda part: report(part / 2))
        editor = Editor(context, parent, inputs, edits)
        trained = editor.edited(task.model_id)
    tagged = None
    if editor.sample is not None:
        analyzer = Analyzer.of(trained, context.settings.backend, parent.analyzer.get_encoder)
        tagged = editor.sample.tag(context, analyzer, lambda part: report((1 + part) / 2))
        before, corpus_id = (undo.base if undo else parent).analyzer, editor.sample.corpus[0]
        if scope := widened_scope(context, corpus_id, before, analyzer, tagged.assignments):
            trained, analyzer = replace(trained, scope=scope), replace(analyzer, scope=scope)
            tagged = editor.sample.tag(context, analyzer, lambda _: report(1))
    trained = replace(trained, facts=edited_facts(trained, editor, tagged))
    trained.validate()
    if tagged is not None:
        save_assignments(write, task.model_id, tagged.assignments)
    values = store.save(write, task.model_id, trained, editor.names.entries)
    return NewVersion(values, parent, editor, trained, undo)


def edited_facts(edited: Trained, editor: Editor, tagged: Tagged | None) -> Facts:
    old, parameters, history = edited.facts, edited.parameters, edited.edits.history
    topics = _tagged_topics(old, editor, tagged) if tagged else _folded_topics(old, editor)
    for topic, name in editor.names.defaults.items():
        topics[topic] = topics[topic].model_copy(update={"default_name": name})
    beta = parameters.beta[np.flatnonzero(~parameters.emptied)]
    coherences = [topic.coherence for topic in topics if topic.coherence is not None]
    measured = {
        "perplexity": None,
        "sparsity": metrics.sparsity(beta),
        "memory_cost_reduction": metrics.memory_cost_reduction(beta),
        "coherence": fmean(coherences) if coherences else None,
        "diversity": metrics.diversity(beta),
        "observed_spike_share": tagged.spike_share if tagged else old.metrics.observed_spike_share,
        "warnings": [
            _NO_PERPLEXITY,
            *(each for each in old.metrics.warnings if each.code != _NO_PERPLEXITY.code),
        ],
    }
    warnings = [each for each in old.summary.warnings if each.code != _NO_DOCUMENTS.code]
    summary = {
        "n_documents": len(tagged.assignments.serials) if tagged else old.summary.n_documents,
        "vocabulary_size": parameters.n_words,
        "n_edits": len(history),
        "last_edit": in_short([step for step in history if step.model_id == history[-1].model_id]),
        "warnings": warnings if tagged else [*warnings, _NO_DOCUMENTS],
    }
    return old.model_copy(
        update={
            "settings": old.settings.model_copy(update={"n_topics": parameters.n_topics}),
            "summary": old.summary.model_copy(update=summary),
            "metrics": old.metrics.model_copy(update=measured),
            "topics": topics,
        }
    )


def _tagged_topics(old: Facts, editor: Editor, tagged: Tagged) -> list[TopicFacts]:
    coherence = metrics.coherence(editor.draft.parameters.beta, editor.draft.texts.counts)
    new = TopicFacts(
        default_name="",
        n_documents=0,
        document_share=0,
        mean_probability=0,
        coherence=None,
        similarity_to_base=None,
    )
    return [
        (old.topics[topic] if topic < len(old.topics) else new).model_copy(
            update=tagged.sizes(topic) | {"coherence": coherence[topic]}
        )
        for topic in range(editor.draft.n_topics)
    ]


def _folded_topics(old: Facts, editor: Editor) -> list[TopicFacts]:
    """Merged topics' figures add up. Where a dissolved one's documents went is not known."""
    owners, emptied = editor.draft.parts.owners, editor.draft.parameters.emptied
    topics = []
    for topic, facts in enumerate(old.topics):
        parts = [] if emptied[topic] else [old.topics[k] for k in np.flatnonzero(owners == topic)]
        sums = {
            name: sum(getattr(part, name) for part in parts)
            for name in ("n_documents", "document_share", "mean_probability")
            if all(getattr(part, name) is not None for part in [facts, *parts])
        }
        topics.append(facts.model_copy(update=sums | ({} if parts else {"coherence": None})))
    return topics
