import csv
import re
from contextlib import suppress

import pytest

from app.core.settings import Settings
from app.server.main import create_app
from slda_client import ApiError, Client, JobFailed, SldaError, WaitTimeout
from tests.support.streams import N_DAYS, Stream, day
from tests.support.tickets import TICKETS, VOUCHER_TICKETS
from tools.reply_types import TARGET, reply_types


@pytest.fixture
def client(sqlite_api):
    with Client(sqlite_api.url) as client:
        yield client


@pytest.fixture(scope="module")
def model(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(TICKETS), 3)


@pytest.fixture(scope="module")
def openapi(tmp_path_factory):
    return create_app(Settings(data_dir=tmp_path_factory.mktemp("data"))).openapi()


def test_the_reply_types_are_those_of_the_service():
    assert TARGET.read_text(encoding="utf-8") == reply_types(), "Run `make types`."


def test_the_client_covers_the_api(sqlite_api, client, openapi, tmp_path):
    called = set()
    client._transport.http.event_hooks["request"] = [lambda r: called.add((r.method, r.url.path))]

    def done(resource):
        sqlite_api.run_jobs()
        return client.wait(resource)

    file = tmp_path / "more.csv"
    file.write_text("id,text,date\nx-1,Where is my parcel?,2024-03-31\n")
    assert client.corpora.dry_run(file).rows[0].cells["id"] == "x-1"
    assert client.corpora.preview("The parcels").results[0].tokens == ["parcels"]
    assert client.key().scope == "write"
    (codes := tmp_path / "codes.csv").write_text("name,description\nBilling,Invoices\nLogin,\n")
    assert [code["name"] for code in client.models.read_codebook(codes).codebook] == [
        "Billing",
        "Login",
    ]
    corpus = client.corpora.create(TICKETS, name="tickets")
    assert done(client.corpora.upload(file, append_to=corpus.id, background=True)).n_documents == 61
    assert [d.id for d in client.corpora.documents(corpus.id)][-1] == "x-1"
    assert client.corpora.document(corpus.id, "x-1").date == "2024-03-31"
    dotted = client.corpora.create([{"id": ".", "text": "late"}])
    assert client.corpora.document(dotted.id, ".").text == "late"
    assert [c.name for c in client.corpora.columns(corpus.id).items if c.can_group] == ["theme"]
    assert corpus.id in [listed.id for listed in client.corpora.list()]

    model = done(client.models.create(corpus.id, 3, seed=1)).id
    assert client.models.rename(model, "first").name == "first"
    assert [listed.seed for listed in client.models.list(corpus.id)] == [1]
    assert client.aliases.set("live", model, expected_model_id=None).model_id == model
    assert list(client.aliases.list(model)) == [client.aliases.get("live")]
    login = client.infer("live", ["password"], top_n=1).results[0].topics[0].topic
    assert client.labels("live", "password", topic=login).results[0].slab_words == ["password"]
    assert client.evaluate("live", TICKETS).perplexity > 1
    assert client.models.change_topic(model, login, theme="Access").theme == "Access"
    assert client.models.change_theme(model, "Access", "Keys").items[login].theme == "Keys"
    assert client.models.topic(model, login, top_n=2).words[1].lift > 1
    assert len(client.models.topics(model).items) == len(client.models.map(model).topics) == 3
    assert len(client.models.background(model, top_n=2).words) == 2
    assert client.models.metrics(model).sparsity > 0
    assert next(client.models.topic_documents(model, login)).id.startswith("login")
    assert client.models.similar(model, text="password").items[0].top_topic == login
    trends = client.models.trends(model, by="month", from_="2024-02")
    assert [group.group for group in trends.items] == ["2024-02", "2024-03"]

    batch = done(client.batches.create(model, client.corpora.create(VOUCHER_TICKETS).id))
    assert list(client.batches.list(model=model)) == [batch]
    assert client.batches.trends(batch.id, column="theme").items[0].group == "voucher"
    for resource, resource_id, n_rows in [
        (client.models, model, 61),
        (client.batches, batch.id, 20),
    ]:
        assert resource.find(resource_id, limit=1).n_matching == n_rows
        resource.download_assignments(resource_id, tmp_path / "rows.jsonl")
        assert len((tmp_path / "rows.jsonl").read_text().splitlines()) == n_rows
        resource.download_doc_topics(resource_id, file)
        assert "docname,topic,proportion" in file.read_text()
        assert resource.columns(resource_id).has_dates == (resource is client.models)
        assert resource.compare(resource_id, column="theme").model_id == model
        assert resource.priorities(resource_id).basis == "size"
        with pytest.raises(ApiError, match="does not hold numbers"):
            resource.impact(resource_id, "theme")
        with suppress(WaitTimeout):
            resource.new_subjects(resource_id, timeout=0)
        sqlite_api.run_jobs()
        assert resource.new_subjects(resource_id).model_id == model
        resource.download_report(resource_id, tmp_path / "report.html")
        assert "Findings" in (tmp_path / "report.html").read_text()
    client.models.download_topic_terms(model, file, top_n=2)
    assert len(list(csv.reader(file.read_text().splitlines()))) == 7
    client.models.download_bundle(model, tmp_path / "bundle.zip")
    client.models.export_file(model, tmp_path / "model.slda")
    assert client.wait(client.models.import_file(tmp_path / "model.slda")).name == "first"

    merged = client.wait(client.models.merge(model, [0, 1]))
    assert client.models.history(merged.id).items[0].topics == [0, 1]
    assert client.models.undo(merged.id).id == model
    client.models.restore(merged.id, expected_model_id=model)
    client.models.delete(merged.id)

    search = done(client.searches.create(corpus.id, range(2, 4), n_seeds=1))
    assert [point.n_topics for point in next(client.searches.list(corpus.id)).points] == [2, 3]
    canceled = client.jobs.cancel(client.models.create(corpus.id, 2).job_id)
    assert canceled in client.jobs.list(status="canceled")
    assert client.corpora.delete_document(corpus.id, "x-1").n_erased == 1
    assert client.corpora.erase(corpus.id, "x-1").unknown_ids == ["x-1"]
    assert client.corpora.erasures(corpus.id).n_documents == 60
    client.searches.delete(search.id)
    client.batches.delete(batch.id)
    client.aliases.delete("live")
    client.models.delete(model)
    client.corpora.delete(corpus.id)

    stream = Stream(sqlite_api)
    stream.watch_id = client.watches.create(stream.model_id, column="shop").id
    stream.append(day(N_DAYS, login=60))
    assert list(client.watches.list(stream.model_id)) == [client.watches.wait(stream.watch_id)]
    [alert] = client.alerts.list(stream.watch_id, kind="rise")
    assert len(list(client.alerts.documents(alert.id))) == client.alerts.get(alert.id).n_documents
    with pytest.raises(ApiError, match="no webhook"):
        client.alerts.resend(alert.id)
    client.watches.delete(stream.watch_id)

    missed = {
        f"{method} {path}"
        for path, operations in openapi["paths"].items()
        for method in map(str.upper, operations)
        if path.startswith("/v1/")
        and not any(
            m == method and re.fullmatch(re.sub("{.*?}", "[^/]+", path), p) for m, p in called
        )
    }
    assert missed == {"GET /v1/models/{model_id}/batches"}  # the same list as /v1/batches?model_id=


