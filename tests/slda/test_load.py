"""A model's file gives the answers of the service that saved it."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import slda
from app.core.settings import ENGLISH_ENCODER
from slda_client import Client
from tests.released.record import HERE as RELEASED
from tests.released.test_stored_formats import assert_kept
from tests.support.api import ok, serve
from tests.support.encoders import write_encoder
from tests.support.processes import environment, free_port, run
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]
WORDS = sorted({word.strip(".,?!") for text in TEXTS for word in text.lower().split()})
DOCUMENTS = [*TEXTS[::7], "", "zqbax", "😀 Résumé: no refund", {"id": 7, "tokens": ["parcel"]}]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder") / "shop", words=WORDS)


@pytest.fixture(scope="module")
def api(encoder, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('api')}/slda.db"
    with serve(url, embeddings=[str(encoder), ENGLISH_ENCODER]) as api:
        yield api


@pytest.fixture(scope="module")
def client(api):
    with Client(api.url) as client:
        yield client


@pytest.fixture(scope="module")
def saved(api, client, tmp_path_factory):
    """`saved(embedding)` is a model's id and its file."""
    corpus_id, folder, models = api.upload(TICKETS), tmp_path_factory.mktemp("files"), {}

    def save(embedding=None):
        if embedding not in models:
            model_id = api.train(corpus_id, 3, embedding=embedding)
            client.models.change_topic(model_id, 1, name="Renamed", theme="Orders")
            client.models.export_file(model_id, path := folder / f"{model_id}.slda")
            models[embedding] = model_id, path
        return models[embedding]

    return save


@pytest.fixture(scope="module")
def model(saved):
    return slda.load(saved()[1])


def assert_same_answers(model, client, model_id):
    for options in ({}, {"top_n": 0}):
        assert (
            model.infer(DOCUMENTS, **options)
            == client.infer(model_id, DOCUMENTS, **options).results
        )
    for options in ({}, {"topic": 1, "offset_unit": "utf16"}):
        served = client.labels(model_id, DOCUMENTS, **options).results
        assert model.labels(DOCUMENTS, **options) == served
    for options in ({}, {"top_n": 0, "rank": "relevance"}):
        served = client.models.topics(model_id, **options).items
        without_rows = {"quotes": [], "n_unsure": None, "sentiments": None}
        assert model.topics(**options) == [t.model_copy(update=without_rows) for t in served]


def test_words_only(model, client, saved):
    assert_same_answers(model, client, saved()[0])
    assert_same_answers(pickle.loads(pickle.dumps(model)), client, saved()[0])


def test_an_edited_model(api, client, saved, tmp_path):
    edits = [
        {"op": "split", "topic": 2},
        {"op": "merge", "topics": [1, 0]},
        {"op": "assign", "topic": 2, "document_ids": [TICKETS[0]["id"]]},
    ]
    model_id = ok(api.post(f"/v1/models/{saved()[0]}/edits", json={"edits": edits}))["id"]
    client.models.export_file(model_id, tmp_path / "edited.slda")
    assert_same_answers(slda.load(tmp_path / "edited.slda"), client, model_id)


def test_an_encoder_from_a_folder_under_any_name(client, saved, encoder, tmp_path, monkeypatch):
    model_id, path = saved("shop")
    copy = shutil.copytree(encoder, tmp_path / "copy")
    assert_same_answers(slda.load(path, encoder=copy), client, model_id)
    monkeypatch.chdir(tmp_path)
    assert_same_answers(slda.load(path, encoder="copy"), client, model_id)
    monkeypatch.setenv("SLDA_EMBEDDINGS", f"/not/mounted,{copy}")
    assert_same_answers(slda.load(path), client, model_id)


def test_the_default_encoder_from_the_hub(client, saved, english_encoder, monkeypatch):
    model_id, path = saved(english_encoder)
    with pytest.raises(slda.SldaError, match="not among those of SLDA_EMBEDDINGS"):
        slda.load(path).infer("refund")
    monkeypatch.delenv("SLDA_EMBEDDINGS")
    assert_same_answers(slda.load(path), client, model_id)


