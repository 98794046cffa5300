import gzip
import html
import json
import re

import pytest

from app.core.documents import Document
from app.corpora.service import create_corpus
from app.readers.options import ReadAs
from tests.corpora.support import documents_of, many_rows, path_of, send, stored, texts_of
from tests.readers.support import as_xlsx
from tests.support.api import ok, problem

JSON = {"Content-Type": "application/json"}


def test_json_documents_come_back_in_order(api):
    metadata = {"z": [1, {"y": None}], "id": "inner", "a": "\0"}
    documents = [
        "plain\0",
        {"id": 7, "text": "NA", "date": "Mar 31, 2024", "metadata": metadata},
        {"id": "007", "tokens": ["new york", "b"]},
        "",
    ]
    response = api.post("/v1/corpora", json={"documents": documents, "name": "mixed"})
    corpus = ok(response, 201)
    assert (corpus["name"], corpus["status"], corpus["n_documents"]) == ("mixed", "succeeded", 4)
    assert corpus["columns"] == ["text", "id", "date", "z", "metadata.id", "a", "tokens"]
    assert ok(api.get(response.headers["Location"])).items() <= corpus.items()
    items = documents_of(api, corpus["id"], limit=3)
    assert [item["id"] for item in items] == ["doc-1", "7", "007", "doc-4"]
    assert [item["text"] for item in items] == ["plain\0", "NA", "new york b", ""]
    assert (items[1]["date"], items[2]["tokens"]) == ("2024-03-31", ["new york", "b"])
    assert list(items[1]["metadata"].items()) == list(metadata.items())


def test_a_file_is_stored_with_how_it_was_read(api):
    table = "Key;Subject;Body;Opened;Team\nT-1;Café;late;31/03/2024;a\n"
    data = f"Problèmes reçus à Noël\n{table}".encode("cp1252")
    corpus = ok(
        send(api, data, filename="März.csv", text_columns=["subject", "body"], sheet=""), 201
    )
    assert corpus["name"] == "März.csv"
    expected = {
        "format": "csv",
        "encoding": "windows-1252",
        "delimiter": ";",
        "header_row": 2,
        "columns": ["Key", "Subject", "Body", "Opened", "Team"],
        "text_columns": ["Subject", "Body"],
        "id_column": "Key",
        "date_column": "Opened",
        "date_order": "dmy",
    }
    assert {key: corpus["read_as"][key] for key in expected} == expected
    [item] = documents_of(api, corpus["id"])
    assert (item["text"], item["date"], item["metadata"]) == (
        "Café\n\nlate",
        "2024-03-31",
        {"Team": "a"},
    )


def test_more_files_than_a_usual_form_takes(sqlite_api):
    files = [("file", (f"{number}.txt", b"late")) for number in range(1001)]
    corpus = ok(sqlite_api.post("/v1/corpora", files=files), 201)
    assert (corpus["n_documents"], corpus["name"]) == (1001, "0.txt and 1,000 more")


def test_counts_with_their_vocabulary(api):
    files = {"file": ("a.dat", b"2 0:2 1:1\n"), "vocabulary": ("v.gz", gzip.compress(b"a\nb\n"))}
    [item] = documents_of(api, ok(api.post("/v1/corpora", files=files))["id"])
    assert item["tokens"] == ["a", "a", "b"]


def test_a_dry_run_reports_and_stores_nothing(api):
    before = stored(api.context.db)
    data = as_xlsx(Notes=[["hello"]], Data=[["id", "text"], *([n, "late"] for n in range(30))])
    report = ok(send(api, data, filename="a.xlsx", dry_run="true"), 200)
    assert (report["n_documents"], len(report["rows"])) == (30, 20)
    assert report["read_as"]["sheets"] == ["Notes", "Data"]
    assert report["rows"][0]["cells"] == {"id": "0", "text": "late"}
    assert ok(api.post("/v1/corpora?dry_run=true", json={"documents": ["a"]}), 200)["dry_run"]
    problem(send(api, "id,text\n1,a\n1,b\n", dry_run="true"), 422, "duplicate_id")
    assert stored(api.context.db) == before


