import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import delete, select
from typer.testing import CliRunner

from app.analysis.subjects import search
from app.analysis.subjects.service import new_subjects
from app.cli import cli
from app.core.errors import Problem
from app.core.storage.blobs import BlobChunk, read_arrays
from app.server.demo.tickets import SUBJECTS
from app.server.worker.loop import Worker
from app.tagging.tables import DocumentVector
from app.tagging.tagging import model_tagging
from slda_client import Client, WaitTimeout
from tests.exports.support import Page, report
from tests.support.api import ok, problem
from tests.support.edits import edit, merge, tags
from tests.support.encoders import write_encoder
from tests.support.exploring import append, imported_copy
from tests.support.jobs import ENDLESS_TRAINING, Training
from tests.support.months import CRASHES, about, tickets
from tests.support.operating import key_header
from tests.support.processes import finished
from tests.support.tickets import TICKETS

SUMMER, OCTOBER = tickets(7, 8, 9), tickets(10)
_PETS = ["My cat", "Our dog", "The puppy", "A kitten", "My rabbit"]
_HARMS = ["chewed", "swallowed", "bit", "licked", "ate", "gnawed"]
_ENDS = ["a vet came", "poor animal", "is it toxic", "it vomited", "poisonous maybe", "help", "oh"]
UNHEARD_OF = [
    {"id": f"pet-{n}", "text": f"{_PETS[n % 5]} {_HARMS[n % 6]} the pet toy, {_ENDS[n % 7]}"}
    for n in range(40)
]


def answer(api, path, **query):
    reply = api.get(f"/v1/{path}/new-subjects", params=query)
    if reply.status_code == 202:
        api.run_jobs()
        reply = api.get(reply.url)
    return ok(reply, 200)


def tag(api, model, documents=None, corpus=None):
    body = {"corpus_id": corpus or api.upload(documents)}
    batch = ok(api.post(f"/v1/models/{model}/batches", json=body))
    api.run_jobs()
    return f"batches/{batch['id']}"


def is_crashes(subject, documents=OCTOBER):
    ids, wanted = set(subject["document_ids"]), about(CRASHES, documents)
    return len(ids & wanted) >= 0.85 * max(len(ids), len(wanted))


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(SUMMER), 8, effort=0.05)


@pytest.fixture(scope="module")
def summer(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(SUMMER), 8, effort=0.05)


def test_a_batch_has_a_subject_with_a_name_words_and_quotes(api, model):
    batch = tag(api, model, OCTOBER)
    reply = answer(api, batch)
    assert (reply["n_old"], reply["n_new"], reply["warnings"]) == (len(SUMMER), len(OCTOBER), [])
    [subject] = reply["items"]
    assert is_crashes(subject) and subject["n_documents"] == len(subject["document_ids"])
    assert subject["name"] == "App crashes" and "app" in " ".join(subject["words"][:2])
    assert subject["p_value"] < 1e-6 and not subject["is_a_topic"]
    texts = [d["text"] for d in OCTOBER if d["id"] in subject["document_ids"]]
    assert len(set(subject["quotes"])) == 3
    assert all(any(quote.rstrip("…") in text for text in texts) for quote in subject["quotes"])

    owner = batch.removeprefix("batches/")
    with api.context.db.read() as session:
        names = set(session.scalars(select(BlobChunk.name).filter_by(owner_id=owner)))
    [stored] = [read_arrays(api.context.db, owner, name) for name in names if "sub_" in name]
    assert {array.dtype.kind for array in stored.values()} == {"i", "f"}


@pytest.mark.slow
def test_any_replica_and_a_read_key_share_one_job(start_api):
    api, replica = start_api(auth="keys"), start_api(auth="keys")
    api.headers.update(key_header(api.context.db))
    path = f"/v1/models/{api.train(api.upload(SUMMER + OCTOBER), 8, effort=0.05)}/new-subjects"
    for each in (api, replica):
        each.headers.update(key_header(api.context.db, "read"))
    first, second = api.get(path), replica.get(path, params={"from": "2025-10"})
    assert ok(first, 202)["job_id"] == ok(second, 202)["job_id"]
    assert first.headers["Retry-After"] == "1"
    api.run_jobs()
    reply = ok(replica.get(path), 200)
    assert reply == ok(api.get(path), 200)
    assert reply["start"] == "2025-10-01" and is_crashes(*reply["items"])
    problem(api.get(path, headers=key_header(api.context.db, "infer")), 403)


