"""Saving a model in the database, and getting it back ready to serve."""

import asyncio
import contextvars
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from app.codebook import decisions
from app.codebook.entries import CodebookEntry, read_entries
from app.codebook.spelling import name_key
from app.codebook.tables import Decision, Lineage, TopicRow
from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.blobs import MissingBlob, read_blob, write_blob
from app.core.storage.columns import AnyText
from app.core.storage.database import Write
from app.core.storage.workspaces import confined
from app.encoders.store import load_encoder
from app.http.schemas import invalid
from app.jobs.queue import require_success
from app.jobs.tables import Job
from app.models import file
from app.models.analyzer import Analyzer
from app.models.edits import Edits
from app.models.schemas import ModelReply
from app.models.tables import Alias, Model
from app.models.trained import Trained

BLOB = "model"

_REFERENCE = bindparam("reference", type_=AnyText)
_MODEL_ID = func.coalesce(
    select(Alias.model_id).where(Alias.name == _REFERENCE).scalar_subquery(), _REFERENCE
)
_STATE = (
    select(Model.id, Lineage.codebook_revision, Model.file_revision, Job.status)
    .join(Lineage, Lineage.id == Model.lineage_id)
    .outerjoin(Job, Job.id == Model.job_id)
    .where(Model.id == _MODEL_ID)
)


@dataclass(frozen=True)
class _Codebook:
    topics: list[CodebookEntry]

    @property
    def nbytes(self) -> int:
        return 700 * len(self.topics)


@dataclass(frozen=True)
class ServedModel:
    """A model that has succeeded, with its topics' names as they stand now."""

    id: str
    trained: Trained
    analyzer: Analyzer
    codebook: list[CodebookEntry]
    file_revision: int = 0  # how many erasures have changed `trained`

    @property
    def nbytes(self) -> int:
        return self.analyzer.predictor.nbytes + self.trained.pipeline.nbytes

    def topics_of(self, theme: str | None) -> list[int]:
        """The topics in use that have this theme, in any of its spellings, or that have none."""
        in_use = np.flatnonzero(~self.trained.parameters.emptied).tolist()
        themes = {topic: self.codebook[topic].theme or "" for topic in in_use}
        for key in (str, name_key):
            if found := [k for k, own in themes.items() if key(own) == key(theme or "")]:
                return found
        if not (theme and theme.strip()):
            raise invalid("theme", "every topic has one.")
        known = ", ".join(map(quoted, sorted(set(themes.values()) - {""})[:20])) or "none"
        raise invalid("theme", f"no topic has the theme {quoted(theme)}. There are: {known}.")

    def check_topic(self, topic: int) -> None:
        if not 0 <= topic < len(self.codebook):
            raise Problem("not_found", f"There is no topic {topic}. {self.topic_range}")

    @property
    def topic_range(self) -> str:
        return f"This model's topics are 0 to {len(self.codebook) - 1}."


def find_model(session: Session, reference: str, *, lock: bool = False) -> Model:
    """The model with that id or alias. Lock it to change it, delete it or come to depend on it."""
    query = select(Model).where(Model.id == _MODEL_ID)
    if lock:
        query = query.with_for_update(of=Model)
    model = session.scalar(query, {"reference": reference})
    if model is None:
        raise _missing(session, reference)
    return model


def model_reply(model: Model) -> ModelReply:
    values = {
        name: getattr(model, name) for name in ModelReply.model_fields if hasattr(Model, name)
    }
    return ModelReply.model_validate(model.settings | model.summary | values)


def _missing(session: Session, reference: str) -> Problem:
    """A version's job outlives it, and tells which lineage it belonged to."""
    made = session.scalar(select(Job.payload).filter_by(kind="edit", resource_id=reference))
    lineage_id = (made or {}).get("lineage_id", reference)
    if current := session.scalar(select(Lineage.current_model_id).filter_by(id=lineage_id)):
        detail = f"The version {reference} is no longer kept. Open the current one, {current}."
        return Problem("not_found", detail, current_model_id=current)
    return Problem("not_found", f"There is no model or alias {quoted(reference)}.")


def find_ready_model(session: Session, reference: str, *, lock: bool = False) -> Model:
    model = find_model(session, reference, lock=lock)
    require_success(model, "model", model.id)
    return model