def test_an_ambiguous_file_names_the_field_and_its_choices(sqlite_api):
    refused = problem(send(sqlite_api, "pros,cons\nquick,costly\n"), 422, "ambiguous_file")
    assert (refused["field"], refused["choices"]) == ("text_columns", ["pros", "cons"])
    problem(send(sqlite_api, '{"a\\ud800": "quick", "b": "costly"}', filename="a.jsonl"), 422)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (many_rows(2500) + 'x,"open\n', "line 2502"),
        (many_rows(2500) + "7,again\n", "already at line 9"),
        (gzip.compress(many_rows(2500).encode())[:-20], "truncated"),
        ("id,text\n", "no documents"),
        ("", "no documents"),
    ],
    ids=["quote", "id", "gzip", "header only", "empty"],
)
def test_a_fault_anywhere_stores_nothing(api, data, cause):
    before = stored(api.context.db)
    assert cause in problem(send(api, data), 422)["detail"]
    assert stored(api.context.db) == before


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"documents": ["a"], "nmae": 1}', "nmae: unknown field"),
        (b'{"documents": ["a", {"txt": "b"}]}', "documents[1].txt: unknown field"),
        (b'{"documents": [{"text": "a", "tokens": []}]}', "either `text` or `tokens`"),
        (b'{"documents": [{"text": "a", "date": "soon"}]}', "documents[0].date"),
        (b'{"documents": [{"text": "a", "date": "01/02/2024"}]}', "`date_order`"),
        (b'{"documents": [{"text": "a", "metadata": {"n": NaN}}]}', "NaN"),
        (b'{"documents": [null]}', "documents[0]"),
        (b'{"documents": "a"}', "give a list"),
        (b'{"documents": []}', "at least one"),
        (b'{"documents": ["a"], "documents": ["b"]}', "twice"),
        (b'{"documents": ["a"], "name": 5}', "name"),
        (b'{"documents": ["a",\n"b"', "line 2"),
        (b'{"documents": ["a"]} x', "more follows"),
        (b'{"documents": ["\xe9"]}', "UTF-8"),
        (b'["a"]', "send an object"),
    ],
)
def test_a_bad_json_body_is_refused_by_name(sqlite_api, body, cause):
    response = sqlite_api.post("/v1/corpora", content=body, headers=JSON)
    assert cause in problem(response, 422, "invalid_request")["detail"]


@pytest.mark.parametrize(
    "fields",
    [
        {"colour": "red"},
        {"format": "xml"},
        {"header_row": "-1"},
        {"delimiter": "ab"},
        {"name": ["a", "b"]},
    ],
)
def test_a_bad_form_field_is_refused_by_name(sqlite_api, fields):
    assert problem(send(sqlite_api, "text\na\n", **fields), 422)["field"] in fields


def test_bodies_of_other_kinds_are_refused(sqlite_api):
    def post(content, kind):
        return sqlite_api.post("/v1/corpora", content=content, headers={"Content-Type": kind})

    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nlate'
    problem(post(b"a,b", "text/csv"), 415)
    problem(post(part, "multipart/form-data"), 400)
    problem(post(b"junk", "multipart/form-data; boundary=b"), 400)
    assert "ends before" in problem(post(part, "multipart/form-data; boundary=b"), 400)["detail"]
    ok(post(part + b"\r\n--b--\r\n", "multipart/form-data; boundary=b"), 201)
    assert (
        problem(sqlite_api.post("/v1/corpora", files={"name": (None, "a")}), 422)["field"] == "file"
    )
    problem(sqlite_api.post("/v1/corpora?split_words=5", json={"documents": ["a"]}), 422)


def test_limits_are_named(start_api):
    api = start_api(max_upload_bytes=5000, max_document_chars=100, max_upload_documents=9)
    deep = b'{"documents": [{"text": "", "metadata": {"a": ' + b"[" * 2000
    refusals = {
        "UPLOAD_BYTES": api.post("/v1/corpora", content=iter([b" " * 6000]), headers=JSON),
        "DOCUMENT_CHARS": send(api, "text\n" + "late " * 30),
        "UPLOAD_DOCUMENTS": send(api, many_rows(10)),
        "JSON_DEPTH": api.post("/v1/corpora", content=deep, headers=JSON),
    }
    for limit, response in refusals.items():
        assert f"SLDA_MAX_{limit}" in problem(response, 413, "limit_exceeded")["detail"]
    assert stored(api.context.db) == [0, 0]
    assert ok(send(api, "text\n" + "late " * 30, split_words="10"))["n_documents"] == 3


