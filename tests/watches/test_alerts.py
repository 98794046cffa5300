"""Rows are appended day by day, as a user would."""

import pytest

from app.watches.schedule import queue_checks
from tests.erasure.support import erase, stored
from tests.support.api import ok, problem
from tests.support.streams import N_DAYS, USUAL, Stream, append, day
from tests.support.tickets import THEMES, VOUCHER_TICKETS


@pytest.fixture
def stream(sqlite_api):
    return Stream(sqlite_api)


def told(alerts):
    return [(each["kind"], each["topic"], each["group"], each["ongoing"]) for each in alerts]


def rows_of(api, alert, **query):
    return ok(api.get(f"/v1/alerts/{alert['id']}/documents", params={"limit": 1000} | query))


def test_one_incident_is_one_alert_while_it_lasts(stream):
    api, n = stream.api, N_DAYS
    assert stream.watch()["period"] == "day"
    login = stream.topic("password")
    [first] = stream.append(day(n), day(n + 1, login=45))
    assert told([first]) == [("rise", login, None, True)]
    trend = ok(api.get(f"/v1/models/{stream.model_id}/trends?by=day&from=2024-01-10&topic={login}"))
    assert first["period"] == trend["items"][0]["group"] == "2024-01-10"
    assert first["n_documents"] == trend["items"][0]["topics"][0]["count"] == 45
    assert first["expected"] == pytest.approx(USUAL, abs=0.5) and first["p_value"] < 1e-4
    texts = [row["text"] for row in rows_of(api, first)["items"]]
    assert len(texts) == 45 and len(first["quotes"]) == 3
    assert all(any(quote in text for text in texts) for quote in first["quotes"])

    [same] = stream.append(day(n + 1, login=5, billing=0, delivery=0), day(n + 2, login=55))
    assert same["id"] == first["id"] and same["updated_at"] > first["updated_at"]
    assert [each["n_documents"] for each in same["periods"]] == [50, 55]
    assert (same["period"], same["n_documents"]) == ("2024-01-11", 55)
    assert rows_of(api, same, period="2024-01-10")["n_matching"] == 50

    alerts = stream.append(day(n + 3), day(n + 4), day(n + 5, login=45))
    assert told(alerts) == [("rise", login, None, True), ("rise", login, None, False)]
    assert alerts[1]["id"] == first["id"] and stream.state()["up_to_date"]
    assert (
        ok(api.get(f"/v1/alerts?watch_id={stream.watch_id}&ongoing=false"))["items"] == alerts[1:]
    )


def test_volume_is_told_once_and_of_the_group_that_has_it(stream):
    stream.watch(column="shop")
    doubled = day(N_DAYS, billing=2 * USUAL + 4, login=2 * USUAL, delivery=2 * USUAL)
    [alert] = stream.append(doubled, day(N_DAYS + 1), day(N_DAYS + 2))
    assert told([alert]) == [("rise", None, None, False)]
    assert (alert["name"], alert["n_documents"]) == ("All rows", len(doubled))
    local = day(N_DAYS + 3, shop="South", billing=0, login=0, delivery=40)
    alerts = stream.append(day(N_DAYS + 3), local)
    assert told(alerts[:-1]) == [("rise", stream.topic("parcel"), "South", True)]


@pytest.mark.parametrize(
    ("days", "groups"),
    [
        ([{"Web": 100}, {"Web": 100, "East": 36}], {None}),
        ([{"Web": 100, "East": 36}], {None}),
        ([{"Web": 100}, {"Web": 40, "East": 100}], {None, "East"}),
        ([{"West": 130, "East": 36}], {"West", "East"}),
    ],
)
def test_a_group_that_only_rises_with_all_rows_is_in_their_alert(stream, days, groups):
    def shops(number, sizes):
        sizes = {"East": USUAL, "West": USUAL} | sizes
        each = (day(number, shop=shop, **dict.fromkeys(THEMES, n)) for shop, n in sizes.items())
        return [row for rows in each for row in rows]

    history = [row for n in range(N_DAYS) for row in shops(n, {})]
    append(stream.api, stream.model_id, history, on_repeated_row="add")
    stream.watch(column="shop")
    alerts = stream.append(*(day(N_DAYS + n) + shops(N_DAYS + n, s) for n, s in enumerate(days)))
    assert set(told(alerts)) == {("rise", None, group, True) for group in groups}


def test_a_new_subject_is_one_alert_which_goes_with_its_rows(api, tmp_path):
    def vouchers(number, *greetings):
        date, texts = day(number)[0]["date"], [ticket["text"] for ticket in VOUCHER_TICKETS]
        return [
            {"id": f"{greeting}-{n}", "text": f"{greeting}. {text} My card.", "date": date}
            for greeting in greetings
            for n, text in enumerate(texts)
        ]

    stream = Stream(api)
    stream.watch()
    first, more = vouchers(N_DAYS, "Hello", "Hi"), vouchers(N_DAYS + 1, "Again")
    [alert] = stream.append(day(N_DAYS), first)  # The topic of cards rises too, but is not told.
    assert told([alert]) == [("new_subject", None, None, True)] and alert["n_documents"] >= 30
    assert {row["id"] for row in rows_of(api, alert)["items"]} <= {row["id"] for row in first}
    [same] = stream.append(day(N_DAYS + 1), more)
    assert same["id"] == alert["id"] and len(same["periods"]) == 2
    assert "voucher" in str(same["quotes"])

    ok(erase(api, stream.corpus_id, *(row["id"] for row in first + more)), 200)
    assert stored(api, tmp_path, ["voucher"]) == [] and stream.alerts() == []