@pytest.mark.slow
def test_a_subject_that_grew_rises_and_copies_are_no_subject(sqlite_api, summer):
    late = about("late delivery", autumn := tickets(10, 11, 12, without=[CRASHES]))
    rows = [d for d in autumn if d["id"] in late or d["date"] < "2025-11"]
    letter = "Congratulations {}, you have won a free cruise to the Bahamas, claim your prize now"
    spam = [letter.format(name) for name in ["friend"] * 20 + [f"Mr {c}x" for c in "abcdefghijklm"]]
    reply = answer(sqlite_api, tag(sqlite_api, summer, rows + spam))
    assert reply["items"] == []
    parcel = {"documents": ["My parcel has not arrived and the tracking says delivery is late"]}
    [tagged] = ok(sqlite_api.post(f"/v1/models/{summer}/infer", json=parcel))["results"]
    rise = reply["rising"][0]
    assert rise["topic"] == tagged["topics"][0]["topic"] and rise["q_value"] < 0.001
    low, high = rise["difference_interval"]
    assert 0 < low < rise["difference"] < high
    assert rise["difference"] == pytest.approx(rise["new_share"] - rise["old_share"])
    assert reply["falling"] and all(change["difference"] < 0 for change in reply["falling"])


@pytest.mark.slow
def test_a_topic_has_one_share_with_the_rows_of_new_subjects_in_it(sqlite_api, monkeypatch):
    # As a stored model does, this one gives each row of the new subject a topic.
    monkeypatch.setattr("app.training.job.learn_scope", lambda *_: None)
    summer = sqlite_api.train(sqlite_api.upload(SUMMER), 8, effort=0.05, tags_per_row="one")
    crashes = about(CRASHES, later := tickets(11, 12))
    batch = tag(sqlite_api, summer, OCTOBER + [row for row in later if row["id"] in crashes])
    reply = answer(sqlite_api, batch)
    [whole] = ok(sqlite_api.get(f"/v1/{batch}/trends?by=all"))["items"]
    rows, [subject] = tags(sqlite_api, batch.removeprefix("batches/"), "batches"), reply["items"]
    novel = Counter(rows[id] for id in subject["document_ids"])
    assert any(change["n_in_new_subjects"] for change in reply["rising"])
    for change in reply["rising"] + reply["falling"]:
        assert change["n_in_new_subjects"] == novel[change["topic"]]
        same = whole["topics"][change["topic"]]
        assert (change["n_new"], change["new_share"]) == (same["count"], same["document_share"])


def test_a_batch_can_be_parted_at_a_date(sqlite_api, summer):
    batch = tag(sqlite_api, summer, tickets(8, 9) + OCTOBER)
    reply = answer(sqlite_api, batch, **{"from": "2025-10"})
    assert (reply["n_old"], reply["n_new"]) == (len(tickets(8, 9)), len(OCTOBER))
    assert is_crashes(*reply["items"])


@pytest.mark.slow
def test_rows_that_the_model_has_seen_are_not_new(sqlite_api, summer):
    api = sqlite_api
    cumulative = [{"text": d["text"], "date": d["date"]} for d in OCTOBER + SUMMER[100:]]
    reply = answer(api, tag(api, summer, cumulative))
    assert (reply["n_new"], len(reply["items"])) == (len(OCTOBER), 1)
    assert f"not new: {len(SUMMER) - 100}" in reply["warnings"][0]

    own = api.train(corpus := api.upload(SUMMER), 8, effort=0.05)
    assert "none is new" in answer(api, tag(api, own, corpus=corpus))["warnings"][0]
    more = {"documents": OCTOBER + SUMMER[:30], "on_duplicate_id": "replace"}
    ok(api.post(f"/v1/corpora/{corpus}/documents", json=more))
    reply = answer(api, tag(api, own, corpus=corpus))
    assert (reply["n_old"], reply["n_new"]) == (len(SUMMER), len(OCTOBER))
    assert is_crashes(*reply["items"])
    assert is_crashes(*answer(api, f"models/{own}", latest=True)["items"])


