"""A corpus as it is now, with the topics that a model or one of its batches gave its rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Annotated
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.sparse import csr_array
from sqlalchemy import select

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.database import find
from app.corpora.rows import in_version
from app.corpora.tables import Corpus, DocumentRow
from app.http.pending import Pending
from app.http.schemas import invalid
from app.jobs.queue import require_success
from app.models.analyzer import OK
from app.models.store import ServedModel, find_model, serve
from app.tagging.appended import last_tagged, load_appended, tag_next_rows
from app.tagging.assignments import Assignments, load_assignments
from app.tagging.batches.tables import Batch
from app.tagging.queueing import tagging_job
from app.tagging.tags import Level, Membership, Series, Tags

Latest = Annotated[
    bool,
    Field(description="False gives the rows as they were when this version was made."),
]

# A request tags appended rows itself for this long. After that it leaves them to a job.
_TAGGING_SECONDS = 10
_tagging_locks: WeakValueDictionary[str, Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Tagging:
    context: Context
    id: str  # of the model or the batch that was asked for
    tagging_id: str  # differs whenever `assignments` does, so it can be a cache's key
    model: ServedModel
    corpus: Corpus
    tagged_version: int
    assignments: Assignments

    @cached_property
    def current(self) -> NDArray[np.bool_]:
        """For each tagged row, whether it is still in the corpus: it may be replaced or erased."""
        if self.corpus.version == self.tagged_version and not self.corpus.n_erased:
            return np.ones(len(self.assignments.serials), np.bool_)
        key = ("current", self.tagging_id, self.corpus.version, self.corpus.n_erased)
        return self.context.cache.get(key, self._find_current)

    @cached_property
    def has_topics(self) -> NDArray[np.bool_]:
        """The current rows that the model could read. They have a mix, if not always a tag."""
        return self.current & (self.assignments.statuses == OK)

    @cached_property
    def tags(self) -> Tags:
        return Tags.of(self.assignments, self.model.trained.edits)

    def membership(
        self,
        level: Level = "topic",
        rows: NDArray[np.bool_] | None = None,
        topics: Sequence[int] = (),
        *,
        tags: Tags | None = None,
    ) -> Membership:
        """Every count and share comes from this. A theme has a row if any of its topics does.

        `rows` is a filter's choice, as `matching` gives it. `topics` lists only those, or their
        themes. `tags` counts only some of the tags, such as the unsure ones, out of the same rows.
        """
        series, tags = self.series(level, topics), tags or self.tags
        covered = self.has_topics if rows is None else self.has_topics & rows
        kept = covered[tags.rows]
        places = tags.rows[kept], tags.topics[kept]
        shape = len(covered), len(self.model.codebook)
        by_topic = csr_array((np.ones(len(places[0])), places), shape)
        return Membership(series, (by_topic @ series.members).sign(), covered)

    def series(self, level: Level, topics: Sequence[int] = ()) -> Series:
        """By default, all topics but those that an edit has emptied."""
        codebook = self.model.codebook
        for topic in topics:
            if not 0 <= topic < len(codebook):
                raise invalid("topic", f"there is no topic {topic}. {self.model.topic_range}")
        key_of = [(k if level == "topic" else None, one.theme) for k, one in enumerate(codebook)]
        in_use = np.flatnonzero(~self.model.trained.parameters.emptied).tolist()
        keys = list(dict.fromkeys(key_of[k] for k in sorted(topics) or in_use))
        places = {key: place for place, key in enumerate(keys)}
        pairs = np.array([(k, places[key]) for k, key in enumerate(key_of) if key in places])
        members = csr_array((np.ones(len(pairs)), tuple(pairs.T)), (len(codebook), len(keys)))
        return Series(keys, members)

    @property
    def n_not_assigned(self) -> int:
        return self.corpus.n_documents - int(self.current.sum())

    def warnings(self) -> list[str]:
        if not self.n_not_assigned:
            return []
        return [
            f"Rows added or replaced since the corpus was tagged have no topics here: "
            f"{self.n_not_assigned:,}."
        ]

    def check_still_there(self) -> None:
        """Call after reading rows: had the corpus been deleted meanwhile, some would be missing."""
        _live_corpus(self.context, self.corpus.id)

    def _find_current(self) -> NDArray[np.bool_]:
        replaced = select(DocumentRow.serial).where(
            DocumentRow.corpus_id == self.corpus.id, DocumentRow.removed_in <= self.corpus.version
        )
        with self.context.db.read() as session:
            return ~np.isin(self.assignments.serials, session.scalars(replaced).all())


def model_tagging(
    context: Context, reference: str, *, latest: bool = False, may_wait: bool = True
) -> Tagging:
    """With `latest`, appended rows are tagged first.

    If that takes long, this raises `Pending`, or without `may_wait` gives those tagged so far.
    """
    served = serve(context, reference)
    with context.db.read() as session:
        model = find_model(session, served.id)
    if model.corpus_id is None or model.corpus_version is None:
        raise Problem(
            "corpus_deleted",
            "This model was imported, and a model's file holds no documents. "
            f"Tag a corpus with POST /v1/models/{model.id}/batches.",
        )
    corpus = _live_corpus(context, model.corpus_id)
    if not latest or corpus.version == model.corpus_version:
        table = load_assignments(context, model.id)
        tagging = Tagging(context, model.id, model.id, served, corpus, model.corpus_version, table)
        if not latest:  # This copy of the corpus is never saved.
            corpus.version = model.corpus_version
            corpus.n_documents = int(tagging.current.sum())
        return tagging
    if not _tag_appended(context, model.id, corpus) and may_wait:
        job = tagging_job(context.db, model.id, corpus.version)
        raise Pending(job.id, job.progress, job.stage)
    key = f"{model.id} {corpus.version} {corpus.n_erased} {last_tagged(context, model.id)}"
    table = context.cache.get(("appended", key), lambda: _with_appended(context, model.id, corpus))
    return Tagging(context, model.id, key, served, corpus, corpus.version, table)


def batch_tagging(context: Context, batch_id: str, *, latest: bool = False) -> Tagging:
    with context.db.read() as session:
        batch = find(session, Batch, batch_id)
    require_success(batch, "batch", batch.id)
    served = serve(context, batch.model_id)
    corpus, table = _live_corpus(context, batch.corpus_id), load_assignments(context, batch.id)
    return Tagging(context, batch.id, batch.id, served, corpus, batch.corpus_version, table)


def _tag_appended(context: Context, model_id: str, corpus: Corpus) -> bool:
    """False if the time ran out. A page asks several routes at once, so these take turns."""
    deadline = time.monotonic() + _TAGGING_SECONDS
    with _tagging_locks.setdefault(model_id, Lock()):
        while tag_next_rows(context, model_id, corpus.id, corpus.version):
            if time.monotonic() > deadline:
                return False
    return True


def _with_appended(context: Context, model_id: str, corpus: Corpus) -> Assignments:
    """The tagged rows of the corpus's present version, with each replacement in its place."""
    table = Assignments.join(
        [load_assignments(context, model_id), *load_appended(context.db, model_id)]
    )
    rows = select(DocumentRow.serial).where(in_version(corpus.id, corpus.version))
    with context.db.read() as session:
        wanted = np.fromiter(session.scalars(rows.order_by(DocumentRow.position)), np.int64)
    order = table.serials.argsort()
    wanted = wanted[np.isin(wanted, table.serials)]
    return table.take(order[table.serials.searchsorted(wanted, sorter=order)])


def _live_corpus(context: Context, corpus_id: str) -> Corpus:
    with context.db.read() as session:
        corpus = session.get(Corpus, corpus_id)
    if corpus is None or corpus.hidden:
        raise Problem(
            "corpus_deleted",
            f"The corpus {corpus_id} has been deleted, and its documents with it. "
            "The model still infers, and can tag another corpus as a batch.",
        )
    return corpus
