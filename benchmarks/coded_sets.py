"""Texts to which people gave several codes, and how well a system's tags agree with theirs."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.cache import digest
from benchmarks.dataset import read_rows

Table = NDArray[np.bool_]  # rows x codes, or rows x topics

FIRST_ROWS = {"restaurants": 440, "hotels": 800, "patients": 2500, "parties": 2000}
N_FREE_TOPICS, N_CODED_ROWS = 30, 200
_LEAST_ROWS, _LEAST_SHARE = 20, 0.01  # of a code that is scored
_LEAST_KAPPA = 0.05  # of a topic that stands for a code


@dataclass(frozen=True, eq=False)
class CodedSet:
    name: str
    rows: list[dict[str, Any]]
    codes: list[str]  # those that are common enough to score
    truth: Table

    @classmethod
    def read(cls, path: Path, n_rows: int | None = None) -> "CodedSet":
        name = path.name.partition(".")[0]
        rows = list(read_rows(path))[: n_rows or FIRST_ROWS.get(name, 2000)]
        counts = Counter(code for row in rows for code in set(row["labels"]))
        least = max(_LEAST_ROWS, _LEAST_SHARE * len(rows))
        codes = sorted(code for code, count in counts.items() if count >= least)
        return cls(name, rows, codes, np.array([[c in r["labels"] for c in codes] for r in rows]))

    @property
    def key(self) -> str:
        return f"{self.name}-{digest(*self.texts, *self.codes, self.truth.tobytes())}"

    @property
    def texts(self) -> list[str]:
        return [row["text"] for row in self.rows]

    @property
    def plain_names(self) -> list[str]:
        """Such as "food quality" for FOOD#QUALITY."""
        return [re.sub(r"[#_]", " ", c).lower() if c.isupper() else c for c in self.codes]


def kappas(truth: Table, found: Table) -> NDArray[np.float64]:
    """Cohen's kappa of each column of `truth` with each of `found`."""
    ours, theirs = found.mean(axis=0), truth.mean(axis=0)[:, None]
    both = truth.T.astype(np.float64) @ found / len(truth)
    return np.asarray(2 * (both - ours * theirs) / (ours + theirs - 2 * ours * theirs).clip(1e-12))


def agreement(truth: Table, found: Table) -> dict[str, float]:
    """Of tables with the same columns. The first three figures are out of 100."""
    return {
        "kappa": 100 * float(kappas(truth, found).diagonal().mean()),
        "micro_f1": 200 * float((truth & found).sum() / (truth.sum() + found.sum())),
        "share_error": 100 * float(abs(truth.mean(axis=0) - found.mean(axis=0)).mean()),
        "tags_per_row": float(found.sum(axis=1).mean()),
    }


def as_codes(truth: Table, topics: Table) -> Table:
    """Free topics as codes. Each half of the rows is scored by a matching made on the other."""
    found, is_first = np.zeros_like(truth), np.arange(len(truth)) < len(truth) // 2
    for half in (is_first, ~is_first):
        found[~half] = topics[~half] @ stands_for(truth[half], topics[half]).T
    return found


def stands_for(truth: Table, topics: Table) -> Table:
    """Codes x topics: each topic's code, if it has one."""
    table = kappas(truth, topics)
    return np.asarray((table == table.max(axis=0)) & (table > _LEAST_KAPPA))
