"""One edit of each kind on a model of a labelled corpus, through a real server."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.context import Context
from benchmarks.dataset import read_rows
from benchmarks.labelled import NO_TOPIC
from benchmarks.server import Server

N_TOPICS = 20
_N_SEEDS, _N_ASSIGNED = 5, 10

Tags = NDArray[np.int64]


class Trial(NamedTuple):
    name: str
    edit: dict[str, Any]
    touched: list[int]  # the topics that it names, or whose rows it names


def sample(context: Context, corpus: str, size: int) -> tuple[list[str], NDArray[np.str_]]:
    rows = list(read_rows(context.path(corpus)))
    random.Random(0).shuffle(rows)
    rows = rows[:size]
    return [row["text"] for row in rows], np.array([str(row.get("label")) for row in rows])


def trials(server: Server, model_id: str, tags: Tags, labels: NDArray[np.str_]) -> Iterator[Trial]:
    """On the largest topics and their first words, which disturb the most."""
    first, second, third = (topic for topic, _ in Counter(tags[tags >= 0].tolist()).most_common(3))
    topics = server.get(f"/v1/models/{model_id}/topics", top_n=2)["items"]
    word, next_word = (found["word"] for found in topics[first]["words"])
    rows = np.flatnonzero(tags == first)
    [_, (label, _)] = Counter(labels[rows].tolist()).most_common(2)
    minority = rows[labels[rows] == label].tolist()

    def trial(name: str, touched: list[int], **fields: Any) -> Trial:
        server.post(f"/v1/models/{model_id}/restore", {})  # Each trial branches from it.
        return Trial(name, {"op": name.split()[0], **fields}, touched)

    yield trial("merge", [first, second], topics=[first, second])
    yield trial("split", [first], topic=first, n_parts=3)
    yield trial("dissolve", [first], topic=first)
    yield trial("remove_word", [first], word=word, topic=first)
    yield trial("remove_word everywhere", [first], word=word)
    yield trial("add_word", [third], word=next_word, topic=third)
    yield trial("assign", [first, third], topic=third, document_ids=minority[:_N_ASSIGNED])
    yield trial("add_topic", [first], document_ids=minority[:_N_SEEDS])


def edited(server: Server, model_id: str, edit: dict[str, Any]) -> str:
    model = server.post(f"/v1/models/{model_id}/edits", {"edits": [edit]})
    server.wait(model["job_id"])
    return str(model["id"])


def read_tags(server: Server, model_id: str) -> Tags:
    route = f"/v1/models/{model_id}/assignments"
    reply = server.client.get(route, params={"format": "jsonl"}).raise_for_status()
    topics = (json.loads(line)["slda_topic"] for line in reply.content.splitlines())
    return np.array([NO_TOPIC if topic is None else topic for topic in topics])
