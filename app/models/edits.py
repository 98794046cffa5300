"""What edits leave in a version: its history, and its copy of the decisions that are in force."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field
from scipy.sparse import coo_array, csr_array

from app.codebook.decisions import Said
from app.http.schemas import Reply
from app.models.tags import MIXED, NO_TONE, SENTIMENTS, Sentiment

Digests = NDArray[np.uint64]

ROW_OPS = "assign", "tag", "untag", "set_sentiment"
LACKS, UNDECIDED, HAS = -1, 0, 1
# A decision's scope: which topics its text lacks, unless another decision gives it one of them.
NO_OTHERS, OTHER_CODES, ALL_OTHERS = range(3)
_COLUMNS = {
    "digests": np.uint64,
    "topics": np.int32,
    "is_label": np.bool_,
    "is_present": np.bool_,
    "tones": np.uint8,
    "scopes": np.uint8,
}


class Step(Reply):
    """One edit. It holds no row's text or id."""

    op: str
    description: str = Field(description="A sentence, with the topics' names as they were then.")
    model_id: str = Field(description="The version that it made, with the rest of its request.")
    parent_model_id: str
    created_at: datetime
    topic: int | None = Field(None, description="For `add_topic`, the new one.")
    topics: list[int] | None = Field(None, description="Those merged, or the parts of a split.")
    n_parts: int | None = None
    word: str | None = None
    words: list[str] | None = None
    name: str | None = None
    previous_name: str | None = Field(None, description="A given name that a merge's replaced.")
    sentiment: Sentiment | None = None
    n_documents: int | None = None
    n_examples: int | None = None
    undoes: str | None = Field(None, description="The version whose request was taken back.")

    @property
    def added_topics(self) -> list[int]:
        if self.op == "add_topic" and self.topic is not None:
            return [self.topic]
        return self.topics[1:] if self.op == "split" and self.topics else []


def in_short(steps: Sequence[Step]) -> str:
    """One request's edits, as a sentence or two."""
    first, *others = steps
    total = sum(step.n_documents or 0 for step in steps)
    if others and all(step.op == "assign" for step in steps):
        return f"Moved or confirmed {total:,} rows."
    if others and all(step.op in ROW_OPS for step in steps):
        return f"Corrected or confirmed {total:,} tags."
    return first.description + (f" And {len(others):,} more." if others else "")