@pytest.mark.slow
def test_rows_appended_before_an_edit_are_still_new(sqlite_api):
    api = sqlite_api
    trained = api.train(corpus := api.upload(SUMMER), 8, effort=0.05)
    more = {"documents": OCTOBER + SUMMER[:30], "on_duplicate_id": "replace"}
    ok(api.post(f"/v1/corpora/{corpus}/documents", json=more))
    edited = edit(api, trained, merge(0, 1))
    for batch in (tag(api, edited, corpus=corpus), tag(api, edited, OCTOBER)):
        reply = answer(api, batch)
        assert (reply["n_old"], reply["n_new"]) == (len(SUMMER), len(OCTOBER))
        assert is_crashes(*reply["items"])


@pytest.mark.slow
def test_on_a_model_the_new_rows_start_with_those_appended(sqlite_api):
    api = sqlite_api
    trained = api.train(corpus := api.upload(tickets(4, 5, 6) + SUMMER), 8, effort=0.05)
    ok(api.post(f"/v1/corpora/{corpus}/documents", json={"documents": OCTOBER}))
    tag(api, trained, corpus=corpus)
    for model in (trained, edit(api, trained, merge(0, 1))):
        reply = answer(api, f"models/{model}", latest=True)
        assert (reply["start"], reply["n_new"]) == ("2025-10-01", len(OCTOBER))


def test_of_two_waves_the_later_is_new_even_if_it_is_the_larger(sqlite_api):
    waves = [t | {"date": "2024-01-10" if n % 3 else "2024-01-09"} for n, t in enumerate(TICKETS)]
    reply = answer(sqlite_api, f"models/{sqlite_api.train(sqlite_api.upload(waves), 3)}")
    assert (reply["start"], reply["n_old"], reply["n_new"]) == ("2024-01-10", 20, 40)


@pytest.mark.slow
def test_the_search_does_not_wait_behind_a_training(sqlite_api, summer):
    api = sqlite_api
    path = f"/v1/{tag(api, summer, OCTOBER)}/new-subjects"
    training = Training(api, SUMMER, ENDLESS_TRAINING)
    queued, worker = ok(api.get(path), 202), Worker(api.context)
    with ThreadPoolExecutor() as pool:
        pool.submit(worker.run)
        try:
            assert finished(api, f"/v1/jobs/{queued['job_id']}")["status"] == "succeeded"
            assert training.job.status == "running"
        finally:
            worker.stop()
            api.post(f"/v1/jobs/{training.job_id}/cancel")


@pytest.mark.slow
def test_what_cannot_be_compared_is_said_at_once(sqlite_api, summer):
    api = sqlite_api

    def why(path, **query):
        reply = ok(api.get(f"/v1/{path}/new-subjects", params=query), 200)
        assert not reply["compared"] and reply["items"] == reply["rising"] == []
        return reply["warnings"][0]

    assert "have no dates" in why(f"models/{api.train(api.upload(TICKETS), 3)}")
    one_day = api.upload([ticket | {"date": "2024-01-01"} for ticket in TICKETS])
    assert "one date" in why(f"models/{api.train(one_day, 3)}")
    assert "run from 2025-07-01 to 2025-09-30" in why(f"models/{summer}", **{"from": "2026"})
    assert "575 old and 3 new" in why(tag(api, summer, OCTOBER[:3]))
    imported = imported_copy(api, summer)
    assert "imported" in why(tag(api, imported, OCTOBER))
    problem(api.get(f"/v1/models/{imported}/new-subjects"), 410, "corpus_deleted")
    problem(api.get(f"/v1/models/{summer}/new-subjects?from=soon"), 422, "invalid_request")
    assert answer(api, tag(api, summer, ["", "?", "ok", "zzz", "12"]))["items"] == []


def test_a_failure_is_told_and_then_tried_again(sqlite_api, summer, monkeypatch):
    def fail(*_):
        raise Problem("encoder_unavailable", "It is gone.")

    api, path = sqlite_api, f"/v1/models/{summer}/new-subjects?from=2025-09-10"
    with monkeypatch.context() as patch:
        patch.setattr(search, "search", fail)
        ok(api.get(path), 202)
        api.run_jobs()
    problem(api.get(path), 409, "encoder_unavailable")
    monkeypatch.setattr(search, "_RETRY", timedelta(0))
    monkeypatch.setattr(search, "_MAX_WAITING", 1)
    ok(api.get(path), 202)
    problem(api.get(path.replace("09-10", "09-11")), 429, "overloaded")
    api.run_jobs()
    assert ok(api.get(path), 200)["compared"]


