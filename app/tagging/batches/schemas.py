from datetime import datetime

from pydantic import ConfigDict, Field

from app.core.errors import ProblemDetails
from app.http.schemas import RequestBody, Warned
from app.jobs.tables import Status


class BatchRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"corpus_id": "cor_demo"}]})

    corpus_id: str


class BatchReply(Warned):
    id: str
    status: Status
    job_id: str
    error: ProblemDetails | None
    model_id: str
    corpus_id: str
    corpus_version: int = Field(description="Rows that come after it are `not_assigned`.")
    created_at: datetime
