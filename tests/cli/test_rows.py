"""`slda find`, `slda append` and `slda erase`, and the client's methods under them."""

import json

import pytest

from slda_client import Client
from tests.support.edits import assign, edit, tags
from tests.support.processes import environment, run
from tests.support.tickets import THEMES, TICKETS


@pytest.fixture
def model(sqlite_api):
    return sqlite_api.train(sqlite_api.upload(TICKETS), 3)


@pytest.fixture
def slda(sqlite_api):
    return lambda *words, **options: run(words, environment(url=sqlite_api.url), **options)


@pytest.mark.quick
def test_find_and_download_filter_rows(slda, model, tmp_path):
    done = slda("find", model, "refunds", "card", "--where", "theme:billing", "--limit", 2)
    assert "Matching rows: 3. Shown: 2." in done.stderr
    assert done.stdout.count("billing-") == 2
    slda("download", model, file := tmp_path / "a.jsonl", "--search", '"charged twice"')
    assert [json.loads(line)["id"] for line in file.read_text().splitlines()] == ["billing-0"]


def test_find_lists_the_rows_that_an_edit_moved(slda, model, sqlite_api, tmp_path):
    before = tags(sqlite_api, model)["login-0"]
    edited = edit(sqlite_api, model, assign((before + 1) % 3, "login-0"))
    done = slda("find", edited, "--moved-since", model)
    assert "login-0" in done.stdout and f"[{before}]" in done.stdout
    assert "Matching rows: 1." in done.stderr
    slda("download", edited, file := tmp_path / "a.jsonl", "--moved-since", model)
    assert json.loads(file.read_text())["id"] == "login-0"


@pytest.mark.quick
def test_append_tags_the_rows_and_makes_no_batch(slda, model, sqlite_api):
    assert "all tagged: 61" in slda("append", model, "-", stdin="Refund my invoice\n").stdout
    with Client(sqlite_api.url) as client:
        assert not list(client.batches.list(model=model))


@pytest.mark.quick
def test_erase_needs_a_yes_and_tells_of_unknown_ids(slda, model, sqlite_api):
    assert "--yes" in slda("erase", model, "login-0").stderr
    done = slda("erase", model, "login-0", "--ids-from", "-", "--yes", stdin="login-1\r\n\ntypo\n")
    assert "Rows erased: 2." in done.stdout
    assert done.returncode == 1 and "typo" in done.stderr
    with Client(sqlite_api.url) as client:
        corpus_id = client.models.get(model).corpus_id
        reply = client.corpora.erase(corpus_id, ["login-2", *range(10_000), "login-3"])
        assert (reply.n_erased, len(reply.unknown_ids)) == (2, 10_000)
        assert client.corpora.erasures(corpus_id).is_finished
        assert len(list(client.models.documents(model, where=["theme:login"]))) == 16


def test_erase_finds_rows_by_cell_and_words_in_a_corpus_with_no_model(slda, sqlite_api):
    corpus_id = sqlite_api.upload(TICKETS)
    found = corpus_id, "--where", "Theme:BILLING", "--search", '"charged twice"'
    shown = slda("erase", *found, "--dry-run").stdout
    assert "charged twice" in shown and "Rows to erase: 1." in shown
    assert "Rows erased: 1. Documents left: 59." in slda("erase", *found, "--yes").stdout
    assert "No row matches" in slda("erase", *found, "--yes").stderr


def test_infer_and_find_print_each_tag_with_its_passage(slda, sqlite_api):
    texts = [THEMES["billing"][0], THEMES["login"][0]]
    corpus = sqlite_api.upload([*TICKETS, {"id": "both", "text": " ".join(texts)}])
    model = sqlite_api.train(corpus, 3, tags_per_row="several")
    lines = slda("infer", model, "-", "--passages", stdin=" ".join(texts)).stdout.splitlines()
    assert sorted(line.split("\t")[3] for line in lines) == sorted(texts)
    topic = tags(sqlite_api, model)["login-0"]
    lines = slda("find", model, "--topic", topic, "--limit", 100).stdout.splitlines()
    [line] = (line for line in lines if line.startswith("both"))
    assert line.endswith(f"  {texts[1]}")
