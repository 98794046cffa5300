"""Pools the two sides' texts for the engine, and keeps what it finds as serials.

The search runs as a job, which the first request for its result queues.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.analysis.subjects.sides import Side, Sides, find_sides
from app.analysis.texts import read_openings
from app.core.caller import current_key_id
from app.core.documents import Content
from app.core.errors import Problem
from app.core.storage.blobs import MissingBlob, read_arrays, write_arrays
from app.core.storage.columns import now
from app.core.storage.database import lock_name
from app.http.pending import Pending
from app.jobs.queue import Attempt, Report, enqueue
from app.jobs.tables import UNFINISHED, Job
from app.tagging.tagging import batch_tagging, model_tagging
from app.tagging.vectors import row_vectors
from app.text.learn.learning import Learned, learn_pipeline
from app.text.options import Preprocessing
from app.text.wording import count_wording
from slda_engine.service import Subject, find_new_subjects

Stage = Callable[[str, float, float], Report]
Texts = Callable[[], Iterator[Content]]

MAX_TEXTS = 100_000  # of each side
OPENING_CHARS = 1_500  # a subject shows early, and whole articles would take gigabytes
_ROWS_AT_ONCE = 2_000

_MAX_WAITING = 10  # for each key
_RETRY = timedelta(seconds=10)  # long enough for every caller who waits to hear of a failure


@dataclass(frozen=True, eq=False)
class StoredSubjects:
    """S subjects. The fields' names and types are a stored format, and hold no text."""

    p_values: NDArray[np.float64]  # S
    sizes: NDArray[np.int64]  # S
    serials: NDArray[np.int64]  # one for each distinct text; in a subject, the most typical first

    @classmethod
    def of(cls, subjects: list[Subject], serials: NDArray[np.int64]) -> Self:
        return cls(
            np.array([subject.p_value for subject in subjects]),
            np.array([len(subject.rows) for subject in subjects], np.int64),
            serials[[row for subject in subjects for row in subject.rows]],
        )

    def members(self) -> list[NDArray[np.int64]]:
        return np.split(self.serials, np.cumsum(self.sizes))[:-1]


def search(sides: Sides, stage: Stage) -> StoredSubjects:
    trained = sides.new.tagging.model.trained
    old, new = distinct(sides.old), distinct(sides.new, without=sides.old.digests)

    def texts() -> Iterator[Content]:
        yield from openings(old, OPENING_CHARS)
        yield from openings(new, OPENING_CHARS)

    n_old, n_texts = len(old.rows), len(old.rows) + len(new.rows)
    vectors = np.zeros((n_texts, trained.parameters.n_dimensions), np.float32)
    for side, part, span in ((old, vectors[:n_old], (0, 0.4)), (new, vectors[n_old:], (0.4, 0.5))):
        context, corpus_id = side.tagging.context, side.tagging.corpus.id
        part[:] = row_vectors(context, trained, corpus_id, side.serials, stage("reading", *span))
    report = stage("looking for new subjects", 0.5, 0.98)
    is_new = np.arange(n_texts) >= n_old
    subjects = search_texts(texts, is_new, trained.pipeline.settings, vectors, report)
    return StoredSubjects.of(subjects, np.r_[old.serials, new.serials])


def search_texts(
    texts: Texts,
    is_new: NDArray[np.bool_],
    settings: Preprocessing,
    vectors: NDArray[np.float32] | None,
    report: Report = lambda fraction: None,
) -> list[Subject]:
    learned = learn_words(texts, settings, phrases=False)
    if learned is None:
        return []
    pipeline, counts, _ = learned
    wording = count_wording(pipeline, texts()) if pipeline.stored.short_texts else None
    return find_new_subjects(counts, is_new, wording, vectors, report)


def learn_words(texts: Texts, settings: Preprocessing, **changes: bool) -> Learned | None:
    """Afresh, since a model's vocabulary lacks the very words of a new subject."""
    unlimited = {"min_df": 2, "max_df": 1.0, "max_vocabulary": None}
    try:
        return learn_pipeline(texts, settings.model_copy(update=unlimited | changes))
    except Problem as problem:
        if problem.code != "unusable_corpus":
            raise
        return None  # no two texts share a word


