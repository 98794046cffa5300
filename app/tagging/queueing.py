"""Which versions have rows to tag, and the job that tags them for each."""

from sqlalchemy import func, select, union
from sqlalchemy.orm import InstrumentedAttribute, Session
from sqlalchemy.sql.selectable import ScalarSelect

from app.core.storage.database import Database, lock_name
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.queue import enqueue
from app.jobs.tables import UNFINISHED, Job
from app.models.tables import Alias, Batch, Model
from app.tagging.tables import TaggingPart


def queue_taggings(db: Database) -> None:
    """For batches, and for the own corpus of each version that is current or has an alias.

    Other versions tag their rows when someone reads them.
    """
    is_served = ~Model.superseded | Model.id.in_(select(Alias.model_id))
    own = select(Model.id, Model.corpus_id).where(is_served, Model.job.has(status="succeeded"))
    batches = select(Batch.model_id, Batch.corpus_id).where(Batch.job.has(status="succeeded"))
    pairs = union(own, batches).subquery()
    tagged = select(func.max(TaggingPart.last_serial)).where(
        TaggingPart.model_id == Model.id, TaggingPart.corpus_id == Corpus.id
    )
    has_appended = _of_newest_row(DocumentRow.added_in) > Model.corpus_version
    behind = (
        select(Model.workspace, Model.id, Corpus.id, Corpus.version)
        .join(pairs, pairs.c.id == Model.id)
        .join(Corpus, Corpus.id == pairs.c.corpus_id)
        .where(~Corpus.hidden, Model.corpus_id.is_distinct_from(Corpus.id) | has_appended)
        .where(_of_newest_row(DocumentRow.serial) > func.coalesce(tagged.scalar_subquery(), -1))
    )
    with db.everywhere().read() as session:
        found = session.execute(behind).all()
    for workspace, model_id, corpus_id, version in found:
        tagging_job(db.within(workspace), model_id, corpus_id, version)


def tagging_job(db: Database, model_id: str, corpus_id: str, version: int) -> Job:
    """The one under way, or else that version's. One that failed or was canceled is not repeated.

    It names no corpus or model as in use, so it keeps neither from being deleted.
    """
    pair = f"{model_id}@{corpus_id}@"
    under_way = select(Job).where(
        Job.status.in_(UNFINISHED), Job.resource_id.startswith(pair, autoescape=True)
    )
    its_own = select(Job).filter_by(resource_id=f"{pair}{version}")

    def existing(session: Session) -> Job | None:
        return session.scalar(under_way) or session.scalar(its_own)

    with db.read() as session:
        if job := existing(session):
            return job
    with db.write() as session:
        lock_name(session.connection(), f"tagging {model_id}")
        payload = {"model_id": model_id, "corpus_id": corpus_id}
        return existing(session) or enqueue(session, "tagging", f"{pair}{version}", payload=payload)


def _of_newest_row(column: InstrumentedAttribute[int]) -> ScalarSelect[int]:
    row = DocumentRow
    is_current = (row.added_in <= Corpus.version) & row.removed_in.is_(None)
    newest = select(column).where(row.corpus_id == Corpus.id, is_current)
    return newest.order_by(row.serial.desc()).limit(1).scalar_subquery()