@dataclass(frozen=True, eq=False)
class Edits:
    """N decisions, each that a text has or lacks a topic, by rising digest and then by topic.

    A text is known only by its digest, so its copies have its tags wherever they appear.
    """

    history: Sequence[Step] = ()
    digests: Digests = field(default_factory=lambda: np.zeros(0, np.uint64))
    topics: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    # Whether it came from `label_column`, which a retraining reads again, and not from an edit.
    is_label: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    is_present: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, np.bool_))
    tones: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))  # or NO_TONE
    scopes: NDArray[np.uint8] = field(default_factory=lambda: np.zeros(0, np.uint8))
    # The topics that coded rows were checked for.
    codes: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))

    def about(self, digests: Digests) -> tuple[NDArray[np.intp], Self]:
        """The decisions about these texts, and for each the position of its text."""
        firsts = self.digests.searchsorted(digests)
        sizes = self.digests.searchsorted(digests, "right") - firsts
        rows = np.repeat(np.arange(len(digests)), sizes)
        return rows, self.only(np.arange(len(rows)) + (firsts - sizes.cumsum() + sizes)[rows])

    def verdicts(self, digests: Digests, n_topics: int) -> NDArray[np.int8]:
        """Texts x topics: HAS, LACKS or UNDECIDED."""
        rows, found = self.about(digests)
        table = np.full((len(digests), n_topics), UNDECIDED, np.int8)
        table[np.ix_(rows[found.scopes == OTHER_CODES], self.codes)] = LACKS
        table[rows[found.scopes == ALL_OTHERS]] = LACKS
        table[rows, found.topics] = np.where(found.is_present, HAS, LACKS)
        return table

    def is_corrected(self, digests: Digests) -> NDArray[np.bool_]:
        """Whether an edit, and not only a label, decided something about each text."""
        return np.isin(digests, self.digests[~self.is_label])

    def assigned(self, digests: Digests) -> NDArray[np.int32]:
        """The topic that a person gave each text as its only one, or -1."""
        rows, found = self.about(digests)
        is_given = found.is_present & (found.scopes == ALL_OTHERS)
        topics = np.full(len(digests), -1, np.int32)
        topics[rows[is_given]] = found.topics[is_given]
        return topics

    def assigning(self, digests: Digests, topics: ArrayLike, *, is_label: bool = False) -> Self:
        """With each text's only topic, in place of whatever it had. -1 sets a text free."""
        given = self._new(digests, topics, is_label, True, NO_TONE, ALL_OTHERS)
        joined = self.overruled_by(given)
        return joined.only(joined.topics >= 0)

    def deciding(
        self,
        digests: Digests,
        topics: ArrayLike,
        *,
        is_present: bool = True,
        tone: int = NO_TONE,
        is_label: bool = False,
    ) -> Self:
        """With each text having or lacking that topic. Its other decisions stay."""
        return self.overruled_by(self._new(digests, topics, is_label, is_present, tone, NO_OTHERS))

    def coding(
        self, digests: Digests, has: NDArray[np.bool_] | csr_array, codes: ArrayLike
    ) -> Self:
        """With labels: `has` is distinct texts x codes, and `codes` has each column's topic."""
        topics, (rows, columns) = np.asarray(codes, np.int32), coo_array(has).nonzero()
        bare = np.delete(digests, rows)  # One absent code stands for all that these lack.
        coded = self._new(digests[rows], topics[columns], True, True, NO_TONE, OTHER_CODES)
        blank = self._new(bare, topics[:1], True, False, NO_TONE, OTHER_CODES)
        return self.overruled_by(replace(coded._before(blank), codes=topics))

    def overruled_by(self, later: Self) -> Self:
        """A tag that is given again keeps its tone, and an assigned text loses its other tags."""
        is_assigned = np.isin(self.digests, later.digests[later.scopes == ALL_OTHERS])
        both = later._before(self)
        is_stale = np.r_[np.zeros(len(later.digests), np.bool_), is_assigned]
        order, firsts = both._grouped()
        last = both.only(order[np.r_[firsts, len(order)][1:] - 1])
        joined = both.only(order[firsts])
        tones = np.where(joined.tones == NO_TONE, last.tones * joined.is_present, joined.tones)
        scopes = np.where(is_stale, NO_OTHERS, both.scopes)[order]
        return replace(
            joined,
            history=self.history,
            tones=tones,
            scopes=np.maximum.reduceat(scopes, firsts),
            codes=np.union1d(self.codes, later.codes),
        ).only(~is_stale[order[firsts]])

    def only(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return replace(self, **{name: getattr(self, name)[kept] for name in _COLUMNS})

    def following(self, owners: NDArray[np.int32], emptied: NDArray[np.bool_]) -> Self:
        """Decisions go where their topic was merged, and end if it was dissolved.

        A text has a merged topic if it had any of its parts, and else lacks it if it lacked any.
        """
        codes = np.setdiff1d(owners[self.codes], np.flatnonzero(emptied)).astype(np.int32)
        moved = replace(self, topics=owners[self.topics], codes=codes)
        order, firsts = moved._grouped()
        moved = moved.only(order)
        tones = np.maximum.reduceat(moved.tones, firsts)
        least = np.minimum.reduceat(np.where(moved.tones, moved.tones, MIXED), firsts)
        moved = replace(
            moved.only(firsts),
            is_label=np.logical_and.reduceat(moved.is_label, firsts),
            is_present=np.logical_or.reduceat(moved.is_present, firsts),
            tones=np.where(least < tones, np.uint8(MIXED), tones),
            scopes=np.maximum.reduceat(moved.scopes, firsts),
        )
        return moved._without(emptied[moved.topics])

    def allowing(self, digests: Digests, topic: int) -> Self:
        """With these texts no longer lacking the topic, so that the model may give it to them."""
        edits, coded = self, np.unique(self.digests[self.scopes == OTHER_CODES])
        if topic in self.codes and np.isin(digests, coded).any():
            lacking = np.setdiff1d(coded, self.digests[self.topics == topic])
            edits = self.deciding(lacking, topic, is_present=False, is_label=True)
            edits = replace(edits, codes=self.codes[self.codes != topic])
        is_named = np.isin(edits.digests, digests) & (edits.topics == topic)
        return edits._without(is_named & ~edits.is_present)

    def split(self, parts: Sequence[int], digests: Digests, has: NDArray[np.bool_]) -> Self:
        """After the first of `parts` was split. `has` is these texts x parts.

        A text that had the topic gets the parts in `has`. One that lacked it lacks them all.
        """
        is_its = self.topics == parts[0]
        rows, given = self.only(is_its & self.is_present).about(digests)
        which, places = np.nonzero(has[rows])
        moved = replace(given.only(which), topics=np.array(parts, np.int32)[places])
        # A retraining reads labels again, and must not put these back in the first part.
        moved = replace(moved, is_label=moved.is_label & ~np.isin(which, which[places > 0]))
        edits = self.only(~(is_its & np.isin(self.digests, moved.digests)))._before(moved)
        left = given.only(~has[rows, 0] & (given.scopes == OTHER_CODES))
        edits = edits._before(self._new(left.digests, parts[0], False, False, NO_TONE, NO_OTHERS))
        lacking = self.only(is_its & ~self.is_present)
        for part in parts[1:]:
            edits = edits._before(replace(lacking, topics=np.full_like(lacking.topics, part)))
        if parts[0] in self.codes:
            edits = replace(edits, codes=np.union1d(self.codes, parts).astype(np.int32))
        return edits.only(edits._grouped()[0])

    def said(self, topic_ids: Sequence[int]) -> Iterator[Said]:
        """As the lineage records them."""
        columns = self.digests, np.array(topic_ids)[self.topics], self.is_label, self.is_present
        tones = (SENTIMENTS[tone] for tone in self.tones)
        is_only = (self.scopes == ALL_OTHERS).tolist()
        return map(Said, *(column.tolist() for column in columns), tones, is_only)

    def validate(self, emptied: NDArray[np.bool_]) -> None:
        if len({len(getattr(self, name)) for name in _COLUMNS}) > 1:
            raise ValueError("It does not have a topic for each assigned text.")
        order, firsts = self._grouped()
        if not np.array_equal(order[firsts], np.arange(len(order))):
            raise ValueError("Its assigned texts are out of order.")
        if not np.isin(np.r_[self.topics, self.codes], np.flatnonzero(~emptied)).all():
            raise ValueError("A text is assigned to a topic that is not there.")
        if (self.tones > MIXED).any() or (self.scopes > ALL_OTHERS).any():
            raise ValueError("It has a decision of an unknown kind.")

    @classmethod
    def _new(cls, digests: Digests, *others: ArrayLike) -> Self:
        """In the order given, with a column or one value for each of `_COLUMNS`."""
        columns = zip((digests, *others), _COLUMNS.values(), strict=True)
        return cls((), *(np.full(len(digests), column, kind) for column, kind in columns))

    def _without(self, is_gone: NDArray[np.bool_]) -> Self:
        """A coded row that loses its last decision still lacks the codes."""
        edits, is_coded = self.only(~is_gone), self.scopes == OTHER_CODES
        bare = np.setdiff1d(self.digests[is_coded & is_gone], self.digests[is_coded & ~is_gone])
        if not len(bare) or not len(self.codes):
            return edits
        blank = self._new(bare, self.codes[0], True, False, NO_TONE, OTHER_CODES)
        return replace(blank, history=self.history).overruled_by(edits)

    def _before(self, other: Self) -> Self:
        columns = {name: np.r_[getattr(self, name), getattr(other, name)] for name in _COLUMNS}
        return replace(self, **columns)

    def _grouped(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The stable order by text and topic, and where in it each such pair starts."""
        order = np.lexsort((self.topics, self.digests))
        is_first = np.ones(len(order), np.bool_)
        is_first[1:] = (np.diff(self.digests[order]) != 0) | (np.diff(self.topics[order]) != 0)
        return order, np.flatnonzero(is_first)
