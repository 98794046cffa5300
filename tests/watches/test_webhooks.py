"""Every address here is a receiver that the test runs on loopback, or is never sent to."""

import time

import pytest
from sqlalchemy import select, update
from standardwebhooks import Webhook, WebhookVerificationError

from app.http.access import KeyScope
from app.watches import deliveries, webhooks
from app.watches.tables import Delivery
from tests.erasure.support import erase
from tests.server.workspaces.teams import member
from tests.support.api import ok, problem, serve
from tests.support.databases import KINDS, empty_database
from tests.support.processes import Process, wait_until
from tests.support.streams import N_DAYS, Stream, day, receiver


@pytest.fixture(scope="module")
def allowed():
    with receiver() as server:
        yield server


@pytest.fixture(scope="module", params=KINDS)
def stream(request, allowed, tmp_path_factory):
    """With one alert, whose webhook has not been sent."""
    with (
        empty_database(request.param, tmp_path_factory.mktemp("hooks")) as url,
        serve(url, auth="keys", webhook_hosts=allowed.host) as service,
        member(service, "team") as api,
    ):
        stream = Stream(api)
        stream.service = service
        stream.url, stream.secret = url, stream.watch(webhook_url=allowed.url)["webhook_secret"]
        stream.rows = day(N_DAYS, login=60)
        [stream.alert] = stream.append(stream.rows)
        assert stream.alert["delivery"]["status"] == "pending"
        yield stream


@pytest.fixture
def hook(stream, allowed):
    allowed.requests.clear(), allowed.answers.clear()
    ok(stream.api.post(f"/v1/alerts/{stream.alert['id']}/resend"), 202)
    return allowed


def delivery(stream):
    return ok(stream.api.get(f"/v1/alerts/{stream.alert['id']}"))["delivery"]


def let_time_pass(stream):
    """The seconds until the next attempt, which is then due."""
    with stream.api.context.db.write() as session:
        due = session.scalar(select(Delivery.due))
        session.execute(update(Delivery).values(due=0))
    return due - time.time()


def attempt(stream):
    claimed = deliveries.claim(stream.api.context.db)
    assert deliveries.claim(stream.api.context.db) is None  # No other worker takes it.
    deliveries.deliver(stream.service.context, claimed)
    return delivery(stream)


def test_the_standards_own_library_verifies_it(stream, hook):
    outcome = attempt(stream)
    assert (outcome["status"], outcome["status_code"], outcome["error"]) == ("delivered", 204, None)
    [got] = hook.requests
    event = Webhook(stream.secret).verify(got.body, got.headers)
    assert event["type"] == "alert.created" and event["timestamp"] == stream.alert["created_at"]
    assert event["data"] | {"delivery": None} == stream.alerts()[0] | {"delivery": None}
    assert got.headers["webhook-id"] == stream.alert["id"]
    with pytest.raises(WebhookVerificationError):
        Webhook(stream.secret).verify(got.body + b" ", got.headers)


def test_a_reader_sees_neither_secret_nor_path_and_another_team_nothing(stream, hook):
    with member(stream.service, "team", KeyScope.READ) as reader:
        [watch] = ok(reader.get("/v1/watches"))["items"]
    assert (watch["webhook_url"], watch["webhook_secret"]) == (f"http://{hook.host}/", None)
    with member(stream.service, "default") as other:
        assert ok(other.get("/v1/watches"))["items"] == ok(other.get("/v1/alerts"))["items"] == []
        problem(other.post(f"/v1/alerts/{stream.alert['id']}/resend"), 404)


def test_failures_are_tried_again_ever_later_and_then_given_up(stream, hook):
    hook.answers += [(500, {})] * (len(deliveries.RETRIES) + 1)
    for wait in deliveries.RETRIES:
        outcome = attempt(stream)
        assert (outcome["status"], outcome["status_code"]) == ("pending", 500)
        assert deliveries.claim(stream.api.context.db) is None
        assert wait - 4 < let_time_pass(stream) <= 1.1 * wait
    assert attempt(stream)["status"] == "failed"
    assert len({got.headers["webhook-id"] for got in hook.requests}) == 1


