"""Nothing that a release stored is lost, by what its database and files themselves hold."""

import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from io import BytesIO

import numpy as np
import pytest

import slda
from tests.released.record import FILES, HERE, ask
from tests.released.test_stored_formats import assert_kept, copy_into_postgres
from tests.support.api import ok, serve

# Their tables are read here directly, so later fixtures are left to their recorded answers.
OLD = sorted(HERE.glob("schema-000[17]-*"))
OLD_FILES = pytest.mark.parametrize(
    "file",
    [file for release in OLD for file in sorted(release.glob("*.slda"))],
    ids=lambda p: f"{p.parent.name}-{p.stem}",
)


def stored_tags(db, owner):
    """By the id of each row that was tagged and is still there, its top topic or None."""
    blob = "SELECT data FROM blob_chunks WHERE owner_id = ? AND name = 'assignments'"
    arrays = np.load(BytesIO(db.execute(blob, [owner["id"]]).fetchone()["data"]))
    live = "SELECT serial, document_id FROM documents WHERE corpus_id = ? AND removed_in IS NULL"
    ids = dict(map(tuple, db.execute(live, [owner["corpus_id"]])))
    starts = np.cumsum(arrays["sizes"]) - arrays["sizes"]
    return {
        ids[serial]: arrays["topics"][start] if size else None
        for serial, start, size in zip(arrays["serials"], starts, arrays["sizes"], strict=True)
        if serial in ids
    }


def tags(api, path):
    """By id. The download has no ids that the service made up, but is in the corpus's order."""
    corpus_id = ok(api.get(path))["corpus_id"]
    documents = ok(api.get(f"/v1/corpora/{corpus_id}/documents?limit=1000"))["items"]
    rows = ask(api, "GET", f"{path}/assignments?format=jsonl", None)
    return {each["id"]: row["slda_topic"] for each, row in zip(documents, rows, strict=True)}


def names(api, model_id):
    topics = ok(api.get(f"/v1/models/{model_id}/topics"))["items"]
    return [{key: topic[key] for key in ("name", "theme", "hidden")} for topic in topics]


def history(api, model_id):
    return ok(api.get(f"/v1/models/{model_id}/history"))["items"]


@pytest.fixture(params=OLD, ids=lambda path: path.name)
def opened(request, database_url, start_api, tmp_path):
    """The service on a release's database, and a copy of that database as it was."""
    data = gzip.decompress((request.param / "slda.db.gz").read_bytes())
    (tmp_path / "old.db").write_bytes(data)
    (tmp_path / "slda.db").write_bytes(data)
    with closing(sqlite3.connect(tmp_path / "slda.db")) as db, db:
        db.execute("DELETE FROM api_keys")
        # As if every topic had been hidden before an edit, and most shown again after it.
        hide = """UPDATE models SET topic_labels = replace(topic_labels, '"hidden":false',
            '"hidden":true') WHERE superseded"""
        assert "0001" in request.param.name or db.execute(hide).rowcount
    if not database_url.startswith("sqlite"):
        copy_into_postgres(tmp_path / "slda.db", database_url)
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.row_factory = sqlite3.Row
        yield start_api(), old


@pytest.mark.slow
def test_every_model_and_batch_keeps_its_tags_and_names_and_can_be_worked_on(opened):
    api, old = opened
    models = [dict(row) for row in old.execute("SELECT * FROM models")]
    current = [model for model in models if not model.get("superseded")]
    for model in current:
        assert names(api, model["id"]) == json.loads(model["topic_labels"])
    for kind, owners in {"models": models, "batches": old.execute("SELECT * FROM batches")}.items():
        for owner in owners:
            then = stored_tags(old, owner)
            assert then
            now = tags(api, f"/v1/{kind}/{owner['id']}")
            assert {row_id: now[row_id] for row_id in then} == then

    before = {"names": names(api, "live"), "history": history(api, "live")}
    row = ok(api.get("/v1/models/live/topics/1/documents"))["items"][0]
    edit = {"op": "assign", "topic": 0, "document_ids": [row["id"]]}
    edited = ok(api.post("/v1/models/live/edits", json={"edits": [edit]}))
    api.run_jobs()
    retrained = api.train(edited["corpus_id"], None, base_model_id=edited["id"], effort=0.1)
    assert names(api, edited["id"]) == before["names"]
    assert names(api, retrained)[1] == before["names"][1]  # A person named that one.
    for model_id in edited["id"], retrained:
        assert tags(api, f"/v1/models/{model_id}")[row["id"]] == 0
        steps = [step["description"] for step in history(api, model_id)]
        assert steps[:-1] == [step["description"] for step in before["history"]]


@pytest.mark.slow
@OLD_FILES
def test_a_file_keeps_its_names_history_and_assigned_texts_when_exported_again(
    file, tiny_encoder, tmp_path
):
    with serve(f"sqlite:///{tmp_path}/slda.db", embeddings=[str(tiny_encoder)]) as api:
        data = file.read_bytes()
        for _ in range(2):
            model_id = ok(api.post("/v1/models/import", files={"file": data}))["id"]
            data = api.get(f"/v1/models/{model_id}/export").content
        with zipfile.ZipFile(file) as old, zipfile.ZipFile(BytesIO(data)) as new:
            assert names(api, model_id) == json.loads(old.read("labels.json"))["topics"]
            steps = old.read("history.json") if "history.json" in old.namelist() else "[]"
            assert_kept(json.loads(steps), history(api, model_id), "history")
            for name in (name for name in old.namelist() if name.endswith(".bin")):
                assert new.read(name) == old.read(name), name


@OLD_FILES
def test_a_file_answers_without_a_server_as_it_did(file, tiny_encoder):
    answers = json.loads(file.with_name("answers.json").read_text())
    path = f"/v1/models/{FILES[file.name]}/infer"
    ((*_, body, answer),) = (each for each in answers if each[1] == path)
    results = slda.load(file, encoder=tiny_encoder).infer(body["documents"])
    assert_kept(answer["results"], [result.model_dump() for result in results], path)
