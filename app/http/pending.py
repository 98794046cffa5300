"""How a GET answers while a job computes what it asks for."""

from typing import Any

from fastapi import Request, Response
from pydantic import Field

from app.core.errors import RETRY_AFTER_SECONDS
from app.http.schemas import Reply


class PendingReply(Reply):
    job_id: str
    progress: float = Field(ge=0, le=1)
    stage: str | None = Field(description="What the job is doing, or null while it waits.")


class Pending(Exception):
    """Raised anywhere under a route, it answers 202."""

    def __init__(self, job_id: str, progress: float, stage: str | None) -> None:
        super().__init__(job_id, progress, stage)
        self.reply = PendingReply(job_id=job_id, progress=progress, stage=stage)


# For a route's `responses`.
PENDING: dict[int | str, dict[str, Any]] = {
    202: {"model": PendingReply, "description": "Being computed. Ask again after `Retry-After`."}
}


async def reply_pending(request: Request, pending: Exception) -> Response:
    assert isinstance(pending, Pending)
    headers = {"Retry-After": str(RETRY_AFTER_SECONDS), "Cache-Control": "no-store"}
    return Response(pending.reply.model_dump_json(), 202, headers, "application/json")
