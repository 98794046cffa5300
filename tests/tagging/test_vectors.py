"""Stored rows are encoded once, and their vectors go when they do."""

import numpy as np
import pytest
from sqlalchemy import func, select

from app.encoders.encoder import Encoder
from app.jobs import queue
from app.jobs.queue import Attempt
from app.models.store import serve
from app.tagging.tables import DocumentVector
from app.tagging.vectors import row_vectors
from app.training.job import run
from tests.support.api import ok
from tests.support.api import serve as running
from tests.support.tickets import TICKETS

TEXTS = [ticket["text"] for ticket in TICKETS]


@pytest.fixture
def encoded(monkeypatch):
    texts, encode = [], Encoder.encode

    def counting(self, some, *rest):
        texts.extend(text for text in some if text in TEXTS)  # a new encoder also gets probes
        return encode(self, some, *rest)

    monkeypatch.setattr(Encoder, "encode", counting)
    return texts


def n_vectors(api):
    with api.context.db.read() as session:
        return session.scalar(select(func.count()).select_from(DocumentVector))


def test_each_text_is_encoded_once(start_api, tiny_encoder, encoded):
    api = start_api(embeddings=[str(tiny_encoder)])
    corpus = api.upload([*TEXTS, TEXTS[0]])
    api.train(corpus, 2, embedding="tiny", effort=0.1)
    model = serve(api.context, api.train(corpus, 3, embedding="tiny", effort=0.1))
    vectors = row_vectors(api.context, model.trained, corpus, [7, len(TEXTS), 999, 7])
    assert sorted(encoded) == sorted(TEXTS)

    fresh = model.analyzer.get_encoder().encode([TEXTS[7], TEXTS[0], TEXTS[7]])
    assert np.array_equal(vectors[[0, 1, 3]], fresh)
    assert not vectors[2].any()

    assert n_vectors(api) == len(TEXTS)
    assert api.delete(f"/v1/corpora/{corpus}").status_code == 204
    assert n_vectors(api) == 0


def test_a_training_that_is_cut_off_keeps_its_vectors_and_its_progress(
    tmp_path, tiny_encoder, encoded, monkeypatch
):
    monkeypatch.setattr("app.tagging.vectors._SAVED_AT_ONCE", 10)
    with running(f"sqlite:///{tmp_path / 'slda.db'}", embeddings=[str(tiny_encoder)]) as api:
        body = {"corpus_id": api.upload(TEXTS), "n_topics": 3, "embedding": "tiny", "effort": 0.1}
        ok(api.post("/v1/models", json=body), 202)
        job, encode = queue.claim(api.context.db, api.context.settings), Encoder.encode

        def fail_after_thirty(*arguments):
            if len(encoded) == 30:
                raise SystemExit
            return encode(*arguments)

        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Encoder, "encode", fail_after_thirty)
            run(first := Attempt(api.context, job))
        assert n_vectors(api) == 30

        job.progress, starts = first.progress, []

        class Watched(Attempt):
            def stage(self, name, start, end):
                starts.append(start)
                return super().stage(name, start, end)

        run(Watched(api.context, job))
    assert sorted(encoded) == sorted(TEXTS)
    assert 0 < first.progress == starts[0] and starts == sorted(starts)
