"""Export and import."""

import hashlib
from dataclasses import replace
from typing import IO

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.codebook.entries import add_entries
from app.core.context import Context
from app.core.errors import quoted
from app.core.storage.blobs import delete_blobs
from app.core.storage.columns import new_id
from app.encoders.store import ensure_stored
from app.http.access import UPLOAD
from app.http.idempotency import IdempotencyKey, Idempotent
from app.http.routing import Ctx, api_router, set_location, with_size_limit
from app.http.schemas import invalid
from app.models import file, store
from app.models.erasing.catching_up import caught_up, sources_of_old_file, sources_to_export
from app.models.erasing.contents import Contents
from app.models.erasing.tracking import ErasureCheck, record_sources, retry_after_erasures
from app.models.routes import ModelReference
from app.models.schemas import ModelReply
from app.models.tables import MODEL_ID_PREFIX, Model

router = api_router("Models")

_FILE = {"type": "string", "format": "binary"}
_IMPORT_FORM = {
    "type": "object",
    "required": ["file"],
    "additionalProperties": False,
    "properties": {"file": _FILE, "name": {"type": "string", "maxLength": 200}},
}


@router.get(
    "/models/{model_id}/export",
    response_class=Response,
    responses={200: {"content": {"application/zip": {"schema": _FILE}}}},
)
def export_model(context: Ctx, model_id: ModelReference) -> Response:
    """One file with the topics, their names and the text processing."""
    with context.db.read() as session:
        model = store.find_ready_model(session, model_id)
        sources = sources_to_export(session, model.lineage_id)
    served = store.serve(context, model.id)
    # The places of erased words would tell how they begin, and only stored evidence needs them.
    stored = file.encode(replace(served.trained, erased_words=served.trained.erased_words[:0]))
    labels = file.Labels(name=model.name, topics=served.codebook, learned_from=sources)
    headers = {"Content-Disposition": f'attachment; filename="{served.id}.slda"'}
    return Response(file.with_labels(stored, labels), headers=headers, media_type="application/zip")


@router.post(
    "/models/import",
    status_code=201,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"multipart/form-data": {"schema": _IMPORT_FORM}},
        }
    },
)
@UPLOAD
async def import_model(
    context: Ctx, key: Idempotent, request: Request, response: Response
) -> ModelReply:
    """Takes a file from `export`. The model infers at once, but has no corpus here."""
    bounded = with_size_limit(request, context.settings, "max_upload_bytes")
    async with bounded.form(max_files=1, max_fields=4) as form:
        if unknown := sorted(form.keys() - {"file", "name"}):
            raise invalid(quoted(unknown[0]), "unknown field. The fields are `file` and `name`.")
        upload, name = form.get("file"), form.get("name", "")
        if not isinstance(upload, UploadFile):
            raise invalid("file", "send the model as the multipart/form-data file `file`.")
        if not isinstance(name, str) or len(name) > 200:
            raise invalid("name", "send text of at most 200 characters.")
        model = await run_in_threadpool(_import, context, upload.file, name or None, key)
    set_location(request, response, f"/v1/models/{model.id}")
    return model


def _import(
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
        sources = labels.learned_from or sources_of_old_file(session, trained)

    def add(check: ErasureCheck) -> str:
        contents = caught_up(db, Contents(labels.name, trained, labels.topics), sources)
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
        added = retry_after_erasures(lambda: ErasureCheck(db, sources), add)
    finally:
        if added != model_id:
            delete_blobs(db.write, model_id)
    with db.read() as session:
        return store.model_reply(store.find_model(session, added))
