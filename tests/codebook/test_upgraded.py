"""The codebook and decisions that a migration makes of what each version held."""

import gzip
import json
import sqlite3
from contextlib import closing

from sqlalchemy import select

from app.codebook.tables import Decision
from tests.released.record import HERE
from tests.released.test_stored_formats import copy_into_postgres
from tests.support.api import ok
from tests.support.edits import assign, edit, undo
from tests.support.models import topics


def test_no_version_loses_a_name_and_the_current_ones_win(database_url, start_api, tmp_path):
    file = tmp_path / "slda.db"
    file.write_bytes(gzip.decompress((HERE / "schema-0007-model-3/slda.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as old, old:
        [(live,)] = old.execute("SELECT model_id FROM aliases WHERE name = 'live'")
        [(first,)] = old.execute("SELECT first_model_id FROM models WHERE id = ?", [live])
        [(stored,)] = old.execute("SELECT topic_labels FROM models WHERE id = ?", [first])
        labels = json.loads(stored)
        labels[1] |= {"name": "Outdated", "theme": "Outdated"}
        labels[2] |= {"name": "Second\x00tab", "theme": "Lost", "hidden": True}
        old.execute("UPDATE models SET topic_labels = ? WHERE id = ?", [json.dumps(labels), first])
        old.execute("UPDATE models SET revision = 0 WHERE id = ?", [live])  # never changed since
    if not database_url.startswith("sqlite"):
        copy_into_postgres(file, database_url)
    api = start_api(auth="none")

    listed = topics(api, live)
    assert [(t["name"], t["theme"], t["hidden"]) for t in listed[1:3]] == [
        ("Näme", "T", True),
        ("Second\x00tab", "Lost", True),
    ]
    assert [t["named_by"] for t in listed[3:]] == ["model", "model", "person"]
    assert ok(api.get(f"/v1/models/{first}"))["current_model_id"] == live
    with api.context.db.read() as session:
        decided = session.scalars(select(Decision).filter_by(lineage_id=first)).all()
    assert {(each.model_id, each.topic_id) for each in decided} == {(live, 1), (live, 5)}

    undone = edit(api, edit(api, live, assign(0, "d1")), undo(live))
    assert [topic["merged_into"] for topic in topics(api, undone)] == [None] * 4
    history = ok(api.get(f"/v1/models/{undone}/history"))["items"]
    assert [step["op"] for step in history] == ["assign", "undo"]
