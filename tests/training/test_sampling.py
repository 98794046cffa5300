"""A large corpus is learned from a sample, and tagged in full."""

import json

import numpy as np

from app.training.sampling import sample_of
from tests.support.api import ok
from tests.support.models import infer
from tests.training.test_passages import SUBJECTS, reviews


def test_topics_from_a_sample_tag_every_row(sqlite_api, monkeypatch):
    monkeypatch.setattr("app.training.sampling.MOST_DOCUMENTS", 450)
    texts = reviews(600, 3)
    model = sqlite_api.train(sqlite_api.upload(texts), 5, tags_per_row="several")
    assert 140 < ok(sqlite_api.get(f"/v1/models/{model}"))["n_training_documents"] < 160

    topics = ok(sqlite_api.get(f"/v1/models/{model}/topics"))["items"]
    found = {frozenset(word["word"] for word in topic["words"][:5]) for topic in topics}
    assert found == {frozenset(words.split()) for words in SUBJECTS.values()}
    rows = sqlite_api.get(f"/v1/models/{model}/assignments", params={"format": "jsonl"}).text
    stored = [[tag["topic"] for tag in json.loads(row)["slda_tags"]] for row in rows.splitlines()]
    inferred = [[tag["topic"] for tag in each["tags"]] for each in infer(sqlite_api, model, *texts)]
    assert all(stored) and stored == inferred


def test_a_sample_has_the_corrected_texts_and_every_label_in_any_order():
    digests = np.random.default_rng(0).integers(2**63, size=5000).astype(np.uint64)
    labels = np.repeat([0, 1, -1], [3, 2997, 2000])
    is_edited, is_usable = np.arange(5000) >= 4990, np.arange(5000) != 0
    is_chosen = sample_of(400, digests, labels, is_edited, is_usable)
    assert is_chosen.sum() == 400
    assert is_chosen[:3].tolist() == [False, True, True]
    assert is_chosen[is_edited].all()
    assert 50 < is_chosen[labels < 0].sum() < 100  # room for subjects that have no label

    backwards = sample_of(400, *(each[::-1] for each in (digests, labels, is_edited, is_usable)))
    assert np.array_equal(backwards[::-1], is_chosen)
