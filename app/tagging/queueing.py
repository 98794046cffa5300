"""Which models have appended rows to tag, and the job that tags them for each."""

from sqlalchemy import func, select
from sqlalchemy.orm import InstrumentedAttribute, Session
from sqlalchemy.sql.selectable import ScalarSelect

from app.core.storage.database import Database, lock_name
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.queue import enqueue
from app.jobs.tables import UNFINISHED, Job
from app.models.aliases.tables import Alias
from app.models.tables import Model
from app.tagging.tables import AppendedPart


def queue_taggings(db: Database) -> None:
    """For models that are current or have an alias. Others tag their rows when they are read."""
    tagged = select(func.max(AppendedPart.last_serial)).where(AppendedPart.model_id == Model.id)
    behind = (
        select(Model.workspace, Model.id, Corpus.version)
        .join(Corpus, Corpus.id == Model.corpus_id)
        .where(Corpus.version > Model.corpus_version, ~Corpus.hidden)
        .where(Model.job.has(status="succeeded"))
        .where(~Model.superseded | Model.id.in_(select(Alias.model_id)))
        .where(_of_newest_row(DocumentRow.added_in) > Model.corpus_version)
        .where(_of_newest_row(DocumentRow.serial) > func.coalesce(tagged.scalar_subquery(), -1))
    )
    with db.everywhere().read() as session:
        found = session.execute(behind).all()
    for workspace, model_id, version in found:
        tagging_job(db.within(workspace), model_id, version)


def tagging_job(db: Database, model_id: str, version: int) -> Job:
    """The one under way, or else that version's. One that failed or was canceled is not repeated.

    It names no corpus or model as in use, so it keeps neither from being deleted.
    """
    with db.read() as session:
        if job := _existing(session, model_id, version):
            return job
    with db.write() as session:
        lock_name(session.connection(), f"tagging {model_id}")
        return _existing(session, model_id, version) or enqueue(
            session, "tagging", f"{model_id}@{version}", payload={"model_id": model_id}
        )


def _existing(session: Session, model_id: str, version: int) -> Job | None:
    unfinished = session.scalars(
        select(Job).where(Job.status.in_(UNFINISHED), Job.kind == "tagging")
    )
    under_way = next((job for job in unfinished if job.payload["model_id"] == model_id), None)
    return under_way or session.scalar(select(Job).filter_by(resource_id=f"{model_id}@{version}"))


def _of_newest_row(column: InstrumentedAttribute[int]) -> ScalarSelect[int]:
    row = DocumentRow
    is_current = (row.added_in <= Corpus.version) & row.removed_in.is_(None)
    newest = select(column).where(row.corpus_id == Corpus.id, is_current)
    return newest.order_by(row.serial.desc()).limit(1).scalar_subquery()
