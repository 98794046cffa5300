import ast
import csv
import hashlib
import html
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import zipfile
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.io import mmread
from typer.testing import CliRunner

from app.cli import cli
from app.encoders.encoder import Encoder
from slda_client import Client
from tests.corpora.support import send
from tests.support.api import ok, problem, serve
from tests.support.encoders import write_encoder
from tests.support.memory import size_of_reply, traced
from tests.support.models import infer, topics
from tests.support.tickets import TICKETS

ODD = [
    {"id": "007", "text": "", "metadata": {"status": "open", "=note": "=1+1"}},
    {"id": "NA", "text": "the of", "date": "2024-03-31", "metadata": {"=note": "'tis"}},
    {"id": "=cmd()", "text": "null refund, null refund", "metadata": {"=note": 'a,"b"\nü'}},
    {"id": "copy", "text": TICKETS[0]["text"], "metadata": {"stars": -4.5}},
]
ROWS = [*TICKETS, *ODD]
TEXTS = [row["text"] for row in ROWS]
PLAIN = {"min_df": 1, "stop_words": ["the", "of"]}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Unpacks a model's bundle, and loads it with its own script."""

    def loaded(api, model_id, **query):
        reply = api.get(f"/v1/models/{model_id}/bundle", params=query)
        folder = tmp_path_factory.mktemp("bundle")
        assert reply.headers["content-type"] == "application/zip", reply.text
        zipfile.ZipFile(io.BytesIO(reply.content)).extractall(folder)
        names = runpy.run_path(str(folder / "slda_bundle.py"))
        methods = (folder / "methods.txt").read_text(encoding="utf-8")
        return SimpleNamespace(**names, folder=folder, methods=methods)

    return loaded


@pytest.fixture(scope="module")
def corpus(sqlite_api):
    return sqlite_api.upload(ROWS)


@pytest.fixture(scope="module")
def model(sqlite_api, corpus):
    return sqlite_api.train(corpus, 4, seed=11, preprocessing=PLAIN)


@pytest.fixture(scope="module")
def bundle(load, sqlite_api, model):
    return load(sqlite_api, model)


@pytest.fixture(scope="module")
def edited(sqlite_api, model):
    edits = [
        {"op": "merge", "topics": [0, 1]},
        {"op": "add_topic", "name": "=Fees", "document_ids": ["billing-3", "billing-4"]},
        {"op": "split", "topic": 0},
        {"op": "dissolve", "topic": 2},
    ]
    return ok(sqlite_api.post(f"/v1/models/{model}/edits", json={"edits": edits}))["id"]


def assert_as_inferred(bundle, api, model_id, texts):
    results = infer(api, model_id, *texts, top_n=0)
    assert list(bundle.documents["status"]) == [result["status"] for result in results]
    for row, result in zip(bundle.doc_topic.to_numpy(), results, strict=True):
        assert all(row[each["topic"]] == each["probability"] for each in result["topics"])
        assert row.sum() == pytest.approx(1)


def test_no_cell_of_the_document_topic_matrix_is_cut(bundle, sqlite_api, model):
    assert_as_inferred(bundle, sqlite_api, model, TEXTS)
    assert 0 < bundle.doc_topic.min(axis=None) < 0.01
    alpha = bundle.topics["alpha"]
    assert np.allclose(bundle.doc_topic.loc["007"], alpha / alpha.sum())


def test_the_topic_word_matrix_and_the_background_are_the_models(bundle, sqlite_api, model):
    for topic in topics(sqlite_api, model, top_n=0):
        row = bundle.topic_word.loc[topic["topic"]]
        assert dict(row[row > 0]) == {each["word"]: each["probability"] for each in topic["words"]}
    background = ok(sqlite_api.get(f"/v1/models/{model}/background?top_n=0"))["words"]
    assert dict(bundle.vocabulary["background"]) == {
        w["word"]: w["probability"] for w in background
    }


