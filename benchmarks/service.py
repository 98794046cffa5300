"""Texts to topics through a real `slda serve`, which starts only if some result is not cached."""

import json
import logging
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.cache import Arrays, cached, digest, source_digest
from benchmarks.labelled import NO_TOPIC, Labelled
from benchmarks.server import Server, serve, write_rows

WORDS_ONLY, WITH_ENCODER = "sLDA, words only", "sLDA, encoder"
EMBEDDINGS = {WORDS_ONLY: None, WITH_ENCODER: "auto"}
N_WARMING_TEXTS = 300

log = logging.getLogger("benchmarks")


@cache
def code_version() -> str:
    """Our cached results hold until the engine or the service changes."""
    return source_digest("slda_engine/**/*.py", "app/**/*.py", "app/training/tone/*.t*")


def tags_key(corpus: Labelled, system: str, seed: int) -> str:
    return f"service/{corpus.key}-{digest(system, code_version())}-{seed}"


class Service(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._uploads: dict[str, str] = {}

    @cached_property
    def server(self) -> Server:
        return self.enter_context(serve())

    def upload(self, texts: Sequence[str]) -> str:
        """The same texts are uploaded once. No label ever reaches the service."""
        key = digest(*texts)
        if key not in self._uploads:
            with tempfile.TemporaryDirectory() as scratch:
                rows = ({"id": str(number), "text": text} for number, text in enumerate(texts))
                path = write_rows(Path(scratch, "texts.jsonl"), rows)
                self._uploads[key] = self.server.upload(path)
        return self._uploads[key]

    def train(self, texts: Sequence[str], n_topics: int, system: str, **settings: Any) -> Any:
        """The model, as the API shows it."""
        log.info("%s: %d texts, K=%d %s", system, len(texts), n_topics, settings or "")
        embedding = EMBEDDINGS[system]
        model_id = self.server.train(self.upload(texts), n_topics, embedding=embedding, **settings)
        model = self.server.get(f"/v1/models/{model_id}")
        if embedding and not model["encoder"]:
            raise RuntimeError(f"The service used no encoder: {model['warnings']}")
        return model

    def warm(self, texts: Sequence[str], system: str) -> None:
        """Download the encoder and compile the kernels, so that neither is timed."""
        self.train(texts[: min(N_WARMING_TEXTS, len(texts) // 2)], 5, system)

    def tags(self, corpus: Labelled, system: str, seed: int) -> Arrays:
        """Upload, train and download the rows."""
        model = self.train(corpus.texts, corpus.n_labels, system, seed=seed)
        route = f"/v1/models/{model['id']}/assignments"
        reply = self.server.client.get(route, params={"format": "jsonl"}).raise_for_status()
        topics = np.full(len(corpus.texts), NO_TOPIC)
        probabilities, n_tags = np.zeros((2, len(corpus.texts)))
        tones = np.full(len(corpus.texts), "", "U8")
        for row in map(json.loads, reply.content.splitlines()):
            if row["slda_status"] == "ok":
                topics[int(row["id"])] = row["slda_topic"]
                probabilities[int(row["id"])] = row["slda_probability"]
                n_tags[int(row["id"])] = len(row["slda_tags"])
                tones[int(row["id"])] = row["slda_sentiment"] or ""
        taken = {"n_tags": n_tags, "tones": tones, "tags_per_row": np.array(model["tags_per_row"])}
        return {"topics": topics, "probabilities": probabilities, **taken}

    def cached_tags(self, corpus: Labelled, n_seeds: int) -> list[Arrays]:
        """With the encoder. These are the runs of the part `accuracy`."""
        return [
            cached(tags_key(corpus, WITH_ENCODER, s), partial(self.tags, corpus, WITH_ENCODER, s))
            for s in range(n_seeds)
        ]
