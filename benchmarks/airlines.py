"""What a watch finds in a real week of tweets to six airlines, beside people's codes."""

import time
from collections import Counter
from typing import Any

from benchmarks.context import Context
from benchmarks.dataset import find_corpora, read_rows
from benchmarks.report import Figures, Report, table
from benchmarks.server import serve

PAGE = "watches.md"
TRAINED_ON = "2015-02-17", "2015-02-18", "2015-02-19"


def measure(context: Context) -> Figures:
    if not (path := find_corpora(context.corpora / "coded").get("airlines")):
        return {"alerts": []}
    rows = {row["id"]: row for row in read_rows(path)}
    by_day: dict[str, list[dict[str, Any]]] = {}
    for row in rows.values():
        document = {name: row[name] for name in ("id", "text", "date")}
        day = max(row["date"][:10], TRAINED_ON[-1])
        by_day.setdefault(day, []).append(document | {"metadata": {"airline": row["airline"]}})
    first, *later = (by_day[day] for day in sorted(by_day))
    with serve() as server:
        corpus_id = server.post("/v1/corpora", {"documents": first})["id"]
        model_id = server.train(corpus_id, None, embedding="auto")
        watch = server.post("/v1/watches", {"model_id": model_id, "column": "airline"})
        for documents in later:
            server.post(f"/v1/corpora/{corpus_id}/documents", {"documents": documents})
            while not (watch := server.get(f"/v1/watches/{watch['id']}"))["up_to_date"]:
                if any(each["code"] == "check_failed" for each in watch["warning_details"]):
                    raise RuntimeError(watch["warnings"])
                time.sleep(1)
        alerts = server.get("/v1/alerts", limit=1000)["items"][::-1]
        for alert in alerts:
            route, day = f"/v1/alerts/{alert['id']}/documents", alert["periods"][0]["period"]
            own = [rows[row["id"]] for row in server.get(route, period=day, limit=1000)["items"]]
            alert["people"] = _by_people(list(rows.values()), own, alert["group"], day)
    kept = "kind", "name", "group", "periods", "people"
    return {"alerts": [{name: alert[name] for name in kept} for alert in alerts]}


def _by_people(rows: list[Any], own: list[Any], airline: str | None, day: str) -> Figures:
    """The commonest code among an alert's rows, and the airline's rows that have it."""
    codes = Counter(code for row in own for code in row["labels"] or [row["sentiment"]])
    [(code, _)] = codes.most_common(1)
    days = Counter(
        row["date"][:10]
        for row in rows
        if code in (*row["labels"], row["sentiment"]) and airline in (None, row["airline"])
    )
    usual = sum(days[each] for each in TRAINED_ON) / len(TRAINED_ON)
    return {"code": code, "n_rows": days[day], "usual": usual}


def report(figures: Figures) -> Report:
    rows = []
    for alert in figures["alerts"]:
        first, people = alert["periods"][0], alert["people"]
        expected = "" if alert["kind"] == "new_subject" else f"{first['expected']:.0f}"
        coded = f"{people['code']}: {people['n_rows']} against {people['usual']:.0f}"
        what = alert["group"] or "all", f"`{alert['kind']}`", alert["name"], first["n_documents"]
        rows.append([first["period"], len(alert["periods"]), *what, expected, coded])
    header = ["first day", "days", "airline", "kind", "name", "rows", "expected", "people's code"]
    return Report(table(header, rows))