def serve(context: Context, reference: str) -> ServedModel:
    """Asks the database which model that is now, and takes its content from the cache."""
    query = confined(_STATE, context.workspace)
    with context.db.reader.connect() as connection:
        state = connection.execute(query, {"reference": reference}).first()
    if state is None or state.status not in (None, "succeeded"):
        with context.db.read() as session:
            ready = find_ready_model(session, reference)  # It raises, unless that has just changed.
        return serve(context, ready.id)
    model_id, revision, file_revision, _ = state
    loaded = context.cache.get(("model", model_id, file_revision), lambda: _load(context, model_id))
    key = "codebook", model_id, revision
    codebook = context.cache.get(key, lambda: _load_codebook(context, model_id)).topics
    return ServedModel(model_id, loaded.trained, loaded.analyzer, codebook, file_revision)


async def serve_recent(context: Context, reference: str) -> ServedModel:
    """As `serve`, but requests share one look-up for as long as `changing_what_is_served` waits.

    A query for each request would take longer than a short document's inference.
    """

    def look_up() -> ServedModel:
        model = serve(context, reference)
        model.analyzer.pipeline.count([""])  # a model's first use is too slow for the loop
        return model

    key = context.workspace, reference
    try:
        lookup: asyncio.Task[ServedModel] = context.lookups[key]
    except KeyError:
        # Others share it, so it has no caller whose hanging up would stop it.
        lookup = asyncio.create_task(run_in_threadpool(look_up), context=contextvars.Context())
        context.lookups[key] = lookup
    try:
        return await asyncio.shield(lookup)
    except (Problem, MissingBlob):  # a refusal is not shared: the model may be just ready
        return await run_in_threadpool(look_up)


@contextmanager
def changing_what_is_served(context: Context) -> Iterator[Session]:
    """A transaction that returns only once no replica can still answer from the old state."""
    with context.db.write() as session:
        yield session
    time.sleep(context.lookups.ttl)


def start_lineage(session: Session, model_id: str) -> str:
    session.add(Lineage(id=model_id, current_model_id=model_id))
    session.flush()
    return model_id


def record_decisions(
    session: Session,
    model_id: str,
    edits: Edits,
    codebook: list[CodebookEntry],
    base_lineage_id: str | None = None,
) -> None:
    """Gives a new lineage the decisions that its first version has."""
    said = edits.said([entry.id for entry in codebook])
    decisions.record(session, model_id, model_id, said, base_lineage_id)


def unstore(session: Session, model_ids: Sequence[str]) -> None:
    """Takes back what trainings stored before they failed."""
    blank = update(Model).values(format_version=None, summary={}, topics=[])
    session.execute(
        blank.values(file_revision=Model.file_revision + 1).where(Model.id.in_(model_ids))
    )
    for table in TopicRow, Decision:
        session.execute(delete(table).where(table.lineage_id.in_(model_ids)))


def save(
    write: Write, model_id: str, trained: Trained, codebook: list[CodebookEntry]
) -> dict[str, Any]:
    """Stores the file, and returns the values that complete the model's row."""
    data, values = pack(trained, codebook)
    write_blob(write, model_id, BLOB, BytesIO(data))
    return values


def pack(trained: Trained, codebook: list[CodebookEntry]) -> tuple[bytes, dict[str, Any]]:
    data = file.encode(trained)
    return data, {
        "settings": trained.facts.settings.model_dump(mode="json"),
        "summary": trained.facts.summary.model_dump(mode="json")
        | {"n_emptied_topics": int(trained.parameters.emptied.sum())},
        "topics": [entry.own() for entry in codebook],
        "format_version": file.FORMAT_VERSION,
        "stored_bytes": len(data),
    }


def _load(context: Context, model_id: str) -> ServedModel:
    """Without its codebook, which changes more often and is cached on its own."""
    trained = file.decode(read_blob(context.db, model_id, BLOB))
    encoder = trained.facts.summary.encoder
    get_encoder = partial(load_encoder, context, encoder) if encoder else None
    analyzer = Analyzer.of(trained, context.settings.backend, get_encoder)
    return ServedModel(model_id, trained, analyzer, [])


def read_codebook(session: Session, model_id: str) -> list[CodebookEntry]:
    """As it is now, and not from the cache."""
    model = session.execute(select(Model.lineage_id, Model.topics).filter_by(id=model_id)).first()
    if model is None or len(entries := read_entries(session, *model)) < len(model.topics):
        raise Problem("not_found", f"The model {model_id} has just been deleted.")
    return entries


def _load_codebook(context: Context, model_id: str) -> _Codebook:
    with context.db.read() as session:
        return _Codebook(read_codebook(session, model_id))