def test_without_a_worker_it_is_computed_in_place(sqlite_api, summer):
    reply = new_subjects(model_tagging(sqlite_api.context, summer), compute_here=True)
    assert reply.compared and reply.items == [] and str(reply.start) == "2025-09-01"


def test_one_step_makes_a_subject_of_another_corpus_a_topic(sqlite_api):
    summer = sqlite_api.train(sqlite_api.upload(SUMMER), 8, effort=0.05, tags_per_row="one")
    api = sqlite_api
    batch = tag(api, summer, corpus=(october := api.upload(OCTOBER)))
    with Client(api.url) as client:
        with pytest.raises(WaitTimeout):
            client.batches.new_subjects(batch.removeprefix("batches/"), timeout=0)
        api.run_jobs()
        found = client.batches.new_subjects(batch.removeprefix("batches/"))
        edited = client.models.make_topics(found, *found.items)
    [subject] = answer(api, tag(api, edited.id, corpus=october))["items"]
    assert (subject["nearest_topic"], subject["is_a_topic"]) == (8, True)
    assert subject["nearest_topic_name"] == found.items[0].name

    november = tickets(11)
    rows = ok(api.get(f"/v1/{tag(api, edited.id, november)}/documents?topic=8&limit=1000"))["items"]
    assert is_crashes({"document_ids": [row["id"] for row in rows]}, november)


@pytest.mark.slow
@pytest.mark.parametrize("in_batches", [False, True])
def test_a_subject_that_became_a_topic_has_its_name_and_is_announced_once(sqlite_api, in_batches):
    api = sqlite_api
    model = api.train(corpus := api.upload(SUMMER), 8, effort=0.05)

    def receive(rows):
        """Of the batch, or else None for the model's own rows."""
        return tag(api, model, rows) if in_batches else append(api, corpus, rows)

    def findings(batch):
        reply = answer(api, path := batch or f"models/{model}")
        return reply, Page(report(api, path).text).sections["findings"]

    found, _ = findings(october := receive(OCTOBER))
    [subject] = found["items"]
    step = {"op": "add_topic", "corpus_id": found["corpus_id"], "name": "First name"}
    model = edit(api, model, step | {"document_ids": subject["document_ids"]})
    ok(api.patch(f"/v1/models/{model}/topics/8", json={"name": "Stability"}))

    found, said = findings(october)
    [subject] = found["items"]
    assert (subject["name"], subject["is_a_topic"]) == ("Stability", True)
    trends = ok(api.get(f"/v1/{october or f'models/{model}'}/trends?from=2025-10"))
    same = trends["items"][0]["topics"][8]
    assert (subject["n_documents"], subject["document_share"]) == (
        same["count"],
        same["document_share"],
    )
    assert (
        "“Stability” rose to" in said
        and "is a new subject" not in said
        and "First name" not in said
    )

    found, said = findings(receive(tickets(11)))
    assert found["items"] == [] and found["rising"][0]["name"] == "Stability"
    assert "is a new subject" not in said and "“Stability” rose to" in said

    pets = [row | {"date": "2025-12-01"} for row in UNHEARD_OF]
    found, _ = findings(receive(tickets(12, without=[CRASHES]) + pets))
    [subject] = found["items"]
    assert not subject["is_a_topic"]
    assert sum(id.startswith("pet") for id in subject["document_ids"]) > 0.8 * len(pets)


@pytest.mark.slow
def test_an_erased_row_leaves_its_subject_and_its_quotes(api, model):
    batch = tag(api, model, corpus=(corpus := api.upload(OCTOBER)))
    [before] = answer(api, batch)["items"]
    quoted = [d["id"] for d in OCTOBER if before["quotes"][0] in d["text"]]
    ok(api.post(f"/v1/corpora/{corpus}/erasures", json={"document_ids": quoted}))
    reply = answer(api, batch)
    [after] = reply["items"]
    assert reply["n_new"] == len(OCTOBER) - len(quoted) < len(OCTOBER)
    assert set(quoted).isdisjoint(after["document_ids"]) and len(after["quotes"]) == 3
    assert before["quotes"][0] not in after["quotes"]