def distinct(side: Side, without: NDArray[np.uint64] | None = None, most: int = MAX_TEXTS) -> Side:
    """Each text once. The lowest digests are a fair sample of too many."""
    digests, firsts = np.unique(side.digests, return_index=True)
    if without is not None:
        firsts = firsts[~np.isin(digests, without)]
    return Side(side.tagging, side.rows[np.sort(firsts[:most])])


def openings(side: Side, n_chars: int) -> Iterator[Content]:
    """One for each row, in order: a row that has just been erased is blank."""
    db, corpus_id, serials = side.tagging.context.db, side.tagging.corpus.id, side.serials.tolist()
    for start in range(0, len(serials), _ROWS_AT_ONCE):
        some = serials[start : start + _ROWS_AT_ONCE]
        contents = read_openings(db, corpus_id, some, n_chars)
        yield from (contents.get(serial, "") for serial in some)


def found_in(sides: Sides, *, compute_here: bool) -> StoredSubjects:
    tagging = sides.new.tagging
    with suppress(MissingBlob):
        return StoredSubjects(**read_arrays(tagging.context.db, tagging.id, sides.key))
    if not compute_here:
        job = _job_for(sides)
        raise Pending(job.id, job.progress, job.stage)
    found = search(sides, lambda *stage: lambda fraction: None)
    write_arrays(tagging.context.db.write, tagging.id, sides.key, vars(found))
    return found


def run(attempt: Attempt) -> None:
    context, asked = attempt.context, attempt.job.payload
    find_tagging = batch_tagging if asked["is_batch"] else model_tagging
    tagging = find_tagging(context, asked["id"], latest=asked["latest"])
    sides = find_sides(tagging, asked["from"], asked.get("time_zone", "UTC"))
    if not sides.obstacle:  # rows may have gone since it was queued
        write_arrays(attempt.write, tagging.id, sides.key, vars(search(sides, attempt.stage)))
    with attempt.succeed():
        pass


def _job_for(sides: Sides) -> Job:
    """The one that is under way, or else a new one. It never keeps anything from being deleted."""
    tagging = sides.new.tagging
    last = select(Job).filter_by(resource_id=sides.key).order_by(Job.id.desc()).limit(1)
    with tagging.context.db.read() as session:  # asking again should not take the write lock
        job = _under_way(session.scalar(last))
        if job and not _is_sooner_as_own(session, job):
            return job
    with tagging.context.db.write() as session:
        lock_name(session.connection(), sides.key)
        if job := _under_way(session.scalar(last)):
            if _is_sooner_as_own(session, job):
                job.key_id = current_key_id()
            return job
        if _n_waiting(session, current_key_id()) >= _MAX_WAITING:
            raise Problem(
                "overloaded", f"{_MAX_WAITING} of your searches for new subjects are waiting."
            )
        asked = {
            "id": tagging.id,
            "is_batch": tagging.id != tagging.model.id,
            "latest": tagging.latest,
            "from": sides.start and sides.start.isoformat(),
            "time_zone": sides.time_zone,
        }
        return enqueue(session, "subjects", sides.key, payload=asked)


def _is_sooner_as_own(session: Session, job: Job) -> bool:
    """Whether it waits in the line of a key that has asked for more than the caller would have."""
    return job.status == "queued" and (
        _n_waiting(session, job.key_id) > _n_waiting(session, current_key_id()) + 1
    )


def _n_waiting(session: Session, key_id: str | None) -> int:
    of_key = select(func.count(Job.id)).filter_by(kind="subjects", key_id=key_id)
    return session.scalar(of_key.where(Job.status.in_(UNFINISHED))) or 0


def _under_way(job: Job | None) -> Job | None:
    """One that has only just succeeded counts: its result came after the caller looked."""
    if job is None or (job.finished_at and now() - job.finished_at > _RETRY):
        return None
    if job.error:
        raise Problem(job.error["code"], job.error["detail"])
    if job.status == "canceled":
        raise Problem("conflict", f"Job {job.id} was canceled. Ask again soon to start another.")
    return job
