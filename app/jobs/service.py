from sqlalchemy import select

from app.core.context import Context
from app.core.errors import Problem
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.http.pagination import Page, PageRequest, paginate
from app.jobs import queue
from app.jobs.schemas import JobReply
from app.jobs.tables import Job, Kind, Status


def list_jobs(
    context: Context, paging: PageRequest, status: Status | None, kind: Kind | None
) -> Page[JobReply]:
    query = select(Job)
    if status:
        query = query.where(Job.status == status)
    if kind:
        query = query.where(Job.kind == kind)
    with context.db.read() as session:
        return paginate(session, query, Job.id, paging, JobReply.model_validate)


def get_job(context: Context, job_id: str) -> JobReply:
    with context.db.read() as session:
        return JobReply.model_validate(find(session, Job, job_id))


def cancel_job(context: Context, job_id: str) -> JobReply:
    with room_to_delete(context.db), context.db.write() as session:
        queue.cancel(session, Job.id == job_id)
        job = find(session, Job, job_id)
        if job.status != "canceled":
            raise Problem("conflict", f"Job {job_id} has already {job.status}.")
        return JobReply.model_validate(job)
