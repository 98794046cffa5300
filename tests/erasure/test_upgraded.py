"""Erasures on what an earlier release stored."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from tests.erasure.support import erase, let_a_worker_finish, served, stored
from tests.released.record import HERE
from tests.released.test_stored_formats import copy_into_postgres
from tests.support.api import ok
from tests.support.edits import tags
from tests.support.models import topics

RELEASE = HERE / "schema-0007-model-3-encoder"
CUSTOMER = ["zorvath", "quillbury"]
IDS = [f"d{n}" for n in range(3, 240, 10)]
# The recorded heir was retrained after an erasure, which made it forget. This one never did.
HEIR_REMEMBERS = """WITH named AS (SELECT name AS alias, model_id FROM aliases)
    UPDATE blob_chunks SET data = (
        SELECT data FROM blob_chunks JOIN named ON owner_id = model_id
        WHERE alias = 'encoded' AND name = 'model'
    ) WHERE name = 'model' AND owner_id IN (SELECT model_id FROM named WHERE alias = 'heir')"""


@pytest.fixture
def upgrade(database_url, start_api, tiny_encoder, tmp_path):
    def start(*statements):
        file = tmp_path / "slda.db"
        file.write_bytes(gzip.decompress((RELEASE / "slda.db.gz").read_bytes()))
        with closing(sqlite3.connect(file)) as connection, connection:
            for statement in ("DELETE FROM api_keys", *statements):
                connection.execute(statement)
        if not database_url.startswith("sqlite"):
            copy_into_postgres(file, database_url)
        return start_api(embeddings=str(tiny_encoder))

    return start


def import_old_file(api):
    file = (RELEASE / "encoded.slda").read_bytes()
    return ok(api.post("/v1/models/import", files={"file": file}))["id"]


def test_every_model_loses_the_name(upgrade, tmp_path):
    api = upgrade(HEIR_REMEMBERS)
    corpus, copy = ok(api.get("/v1/models/encoded"))["corpus_id"], import_old_file(api)
    before = tags(api, "encoded")
    assert served(api, "heir", CUSTOMER) == served(api, copy, CUSTOMER) == CUSTOMER
    assert ok(erase(api, corpus, *IDS))["is_finished"]
    for model in "encoded", "heir", copy, import_old_file(api):
        assert served(api, model, CUSTOMER) == []
    assert stored(api, tmp_path, CUSTOMER) == []
    assert tags(api, "encoded") == {k: tag for k, tag in before.items() if k not in IDS}


def test_finishing_its_erasure_of_an_ordinary_row_changes_no_topic(upgrade):
    api = upgrade()
    before = {model: topics(api, model, top_n=0) for model in ("encoded", "heir")}
    path = f"/v1/corpora/{ok(api.get('/v1/models/encoded'))['corpus_id']}/erasures"
    assert not ok(api.get(path))["is_finished"]
    let_a_worker_finish(api)
    assert ok(api.get(path))["is_finished"]
    assert {model: topics(api, model, top_n=0) for model in before} == before


@pytest.mark.slow
@pytest.mark.parametrize("is_corpus_deleted", [False, True])
def test_its_unfinished_erasure_of_a_name_finishes_by_itself(upgrade, is_corpus_deleted):
    blanking = """UPDATE documents SET text = '', cells = '{}', meta = '{}', document_id = '',
        removed_in = 0 WHERE text LIKE '%Zorvath%'"""
    deleting = ["UPDATE corpora SET hidden = 1 WHERE name = 'coded'"] * is_corpus_deleted
    api = upgrade(HEIR_REMEMBERS, blanking, *deleting)
    assert served(api, "heir", CUSTOMER) == CUSTOMER
    let_a_worker_finish(api)
    for model in "encoded", "heir":
        assert served(api, model, [*CUSTOMER, "invoice"]) == ["invoice"]
