"""When a watch is checked: once rows are tagged, and after an edit or an erasure."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.core.storage.columns import now
from app.core.storage.database import Database, lock_name
from app.corpora.rows import in_version
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.queue import enqueue
from app.jobs.tables import UNFINISHED, Job
from app.models.tables import Model
from app.tagging.job import tagging_job
from app.tagging.tables import TaggingPart
from app.watches.tables import Watch

_AFTER_A_FAILURE = timedelta(minutes=1)


def queue_checks(db: Database) -> None:
    has_changed = (Model.id != Watch.checked_model_id) | (Corpus.n_erased != Watch.n_erased)
    behind = (
        select(Watch, Model, Corpus, has_changed)
        .join_from(Watch, Model, Model.id == Watch.model_id)
        .join(Corpus, Corpus.id == Model.corpus_id)
        .where(~Corpus.hidden, has_changed | (Corpus.version > Watch.corpus_version))
    )
    with db.everywhere().read() as session:
        free = [
            (watch, model, corpus, tagged_version(session, model, corpus) + is_changed)
            for watch, model, corpus, is_changed in session.execute(behind).all()
            if _is_free(session, watch.id)
        ]
    for watch, model, corpus, reach in free:
        own = db.within(watch.workspace)
        lacks_tags = corpus.id == watch.corpus_id and reach <= watch.corpus_version
        if (
            lacks_tags
            and tagging_job(own, model.id, corpus.id, corpus.version).status in UNFINISHED
        ):
            continue
        with own.write() as session:
            lock_name(session.connection(), f"watch {watch.id}")
            if _is_free(session, watch.id):
                # A tagging that failed is not repeated, so the check takes its place.
                enqueue(session, "watch", watch.id, payload={"lacks_tags": lacks_tags})


def last_check(session: Session, watch_id: str) -> Job | None:
    jobs = select(Job).filter_by(resource_id=watch_id)
    return session.scalar(jobs.order_by(Job.id.desc()).limit(1))


def tagged_version(session: Session, model: Model, corpus: Corpus) -> int:
    """The newest version of the corpus whose rows all have tags.

    Half an upload will not do: in a file that is out of order, earlier days would seem quiet.
    """
    row, part = DocumentRow, TaggingPart
    tagged = select(func.max(part.last_serial)).filter_by(model_id=model.id, corpus_id=corpus.id)
    if (last := session.scalar(tagged)) is None:
        last = last_serial(session, corpus.id, model.corpus_version or 0)
    waiting = select(row.added_in).where(in_version(corpus.id, corpus.version), row.serial > last)
    first = session.scalar(waiting.order_by(row.serial).limit(1))
    return corpus.version if first is None else first - 1


def last_serial(session: Session, corpus_id: str, version: int) -> int:
    row = DocumentRow
    rows = select(row.serial).where(row.corpus_id == corpus_id, row.added_in <= version)
    return session.scalars(rows.order_by(row.serial.desc()).limit(1)).first() or 0


def _is_free(session: Session, watch_id: str) -> bool:
    if (job := last_check(session, watch_id)) is None or job.status == "succeeded":
        return True
    return job.status not in UNFINISHED and now() - (job.finished_at or now()) > _AFTER_A_FAILURE
