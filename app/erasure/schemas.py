from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from app.core.documents import MAX_ID_CHARS
from app.http.schemas import Reply, RequestBody, Warned


class ErasureRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"document_ids": ["T-1003"]}]})

    document_ids: list[Annotated[str, StringConstraints(max_length=MAX_ID_CHARS)] | int] = Field(
        min_length=1,
        max_length=10_000,
        description="An id stands for all of its versions, passages and answers.",
    )
    dry_run: bool = Field(False, description="Only tell what would be erased.")


class RowToErase(Reply):
    id: str
    text: str = Field(description="Its first 200 characters.")


class ErasuresReply(Warned):
    corpus_id: str
    n_documents: int = Field(description="Those that the corpus has left.")
    is_finished: bool = Field(description="Whether every model has lost what only the rows held.")
    job_id: str | None = Field(None, description="The job that is finishing it, if one is.")
    models_to_retrain: list[str] = Field([], description="Always empty: no model needs it.")


class ErasureReply(ErasuresReply):
    n_erased: int = Field(description="Rows, with each replaced version and each passage.")
    unknown_ids: list[str] = Field(description="No row has them: mistyped, or erased before.")
    documents: list[RowToErase] = Field(
        [], description="With `dry_run`, the first 50 that would go."
    )
