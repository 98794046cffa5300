"""Changing a stored model in place, while it is served, renamed and edited."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from io import BytesIO

from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.core.storage.blobs import MissingBlob, read_blob, write_blob
from app.core.storage.database import Database
from app.models import file, store
from app.models.forgetting.contents import Contents
from app.models.forgetting.removal import Forgetting
from app.models.tables import Model
from app.models.trained import CodebookEntry

# Says what a model must lose.
Judge = Callable[[Contents], Forgetting]


def read_contents(db: Database, model_id: str) -> tuple[Model, Contents] | None:
    """None if it has been deleted, or has no file yet."""
    with db.read() as session:
        model = session.get(Model, model_id, options=[undefer(Model.topic_labels)])
    if model is None or model.format_version is None:
        return None
    try:
        trained = file.decode(read_blob(db, model_id, store.BLOB))
    except MissingBlob:
        return None
    listed = {"boilerplate": model.summary.get("boilerplate", [])}  # which no file holds
    summary = trained.facts.summary.model_copy(update=listed)
    trained = replace(trained, facts=trained.facts.model_copy(update={"summary": summary}))
    return model, Contents(
        model.name, trained, [CodebookEntry(**each) for each in model.topic_labels]
    )


def rewrite(db: Database, model_id: str, judge: Judge) -> bool:
    """True if the model had something to lose. Its file and its row change in one transaction."""
    while found := read_contents(db, model_id):
        model, contents = found
        forgetting = judge(contents)
        if not forgetting.lost:
            break
        contents = contents.without(forgetting)
        contents.trained.validate()
        data, values = store.pack(contents.trained, contents.codebook)
        values |= {"revision": model.revision + 1, "file_revision": model.file_revision + 1}
        with db.write() as session:
            now = session.scalar(select(Model).filter_by(id=model_id).with_for_update(of=Model))
            if now is None or _state(now) != _state(model):
                continue
            write_blob(lambda: nullcontext(session), model_id, store.BLOB, BytesIO(data))
            for name, value in (values | {"name": contents.name}).items():
                setattr(now, name, value)
        return True
    return False


def _state(model: Model) -> tuple[object, ...]:
    return model.revision, model.file_revision, model.name, model.summary