def test_a_receiver_may_ask_for_a_pause_or_an_end(stream, hook):
    hook.answers += [(429, {"Retry-After": "900"}), (410, {})]
    attempt(stream)
    assert 800 < let_time_pass(stream) <= 900
    assert attempt(stream)["status"] == "failed"
    assert stream.state()["warning_details"][0]["code"] == "webhook_gone"


def test_a_receiver_that_hangs_is_left(stream, hook, monkeypatch):
    monkeypatch.setattr(webhooks, "TIMEOUT_SECONDS", 0.05)
    hook.answers.append(None)
    assert "did not answer" in attempt(stream)["error"]


def test_no_redirect_or_proxy_is_followed_and_no_other_host_reached(stream, hook, monkeypatch):
    with receiver() as other:
        body = {"model_id": stream.model_id, "webhook_url": other.url}
        assert (
            "SLDA_WEBHOOK_HOSTS"
            in problem(stream.api.post("/v1/watches", json=body), 422)["detail"]
        )
        monkeypatch.setenv("HTTP_PROXY", other.url)
        hook.answers.append((307, {"Location": other.url}))
        assert "Redirects are not followed" in attempt(stream)["error"]
        assert (len(hook.requests), other.requests) == (1, [])

    let_time_pass(stream)  # The operator takes the host off the list.
    monkeypatch.setattr(stream.api.context.settings, "webhook_hosts", [])
    assert "SLDA_WEBHOOK_HOSTS" in attempt(stream)["error"] and len(hook.requests) == 1


@pytest.mark.parametrize(
    ("address", "is_allowed"),
    [
        ("https://HOOKS.example.org:8443/a?b", True),
        ("https://a.b.example.net/", True),
        ("http://a.example.net/", False),
        ("https://example.net/", False),
        ("https://badexample.net/", False),
        ("https://hooks.example.org.example.com/", False),
        ("https://hooks.example.org@example.com/", False),
        ("https://me:secret@hooks.example.org/", False),
        ("https://example.com/#hooks.example.org", False),
        ("https://hooks.example.org:99999/", False),
        ("hooks.example.org", False),
    ],
)
def test_an_address_is_matched_by_its_whole_host(address, is_allowed):
    reason = webhooks.refusal(address, ["hooks.example.org", "*.example.net:443"])
    assert (reason is None) == is_allowed
    assert webhooks.refusal(address, [])


@pytest.mark.slow
def test_a_worker_that_is_killed_in_an_attempt_loses_nothing(stream, hook, tmp_path):
    settings = {"database_url": stream.url, "webhook_hosts": hook.host}
    hook.answers.append(None)
    with Process(tmp_path, "worker", **settings):
        wait_until(lambda: hook.requests)
    assert delivery(stream)["status"] == "pending" and let_time_pass(stream) <= 20
    with Process(tmp_path, "worker", **settings):
        wait_until(lambda: delivery(stream)["status"] == "delivered")
    assert [got.data["id"] for got in hook.requests] == [stream.alert["id"]] * 2


def test_erased_rows_leave_a_webhook_that_waits(stream, hook):
    hook.answers.append((503, {}))
    attempt(stream)
    quotes = hook.requests[0].data["quotes"]
    quoted = [row["id"] for row in stream.rows if any(quote in row["text"] for quote in quotes)]
    ok(erase(stream.api, stream.corpus_id, *quoted), 200)
    let_time_pass(stream)
    assert attempt(stream)["status"] == "delivered"
    sent = hook.requests[1].data
    assert sent["n_documents"] == 60 - len(quoted) < 60 and not set(sent["quotes"]) & set(quotes)
