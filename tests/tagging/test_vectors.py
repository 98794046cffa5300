"""Stored rows are encoded once, and their vectors go when they do."""

import numpy as np
import pytest
from sqlalchemy import func, select

from app.encoders.encoder import Encoder
from app.models.store import serve
from app.tagging.tables import DocumentVector
from app.tagging.vectors import row_vectors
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
