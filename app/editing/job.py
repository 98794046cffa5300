"""Makes a version: the edits, then every row's topics, then the stored model."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.storage.blobs import read_blob
from app.core.storage.database import Database, Write, find
from app.editing.editor import Editor
from app.editing.facts import edited_facts
from app.jobs.attempt import Attempt, Report
from app.jobs.queue import success
from app.models import store, versions
from app.models.analyzer import Analyzer
from app.models.edits.schemas import AddTopic, EditsRequest
from app.models.forgetting.racing import ErasureCheck, outrun_erasures
from app.models.tables import Model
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


def run(attempt: Attempt) -> None:
    context, job = attempt.context, attempt.job
    with context.db.read() as session:
        model = find(session, Model, job.resource_id)
    assert model.parent_model_id is not None
    request = EditsRequest.model_validate_json(read_blob(context.db, job.id, REQUEST))
    corpus = (job.corpus_id, model.corpus_version or 0) if job.corpus_id else None
    task = EditTask(model.id, model.parent_model_id, corpus, request)

    def make(check: ErasureCheck) -> None:
        values = make_version(context, attempt.write, task, attempt.stage("editing", 0.02, 0.97))
        with context.db.write() as session:
            check.hold_corpora(session)
            versions.lock_lineage(session, model.id)  # before the job's row, as a delete locks them
            check.hold_model(session)
            attempt.lease.update(session, **success())
            publish(session, model.id, values)

    outrun_erasures(lambda: task.check(context.db), make)
    versions.prune(context, model.lineage_id)


def make_version(context: Context, write: Write, task: EditTask, report: Report) -> dict[str, Any]:
    """Stores its blobs, and returns the values that complete its row. A refusal stores nothing."""
    parent = store.serve(context, task.parent_id)
    editor = Editor(context, parent, task.corpus, task.request.edits, lambda f: report(f / 2))
    trained = editor.edited(task.model_id)
    tagged = None
    if editor.sample is not None:
        analyzer = Analyzer.of(trained, context.settings.backend, parent.analyzer.get_encoder)
        tagged = editor.sample.tag(context, analyzer, lambda part: report((1 + part) / 2))
    trained = replace(trained, facts=edited_facts(parent.trained, trained, editor, tagged))
    trained.validate()
    if tagged is not None:
        save_assignments(write, task.model_id, tagged.assignments)
    # The parent is read again for the names that users gave its topics in the meantime.
    labels = editor.names.labels(store.serve(context, parent.id).codebook)
    return store.save(write, task.model_id, trained, labels)


def publish(session: Session, model_id: str, values: dict[str, Any]) -> None:
    """Call it with the lineage locked."""
    model = find(session, Model, model_id)
    for name, value in values.items():
        setattr(model, name, value)
    if parent := session.get(Model, model.parent_model_id):  # no model file holds this list
        model.summary = model.summary | {"boilerplate": parent.summary["boilerplate"]}
    versions.make_current(session, model)
