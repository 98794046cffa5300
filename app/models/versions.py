"""A lineage: a trained or imported model, and the versions that edits made of it.

One of them is current, and the others are superseded. Each is whole without the others.
"""

from collections.abc import Sequence

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.codebook.tables import Lineage, TopicRow
from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.storage.blobs import delete_blobs
from app.core.storage.database import lock_name
from app.core.storage.disk import room_to_delete
from app.jobs import queue
from app.jobs.tables import UNFINISHED, Job
from app.models.store import changing_what_is_served, find_model
from app.models.tables import Alias, Batch, Model


def lock_lineage(session: Session, reference: str) -> Model:
    """The model, once no one else can add, delete or restore a version of it."""
    model = find_model(session, reference)
    lock_name(session.connection(), f"lineage {model.lineage_id}")
    session.expunge(model)  # it may have changed during the wait
    return find_model(session, model.id, lock=True)


def queued_edit(session: Session, lineage_id: str) -> Job | None:
    """The job of the lineage's one unfinished edit, which may be running."""
    jobs = select(Job).join(Model, Model.job_id == Job.id).filter_by(lineage_id=lineage_id)
    return session.scalar(jobs.where(Job.kind == "edit", Job.status.in_(UNFINISHED)))


def require_current(session: Session, lineage_id: str, expected_id: str | None) -> None:
    """Refuses a change that was meant for another version, or that would overtake a queued edit.

    The answer is final only while the lineage is locked.
    """
    current = session.scalar(select(Lineage.current_model_id).filter_by(id=lineage_id))
    if job := queued_edit(session, lineage_id):
        raise Problem(
            "conflict",
            f"Another edit of this model is under way, so nothing changed. Wait for job {job.id}, "
            f"then try again on the version that it makes, {job.resource_id}.",
            current_model_id=current,
            job_id=job.id,
        )
    if expected_id not in (None, current):
        raise Problem(
            "conflict",
            f"The model's current version is {current}, not {quoted(expected_id)}, so nothing "
            "changed. Check the current version's history and try again on it. To branch from an "
            "older version, restore it first.",
            current_model_id=current,
        )


def make_current(session: Session, model: Model) -> None:
    session.execute(
        update(Lineage).filter_by(id=model.lineage_id).values(current_model_id=model.id)
    )
    session.expire(model, ["current_model_id"])
    versions = select(Model.id).filter_by(lineage_id=model.lineage_id)
    following = update(Batch).where(Batch.follows_edits, Batch.model_id.in_(versions))
    session.execute(following.values(model_id=model.id))


def delete_model(context: Context, reference: str, *, lineage: bool = False) -> None:
    with room_to_delete(context.db):
        for owner_id in _delete_rows(context, reference, lineage):
            delete_blobs(context.db.write, owner_id)  # After a crash, the sweep removes them.


def _delete_rows(context: Context, reference: str, lineage: bool) -> list[str]:
    """Gives the ids of the versions and batches that are gone."""
    with changing_what_is_served(context) as session:
        model = lock_lineage(session, reference)
        versions = lock_versions(session, model.lineage_id)
        deleted = [version.id for version in versions] if lineage else [model.id]
        if alias := session.scalar(select(Alias.name).where(Alias.model_id.in_(deleted)).limit(1)):
            detail = f"The alias {quoted(alias)} points to this model. Move or delete it first."
            raise Problem("in_use", detail)
        its_own = Job.resource_id.in_(deleted)
        queue.refuse_if_in_use(session, "model", Job.model_id.in_(deleted) & ~its_own)
        queue.cancel(session, its_own)
        left = [version for version in versions if version.id not in deleted]
        if left and not model.superseded:  # its parent takes over, or else the newest that is ready
            rank = {v.id: (v.id == model.parent_model_id, v.status == "succeeded") for v in left}
            make_current(session, max(left, key=lambda version: rank[version.id]))
        batches = session.scalars(select(Batch.id).where(Batch.model_id.in_(deleted))).all()
        _delete_versions(session, model.lineage_id, deleted)
    return [*deleted, *batches]


def prune(context: Context, lineage_id: str) -> None:
    """Delete the versions beyond SLDA_KEPT_VERSIONS, but not the first, nor one that is in use."""
    with context.db.write() as session:
        lock_name(session.connection(), f"lineage {lineage_id}")
        versions = lock_versions(session, lineage_id)
        old = {v.id for v in versions[context.settings.kept_versions :] if v.superseded}
        old -= {lineage_id, *(v.parent_model_id for v in versions if not v.superseded)}
        deleted = sorted(old - _in_use(session, old))
        if deleted:
            _delete_versions(session, lineage_id, deleted)
    for model_id in deleted:
        delete_blobs(context.db.write, model_id)


def _delete_versions(session: Session, lineage_id: str, ids: list[str]) -> None:
    """Topics that no other version has go too, since an erasure would not find their names."""
    session.execute(delete(Model).where(Model.id.in_(ids)))
    if left := session.scalars(select(Model.topics).filter_by(lineage_id=lineage_id)).all():
        used = {topic["id"] for topics in left for topic in topics}
        unused = delete(TopicRow).filter_by(lineage_id=lineage_id).where(TopicRow.id.not_in(used))
        session.execute(unused)
    else:
        session.execute(delete(Lineage).filter_by(id=lineage_id))


def lock_versions(session: Session, lineage_id: str) -> Sequence[Model]:
    """Newest first."""
    query = select(Model).filter_by(lineage_id=lineage_id).order_by(Model.id.desc())
    return session.scalars(query.with_for_update(of=Model)).all()


def _in_use(session: Session, ids: set[str]) -> set[str | None]:
    is_unfinished = Job.status.in_(UNFINISHED)
    uses = (
        select(Alias.model_id).where(Alias.model_id.in_(ids)),
        select(Alias.previous_model_id).where(Alias.previous_model_id.in_(ids)),
        select(Job.model_id).where(Job.model_id.in_(ids), is_unfinished),
        select(Batch.model_id).where(Batch.model_id.in_(ids)),
        select(Job.resource_id).where(Job.resource_id.in_(ids), is_unfinished),
    )
    return {model_id for query in uses for model_id in session.scalars(query)}
