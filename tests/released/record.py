"""Records stored data that later releases must open: `python -m tests.released.record [SUFFIX]`.

It adds a folder named for the schema revision and the model format, and never changes an old one.
A suffix gives the same formats a further folder.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from sqlalchemy import text, update

from app.core.storage.disk import copy_sqlite
from app.http.access import KeyScope
from app.models.file import FORMAT_VERSION
from app.server.keys.service import ApiKey, create_key, digest
from tests.support.api import ok, serve
from tests.support.encoders import write_encoder
from tests.support.tickets import THEMES, TICKETS, VOUCHER_TICKETS

HERE = Path(__file__).parent
KEY = "slda_fixture"

_SIGNATURE = "\n\nThis message is confidential and meant only for the person named above it."
_TEXTS = ["Résumé: my Credit Card was charged 😀, and passwords fail" + _SIGNATURE, "zqbax", ""]
_LONG_TEXT = " ".join(ticket["text"] for ticket in TICKETS[:45] * 5)
# The rows d3, d13 and so on of the encoder model's corpus name this customer.
CUSTOMER = "Zorvath Quillbury"
FILES = {"model.slda": "live", "encoded.slda": "encoded", "several.slda": "several"}


def format_folder(api, suffix=""):
    with api.context.db.read() as session:
        revision = session.scalar(text("SELECT version_num FROM alembic_version"))
    return HERE / f"schema-{revision}-model-{FORMAT_VERSION}{suffix}"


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


def _named(documents):
    return [
        row | {"text": f"{CUSTOMER} says so. {row['text']}"} if n % 10 == 3 else row
        for n, row in enumerate(documents)
    ]


def _edited(api, model):
    edits = [
        {"op": "merge", "topics": [2, 3]},
        {"op": "split", "topic": 0},
        {"op": "remove_word", "word": "password"},
        {"op": "assign", "topic": 1, "document_ids": ["d0"]},
        {"op": "add_topic", "name": "Added", "document_ids": ["d100", "d101", "d120"]},
    ]
    edited = ok(api.post(f"/v1/models/{model}/edits", json={"edits": edits}))["id"]
    api.run_jobs()
    return edited


def _with_encoder(api):
    """An edited model, and an heir of it on another corpus whose own base has been deleted."""
    coded = api.upload(_named(_documents()), name="coded")
    first = api.train(coded, 5, embedding="auto", label_column="code", tags_per_row="one")
    ok(api.patch(f"/v1/models/{first}/topics/1", json={"name": "Named first", "theme": "T"}))
    ok(api.delete(f"/v1/corpora/{coded}/documents/d5"))
    encoded = _edited(api, first)
    ok(api.patch(f"/v1/models/{encoded}/topics/0", json={"name": "Named later"}))
    ok(api.put("/v1/aliases/encoded", json={"model_id": encoded}))
    other = api.upload(TICKETS, name="other")
    between = api.train(other, None, base_model_id=encoded, label_column=None)
    heir = api.train(other, None, base_model_id=between)
    ok(api.put("/v1/aliases/heir", json={"model_id": heir}))
    assert api.delete(f"/v1/models/{between}").is_success
    ok(api.post(f"/v1/corpora/{coded}/documents", json={"documents": VOUCHER_TICKETS[:5]}))
    ok(api.post("/v1/models/encoded/batches", json={"corpus_id": coded}))
    api.run_jobs()
    return coded


def _with_several_tags(api):
    """With tones, two codes and a free topic, and each kind of decision on a tag."""
    lists = list(THEMES.values())
    rows = [
        {"id": f"s{n}", "text": f"{lists[n % 3][n % 20]} {lists[(n + 1 + n // 20) % 3][n % 7]}"}
        for n in range(60)
    ]
    dated = [row | {"date": f"2024-{n % 12 + 1:02}-01"} for n, row in enumerate(rows)]
    codebook = [{"name": "Refund", "theme": "Money"}, {"name": "Parcel", "description": "courier"}]
    corpus = api.upload(dated, name="several")
    first = api.train(corpus, 3, embedding="auto", tags_per_row="several", codebook=codebook)
    edits = [
        {"op": "tag", "topic": 2, "document_ids": ["s0"]},
        {"op": "untag", "topic": 0, "document_ids": ["s3"]},
        {"op": "set_sentiment", "topic": 2, "document_ids": ["s0"], "sentiment": "mixed"},
    ]
    edited = ok(api.post(f"/v1/models/{first}/edits", json={"edits": edits}))["id"]
    api.run_jobs()
    ok(api.put("/v1/aliases/several", json={"model_id": edited}))


def _fill(api):
    """Something in every table. Returns the requests that read it all back."""
    corpus = api.upload([*TICKETS[:3], *_documents()], name="tickets")
    words = {"keep_phrases": ["my card"], "synonyms": {"parcel": ["box"]}, "no_stem": ["charged"]}
    seeds = [{"name": "Billing", "words": ["refund"]}]
    model = _edited(
        api, api.train(corpus, 4, seed_words=seeds, preprocessing=words, embedding=None)
    )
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
    coded = _with_encoder(api)
    _with_several_tags(api)
    lists = ["corpora", "models", "jobs", "aliases", "batches", "searches"]
    of_model = ["topics?top_n=5&latest=false", "metrics", "background?top_n=5", "history"]
    of_model += ["trends?by=quarter&latest=true", "documents?q=refund&limit=3&latest=true"]
    paths = [
        *lists,
        *(f"models/{alias}/{path}" for alias in FILES.values() for path in of_model),
        "models/encoded/assignments?format=jsonl&latest=true",
        "models/several/assignments?format=jsonl&latest=true",
        "models/heir/topics?top_n=5&latest=true",
        "models/heir/history",
        f"corpora/{coded}/erasures",
        f"corpora/{corpus}/documents?limit=5",
        "models/live/topics/0/documents?limit=3&latest=true",
        f"batches/{batch['id']}/assignments?format=jsonl",
    ]
    return [("GET", f"/v1/{path}", None) for path in paths] + [
        ("POST", f"/v1/models/{alias}/{route}", {"documents": texts})
        for alias in FILES.values()
        for route, texts in (("infer", [*_TEXTS, _LONG_TEXT]), ("labels", _TEXTS))
    ]


def record(suffix=""):
    with (
        tempfile.TemporaryDirectory() as scratch,
        serve(
            f"sqlite:///{scratch}/slda.db", embeddings=[str(write_encoder(Path(scratch, "tiny")))]
        ) as api,
    ):
        folder = format_folder(api, suffix)
        if folder.exists():
            return
        answers = [[*request, ask(api, *request)] for request in _fill(api)]
        create_key(api.context.db, "fixture", KeyScope.READ)
        with api.context.db.write() as session:
            session.execute(update(ApiKey).values(digest=digest(KEY)))
        copy_sqlite(api.context.db.url, copy := Path(scratch, "copy.db"))
        folder.mkdir()
        (folder / "slda.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        for name, alias in FILES.items():
            (folder / name).write_bytes(api.get(f"/v1/models/{alias}/export").content)
        lines = ",\n".join(json.dumps(answer) for answer in answers)
        (folder / "answers.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    record(*(f"-{suffix}" for suffix in sys.argv[1:]))
