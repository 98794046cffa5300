import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import event, func, select, update

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage import blobs
from app.core.storage.blobs import BlobChunk
from app.encoders import store
from app.encoders.choice import choose
from app.encoders.sources import open_source
from app.encoders.store import add_encoder, ensure_stored, load_encoder
from app.server.worker.sweep import sweep
from tests.support.encoders import write_encoder


def add(context, folder):
    return add_encoder(context, open_source(str(folder))).id


def n_copies(db):
    with db.read() as session:
        owners = select(func.count(BlobChunk.owner_id.distinct()))
        return session.scalar(owners.where(BlobChunk.owner_id != "encoders"))


def sweep_much_later(db):
    with db.write() as session:
        session.execute(update(BlobChunk).values(written_at=0))
    sweep(db)


def loaded_elsewhere(context, id):
    replica = Context(context.settings)
    try:
        return load_encoder(replica, id)
    finally:
        replica.db.close()


@pytest.fixture
def id(tiny_encoder, allowing):
    """Of the tiny encoder, which is not stored."""
    context = allowing()
    id = add(context, tiny_encoder)
    for owner_id in (store.list_records(context.db)[0].owner_id, "encoders"):
        blobs.delete_blobs(context.db.write, owner_id)
    return id


def test_it_is_kept_once_under_any_names_and_outlives_its_folder(context, tmp_path):
    first, second = (add(context, write_encoder(tmp_path / name)) for name in ("one", "two"))
    assert (first.name, second.name, first.sha256) == ("one", "two", second.sha256)
    shutil.rmtree(tmp_path / "one")
    shutil.rmtree(tmp_path / "two")
    sweep_much_later(context.db)
    assert n_copies(context.db) == 1
    assert load_encoder(context, first) is load_encoder(context, second)
    here, there = load_encoder(context, first), loaded_elsewhere(context, first)
    assert np.array_equal(here.encode(["lost card"]), there.encode(["lost card"]))


def test_workers_that_store_it_at_once_leave_one_copy(context, tiny_encoder, monkeypatch):
    all_writing = threading.Barrier(3, timeout=60)

    def write_in_step(*arguments):
        all_writing.wait()
        blobs.write_blob(*arguments)

    monkeypatch.setattr(store, "write_blob", write_in_step)
    with ThreadPoolExecutor(3) as workers:
        (id,) = set(workers.map(lambda _: add(context, tiny_encoder), range(3)))
    assert n_copies(context.db) == len(store.list_records(context.db)) == 1
    assert loaded_elsewhere(context, id).dimensions == id.dimensions


def test_a_crash_at_any_commit_leaves_only_what_is_swept(context, tiny_encoder, monkeypatch):
    monkeypatch.setattr(blobs, "CHUNK_BYTES", 40_000)
    for fatal in itertools.count():
        commits = itertools.count()

        def crash(_, commits=commits, fatal=fatal):
            if next(commits) >= fatal:
                raise SystemExit

        event.listen(context.db.writer, "commit", crash)
        try:
            id = add(context, tiny_encoder)
            break
        except SystemExit:
            assert store.list_records(context.db) == []
        finally:
            event.remove(context.db.writer, "commit", crash)
    assert n_copies(context.db) > 3
    sweep_much_later(context.db)
    assert n_copies(context.db) == 1
    assert loaded_elsewhere(context, id).dimensions == id.dimensions


@pytest.mark.slow
@pytest.mark.parametrize("damage", [{"data": b"other"}, {"number": 7}])
def test_a_damaged_copy_is_refused_and_then_replaced(allowing, hub, tiny_encoder, damage):
    hub.folders["acme/tiny"] = tiny_encoder
    context = allowing()
    id = add(context, tiny_encoder)
    add(context, "acme/tiny")
    with context.db.write() as session:
        session.execute(update(BlobChunk).filter_by(name="tokenizer.json").values(damage))
    with pytest.raises(Problem, match=r"damaged.*slda encoders add"):
        load_encoder(allowing(), id)
    assert choose(allowing("acme/tiny"), "auto", "en", False, 9, print)[0].sha256 == id.sha256
    assert load_encoder(allowing(), id).dimensions == id.dimensions
    assert n_copies(context.db) == 1
    assert len({record.owner_id for record in store.list_records(context.db)}) == 1


def test_encoders_and_models_never_displace_each_other(allowing, tiny_encoder):
    context = Context(allowing().settings.model_copy(update={"cache_bytes": 100}))
    model = context.cache.get("model", lambda: np.zeros(10))
    encoder = load_encoder(context, id := add(context, tiny_encoder))
    assert context.cache.get("model", lambda: np.zeros(10)) is model
    assert load_encoder(context, id) is encoder
    context.db.close()


def test_loading_reads_only_the_database(allowing, tiny_encoder, id):
    with pytest.raises(Problem, match="is not on this service"):
        load_encoder(allowing(tiny_encoder), id)


def test_an_import_finds_its_encoder_in_an_allowed_folder(allowing, tiny_encoder, id, tmp_path):
    others = tmp_path / "gone", write_encoder(tmp_path / "other", seed=1)
    context = allowing(*others, tiny_encoder)
    ensure_stored(context, id.model_copy(update={"name": "called otherwise"}))
    assert [record.id for record in store.list_records(context.db)] == [id]
    ensure_stored(allowing(), id)
    with pytest.raises(Problem, match="33 dimensions"):
        ensure_stored(context, id.model_copy(update={"dimensions": 33}))


def test_an_import_downloads_only_an_allowed_name_with_the_same_hash(
    allowing, hub, tiny_encoder, id, tmp_path, cut_network
):
    id = id.model_copy(update={"name": "acme/tiny"})
    hub.folders["acme/tiny"] = tiny_encoder
    with pytest.raises(Problem, match=f"nor among those allowed.*encoders add.*{id.sha256}"):
        ensure_stored(allowing("acme/other"), id)
    assert hub.requests == []
    with pytest.raises(Problem, match="in another version only"):
        ensure_stored(allowing("acme/tiny"), id.model_copy(update={"sha256": "0" * 64}))
    assert store.list_records(allowing().db) == []
    ensure_stored(allowing("acme/tiny"), id)
    assert load_encoder(allowing(), id).dimensions == id.dimensions
    cut_network()
    shutil.rmtree(tmp_path / "hub-cache")
    with pytest.raises(Problem, match="cannot be reached"):
        ensure_stored(allowing("acme/tiny"), id.model_copy(update={"sha256": "0" * 64}))