@pytest.mark.parametrize("document_id", ["a/b/c.txt", "a b#1?%", "résumé", "/", " 7"])
def test_one_document_by_any_id(api, document_id):
    corpus_id = api.upload(["other", {"id": document_id, "text": "this"}])
    escaped = "".join(
        c if c == "/" else "".join(f"%{b:02X}" for b in c.encode()) for c in document_id
    )
    assert ok(api.get(f"{path_of(corpus_id)}/{escaped}"))["text"] == "this"
    problem(api.get(f"{path_of(corpus_id)}/missing"), 404)


def test_a_page_of_long_documents_ends_early(api):
    corpus_id = api.upload([f"{'late':50}" * 90_000] * 3)
    assert len(ok(api.get(path_of(corpus_id)))["items"]) == 2
    assert len(documents_of(api, corpus_id)) == 3


def test_corpora_are_listed_newest_first_and_deleted_whole(api):
    before = stored(api.context.db)
    first, second = api.upload(["a"]), ok(send(api, many_rows(2100)))["id"]
    page = ok(api.get("/v1/corpora", params={"limit": 1}))
    following = ok(api.get("/v1/corpora", params={"limit": 1, "cursor": page["next_cursor"]}))
    assert [page["items"][0]["id"], following["items"][0]["id"]] == [second, first]
    for corpus_id in (first, second):
        assert api.delete(f"/v1/corpora/{corpus_id}").status_code == 204
    assert stored(api.context.db) == before
    problem(api.get(f"/v1/corpora/{first}"), 404)
    problem(api.delete(f"/v1/corpora/{first}"), 404)
    problem(api.get(path_of(first)), 404)
    problem(send(api, "text\na\n", first), 404)


def test_the_program_can_make_a_corpus_itself(api):
    rows = [Document(cells={"said": "late", "a": 1})]
    read_as = ReadAs(format="json", text_columns=["said"])
    made = create_corpus(api.context, rows, name="own", corpus_id="cor_own", read_as=read_as)
    assert (made.id, made.name, made.columns) == ("cor_own", "own", ["said", "a"])
    assert texts_of(api, made.id) == [("doc-1", "late")]


def test_the_documented_examples_run(sqlite_api):
    paths = ok(sqlite_api.get("/openapi.json"))["paths"]
    bodies = paths["/v1/corpora"]["post"]["requestBody"]["content"]
    ok(sqlite_api.post("/v1/corpora", json=bodies["application/json"]["example"]), 201)
    fields = bodies["multipart/form-data"]["schema"]["properties"]
    defaults = {name: each["default"] for name, each in fields.items() if "default" in each}
    assert set(fields) - set(defaults) == {"file", "vocabulary"}
    ok(send(sqlite_api, "text\nlate\n", **defaults), 201)


def test_preview_shows_the_tokens_of_training(sqlite_api):
    documents = [{"id": "a", "text": "The parcel is wrong, see https://example.com"}, ""]
    body = {"documents": documents, "preprocessing": {"extra_stop_words": ["wrong", "see"]}}
    reply = ok(sqlite_api.post("/v1/preview", json=body))
    assert reply["results"] == [{"id": "a", "tokens": ["parcel"]}, {"id": None, "tokens": []}]
    assert reply["preprocessing"]["language"] == "en"


def test_a_preview_reads_only_the_openings_if_asked(sqlite_api):
    words = ["parcel", "refund", "invoice"]
    documents = [" ".join(words), "parcel    refund later", {"tokens": words}, "parcel", " " * 99]
    reply = ok(sqlite_api.post("/v1/preview", json={"documents": documents, "max_chars": 16}))
    assert [result["tokens"] for result in reply["results"]] == [*[words[:2]] * 3, ["parcel"], []]


def test_real_newswire_is_stored_as_written(api, corpora_dir):
    data = (corpora_dir / "ap.jsonl.gz").read_bytes()
    corpus = ok(send(api, data, filename="ap.jsonl.gz"), 201)
    rows = [json.loads(line) for line in gzip.decompress(data).splitlines()]
    for row in rows:  # A few have entities such as `&lsqb;`, which are stored as their signs.
        row["text"] = re.sub(r"&\w+;", lambda entity: html.unescape(entity[0]), row["text"])
    items = documents_of(api, corpus["id"])
    assert [{key: item[key] for key in ("id", "text", "date")} for item in items] == rows