def test_another_encoder_is_refused_by_its_hash(saved, tmp_path):
    other = write_encoder(tmp_path / "shop", words=WORDS, seed=1)
    for folder, cause in [(other, "files differ"), (tmp_path / "nowhere", "folder is missing")]:
        model = slda.load(saved("shop")[1], encoder=folder)
        assert model.topics()[1].name == "Renamed"
        with pytest.raises(slda.SldaError, match=f"{cause}.*Set `encoder`"):
            model.infer("refund")


@pytest.mark.parametrize("release", sorted(RELEASED.glob("schema-*")), ids=lambda path: path.name)
def test_a_released_file_gives_its_released_answers(release):
    model = slda.load(release / "model.slda")
    asked = {
        path.rpartition("/")[2]: (body, answer)
        for _, path, body, answer in json.loads((release / "answers.json").read_text())
        if "/live/" in path
    }
    for name in ("infer", "labels"):
        body, answer = asked[name]
        results = getattr(model, name)(body.pop("documents"), **body)
        assert_kept(answer["results"], [result.model_dump() for result in results], name)


@pytest.mark.parametrize(
    "holding",
    [
        iter,
        pd.Series,
        lambda texts: pd.Series(texts, dtype="string", index=[7, 7, 0]),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: np.array([text or "" for text in texts]),
        lambda texts: pd.DataFrame({"text": texts}).to_dict("records"),
        pa.array,
    ],
)
def test_any_iterable_with_missing_values(model, holding):
    results = model.infer(holding(["refund", None, "parcel"]))
    assert results == model.infer(["refund", "", "parcel"])
    assert [result.status for result in results] == ["ok", "empty", "ok"]


def test_one_result_for_each_text_however_few_or_many(model):
    assert model.infer("late parcel") == model.infer(["late parcel"])
    assert model.infer([]) == model.labels([]) == []
    assert len(model.infer(("fee" for _ in range(10_001)), top_n=1)) == 10_001
    assert model.labels("\ud83d refund", topic=np.int64(0))[0].tokens[-1].start == 2


@pytest.mark.parametrize(
    ("ask", "said"),
    [
        (lambda model: model.infer(pd.DataFrame({"text": ["a"]})), "one of its columns"),
        (lambda model: model.infer(Path("new.csv")), "Pass strings"),
        (lambda model: model.infer(["a", 404]), r"texts\[1\] is of type int"),
        (lambda model: model.infer([["a"]]), "tokens"),
        (lambda model: model.infer(["a", {"body": "a"}]), r"texts\[1\].body: unknown field"),
        (lambda model: model.infer("a", top_n=-1), "top_n"),
        (lambda model: model.labels("a", topic=3), "0 to 2"),
        (lambda model: model.topics(rank="best"), "relevance"),
        (lambda model: slda.load(__file__), "not a usable slda model file"),
    ],
)
def test_an_error_names_its_cause(model, ask, said):
    with pytest.raises(slda.SldaError, match=said):
        ask(model)


@pytest.mark.slow
def test_the_import_is_light_and_no_file_is_left(saved, tmp_path):
    script = f"""
import sys, slda
assert not {{"numpy", "numba", "fastapi", "sqlalchemy"}} & sys.modules.keys()
print(slda.load({str(saved()[1])!r}).infer("refund")[0].status)
"""
    variables = environment() | {"TMPDIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr, list(tmp_path.iterdir())) == ("ok\n", "", [])


def test_the_commands_take_a_file_and_need_no_service(api, saved, encoder):
    model_id, path = saved("shop")
    nowhere = environment(url=f"http://127.0.0.1:{free_port()}")
    lines = "\n".join(TEXTS[:3])
    for command in ("infer", "labels"):
        served = run([command, model_id, "-", "--json"], environment(url=api.url), stdin=lines)
        local = run([command, path, "-", "--json", "--encoder", encoder], nowhere, stdin=lines)
        assert json.loads(local.stdout) == json.loads(served.stdout) | {"model_id": path.name}
    assert "Renamed" in run(["topics", path], nowhere).stdout
    for model, said in [(path, "Set --encoder"), ("./none.slda", "No such file")]:
        refused = run(["infer", model, "-"], nowhere, stdin=lines)
        assert (refused.returncode, said in refused.stderr) == (1, True), refused.stderr
