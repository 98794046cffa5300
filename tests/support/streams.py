"""A stream of tickets with a watch on it, and a receiver of webhooks on loopback."""

import json
import random
import threading
from contextlib import contextmanager
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from app.watches.schedule import queue_checks
from tests.support.api import ok
from tests.support.tickets import THEMES

MONDAY = date(2024, 1, 1)
USUAL = 12  # rows of each theme a day
N_DAYS = 8  # before the watch


def day(number, *, shop=None, **counts):
    """That day's tickets. Each has two sentences, so that few are alike."""
    rows, rng = [], random.Random(f"{number} {shop} {counts}")
    for theme, texts in THEMES.items():
        for n in range(counts.get(theme, USUAL)):
            rows.append(
                {
                    "id": f"{theme}-{number}-{rng.getrandbits(32)}",
                    "text": " ".join(rng.sample(texts, 2)),
                    "date": str(MONDAY + timedelta(number)),
                    "metadata": {"shop": shop or ("North", "South")[n % 2]},
                }
            )
    return rows


def check_watches(api):
    """What a worker does by itself within seconds."""
    queue_checks(api.context.db)
    api.run_jobs()


def append(api, model_id, rows, **fields):
    """Appends the rows to the model's corpus, tags them, and has the watches checked."""
    corpus_id = ok(api.get(f"/v1/models/{model_id}"))["corpus_id"]
    ok(api.post(f"/v1/corpora/{corpus_id}/documents", json={"documents": rows, **fields}))
    ok(api.get(f"/v1/models/{model_id}/documents?limit=1"))
    check_watches(api)


def raise_alert(api, model_id, **fields):
    """The ids of a new watch and of an alert, for a model of any rows on four days or more."""
    watch = ok(api.post("/v1/watches", json={"model_id": model_id, "period": "day", **fields}))
    burst = [
        {"text": f"{text} {n}", "date": "2030-01-01"} for text in THEMES["login"] for n in "ab"
    ]
    append(api, model_id, burst)
    alerts = ok(api.get("/v1/alerts", params={"watch_id": watch["id"]}))["items"]
    return {"watch_id": watch["id"], "alert_id": alerts[0]["id"]}


class Stream:
    """Some ordinary days, and a model of them."""

    def __init__(self, api):
        self.api = api
        self.corpus_id = api.upload([row for n in range(N_DAYS) for row in day(n)])
        self.model_id = api.train(self.corpus_id, 3, tags_per_row="one", effort=0.1)

    def watch(self, **fields):
        made = ok(self.api.post("/v1/watches", json={"model_id": self.model_id} | fields), 201)
        self.watch_id = made["id"]
        return made

    def append(self, *rows, **fields):
        """The watch's alerts after these rows."""
        append(self.api, self.model_id, [row for some in rows for row in some], **fields)
        return self.alerts()

    def alerts(self):
        check_watches(self.api)
        return ok(self.api.get("/v1/alerts", params={"watch_id": self.watch_id}))["items"]

    def topic(self, word):
        reply = self.api.post(f"/v1/models/{self.model_id}/infer", json={"documents": [word]})
        return ok(reply)["results"][0]["tags"][0]["topic"]

    def state(self):
        return ok(self.api.get(f"/v1/watches/{self.watch_id}"))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        got = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
        got.data = json.loads(body)["data"]
        self.server.requests.append(got)
        answer = self.server.answers.pop(0) if self.server.answers else (204, {})
        if answer is None:
            self.server.closing.wait(30)
            return
        self.send_response(answer[0])
        for header in answer[1].items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiver():
    """It gives its `answers` in turn, each a status and headers or None to hang, and then 204."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/hook"
        server.requests, server.answers, server.closing = [], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
