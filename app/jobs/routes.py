"""The routes that show and cancel jobs."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import select

from app.core.errors import Problem, ProblemDetails
from app.core.storage.database import find
from app.core.storage.disk import room_to_delete
from app.http.pagination import Page, Paging, paginate
from app.http.routing import Ctx, api_router
from app.http.schemas import Reply
from app.jobs import queue
from app.jobs.tables import Job, Kind, Status

router = api_router("Jobs")


class JobReply(Reply):
    id: str
    kind: Kind
    resource_id: str = Field(description="The corpus, model, batch or search that it makes.")
    status: Status
    progress: float = Field(ge=0, le=1)
    stage: str | None = Field(description="What it is doing, in words for people.")
    attempt: int = Field(description="How often a worker has taken it.")
    error: ProblemDetails | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@router.get("/jobs")
def list_jobs(
    context: Ctx, paging: Paging, status: Status | None = None, kind: Kind | None = None
) -> Page[JobReply]:
    """Newest first."""
    query = select(Job)
    if status:
        query = query.where(Job.status == status)
    if kind:
        query = query.where(Job.kind == kind)
    with context.db.read() as session:
        return paginate(session, query, Job.id, paging, JobReply.model_validate)


@router.get("/jobs/{job_id}")
def get_job(context: Ctx, job_id: str) -> JobReply:
    with context.db.read() as session:
        return JobReply.model_validate(find(session, Job, job_id))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(context: Ctx, job_id: str) -> JobReply:
    """Stops a queued or running job. One that has succeeded or failed gets 409."""
    with room_to_delete(context.db), context.db.write() as session:
        queue.cancel(session, Job.id == job_id)
        job = find(session, Job, job_id)
        if job.status != "canceled":
            raise Problem("conflict", f"Job {job_id} has already {job.status}.")
        return JobReply.model_validate(job)
