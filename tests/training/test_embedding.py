"""Training and serving with a sentence encoder."""

import csv
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.encoders.encoder import Encoder
from tests.support.api import ok, problem, serve
from tests.support.edits import edit, merge, tags
from tests.support.encoders import write_encoder
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]
WORDS = sorted({word.strip(".,?!") for text in TEXTS for word in text.lower().split()})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder") / "shop", words=WORDS)


@pytest.fixture(scope="module")
def api(folder, tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('api')}/slda.db"
    with serve(url, embeddings=[str(folder)]) as api:
        yield api


@pytest.fixture(scope="module")
def corpus(api):
    return api.upload(TICKETS)


@pytest.fixture(scope="module")
def model(api, corpus):
    return api.train(corpus, 3, embedding="auto")


def described(api, model):
    return ok(api.get(f"/v1/models/{model}"))


def inferred(api, model, texts):
    return ok(api.post(f"/v1/models/{model}/infer", json={"documents": texts}))["results"]


def test_the_model_shows_what_was_used(api, corpus, model):
    reply = described(api, model)
    assert (reply["embedding"], reply["encoder"]["name"]) == ("shop", "shop")
    by_default = described(api, api.train(corpus, 3))
    assert (by_default["embedding"], by_default["encoder"]) == (None, None)


def test_a_text_has_one_answer_alone_in_a_batch_and_in_the_export(api, model):
    together = inferred(api, model, TEXTS)
    assert [inferred(api, model, [text])[0] for text in TEXTS[::6]] == together[::6]
    lines = api.get(f"/v1/models/{model}/assignments?format=csv").text.splitlines()
    stored = [float(row["slda_probability"]) for row in csv.DictReader(lines)]
    assert stored == pytest.approx([r["topics"][0]["probability"] for r in together], abs=1e-5)
    tops = [result["topics"][0]["topic"] for result in together]
    assert sorted(max(tops[n : n + 20], key=tops[n : n + 20].count) for n in (0, 20, 40)) == [
        0,
        1,
        2,
    ]


def test_requests_that_arrive_together_each_get_their_own_answer(api, model):
    def ask(number):
        body = {"documents": [{"id": number, "text": TEXTS[number]}], "top_n": 1 + number % 2}
        return ok(api.post(f"/v1/models/{model}/infer", json=body))

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(ask, range(24))) == list(map(ask, range(24)))


def test_the_encoder_reads_stop_words_but_not_markup_or_addresses(api, model):
    plain, marked, other = inferred(
        api, model, ["my parcel", "<p>my parcel</p> ann@example.org", "why is it my parcel"]
    )
    assert plain["topics"] == marked["topics"] != other["topics"]


def test_a_text_without_a_known_word_is_tagged_by_its_vector(api, corpus, model):
    texts = ["why is it my", "zqbax"]
    stop_words, unknown = results = inferred(api, model, texts)
    assert [(r["status"], r["n_known"]) for r in results] == [("ok", 0)] * 2
    assert stop_words["topics"] != unknown["topics"]
    assert stop_words["fit"] is None and unknown["fit"]["low"] and unknown["unsure"]
    by_words = inferred(api, api.train(corpus, 3), texts)
    assert [result["status"] for result in by_words] == ["empty", "no_known_words"]


def test_a_text_that_says_nothing_gets_no_topic(api, model):
    results = inferred(api, model, ["", "N/A", "No comment.", "?!", "12", "ann@example.org"])
    assert {(result["status"], result["unsure"]) for result in results} == {("empty", None)}


def test_rows_without_a_known_word_are_stored_with_the_tags_that_infer_gives(api):
    texts = ["why is it my", "zqbax", "N/A"]
    documents = [{"id": str(n), "text": text} for n, text in enumerate([*texts, *TEXTS])]
    model = api.train(api.upload(documents), 3, embedding="auto")
    for version in (model, edit(api, model, merge(0, 1))):
        tops = [r["topics"][0]["topic"] for r in inferred(api, version, texts[:2])]
        assert [*tags(api, version).values()][:3] == [*tops, None]


def test_a_model_of_an_earlier_release_gives_no_topic_without_a_known_word(api, model):
    older = io.BytesIO()
    exported = zipfile.ZipFile(io.BytesIO(api.get(f"/v1/models/{model}/export").content))
    with zipfile.ZipFile(older, "w") as archive:
        for name in {*exported.namelist()} - {"reading.json", "format.json"}:
            archive.writestr(name, exported.read(name))
        archive.writestr("format.json", '{"format": "slda-model", "format_version": 2}')
    imported = ok(api.post("/v1/models/import", files={"file": older.getvalue()}))["id"]
    results = inferred(api, imported, ["why is it my", "zqbax"])
    assert [result["status"] for result in results] == ["empty", "no_known_words"]


