from datetime import UTC
from io import BytesIO

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sqlalchemy import func, select

from app.core.storage import blobs
from app.core.storage.blobs import BlobChunk, MissingBlob, delete_blobs, read_blob, write_blob
from app.core.storage.columns import now
from app.jobs import queue
from app.jobs.tables import Job

AWKWARD = st.text(st.sampled_from("\x00\x01\ud800\udfff01af%_'\"\\é😀\n"))


def test_any_string_comes_back_as_it_went_in(db):
    @given(AWKWARD)
    @example("\x010000")
    def round_trip(text):
        with db.write() as session:
            job_id = queue.enqueue(session, "train", text, payload={"z": text, "a": 1}).id
        with db.read() as session:
            job = session.scalar(select(Job).filter_by(id=job_id, resource_id=text))
        assert job.resource_id == text
        assert list(job.payload.items()) == [("z", text), ("a", 1)]

    round_trip()


def test_times_come_back_in_utc(db):
    before = now()
    with db.write() as session:
        queue.enqueue(session, "train", "model")
    with db.read() as session:
        created_at = session.scalar(select(Job.created_at))
    assert created_at.tzinfo is UTC
    assert before <= created_at <= now()


@pytest.mark.slow
@pytest.mark.parametrize("size", [0, 10, 25])
def test_a_blob_is_stored_in_chunks_and_replaces_its_namesake(db, monkeypatch, size):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 10)
    write_blob(db.write, "owner", "name", BytesIO(b"x" * 45))
    write_blob(db.write, "owner", "name", BytesIO(bytes(range(size))))
    assert read_blob(db, "owner", "name") == bytes(range(size))
    with db.read() as session:
        assert session.scalar(select(func.count(BlobChunk.number))) == max(1, -(-size // 10))


def test_a_blob_that_was_cut_short_is_never_read_as_whole(db, monkeypatch):
    class Failing(BytesIO):
        def read(self, size):
            return super().read(size) or 1 / 0

    monkeypatch.setattr(blobs, "CHUNK_BYTES", 10)
    with pytest.raises(ZeroDivisionError):
        write_blob(db.write, "owner", "name", Failing(b"x" * 30))
    with pytest.raises(MissingBlob):
        read_blob(db, "owner", "name")


def test_deleting_one_blob_leaves_the_others(db):
    for owner, name in [("a", "x"), ("a", "y"), ("b", "x")]:
        write_blob(db.write, owner, name, BytesIO(b"data"))
    delete_blobs(db.write, "a", "x")
    with db.read() as session:
        left = session.execute(select(BlobChunk.owner_id, BlobChunk.name)).all()
    assert sorted(left) == [("a", "y"), ("b", "x")]
