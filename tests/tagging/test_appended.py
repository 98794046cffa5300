"""Rows that join a model's corpus are tagged unasked, and each is read once."""

import json

import pytest
from sqlalchemy import select

from app.models.analyzer import Analyzer
from app.tagging import columns, parts
from app.tagging import tagging as source
from app.tagging.job import queue_taggings
from app.tagging.tables import TaggingPart
from tests.support.api import ok
from tests.support.models import infer, topics
from tests.support.tickets import TICKETS

FIRST, LATER = TICKETS[::2], TICKETS[1::2]


@pytest.fixture
def corpus(api):
    return api.upload(FIRST)


@pytest.fixture
def model(api, corpus):
    return api.train(corpus, 3)


@pytest.fixture
def texts_read(model, monkeypatch):
    read, analyze = [], Analyzer.analyze

    def recording(self, contents, *others):
        read.extend(contents)
        return analyze(self, contents, *others)

    monkeypatch.setattr(Analyzer, "analyze", recording)
    return read


def append(api, corpus, documents, **fields):
    ok(api.post(f"/v1/corpora/{corpus}/documents", json={"documents": documents, **fields}))


def download(api, model, **query):
    reply = api.get(f"/v1/models/{model}/assignments", params={"format": "jsonl", **query})
    assert reply.status_code == 200
    return [json.loads(line) for line in reply.text.splitlines()]


def tagging_jobs(api, model):
    jobs = ok(api.get("/v1/jobs", params={"kind": "tagging"}))["items"]
    return [job["status"] for job in jobs if job["resource_id"].startswith(model)]


def test_every_count_has_them_with_the_topics_that_infer_gives(api, corpus, model):
    append(api, corpus, LATER)
    rows = download(api, model)
    inferred = infer(api, model, *(row["text"] for row in FIRST + LATER))
    tags = [result["topics"][0]["topic"] if result["topics"] else None for result in inferred]
    assert [row["slda_topic"] for row in rows] == tags
    n_tagged = len(tags) - tags.count(None)
    assert n_tagged > 50
    sizes = [(topic["n_documents"], topic["document_share"]) for topic in topics(api, model)]
    assert sizes == [(tags.count(topic), tags.count(topic) / n_tagged) for topic in range(3)]
    assert ok(api.get(f"/v1/models/{model}/documents"))["n_matching"] == len(TICKETS)
    assert ok(api.get(f"/v1/models/{model}/documents?latest=false"))["n_matching"] == len(FIRST)


def test_they_are_in_trends_and_among_similar_rows(api, corpus, model):
    row = {"id": "new", "text": "Refund the invoice", "date": "2025-01-05", "metadata": {"by": "a"}}
    append(api, corpus, [row])
    for query, group in [({}, "2025-01"), ({"column": "by"}, "a")]:
        items = ok(api.get(f"/v1/models/{model}/trends", params=query))["items"]
        assert {item["group"]: item["n_documents"] for item in items}[group] == 1
    similar = ok(api.post(f"/v1/models/{model}/similar", json={"text": row["text"]}))
    assert similar["items"][0]["id"] == "new"


def test_each_row_is_read_once_and_small_appends_share_a_part(
    api, corpus, model, texts_read, monkeypatch
):
    monkeypatch.setattr(parts, "_PART_ROWS", 12)
    for start in range(0, len(LATER), 3):
        append(api, corpus, LATER[start : start + 3])
        assert len(download(api, model, where="theme:billing")) >= 10
    assert texts_read == [row["text"] for row in LATER]
    with api.context.db.read() as session:
        sizes = session.scalars(select(TaggingPart.n_rows).filter_by(model_id=model))
        assert sorted(sizes) == [6, 12, 12]


