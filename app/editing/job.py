"""Makes a version: the edits, then every row's topics, then the stored model."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from app.codebook import decisions
from app.codebook.entries import CodebookEntry, add_entries, apply_changes, unused_name
from app.codebook.tables import Lineage
from app.core.context import Context
from app.core.storage.blobs import read_blob
from app.core.storage.database import Database, Write, find
from app.editing.editor import Editor
from app.editing.facts import edited_facts
from app.editing.history import bring_back_names
from app.editing.inputs import EditInputs
from app.editing.request_texts import read_given, refuse_unknown_ids
from app.editing.schemas import AddTopic, EditsRequest
from app.editing.undoing import Undo
from app.jobs.attempt import Attempt, Report
from app.jobs.queue import success
from app.models import store, versions
from app.models.analyzer import Analyzer
from app.models.forgetting.racing import ErasureCheck, outrun_erasures
from app.models.store import ServedModel
from app.models.tables import Model
from app.models.trained import Trained
from app.tagging.assignments import save_assignments

REQUEST = "request"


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
            decided = ((text, entries[t].id, False) for text, t in self.editor.decided.items())
            decisions.record(session, model.lineage_id, model.id, decided)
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
        taken = {entry.name for entry in store.read_codebook(session, self.parent.id)} - old_names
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

    outrun_erasures(lambda: task.check(context.db), make)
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
    trained = replace(trained, facts=edited_facts(trained, editor, tagged))
    trained.validate()
    if tagged is not None:
        save_assignments(write, task.model_id, tagged.assignments)
    values = store.save(write, task.model_id, trained, editor.names.entries)
    return NewVersion(values, parent, editor, trained, undo)
