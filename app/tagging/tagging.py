"""A tagging: the rows of one corpus, with the tags that one version of a model gives them."""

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
from sqlalchemy import exists, select

from app.core.context import Context
from app.core.errors import Problem
from app.core.notices import Notice, notice
from app.core.storage.database import find
from app.corpora.rows import erased_serials, in_version
from app.corpora.tables import Corpus, DocumentRow
from app.http.pending import Pending
from app.http.schemas import invalid
from app.jobs.queue import require_success
from app.models.analyzer import OFF_TOPIC
from app.models.store import ServedModel, find_model, find_ready_model, serve
from app.models.tables import Batch, Model
from app.models.tags import SENTIMENTS, Sentiment, Tags
from app.models.topics import Sentiments
from app.tagging.assignments import Assignments, load_assignments
from app.tagging.job import tagging_job
from app.tagging.membership import Level, Membership, Series
from app.tagging.parts import load_tagged, tag_next_rows

Latest = Annotated[
    bool,
    Field(description="False gives the rows as they were when the version or batch was made."),
]

# A request tags appended rows itself for this long. After that it leaves them to a job.
_TAGGING_SECONDS = 10
_tagging_locks: WeakValueDictionary[tuple[str, str], Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Tagging:
    context: Context
    id: str  # of the model or the batch that was asked for
    latest: bool  # as it was asked for
    tagging_id: str  # differs whenever `assignments` does, so it can be a cache's key
    model: ServedModel
    corpus: Corpus  # at the version whose rows these are
    assignments: Assignments

    @cached_property
    def current(self) -> NDArray[np.bool_]:
        """For each row of the assignments, False if it has been erased."""
        erased = erased_serials(self.context.db, self.corpus.id) if self.corpus.n_erased else []
        return ~np.isin(self.assignments.serials, erased)

    @cached_property
    def has_topics(self) -> NDArray[np.bool_]:
        """The current rows that the model could read. They have a mix, if not always a tag."""
        return np.asarray(self.current & self.assignments.is_read)

    @cached_property
    def off_topic(self) -> NDArray[np.bool_]:
        """The current rows that were read, and that no topic fits."""
        return np.asarray(self.current & (self.assignments.statuses == OFF_TOPIC))

    @property
    def tags(self) -> Tags:
        return self.assignments.tags

    def of_tone(self, sentiment: Sentiment | None) -> Tags:
        """With None, all the tags."""
        if sentiment is None:
            return self.tags
        return self.tags.only(self.tags.sentiments == SENTIMENTS.index(sentiment))

    @cached_property
    def has_tones(self) -> bool:
        return bool(self.tags.sentiments.any())

    def sentiments(self, level: Level = "topic") -> list[Sentiments | None]:
        """For each topic, or each theme in use, its rows by their tags' tones.

        All are None if no tag has one. A row counts for each tone that it has in a theme.
        """
        topics = range(len(self.model.codebook)) if level == "topic" else ()
        if not self.has_tones:
            return [None] * len(self.series(level, topics).keys)
        tones = [tone for tone in SENTIMENTS if tone]
        counts = [self.membership(level, None, topics, tags=self.of_tone(t)).counts for t in tones]
        return [
            Sentiments(**dict(zip(tones, own, strict=True)))
            for own in np.transpose(counts).tolist()
        ]

    @cached_property
    def has_several(self) -> bool:
        """Whether shares can pass 100% in sum."""
        return self.model.trained.parameters.tags_several or not np.diff(self.tags.rows).all()

    @cached_property
    def has_tags(self) -> NDArray[np.bool_]:
        return np.bincount(self.tags.rows, minlength=len(self.current)) > 0

    @cached_property
    def unsure(self) -> NDArray[np.bool_]:
        """The rows that have a tag which a person should check."""
        return self._rows_with(self.tags.unsure)

    @cached_property
    def confirmed(self) -> NDArray[np.bool_]:
        """The rows that have a tag which a person gave."""
        return self._rows_with(self.tags.by_person)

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

    def warnings(self) -> list[Notice]:
        waiting = notice(
            "rows_not_tagged",
            "Rows that still wait to be tagged are left out: {n_rows:,}.",
            n_rows=self.n_not_assigned,
        )
        return [waiting] if self.n_not_assigned else []

    def check_still_there(self) -> None:
        """Call after reading rows: had the corpus been deleted meanwhile, some would be missing."""
        _live_corpus(self.context, self.corpus.id)

    def _rows_with(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(self.tags.rows[chosen], minlength=len(self.current)) > 0


def model_tagging(
    context: Context, reference: str, *, latest: bool = False, may_wait: bool = True
) -> Tagging:
    """With `latest`, appended rows are tagged first.

    If that takes long, this raises `Pending`, or without `may_wait` gives those tagged so far.
    """
    with context.db.read() as session:
        model = find_ready_model(session, reference)
    if model.corpus_id is None or model.corpus_version is None:
        raise Problem(
            "corpus_deleted",
            "This model was imported, and a model's file holds no documents. "
            f"Tag a corpus with POST /v1/models/{model.id}/batches.",
        )
    corpus = _live_corpus(context, model.corpus_id)
    if not latest:
        corpus.version = model.corpus_version  # This copy of the corpus is never saved.
    return load_tagging(context, model.id, model, corpus, latest=latest, may_wait=may_wait)


def batch_tagging(context: Context, batch_id: str, *, latest: bool = True) -> Tagging:
    with context.db.read() as session:
        batch = find(session, Batch, batch_id)
        require_success(batch, "batch", batch.id)
        model = find_model(session, batch.model_id)
    corpus = _live_corpus(context, batch.corpus_id)
    if not latest:
        corpus.version = batch.corpus_version
    return load_tagging(context, batch.id, model, corpus, latest=latest)


def load_tagging(
    context: Context,
    asked_id: str,
    model: Model,
    corpus: Corpus,
    *,
    latest: bool,
    may_wait: bool = True,
) -> Tagging:
    served = serve(context, model.id)
    if (corpus.id, corpus.version) == (model.corpus_id, model.corpus_version):
        key, table = model.id, load_assignments(context, model.id)
    else:
        if not _tag_waiting_rows(context, model, corpus) and may_wait:
            job = tagging_job(context.db, model.id, corpus.id, corpus.version)
            raise Pending(job.id, job.progress, job.stage)
        table = load_tagged(context, model, corpus)
        key = f"{model.id} {corpus.id} {corpus.version} {corpus.n_erased} {table.last_serial}"
        table = _in_version(context, table, corpus, key)
    tagging = Tagging(context, asked_id, latest, key, served, corpus, table)
    if not latest:
        corpus.n_documents = int(tagging.current.sum())
    return tagging


def _tag_waiting_rows(context: Context, model: Model, corpus: Corpus) -> bool:
    """False if the time ran out. A page asks several routes at once, so these take turns."""
    deadline = time.monotonic() + _TAGGING_SECONDS
    with _tagging_locks.setdefault((model.id, corpus.id), Lock()):
        while tag_next_rows(context, model, corpus):
            if time.monotonic() > deadline:
                return False
    return True


def _in_version(context: Context, table: Assignments, corpus: Corpus, key: str) -> Assignments:
    """The rows of the corpus's version, with each replacement in the place of the row it replaced.

    Of the database's rows, it reads only the last, the removed ones and their replacements.
    """
    row, is_there = DocumentRow, in_version(corpus.id, corpus.version)
    is_removed = (row.corpus_id == corpus.id) & (row.removed_in <= corpus.version)
    newest = select(row.serial).where(row.corpus_id == corpus.id, row.added_in <= corpus.version)
    with context.db.read() as session:
        last = session.scalars(newest.order_by(row.serial.desc()).limit(1)).first() or 0
        has_removed = session.scalar(select(exists().where(is_removed)))
    if not has_removed and table.last_serial <= last:
        return table

    def arrange() -> Assignments:
        moved = select(row.serial, row.position).where(is_there)
        moved = moved.where(row.position.in_(select(row.position).where(is_removed)))
        positions = np.arange(last + 1)
        with context.db.read() as session:
            removed = session.scalars(select(row.serial).where(is_removed)).all()
            for serial, position in session.execute(moved):
                positions[serial] = position
        kept = np.flatnonzero((table.serials <= last) & ~np.isin(table.serials, removed))
        return table.take(kept[positions[table.serials[kept]].argsort()])

    return context.cache.get(("in version", key), arrange)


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