def test_columns_and_days_are_read_only_for_new_rows(api, corpus, model, monkeypatch):
    serials, read = [], columns._read_as_json

    def recording(*arguments, **options):
        for batch in read(*arguments, **options):
            serials.extend(batch[0])
            yield batch

    def groups(**query):
        items = ok(api.get(f"/v1/models/{model}/trends", params=query))["items"]
        return {item["group"]: item["n_documents"] for item in items}

    before = groups(column="theme"), groups()
    monkeypatch.setattr(columns, "_read_as_json", recording)
    late = {"text": "Refund it", "date": "2025-06-30T23:30-05:00", "metadata": {"theme": "z"}}
    append(api, corpus, [late])
    assert groups(column="theme") == before[0] | {"z": 1}
    assert list(groups().items())[-1] == ("2025-06", 1)
    assert serials == [len(FIRST)] * 2
    assert (groups(column="theme", latest=False), groups(latest=False)) == before


def test_a_replacement_takes_its_rows_place(api, corpus, model):
    append(api, corpus, LATER[:2])
    download(api, model)
    changed = [{"id": row["id"], "text": FIRST[-1]["text"]} for row in (FIRST[0], LATER[0])]
    append(api, corpus, changed, on_duplicate_id="replace")
    rows = download(api, model, unsure=False) + download(api, model, unsure=True)
    assert len(rows) == sum(row["slda_status"] == "ok" for row in download(api, model))
    same = download(api, model, q=f'"{FIRST[-1]["text"]}"')
    assert [row["id"] for row in same] == [FIRST[0]["id"], FIRST[-1]["id"], LATER[0]["id"]]
    assert len({row["slda_topic"] for row in same}) == 1


def test_the_worker_tags_them_before_anyone_asks(api, corpus, model, texts_read):
    for rows in (LATER[:5], LATER[5:]):
        append(api, corpus, rows)
        queue_taggings(api.context.db)
    api.run_jobs()
    queue_taggings(api.context.db)
    assert tagging_jobs(api, model) == ["succeeded"]
    assert texts_read == [row["text"] for row in LATER]
    download(api, model)
    assert len(texts_read) == len(LATER)


def test_a_waiting_job_keeps_nothing_from_being_deleted(api, corpus, model):
    append(api, corpus, LATER)
    queue_taggings(api.context.db)
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    api.run_jobs()
    assert tagging_jobs(api, model) == ["succeeded"]


def test_a_request_leaves_long_work_to_the_job(api, corpus, model, monkeypatch):
    monkeypatch.setattr(source, "_TAGGING_SECONDS", -1)
    monkeypatch.setattr(parts, "_STEP_ROWS", 4)
    append(api, corpus, LATER)
    job_id = ok(api.get(f"/v1/models/{model}/assignments"), 202)["job_id"]
    partial = ok(api.get(f"/v1/models/{model}/topics"))
    assert sum(topic["n_documents"] for topic in partial["items"]) <= len(FIRST) + 8
    assert (partial["n_not_assigned"], partial["tagging_job_id"]) == (len(LATER) - 8, job_id)
    api.run_jobs()
    assert ok(api.get(f"/v1/jobs/{job_id}"))["status"] == "succeeded"
    assert "not_assigned" not in {row["slda_status"] for row in download(api, model)}


@pytest.mark.slow
@pytest.mark.parametrize("is_during", [False, True])
def test_an_erased_row_leaves_nothing_in_a_part(api, corpus, model, monkeypatch, is_during):
    def erase():
        return api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": [LATER[0]["id"]]})

    def tag_then_erase(*arguments):
        monkeypatch.undo()
        table = next(parts.tag_batches(*arguments))
        ok(erase())
        yield table

    append(api, corpus, LATER)
    if is_during:
        monkeypatch.setattr(parts, "tag_batches", tag_then_erase)
    download(api, model)
    ok(erase())
    with api.context.db.read() as session:
        part = parts.unpack(
            session.scalars(select(TaggingPart.data).filter_by(model_id=model)).one()
        )
    is_kept = part.serials > len(FIRST)
    assert is_kept.sum() == len(LATER) - 1
    assert not part.digests[~is_kept].any()
    assert (part.tags.evidence[~is_kept[part.tags.rows]] == -1).all()
