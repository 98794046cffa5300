"""Records what a release promises to keep: `python -m tests.released.record`.

It adds a folder for a new pair of schema revision and model format, and never changes an old one.
It rewrites the OpenAPI document and the surface, unless that would hide a breaking change.
"""

import gzip
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from sqlalchemy import text, update

from app.core.settings import Settings
from app.core.storage.backup import copy_sqlite
from app.http.access import KeyScope
from app.models.file import FORMAT_VERSION
from app.server.keys.service import create_key, digest
from app.server.keys.tables import ApiKey
from app.server.main import create_app
from tests.released.breaking import breaking_changes
from tests.released.surface import broken, current_surface
from tests.support.api import ok, serve
from tests.support.encoders import write_encoder
from tests.support.tickets import THEMES, TICKETS, VOUCHER_TICKETS

HERE = Path(__file__).parent
OPENAPI = HERE / "openapi.json"
SURFACE = HERE / "surface.json"
KEY = "slda_fixture"

_SIGNATURE = "\n\nThis message is confidential and meant only for the person named above it."
_TEXTS = ["Résumé: my Credit Card was charged 😀, and passwords fail" + _SIGNATURE, "zqbax", ""]


def current_openapi():
    with tempfile.TemporaryDirectory() as folder:
        return create_app(Settings(data_dir=Path(folder))).openapi()


def format_folder(api):
    with api.context.db.read() as session:
        revision = session.scalar(text("SELECT version_num FROM alembic_version"))
    return HERE / f"schema-{revision}-model-{FORMAT_VERSION}"


def ask(api, method, path, body):
    response = api.request(method, path, json=body)
    assert response.is_success, response.text
    if response.headers["content-type"] == "application/json":
        return response.json()
    return [json.loads(line) for line in response.text.splitlines()]


def _documents():
    """Enough to hold some out, with a phrase and boilerplate to learn."""
    pairs = [
        f"{texts[i]} {texts[(i + step) % 20]}".replace(" card", " credit card")
        for texts in THEMES.values()
        for step in (1, 3, 7, 9)
        for i in range(20)
    ]
    return [
        {
            "id": f"d{n}",
            "text": pair + _SIGNATURE * (n % 2),
            "date": f"2024-{n % 12 + 1:02}-01",
            "metadata": {"code": f"theme {n // 80}" if n % 8 == 0 else ""},
        }
        for n, pair in enumerate(pairs)
    ]


def _edited(api, model):
    edits = [
        {"op": "merge", "topics": [2, 3]},
        {"op": "split", "topic": 0},
        {"op": "remove_word", "word": "password"},
        {"op": "assign", "topic": 1, "document_ids": ["d0"]},
        {"op": "add_topic", "name": "Added", "document_ids": ["d100", "d101", "d120"]},
    ]
    return ok(api.post(f"/v1/models/{model}/edits", json={"edits": edits}))["id"]


def _fill(api):
    """Something in every table. Returns the requests that read it all back."""
    corpus = api.upload([*TICKETS[:3], *_documents()], name="tickets")
    words = {"keep_phrases": ["my card"], "synonyms": {"parcel": ["box"]}, "no_stem": ["charged"]}
    seeds = [{"name": "Billing", "words": ["refund"]}]
    model = _edited(api, api.train(corpus, 4, seed_words=seeds, preprocessing=words))
    ok(
        api.patch(
            f"/v1/models/{model}/topics/1", json={"name": "Näme", "theme": "T", "hidden": True}
        )
    )
    ok(api.put("/v1/aliases/live", json={"model_id": model}))
    later = [{"id": TICKETS[0]["id"], "text": "replaced\x00"}, {"tokens": ["refund"]}]
    body = {"documents": later, "on_duplicate_id": "replace"}
    ok(api.post(f"/v1/corpora/{corpus}/documents", json=body))
    batch = ok(api.post("/v1/models/live/batches", json={"corpus_id": api.upload(VOUCHER_TICKETS)}))
    ok(api.post("/v1/searches", json={"corpus_id": corpus, "n_topics": [2, 3], "n_seeds": 2}))
    api.run_jobs()
    coded = api.upload(_documents())
    encoded = api.train(coded, 3, embedding="auto", label_column="code")
    ok(api.delete(f"/v1/corpora/{coded}/documents/d5"))
    lists = ["corpora", "models", "jobs", "aliases", "batches", "searches"]
    of_model = ["topics?top_n=5", "metrics", "background?top_n=5", "trends?by=quarter"]
    of_model += ["history", "documents?q=refund&limit=3"]
    paths = [
        *lists,
        *(f"models/live/{path}" for path in of_model),
        f"models/{encoded}/metrics",
        f"corpora/{coded}/erasures",
        f"corpora/{corpus}/documents?limit=5",
        "models/live/topics/0/documents?limit=3",
        f"batches/{batch['id']}/assignments?format=jsonl",
    ]
    return (
        [("GET", f"/v1/{path}", None) for path in paths]
        + [
            ("POST", f"/v1/models/live/{route}", {"documents": _TEXTS})
            for route in ("infer", "labels")
        ]
        + [("POST", f"/v1/models/{encoded}/infer", {"documents": _TEXTS})]
    )


def _record_formats():
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve(
            f"sqlite:///{scratch}/slda.db", embeddings=[str(write_encoder(Path(scratch, "tiny")))]
        ) as api,
    ):
        folder = format_folder(api)
        if folder.exists():
            return
        answers = [[*request, ask(api, *request)] for request in _fill(api)]
        create_key(api.context.db, "fixture", KeyScope.READ)
        with api.context.db.write() as session:
            session.execute(update(ApiKey).values(digest=digest(KEY)))
        copy_sqlite(api.context.db.url, copy := Path(scratch, "copy.db"))
        folder.mkdir()
        (folder / "slda.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        (folder / "model.slda").write_bytes(api.get("/v1/models/live/export").content)
        lines = ",\n".join(json.dumps(answer) for answer in answers)
        (folder / "answers.json").write_text(f"[\n{lines}\n]\n")


def _record(file, current, breaks, spell):
    if file.exists() and (found := breaks(json.loads(file.read_text()), current)):
        sys.exit("\n".join(["These changes would break released programs:", *found]))
    file.write_text(spell(current) + "\n")


def _a_name_a_line(surface):
    lines = (f"{json.dumps(name)}: {json.dumps(terms)}" for name, terms in surface.items())
    return "{\n" + ",\n".join(lines) + "\n}"


if __name__ == "__main__":
    _record_formats()
    _record(OPENAPI, current_openapi(), breaking_changes, partial(json.dumps, indent=1))
    _record(SURFACE, current_surface(), broken, _a_name_a_line)