def test_each_text_is_encoded_once_in_a_training(api, model, monkeypatch):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder,
        "encode",
        lambda self, texts, *rest: seen.extend(texts) or encode(self, texts, *rest),
    )
    api.train(api.upload(TICKETS), 3, embedding="shop")
    assert sorted(text for text in seen if text in TEXTS) == sorted(TEXTS)  # beside topics' names


@pytest.mark.slow
def test_a_replica_that_allows_no_encoder_answers_and_retrains_from_the_database(
    api, corpus, model
):
    with serve(api.context.settings.database_url, embeddings=[]) as replica:
        assert inferred(replica, model, TEXTS) == inferred(api, model, TEXTS)
        again = described(replica, replica.train(corpus, None, base_model_id=model))
        assert again["encoder"] == described(api, model)["encoder"]
        without = replica.train(corpus, None, base_model_id=model, embedding=None)
        assert described(replica, without)["encoder"] is None


@pytest.mark.slow
def test_a_model_file_names_its_encoder_and_does_not_carry_it(api, model, start_api, folder):
    file = api.get(f"/v1/models/{model}/export").content
    facts = zipfile.ZipFile(io.BytesIO(file)).read("facts.json").decode()
    assert described(api, model)["encoder"]["sha256"] in facts and len(file) < 20_000
    refusal = problem(start_api().post("/v1/models/import", files={"file": file}), 409)
    assert "slda encoders add" in refusal["detail"]
    other = start_api(embeddings=[str(folder)])
    imported = ok(other.post("/v1/models/import", files={"file": file}))["id"]
    assert inferred(other, imported, TEXTS) == inferred(api, model, TEXTS)


@pytest.mark.parametrize(
    ("documents", "said"),
    [
        ([f"Die Rechnung für {w} ist leider nicht bei uns angekommen" for w in WORDS], "German"),
        ([{"tokens": text.split()} for text in TEXTS], "ready-made tokens"),
    ],
)
def test_auto_falls_back_to_words_and_says_why(api, documents, said):
    reply = described(api, api.train(api.upload(documents), 2, embedding="auto"))
    assert reply["embedding"] is None
    assert any("words only" in warning and said in warning for warning in reply["warnings"])


def test_a_retraining_in_another_language_does_not_inherit_the_english_encoder(api, model):
    corpus = api.upload(
        [f"Die Rechnung für {w} ist leider nicht bei uns angekommen" for w in WORDS]
    )
    reply = described(api, api.train(corpus, None, base_model_id=model, embedding="auto"))
    assert reply["encoder"] is None and any("German" in warning for warning in reply["warnings"])


def test_one_topic_needs_no_encoder(api, corpus):
    model = api.train(corpus, 1, embedding="auto")
    assert described(api, model)["encoder"] is None
    assert inferred(api, model, TEXTS[:1])[0]["topics"][0]["probability"] == 1


@pytest.mark.parametrize(("route", "n_topics"), [("models", 3), ("searches", [3])])
def test_an_encoder_that_is_not_allowed_is_refused_at_once(api, corpus, route, n_topics):
    body = {"corpus_id": corpus, "n_topics": n_topics, "embedding": "other/encoder"}
    refusal = problem(api.post(f"/v1/{route}", json=body), 422)
    assert (refusal["field"], refusal["choices"]) == ("embedding", ["auto", "shop"])


def test_a_search_uses_the_encoder(api, corpus):
    body = {"corpus_id": corpus, "n_topics": [2, 3], "n_seeds": 1, "embedding": "auto"}
    search = ok(api.post("/v1/searches", json=body))
    api.run_jobs()
    done = ok(api.get(f"/v1/searches/{search['id']}"))
    assert (search["embedding"], done["embedding"], done["status"]) == ("auto", "shop", "succeeded")


def test_the_real_encoder_tags_by_meaning(english_encoder, tmp_path):
    with serve(f"sqlite:///{tmp_path}/slda.db", embeddings=[english_encoder]) as api:
        model = api.train(api.upload([f"help, {text}" for text in TEXTS]), 3, embedding="auto")
        # The one known word is the same in each, so only the rest can tell them apart.
        texts = [
            "help, you overbilled us fifty euros",
            "help, the postman mislaid our shipment",
            "help, authentication rejects our credentials",
        ]
        tops = [r["topics"][0]["topic"] for r in inferred(api, model, [*texts, *TEXTS[::20]])]
    assert len(set(tops[:3])) == 3 and set(tops[:3]) == set(tops[3:])
