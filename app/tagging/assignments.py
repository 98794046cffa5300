"""What a model made of each row of a corpus, as arrays: its mix of topics, fit and tags.

Counts read the tags, and never the mix.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.core.context import Context
from app.core.storage.blobs import read_arrays, write_arrays
from app.core.storage.database import Write
from app.models.tags import Tags, runs

BLOB = "assignments"
MIN_PROBABILITY = 0.01
_OF_TAGS = "tag_"


@dataclass(frozen=True, eq=False)
class Assignments:
    """D documents in corpus order. The fields' names and types are a stored format."""

    serials: NDArray[np.int64]  # D: the corpus's rows
    statuses: NDArray[np.uint8]  # D: positions in STATUSES
    # A document's topics, in falling order: its top one and all others of MIN_PROBABILITY or more.
    sizes: NDArray[np.int32]  # D: how many; 0 if the model could not read it
    topics: NDArray[np.int32]
    probabilities: NDArray[np.float32]
    fit: NDArray[np.float32]  # D: NaN for none
    digests: NDArray[np.uint64]  # D: equal for identical texts
    days: NDArray[np.datetime64]  # D: in UTC, or NaT. `local_days` gives the days that users see.
    tags: Tags

    @classmethod
    def empty(cls) -> Self:
        return cls(
            serials=np.zeros(0, np.int64),
            statuses=np.zeros(0, np.uint8),
            sizes=np.zeros(0, np.int32),
            topics=np.zeros(0, np.int32),
            probabilities=np.zeros(0, np.float32),
            fit=np.zeros(0, np.float32),
            digests=np.zeros(0, np.uint64),
            days=np.zeros(0, "M8[D]"),
            tags=Tags.empty(),
        )

    @classmethod
    def of(cls, arrays: dict[str, NDArray[Any]]) -> Self:
        own = {k: v for k, v in arrays.items() if not k.startswith(_OF_TAGS)}
        tags = {k.removeprefix(_OF_TAGS): v for k, v in arrays.items() if k not in own}
        return cls(**own, tags=Tags(**tags))

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """As they are stored."""
        own = {k: v for k, v in vars(self).items() if k != "tags"}
        return own | {_OF_TAGS + k: v for k, v in self.tags.columns.items()}

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        each = [part.arrays for part in parts]
        joined = cls.of({name: np.concatenate([own[name] for own in each]) for name in each[0]})
        firsts = np.cumsum([0] + [len(part.serials) for part in parts[:-1]])
        joined.tags.rows[:] += firsts.repeat([len(part.tags.rows) for part in parts])
        return joined

    def take(self, rows: NDArray[np.intp]) -> Self:
        """These documents, in this order."""
        entries, by_entry = runs(self.starts()[rows], self.sizes[rows]), ("topics", "probabilities")
        own = {
            k: v[entries if k in by_entry else rows] for k, v in vars(self).items() if k != "tags"
        }
        return type(self)(**own, tags=self.tags.of_rows(rows))

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    @property
    def is_read(self) -> NDArray[np.bool_]:
        """D: those that have a mix, if not always a tag. Shares are out of these."""
        return self.sizes > 0

    @property
    def last_serial(self) -> int:
        return int(self.serials.max(initial=-1))

    def starts(self) -> NDArray[np.int64]:
        """D + 1: where each document's entries of `topics` and `probabilities` begin."""
        return np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])

    def probabilities_of(self, topic: int) -> NDArray[np.float64]:
        """D: 0 where the topic is not stored."""
        entries, found = np.flatnonzero(self.topics == topic), np.zeros(len(self.sizes))
        found[np.searchsorted(self.starts(), entries, "right") - 1] = self.probabilities[entries]
        return found

    def matrix(self, values: NDArray[np.floating], n_topics: int) -> csr_array:
        """D x K, of `values` that are aligned with `topics`. It shares their memory."""
        # With wider offsets than it needs, SciPy would copy `topics` to match them.
        starts = self.starts().astype(np.int32 if len(values) < 2**31 else np.int64)
        return csr_array((values, self.topics, starts), (len(self.sizes), n_topics))


def save_assignments(write: Write, owner_id: str, assignments: Assignments) -> None:
    write_arrays(write, owner_id, BLOB, assignments.arrays)


def load_assignments(context: Context, owner_id: str) -> Assignments:
    def load() -> Assignments:
        return Assignments.of(read_arrays(context.db, owner_id, BLOB))

    return context.cache.get((BLOB, owner_id), load)
