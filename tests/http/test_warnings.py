"""Every warning has a code and the values that its sentence quotes."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from app.core.notices import notice
from tests.erasure.support import ROWS, erase_private, served, stored
from tests.released.record import HERE, KEY
from tests.support.api import ok, serve
from tests.support.tickets import TICKETS
from tools.warning_codes import TARGET, warning_codes


def test_every_reply_with_warnings_has_their_details(sqlite_api):
    schemas = ok(sqlite_api.get("/openapi.json"))["components"]["schemas"]
    fields = {name: schema.get("properties", {}) for name, schema in schemas.items()}
    warned = {name for name in fields if "warnings" in fields[name]}
    assert {"DryRunReply", "ModelReply", "Point"} <= warned
    assert {name for name in fields if "warning_details" in fields[name]} == warned


def test_the_codes_are_listed_in_the_docs():
    assert TARGET.read_text(encoding="utf-8") == warning_codes(), "Run `make types`."


def test_a_sentence_quotes_its_values_briefly():
    words = [f"w{n}" for n in range(12)]
    made = notice("c", "{n:,} in {name!r}: {words!r}", n=1200, name="{n}\ud800" * 99, words=words)
    assert made.startswith("1,200 in '{n}\\ud800") and made.endswith("'w9' and 2 more")
    assert (made.details["n"], made.details["words"]) == (1200, words[:10])
    assert len(json.dumps(made.details, ensure_ascii=False).encode()) < 1000


def test_an_upload_tells_the_same_details_in_a_dry_run_and_once_stored(api):
    file = {"file": ("a.csv", "id,text\n1,The parcel is late\n,,\n2,A refund\n,,\n3,My login\n")}
    expected = {
        "code": "blank_rows",
        "message": "Blank rows are skipped: line 3 of 'a.csv' and 1 more.",
        "first": "line 3 of 'a.csv'",
        "n_more": 1,
    }
    tried = ok(api.post("/v1/corpora", files=file, data={"dry_run": "true"}))
    stored = ok(api.post("/v1/corpora", files=file))
    for reply in tried, stored, ok(api.get(f"/v1/corpora/{stored['id']}")):
        assert (reply["warnings"], reply["warning_details"]) == ([expected["message"]], [expected])


def test_a_models_details_travel_in_its_file(api):
    seeds = [{"name": "Parcels", "words": ["parcel", "zqbax"]}]
    model_id = api.train(api.upload(TICKETS), 3, seed_words=seeds)
    details = ok(api.get(f"/v1/models/{model_id}"))["warning_details"]
    [unknown] = [each for each in details if each["code"] == "unknown_seed_words"]
    assert unknown["name"] == "Parcels" and "zqbax" in unknown["words"]
    file = api.get(f"/v1/models/{model_id}/export").content
    assert ok(api.post("/v1/models/import", files={"file": file}))["warning_details"] == details


def test_a_problem_has_its_parts_apart(sqlite_api):
    corpus_id = sqlite_api.upload(TICKETS)
    wrong = sqlite_api.post("/v1/models", json={"corpus_id": corpus_id, "n_topics": 0}).json()
    [fault] = wrong["faults"]
    assert wrong["detail"] == f"n_topics: {fault['message']}" and fault["field"] == "n_topics"
    large = sqlite_api.post("/v1/models", json={"corpus_id": corpus_id, "n_topics": 10**5}).json()
    assert large["limit"] == "max_topics"
    file = {"file": ("a.csv", "id,text\n1,The parcel is late\n1,A refund\n")}
    asked = sqlite_api.post("/v1/corpora", files=file).json()
    assert asked["detail"].startswith(f"{asked['cause']} Set `on_duplicate_id`")


@pytest.mark.slow
def test_an_erasure_clears_the_values_as_it_does_the_sentences(sqlite_api, tmp_path):
    api, names = sqlite_api, ["quixby"]
    spellings = [{"agent": "Quixby" if n else "QUIXBY"} for n in range(len(ROWS) - len(TICKETS))]
    cells = [{"agent": "Others"}] * len(TICKETS) + spellings
    corpus_id = api.upload([row | {"metadata": c} for row, c in zip(ROWS, cells, strict=True)])
    model_id = api.train(corpus_id, 3, label_column="agent")

    def respelled():
        details = ok(api.get(f"/v1/models/{model_id}"))["warning_details"]
        return next(each["labels"] for each in details if each["code"] == "label_spellings")

    assert respelled() == ["QUIXBY"]
    erase_private(api, corpus_id)
    assert len(respelled()) == 1
    assert served(api, model_id, names) == stored(api, tmp_path, names) == []


def test_stored_sentences_get_details_in_the_upgrade(tmp_path):
    file, old = tmp_path / "slda.db", ["perplexity is null: why.", "Of 'é.csv'."]
    file.write_bytes(gzip.decompress((HERE / "schema-0007-model-3/slda.db.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as db, db:
        for change in (
            "corpora SET warnings = ?1",
            "models SET summary = json_set(summary, '$.warnings', json(?1))",
            "searches SET result = "
            "json_set(result, '$.warnings', json(?1), '$.points[0].warnings', json(?1))",
            "jobs SET payload = json_object('warnings', json(?1)) WHERE kind = 'batch'",
        ):
            db.execute(f"UPDATE {change}", [json.dumps(old)])
    with serve(f"sqlite:///{file}", auth="keys") as api:
        api.headers["Authorization"] = f"Bearer {KEY}"
        lists = "corpora", "models", "batches", "searches"
        replies = [ok(api.get(f"/v1/{name}"))["items"][-1] for name in lists]
    for reply in *replies, replies[-1]["points"][0]:
        assert reply["warnings"] == old
        assert [each["code"] for each in reply["warning_details"]] == ["no_perplexity", "uncoded"]