def test_old_rows_are_no_news_and_undated_ones_count_for_today(stream):
    stream.watch()
    assert stream.append(day(-7), day(-6), day(-5), day(-4), day(-3, login=60)) == []
    undated = stream.watch()
    [alert] = stream.append([row | {"date": None} for row in day(N_DAYS, login=45)])
    assert alert["period"] >= undated["created_at"][:10] and alert["n_documents"] == 45
    assert [each["code"] for each in stream.state()["warning_details"]] == ["dated_by_arrival"]


def test_a_watch_follows_edits_and_aliases_and_goes_with_its_model(api):
    stream = Stream(api)
    route = f"/v1/models/{stream.model_id}"
    ok(api.put("/v1/aliases/watched", json={"model_id": stream.model_id}))
    pinned = stream.watch(model_id="watched")["id"]
    stream.watch()
    login, billing = stream.topic("password"), stream.topic("invoice")
    [before] = stream.append(day(N_DAYS, login=70))
    ok(api.patch(f"{route}/topics/{login}", json={"name": "Signing in"}))
    assert stream.alerts()[0]["name"] == "Signing in"

    edits = [{"op": "merge", "topics": [billing, login]}]
    merged = ok(api.post(f"{route}/edits", json={"edits": edits}))["id"]
    [after] = stream.alerts()
    assert (after["id"], after["model_id"]) == (before["id"], merged)
    assert (after["n_documents"], round(after["expected"])) == (70 + USUAL, 2 * USUAL)

    stream.watch_id, by_id = pinned, stream.watch_id
    assert stream.alerts()[0]["model_id"] == stream.model_id
    ok(api.put("/v1/aliases/watched", json={"model_id": merged}))
    assert [(a["model_id"], a["n_documents"]) for a in stream.alerts()] == [(merged, 70 + USUAL)]
    api.delete("/v1/aliases/watched").raise_for_status()
    assert stream.state()["warning_details"][0]["code"] == "watched_alias_gone"

    api.delete(f"/v1/corpora/{stream.corpus_id}").raise_for_status()
    assert stream.alerts() == []
    stream.watch_id = by_id
    assert stream.state()["warning_details"][0]["code"] == "watched_corpus_gone"
    api.delete(f"/v1/models/{merged}?lineage=true").raise_for_status()
    problem(api.get(f"/v1/watches/{by_id}"), 404)


def test_contact_details_are_masked_and_erased_rows_are_not_counted(stream):
    def own(number, n_login):
        rows = day(number, shop="kim@example.org", billing=3, login=n_login, delivery=3)
        return [row | {"text": f"+44 20 7946 0958: {row['text']}"} for row in rows]

    append(stream.api, stream.model_id, [row for n in range(N_DAYS) for row in own(n, 3)])
    stream.watch(column="shop")
    [alert] = stream.append(day(N_DAYS), rows := own(N_DAYS, 40))
    assert (alert["kind"], alert["group"], alert["n_documents"]) == ("rise", "[e-mail]", 40)
    assert "7946" not in str(alert["quotes"]) and "[number]" in str(alert["quotes"])

    ok(erase(stream.api, stream.corpus_id, *(row["id"] for row in rows[3:40])), 200)
    [left] = stream.alerts()
    assert (left["n_documents"], left["ongoing"]) == (3, False) and left["quotes"]


def test_what_cannot_be_watched_is_refused_and_a_canceled_tagging_is_made_up(stream):
    for field, value in [
        ("column", "branch"),
        ("period", "fortnight"),
        ("time_zone", "Mars/Olympus"),
        ("webhook_url", "ftp://127.0.0.1/"),
    ]:
        reply = stream.api.post("/v1/watches", json={"model_id": stream.model_id, field: value})
        assert problem(reply, 422)["field"] == field
    assert ok(stream.api.get(f"/v1/watches?model_id={stream.model_id}"))["items"] == []
    assert stream.watch(period="month")["warning_details"][0]["code"] == "too_little_history"

    api = stream.api
    stream.watch()
    body = {"documents": day(N_DAYS, login=60)}
    ok(api.post(f"/v1/corpora/{stream.corpus_id}/documents", json=body))
    queue_checks(api.context.db)
    [tagging] = ok(api.get("/v1/jobs?status=queued"))["items"]
    ok(api.post(f"/v1/jobs/{tagging['id']}/cancel"))
    assert tagging["kind"] == "tagging" and not stream.state()["up_to_date"]
    assert [each["n_documents"] for each in stream.alerts()] == [60]
