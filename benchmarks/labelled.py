"""A labelled corpus as raw text, and how well a system's topics agree with its labels."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.cache import Arrays, digest
from benchmarks.context import Context
from benchmarks.dataset import read_rows

CORPORA = ("banking77-test", "stackoverflow", "agnews", "bbc")
NO_TOPIC = -1


@dataclass(frozen=True, eq=False)
class Labelled:
    name: str
    texts: list[str]
    labels: NDArray[np.int64]  # numbered from 0
    names: list[str]  # of the labels

    @property
    def n_labels(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def key(self) -> str:
        return f"{self.name}-{digest(*self.texts, self.labels.tobytes())}"


def labelled_corpora(context: Context, preferred: Sequence[str] = CORPORA) -> list[Labelled]:
    """Shuffled, because files are often grouped by label. Those without labels are left out."""
    corpora = []
    for name in context.chosen(*preferred):
        rows = [row for row in read_rows(context.path(name)) if row.get("label") not in (None, "")]
        random.Random(0).shuffle(rows)
        names, labels = np.unique([str(row["label"]) for row in rows], return_inverse=True)
        if len(names) > 1:
            corpora.append(Labelled(name, [row["text"] for row in rows], labels, names.tolist()))
        elif context.named:
            raise ValueError(f'{name} needs a "label" on its rows, with two values or more.')
    return corpora


def score(labels: NDArray[np.int64], tags: Arrays) -> dict[str, float]:
    """`tags` has `topics`, and perhaps `probabilities`. For NMI, no topic is one more topic."""
    right = _is_right(labels, tags["topics"])
    scores = {
        "accuracy": float(right.mean()),
        "nmi": float(normalized_mutual_info_score(labels, tags["topics"])),
    }
    if "probabilities" in tags:
        surer = np.argsort(-tags["probabilities"], kind="stable")[: len(labels) // 2]
        scores["surer_half"] = float(right[surer].mean())
        scores["probability"] = float(tags["probabilities"].mean())
    return scores


def _is_right(labels: NDArray[np.int64], topics: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Under the one-to-one matching of topics to labels that gets the most documents right."""
    tagged = topics != NO_TOPIC
    together = np.zeros((topics.max() + 1, labels.max() + 1))
    np.add.at(together, (topics[tagged], labels[tagged]), 1)
    topic_of_label = np.full(labels.max() + 1, NO_TOPIC)
    matched_topics, matched_labels = linear_sum_assignment(together, maximize=True)
    topic_of_label[matched_labels] = matched_topics
    return np.asarray(tagged & (topics == topic_of_label[labels]))
