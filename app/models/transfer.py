"""Export and import."""

import hashlib
from typing import IO

from app.core.context import Context
from app.core.storage.blobs import delete_blobs
from app.core.storage.columns import new_id
from app.encoders.store import ensure_stored
from app.http.idempotency import IdempotencyKey
from app.models import file, store
from app.models.schemas import ModelReply
from app.models.service import model_reply
from app.models.tables import MODEL_ID_PREFIX, Model


def export_model(context: Context, reference: str) -> tuple[str, bytes]:
    """The model's id and its file."""
    served = store.serve(context, reference)
    with context.db.read() as session:
        name = store.find_model(session, served.id).name
    stored = file.encode(served.trained)  # an earlier release's file may hold passages of text
    return served.id, file.with_labels(stored, file.Labels(name=name, topics=served.labels))


def import_model(
    context: Context, source: IO[bytes], name: str | None, key: IdempotencyKey
) -> ModelReply:
    digest = hashlib.sha256()
    while chunk := source.read(2**20):
        digest.update(chunk)
    content = f"{digest.hexdigest()} {name}"
    trained, labels = file.decode_upload(source, context.settings)
    if encoder := trained.facts.summary.encoder:
        ensure_stored(context, encoder)

    model_id = new_id(MODEL_ID_PREFIX)
    values = store.save(context.db.write, model_id, trained, labels.topics)
    with context.db.write() as session:
        earlier = key.earlier(session, content)
        if earlier is None:
            session.add(Model(id=model_id, name=name or labels.name, **values))
            key.record(session, content, model_id)
    if earlier:
        delete_blobs(context.db.write, model_id)
    with context.db.read() as session:
        return model_reply(store.find_model(session, earlier or model_id))
