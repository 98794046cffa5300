"""Export and import."""

import hashlib
from dataclasses import replace
from typing import IO

from app.codebook.entries import add_entries
from app.core.context import Context
from app.core.storage.blobs import delete_blobs
from app.core.storage.columns import new_id
from app.encoders.store import ensure_stored
from app.http.idempotency import IdempotencyKey
from app.models import file, store
from app.models.forgetting import copies
from app.models.forgetting.contents import Contents
from app.models.forgetting.racing import ErasureCheck, outrun_erasures
from app.models.forgetting.sources import record_sources
from app.models.schemas import ModelReply
from app.models.service import model_reply
from app.models.tables import MODEL_ID_PREFIX, Model


def export_model(context: Context, reference: str) -> tuple[str, bytes]:
    """The model's id and its file."""
    with context.db.read() as session:
        model = store.find_ready_model(session, reference)
        sources = copies.sources_to_export(session, model.lineage_id)
    served = store.serve(context, model.id)
    # The places of erased words would tell how they begin, and only stored evidence needs them.
    stored = file.encode(replace(served.trained, erased_words=served.trained.erased_words[:0]))
    labels = file.Labels(name=model.name, topics=served.codebook, learned_from=sources)
    return served.id, file.with_labels(stored, labels)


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

    model_id, db = new_id(MODEL_ID_PREFIX), context.db
    with db.read() as session:
        sources = labels.learned_from or copies.sources_of_old_file(session, trained)

    def add(check: ErasureCheck) -> str:
        contents = copies.caught_up(db, Contents(labels.name, trained, labels.topics), sources)
        values = store.save(db.write, model_id, contents.trained, contents.codebook)
        with db.write() as session:
            if earlier := key.earlier(session, content):
                return earlier
            check.hold_corpora(session)
            lineage_id = store.start_lineage(session, model_id)
            name_used = name or contents.name
            session.add(Model(id=model_id, lineage_id=lineage_id, name=name_used, **values))
            add_entries(session, lineage_id, contents.codebook)
            store.record_decisions(session, model_id, contents.trained.edits, contents.codebook)
            record_sources(session, model_id, sources)
            key.record(session, content, model_id)
        return model_id

    added = None
    try:
        added = outrun_erasures(lambda: ErasureCheck(db, sources), add)
    finally:
        if added != model_id:
            delete_blobs(db.write, model_id)
    with db.read() as session:
        return model_reply(store.find_model(session, added))