def test_the_command_prints_subjects_and_makes_one_a_topic(sqlite_api):
    summer = sqlite_api.train(sqlite_api.upload(SUMMER), 8, effort=0.05, tags_per_row="one")
    [subject] = answer(sqlite_api, batch := tag(sqlite_api, summer, OCTOBER))["items"]

    def slda(*options):
        arguments = ["new-subjects", batch.removeprefix("batches/"), "--url", sqlite_api.url]
        return CliRunner().invoke(cli, [*arguments, *options])

    printed = slda().stdout
    assert f"1. {subject['name']}: {subject['n_documents']} rows" in printed
    assert all(quote in printed for quote in subject["quotes"])
    assert slda("--make-topic", "2").exit_code == 2
    edited = slda("--make-topic", "1").stdout.strip()
    assert ok(sqlite_api.get(f"/v1/models/{edited}/topics/8"))["name"] == subject["name"]


@pytest.mark.slow
def test_long_documents_whose_vectors_are_not_stored_yet(start_api, tmp_path):
    """Each is eight tickets of one subject."""
    year = tickets(*range(1, 13))
    rows = []
    for subject in SUBJECTS:
        others = [about(other.name, year) for other in SUBJECTS if other is not subject]
        ids = set(about(subject.name, year)).difference(*others)
        texts = [d["text"] for d in year if d["id"] in ids]
        for n in range(min(len(texts) // 8, 14)):
            date = "2025-02-01" if subject.name == CRASHES or n < 2 else "2025-01-01"
            text = " ".join(texts[8 * n : 8 * n + 8])
            rows.append({"id": f"{subject.name} {n}", "text": text, "date": date})
    words = sorted({word for row in rows for word in re.findall("[a-z]+", row["text"].lower())})
    encoder = str(write_encoder(tmp_path / "encoder", words=words))
    api = start_api(embeddings=[encoder])
    model = api.train(api.upload(rows), 4, effort=0.05, embedding=encoder)
    with api.context.db.write() as session:
        assert session.execute(delete(DocumentVector)).rowcount == len(rows)
    [subject] = answer(api, f"models/{model}", **{"from": "2025-02"})["items"]
    assert sum(id.startswith(CRASHES) for id in subject["document_ids"]) >= 12
    assert len(subject["quotes"]) == 3 and max(map(len, subject["quotes"])) <= 201


@pytest.mark.slow
def test_appended_rows_are_the_new_ones_where_there_are_no_dates(sqlite_api):
    old, new = ([row | {"date": None} for row in rows] for rows in (SUMMER, OCTOBER))
    corpus = sqlite_api.upload(old)
    model = sqlite_api.train(corpus, 8, effort=0.05)
    ok(sqlite_api.post(f"/v1/corpora/{corpus}/documents", json={"documents": new}))
    reply = answer(sqlite_api, f"models/{model}")
    assert (reply["start"], reply["n_old"], reply["n_new"]) == (None, len(old), len(new))
    assert is_crashes(reply["items"][0])


def test_a_subject_with_a_topics_name_is_that_topic_though_it_has_few_of_its_rows(
    sqlite_api, monkeypatch
):
    api = sqlite_api
    model = api.train(api.upload(SUMMER), 8, effort=0.05)
    [subject] = answer(api, batch := tag(api, model, OCTOBER))["items"]
    rows = tags(api, batch.removeprefix("batches/"), "batches")
    counts = Counter(rows[id] for id in subject["document_ids"] if rows[id] is not None)
    topic, n_rows = counts.most_common()[-1]
    assert not subject["is_a_topic"] and 2 * n_rows < subject["n_documents"]

    ok(api.patch(f"/v1/models/{model}/topics/{topic}", json={"name": subject["name"].upper()}))
    assert answer(api, batch)["items"] == []  # The old rows have that topic too.
    monkeypatch.setattr("app.analysis.subjects.service._is_known", lambda *_: False)
    [named] = answer(api, batch)["items"]
    assert (named["name"], named["is_a_topic"]) == (subject["name"].upper(), True)
    assert named["nearest_topic"] == topic
