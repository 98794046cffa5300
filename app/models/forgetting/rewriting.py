"""Changing a stored model in place, while it is served, renamed and edited."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from io import BytesIO

from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.codebook import decisions
from app.codebook.entries import apply_changes, read_entries
from app.codebook.tables import Lineage
from app.core.storage.blobs import MissingBlob, read_blob, write_blob
from app.core.storage.database import Database, lock_name
from app.models import file, store
from app.models.forgetting.contents import Contents
from app.models.forgetting.removal import Forgetting
from app.models.tables import Model

# Says what a model must lose.
Judge = Callable[[Contents], Forgetting]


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


def rewrite(db: Database, model_id: str, judge: Judge) -> bool:
    """True if the model had something to lose. All of it changes in one transaction."""
    while found := read_contents(db, model_id):
        model, old = found
        forgetting = judge(old)
        if not forgetting.lost:
            break
        new = old.without(forgetting)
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
            decisions.forget(session, model.lineage_id, [*{*old.decided} - {*new.decided}])
            lineage = session.get_one(Lineage, model.lineage_id)
            lineage.n_rewrites += 1
            lineage.codebook_revision += 1
        return True
    return False


def _state(model: Model) -> tuple[object, ...]:
    return model.file_revision, model.name, model.summary
