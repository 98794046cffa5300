"""Texts outside the subject of a model's corpus."""

import random

import numpy as np
import pytest

from app.models.scope import Scope, Seen
from tests.models.test_transfer import import_file, rewritten, set_number
from tests.support.api import ok, problem, serve
from tests.support.edits import assign, edit, imported, rows
from tests.support.encoders import write_encoder
from tests.support.models import infer, labels
from tests.training.test_passages import SUBJECTS, reviews

MONEY = ["invoice", "refund", "payment", "receipt", "interest", "mortgage", "pension", "loan"]
_DRAW = random.Random(0)
# Each has one word of the corpus, so that a model of words can read it.
FOREIGN = [f"the {' and '.join(_DRAW.sample(MONEY, 4))} had traffic." for _ in range(20)]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scope")
    words = [*" ".join(SUBJECTS.values()).split(), *MONEY, "the", "and", "had"]
    encoder = write_encoder(folder / "hotel", words=words)
    with serve(f"sqlite:///{folder}/slda.db", embeddings=[str(encoder)]) as api:
        yield api


@pytest.fixture(scope="module", params=["words", "encoder", "labels", "several"])
def trained(request, api):
    """A model, its corpus, and new texts like those."""
    is_several = request.param == "several"
    texts = reviews(400, 2 if is_several else 1)
    subjects = {word: name for name, words in SUBJECTS.items() for word in words.split()}
    codes = [subjects[text.split()[1]] * (n < 50) for n, text in enumerate(texts)]
    corpus = api.upload(
        [{"id": str(n), "text": texts[n], "metadata": {"code": codes[n]}} for n in range(340)]
    )
    settings = {
        "embedding": None if request.param == "words" else "auto",
        "label_column": "code" if request.param == "labels" else None,
        "tags_per_row": "several" if is_several else "one",
    }
    return api.train(corpus, 5, effort=0.1, **settings), corpus, texts[340:]


def statuses(results):
    return np.array([result["status"] for result in results])


def test_another_subject_gets_a_mix_but_no_tag_and_no_slab_word(api, trained):
    model, _, unseen = trained
    assert (statuses(infer(api, model, *unseen)) == "ok").mean() >= 0.95
    results = infer(api, model, *FOREIGN)
    assert (statuses(results) == "off_topic").all()
    assert all(r["topics"] and not r["tags"] and r["top_topic"] is None for r in results)
    assert [each["slab_words"] for each in labels(api, model, *FOREIGN[:2])] == [[], []]


def test_short_courtesies_do_not_bring_a_foreign_text_inside():
    """One row has three known words and a long unknown passage, and the other the reverse."""
    n_tokens, n_known = np.array([1.0, 1, 1, 20] * 2), np.array([1.0, 1, 1, 0, 0, 0, 0, 20])
    rows, none = np.arange(2).repeat(4), np.zeros((8, 0), "f")
    seen = Seen(rows, none, 0 * rows, np.full(8, 0.4), n_tokens, n_known, 0 * n_known)
    by_known_words = Scope(np.array([0]), none[:1], none[:0], np.eye(5)[4], usual=0.5)
    assert by_known_words.is_outside(seen, np.ones((2, 1))).tolist() == [True, False]


def test_the_answer_is_the_same_alone_and_from_an_imported_copy(api, trained):
    model, _, unseen = trained
    texts = [FOREIGN[0], "", unseen[0], "zqbax", FOREIGN[1]]
    copy = imported(api, model)
    assert [infer(api, copy, text)[0] for text in texts] == infer(api, model, *texts)


def test_people_can_tag_such_rows_or_make_them_a_topic(api, trained):
    model, corpus, _ = trained
    documents = [{"id": f"money-{n}", "text": text} for n, text in enumerate(FOREIGN)]
    ok(api.post(f"/v1/corpora/{corpus}/documents", json={"documents": documents}))
    api.run_jobs()
    assert ok(api.get(f"/v1/models/{model}/topics"))["n_off_topic"] >= len(set(FOREIGN))
    assert rows(api, edit(api, model, assign(1, "money-0")))["money-0"]["slda_topic"] == 1
    examples = [document["id"] for document in documents[:10]]
    added = edit(api, model, {"op": "add_topic", "document_ids": examples})
    assert {result["top_topic"] for result in infer(api, added, *FOREIGN[10:])} == {5}


@pytest.mark.parametrize("trained", ["encoder"], indirect=True)
@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("scope_topics.bin", set_number("<i4", 0, 5)),
        ("scope_centres.bin", set_number("<f4", 0, np.nan)),
        ("scope_axes.bin", lambda data: data[:-4]),
        ("scope.json", lambda _: None),
    ],
)
def test_a_file_with_a_damaged_scope_is_refused(api, trained, member, change):
    exported = api.get(f"/v1/models/{trained[0]}/export").content
    problem(import_file(api, rewritten(exported, member, change)), 422, "invalid_model_file")
