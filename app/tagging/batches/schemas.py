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
    model_id: str = Field(description="The version whose tags it has now.")
    follows_edits: bool = Field(
        description="True if it was asked of the current version. It then moves with every edit, "
        "undo and restore. One that was asked of a superseded version stays with that."
    )
    corpus_id: str
    corpus_version: int = Field(description="When it was made. Later rows are tagged as they come.")
    created_at: datetime
