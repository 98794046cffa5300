"""Edits on real corpora, of short texts and of long ones."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from benchmarks.editing import trials
from tests.support.api import ok
from tests.support.edits import assign, edit, rows, tags


@pytest.fixture(scope="module", params=[("stackoverflow", 1500), ("20ng", 600)], ids=str)
def model(sqlite_api, corpus_rows, request):
    name, size = request.param
    chosen = np.random.default_rng(0).permutation(corpus_rows(name))[:size]
    documents = [{"id": str(n), "text": row["text"][:1500]} for n, row in enumerate(chosen)]
    model_id = sqlite_api.train(sqlite_api.upload(documents), 20)
    labels = np.unique([row["label"] for row in chosen], return_inverse=True)[1]
    return SimpleNamespace(id=model_id, labels=labels, tags=tags_of(sqlite_api, model_id))


def tags_of(api, model_id):
    return np.array([-1 if topic is None else topic for topic in tags(api, model_id).values()])


def test_other_topics_keep_their_documents(sqlite_api, model):
    server = SimpleNamespace(
        get=lambda path, **query: ok(sqlite_api.get(path, params=query)),
        post=lambda path, body: ok(sqlite_api.post(path, json=body)),
    )
    for name, change, touched in trials(server, model.id, model.tags, model.labels):
        after = tags_of(sqlite_api, edit(sqlite_api, model.id, change))
        assert (after == model.tags)[~np.isin(model.tags, touched)].mean() >= 0.97, name


def test_the_other_rows_gain_from_corrected_ones(sqlite_api, model):
    together = np.zeros((20, 20))
    np.add.at(together, (model.labels, model.tags), model.tags >= 0)
    right = linear_sum_assignment(together, maximize=True)[1][model.labels]
    corrections = [assign(int(topic), row) for row, topic in enumerate(right[:200])]
    corrected = edit(sqlite_api, model.id, *corrections)

    after = tags_of(sqlite_api, corrected)
    assert (after == right)[:200].all()
    assert (after == right)[200:].mean() > (model.tags == right)[200:].mean() + 0.02
    explained = [bool(row["slda_evidence"]) for row in rows(sqlite_api, corrected).values()]
    assert np.mean(explained[:200]) > 0.9
