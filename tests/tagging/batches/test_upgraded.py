"""Batches that a release stored as whole copies keep their tags, and are then stored once."""

import gzip
import sqlite3
from contextlib import closing

from sqlalchemy import select

from app.core.storage.blobs import BlobChunk
from app.tagging.tables import TaggingPart
from tests.released.record import HERE
from tests.support.api import ok, serve
from tests.support.edits import edit, tags
from tests.support.operating import key_header

COPY = """
    INSERT INTO batches (id, job_id, workspace, model_id, corpus_id, corpus_version, created_at)
    SELECT id || 'b', job_id, workspace, model_id, corpus_id, corpus_version, created_at
    FROM batches;
    INSERT INTO blob_chunks (owner_id, name, number, is_last, written_at, data)
    SELECT owner_id || 'b', name, number, is_last, written_at, data
    FROM blob_chunks WHERE owner_id IN (SELECT id FROM batches);"""


def test_copies_become_one_set_of_parts_and_follow_edits(tmp_path):
    file = tmp_path / "slda.db"
    file.write_bytes(gzip.decompress((HERE / "schema-0007-model-3/slda.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(COPY)
    with serve(f"sqlite:///{file}") as api:
        api.headers.update(key_header(api.context.db))
        copy, batch = ok(api.get("/v1/models/live/batches"))["items"]
        with api.context.db.read() as session:
            parts = select(TaggingPart.n_rows).filter_by(corpus_id=batch["corpus_id"])
            n_stored = sum(session.scalars(parts))
            blobs = select(BlobChunk.name).where(BlobChunk.owner_id.in_([batch["id"], copy["id"]]))
            assert "assignments" not in session.scalars(blobs).all()
        before = tags(api, batch["id"], "batches")
        assert (tags(api, copy["id"], "batches"), n_stored) == (before, len(before))
        topic = next(topic for topic in before.values() if topic is not None)
        edit(api, batch["model_id"], {"op": "dissolve", "topic": topic})
        assert topic not in tags(api, batch["id"], "batches").values()