def test_lists_are_paged_through(client):
    corpus = client.corpora.create(f"text {number}" for number in range(2_100))
    assert [d.text for d in client.corpora.documents(corpus.id)] == [
        f"text {n}" for n in range(2_100)
    ]


@pytest.mark.parametrize("document_id", ["a/b", "..", "50% off?#x", "包裹 1"])
def test_an_id_stays_an_id_in_a_path(client, document_id):
    corpus = client.corpora.create([{"id": document_id, "text": "found"}])
    assert client.corpora.document(corpus.id, document_id).text == "found"


def test_a_refusal_carries_the_problem(client, model):
    with pytest.raises(ApiError, match="0 to 2") as raised:
        client.labels(model, ["text"], topic=9)
    assert (raised.value.status, raised.value.code) == (422, "invalid_request")
    assert raised.value.problem.field == "topic"


def test_waiting_ends_in_a_timeout_or_the_jobs_error(sqlite_api, client):
    model = client.models.create(client.corpora.create(["the", "and"]).id, 2)
    seen = []
    with pytest.raises(WaitTimeout, match="queued"):
        client.wait(model, timeout=0, on_progress=seen.append)
    assert [job.status for job in seen] == ["queued"]
    sqlite_api.run_jobs()
    with pytest.raises(JobFailed) as raised:
        client.wait(model)
    assert raised.value.job.error.code == "unusable_corpus"


def test_a_refused_download_leaves_the_file_as_it_was(client, tmp_path):
    (tmp_path / "rows.csv").write_text("mine")
    with pytest.raises(ApiError):
        client.models.download_assignments("nothing", tmp_path / "rows.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("rows.csv", "mine")]


def test_a_url_without_a_scheme_is_refused():
    with pytest.raises(SldaError, match="should look like"):
        Client("127.0.0.1:8000")
