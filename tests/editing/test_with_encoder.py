import pytest

from app.encoders.encoder import Encoder
from tests.erasure.support import ROWS, erase_private
from tests.support.api import ok, serve
from tests.support.edits import assign, edit, imported, merge, rows, tags
from tests.support.encoders import write_encoder
from tests.support.models import infer
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]
EDITS = [
    merge(0, 1),
    {"op": "split", "topic": 0},
    assign(2, "login-0"),
    {"op": "add_topic", "words": ["driver", "courier"]},
]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edits")
    words = sorted({word.strip(".,?!") for text in TEXTS for word in text.lower().split()})
    encoder = write_encoder(folder / "shop", words=words)
    with serve(f"sqlite:///{folder}/slda.db", embeddings=[str(encoder)]) as api:
        yield api


@pytest.fixture(scope="module")
def model(api):
    return api.train(api.upload(TICKETS), 3, embedding="auto")


def test_no_row_is_encoded_again_and_stored_tags_are_those_of_new_text(api, model, monkeypatch):
    encode, encoded = Encoder.encode, []
    with monkeypatch.context() as patched:
        patched.setattr(
            Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts)
        )
        edited = edit(api, model, *EDITS)
    # Only names are, and each just once.
    assert any(text.startswith("waiting times:") for text in encoded)
    assert len({*encoded} - {*TEXTS}) == len(encoded)
    answers = infer(api, imported(api, edited), *TEXTS)
    assert answers[7] == infer(api, edited, TEXTS[7])[0]
    for row, answer in zip(rows(api, edited).values(), answers, strict=True):
        assert row["slda_topic"] == answer["topics"][0]["topic"]
        assert row["slda_probability"] == pytest.approx(
            answer["topics"][0]["probability"], abs=1e-3
        )


@pytest.mark.parametrize("embedding", ["auto", None])
def test_edits_hold_in_a_retraining_with_or_without_the_encoder(api, model, embedding):
    edited = edit(api, model, *EDITS)
    retrained = api.train(api.upload(TICKETS), None, base_model_id=edited, embedding=embedding)
    assert tags(api, retrained)["login-0"] == 2
    assert set(tags(api, retrained).values()) == {0, 2, 3, 4}


@pytest.mark.slow
@pytest.mark.parametrize("embedding", ["auto", None])
def test_an_edit_after_an_erasure_keeps_each_rows_evidence_its_own(api, embedding):
    corpus = api.upload(ROWS[::-1])
    model = api.train(corpus, 4, embedding=embedding)
    erase_private(api, corpus)
    edited = edit(api, model, {"op": "remove_word", "word": "week"})
    listed = ok(api.get(f"/v1/models/{edited}/documents?limit=1000"))["items"]
    assert len(listed) == len(TICKETS) and all(row["evidence"] for row in listed)
    for row in listed:
        assert all(word.lower()[:4] in row["text"].lower() for word in row["evidence"]), row
