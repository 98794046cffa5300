from datetime import datetime

from pydantic import Field

from app.core.errors import ProblemDetails
from app.http.schemas import Reply
from app.jobs.tables import Kind, Status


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
