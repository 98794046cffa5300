"""A labelled corpus in the service, with some rows' labels shown in columns of their own."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.labelled import NO_TOPIC, Labelled
from benchmarks.server import Server, write_rows

Rows = NDArray[np.intp]
MOST_ROWS = 4000


def shortened(corpus: Labelled) -> Labelled:
    return Labelled(corpus.name, corpus.texts[:MOST_ROWS], corpus.labels[:MOST_ROWS], corpus.names)


def draw_examples(corpus: Labelled, n_examples: int, seed: int) -> Rows:
    """So many rows of each label, at random."""
    random = np.random.default_rng([seed, n_examples])
    of_labels = (np.flatnonzero(corpus.labels == label) for label in range(corpus.n_labels))
    return np.concatenate([random.permutation(rows)[:n_examples] for rows in of_labels])


def upload_coded(server: Server, corpus: Labelled, columns: Mapping[str, Mapping[int, str]]) -> str:
    """`columns` has each column's cells by row. A row's id is its number."""
    rows = (
        {"id": str(row), "text": text, "metadata": {c: columns[c].get(row) for c in columns}}
        for row, text in enumerate(corpus.texts)
    )
    with tempfile.TemporaryDirectory() as scratch:
        return server.upload(write_rows(Path(scratch, "coded.jsonl"), rows))


def tagged_topics(server: Server, model_id: str) -> NDArray[np.int64]:
    """Each row's top topic, as the export gives it."""
    route = f"/v1/models/{model_id}/assignments"
    reply = server.client.get(route, params={"format": "jsonl"}).raise_for_status()
    topics = (json.loads(line)["slda_topic"] for line in reply.content.splitlines())
    return np.array([NO_TOPIC if topic is None else topic for topic in topics])