def test_the_document_term_matrix_counts_every_row(bundle):
    counts = pd.DataFrame(
        bundle.doc_term.toarray(), bundle.documents.index, bundle.vocabulary.index
    )
    assert counts.loc["=cmd()", ["null", "refund"]].tolist() == [2, 2]
    assert counts.loc["copy"].equals(counts.iloc[0])
    assert counts.sum(axis=1).equals(bundle.documents["length"])
    assert counts.sum().equals(bundle.vocabulary["count"])


def test_users_text_comes_back_exactly_and_is_no_formula(bundle):
    documents = bundle.documents
    assert list(documents.index) == [row["id"] for row in ROWS]
    assert documents["=note"].dropna().tolist() == ["=1+1", "'tis", 'a,"b"\nü']
    assert documents.loc["007", ["status", "metadata.status"]].tolist() == ["empty", "open"]
    assert (documents.loc["NA", "date"], documents.loc["copy", "stars"]) == ("2024-03-31", -4.5)
    with (bundle.folder / "documents.csv").open(encoding="utf-8", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


AS_UPLOADED = {
    "channel": ["web", "shop", "web"],
    "zip": ["02134", "10001", ""],
    "account": ["12345678901234567890", "12345678901234567891", "1"],
    "sex": ["F", "F", "T"],
    "flag": ["TRUE", "FALSE", ""],
    "release": ["1.10", "1.9", "1.1"],
    "code": ["1E5", "0x1A", "Inf"],
    "phone": ["+4917012345", "+1", "1"],
    "land": ["NA", " NO ", "null"],
    "städte\n'": ["Köln", "東京", "'s"],
    "stars": ["4", "", "-2"],
    "weight": ["0.1234567890123456", "2", "1.5"],
}


@pytest.fixture(scope="module")
def uploaded(load, sqlite_api):
    table = pd.DataFrame({name: cells * 20 for name, cells in AS_UPLOADED.items()})
    table["text"] = ["", *TEXTS[1:60]]
    table["date"] = "2024-01-31T21:30:00-05:00"
    corpus = ok(send(sqlite_api, table.to_csv(index=False), id_column="none"))["id"]
    return load(sqlite_api, sqlite_api.train(corpus, 3))


def example(language):
    docs = (Path(__file__).parents[3] / "docs/bundle.md").read_text()
    return re.search(f"```{language}\n(.*?)```", docs, re.DOTALL)[1]


def means_by_channel(bundle):
    is_web, mixes = bundle.documents["channel"].to_numpy()[1:] == "web", bundle.doc_topic.values[1:]
    return np.array([mixes[~is_web].mean(axis=0), mixes[is_web].mean(axis=0)])


def test_pandas_gets_the_cells_as_uploaded_and_the_example_skips_rows_with_no_topic(uploaded):
    documents = uploaded.documents
    for name, cells in AS_UPLOADED.items():
        expected = [float(cell) for cell in cells] if name == "weight" else cells
        loaded = ["" if pd.isna(cell) else cell for cell in documents[name][:3]]
        assert (list(map(str, loaded)) if name == "stars" else loaded) == expected
    assert (documents["stars"].mean(), documents["local_day"].iloc[0]) == (1, "2024-01-31")
    _, *steps, last = map(ast.unparse, ast.parse(example("python")).body)
    exec("\n".join(steps), names := dict(vars(uploaded)))
    assert np.allclose(eval(last, names), means_by_channel(uploaded))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_gets_the_same(uploaded):
    script = (
        example("r")
        + """
        write.csv(means, "means.csv", row.names = FALSE)
        write.csv(documents, "again.csv", row.names = FALSE, na = "")
        stopifnot(is.numeric(documents$stars), is.logical(topics$hidden), topics$topic == 0:2)
    """
    )
    options = {"cwd": uploaded.folder, "env": os.environ | {"LC_ALL": "C.UTF-8"}}
    subprocess.run(["Rscript", "-"], input=script.encode(), check=True, **options)
    again = pd.read_csv(uploaded.folder / "again.csv", dtype=str, keep_default_na=False)
    for name, cells in AS_UPLOADED.items():
        if name != "weight":
            assert again[name][:3].tolist() == cells
    means = pd.read_csv(uploaded.folder / "means.csv", index_col=0)
    assert np.allclose(means, means_by_channel(uploaded))


def test_the_manifest_is_enough_to_train_the_model_again(bundle, sqlite_api, load):
    manifest = bundle.manifest
    hashed = hashlib.sha256("".join(f"{text}\0" for text in TEXTS).encode()).hexdigest()
    assert (manifest["corpus"]["sha256"], manifest["edits"]) == (hashed, [])
    assert {"slda", "numpy", "model_format"} <= manifest["versions"].keys()
    names = ("n_topics", "seed", "method", "effort", "spike_share", "preprocessing")
    settings = {name: manifest["settings"][name] for name in names}
    again = load(sqlite_api, sqlite_api.train(sqlite_api.upload(ROWS), **settings))
    assert again.doc_topic.equals(bundle.doc_topic)


def test_an_edited_model_keeps_its_topics_numbers_and_tells_its_history(load, sqlite_api, edited):
    bundle = load(sqlite_api, edited)
    assert_as_inferred(bundle, sqlite_api, edited, TEXTS)
    assert (bundle.topics.loc[1, "merged_into"], bundle.topics.loc[4, "name"]) == (0, "=Fees")
    assert bundle.doc_topic.sum().astype(bool).tolist() == [True, False, False, True, True, True]
    assert [step["op"] for step in bundle.manifest["edits"]][::3] == ["merge", "dissolve"]
    for said in (
        "A model of 4 topics",
        "4 edits (merging topics: 1;",
        "left 4 topics",
        "assigned",
        "fitted to the corrections",
    ):
        assert said in bundle.methods


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pyLDAvis's own
def test_pyldavis_takes_empty_documents_emptied_topics_and_zeros(load, sqlite_api, edited):
    import pyLDAvis

    bundle, quick = load(sqlite_api, edited), {"n_jobs": 1, "lambda_step": 0.5}
    shown = pyLDAvis.prepare(**bundle.ldavis(), **quick)
    json.loads(shown.to_json(), parse_constant=pytest.fail)  # no NaN or infinity
    assert len(shown.topic_coordinates) == 4
    best = shown.sorted_terms(topic=2).iloc[0]["Term"]
    assert bundle.topic_word.loc[3, best] == pytest.approx(bundle.topic_word.loc[3].max(), rel=0.1)

    words = pd.read_csv(bundle.folder / "vocabulary.csv", keep_default_na=False)
    plain = (
        mmread(bundle.folder / "topic_word.mtx").toarray(),
        pd.read_csv(bundle.folder / "doc_topic.csv").to_numpy(),
        pd.read_csv(bundle.folder / "documents.csv")["length"],
    )
    with np.errstate(all="ignore"):
        shown = pyLDAvis.prepare(*plain, words["word"], words["count"], **quick)
    assert len(shown.topic_coordinates) == 6


@pytest.mark.slow
def test_the_methods_say_only_what_is_true_of_the_model(bundle, load, sqlite_api, corpus, model):
    def check(methods, said, unsaid):
        assert [each for each in said if each not in methods] == []
        assert [each for each in unsaid if each in methods] == []

    def of(n_topics, corpus=corpus, **options):
        return load(sqlite_api, sqlite_api.train(corpus, n_topics, **options)).methods

    graph = ("come from a graph", "k-means", "logistic regression")
    said = ("Chien", "(seed 11", "2 stop words", "stemmed", "64 documents", "then estimated by col")
    unsaid = (
        "embedding",
        "edit",
        "Seed",
        "Labels",
        "labelled",
        "earlier model",
        "erased",
        "held",
        "sampled",
    )
    check(bundle.methods, [*graph, *said, "masks", "speakers' labels"], unsaid)

    chance, words = Random(0), sorted({word for text in TEXTS for word in text.split()})
    long = sqlite_api.upload([" ".join(chance.sample(words, 150)) for _ in range(60)])
    by_words = of(25, long, tags_per_row="one")
    check(by_words, ["from the word counts by collapsed Gibbs sampling", "Chien"], graph)
    check(of(3, spike_share=0), ["Gibbs sampling, in latent Dirichlet"], ["Chien", *graph])
    seeds = [{"name": "Money", "words": ["refund"]}]
    paper = of(3, method="vb", seed_words=seeds, preprocessing={"stem": False})
    check(paper, ["variational EM", "Seed words were given for 1"], ["Gibbs", "stemmed", *graph])
    taught = ("Labels on 6", "define 3 topics", "ridge regression along the graph")
    check(of(3, label_column="theme", method="vb"), [*taught, "groups' word counts"], ["k-means"])
    check(of(7, label_column="theme", base_model_id=model), [*taught, *graph, "earlier model"], [])


def test_the_report_has_the_bundles_paragraph(bundle, sqlite_api, model):
    paragraph = bundle.methods.partition(" The prior mean")[0]
    assert paragraph in html.unescape(sqlite_api.get(f"/v1/models/{model}/report").text)


@pytest.mark.slow
def test_stored_vectors_spare_the_encoder(load, tmp_path, monkeypatch):
    folder = write_encoder(tmp_path / "shop")
    with serve(f"sqlite:///{tmp_path}/slda.db", embeddings=[str(folder)]) as api:
        model_id = api.train(api.upload(ROWS), 3, embedding="shop")
        with monkeypatch.context() as patch:
            patch.delattr(Encoder, "encode")
            bundle = load(api, model_id)
        assert_as_inferred(bundle, api, model_id, TEXTS)
    assert "sentence embeddings (shop)" in bundle.methods


@pytest.mark.slow
def test_erased_rows_are_absent_and_later_ones_present(api, load):
    secret = {"id": "secret-id", "text": "refund", "metadata": {"who": "secret-name"}}
    corpus_id = api.upload([secret, *TICKETS])
    model_id, path = api.train(corpus_id, 3), f"/v1/corpora/{corpus_id}"
    ok(api.delete(f"{path}/documents/secret-id"))
    ok(api.post(f"{path}/documents", json={"documents": ["A later parcel"]}))
    bundle = load(api, model_id)
    assert_as_inferred(bundle, api, model_id, [*TEXTS[: len(TICKETS)], "A later parcel"])
    assert not any(b"secret" in file.read_bytes() for file in bundle.folder.iterdir())
    assert "erased" in bundle.methods
    assert len(load(api, model_id, latest=False).documents) == len(TICKETS)
    ok(api.delete(f"{path}/documents/{bundle.documents.index[-1]}"))
    ok(api.post(f"{path}/erasures", json={"document_ids": [ticket["id"] for ticket in TICKETS]}))
    problem(api.get(f"/v1/models/{model_id}/bundle"), 410)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_corpus(sqlite_api, monkeypatch):
    monkeypatch.setattr("app.corpora.rows._BATCH_ROWS", 100)

    def peak(n_copies):
        rows = [
            {"text": row["text"], "metadata": {"note": "n" * 1000}} for row in TICKETS * n_copies
        ]
        path = f"/v1/models/{sqlite_api.train(sqlite_api.upload(rows), 20, effort=0.05)}/bundle"
        return traced(lambda: size_of_reply(sqlite_api, "GET", path))[1]

    peak(1)  # A process's first bundle loads things that stay.
    assert peak(40) < 1.5 * peak(8)


def test_the_client_and_the_command_save_it(sqlite_api, model, tmp_path):
    with Client(sqlite_api.url) as client:
        assert client.models.download_bundle(model, tmp_path / "a.zip") == []
    CliRunner().invoke(cli, ["download", model, str(tmp_path / "b.zip"), "--url", sqlite_api.url])
    served = sqlite_api.get(f"/v1/models/{model}/bundle").content
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "b.zip").read_bytes() == served
