from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from app.core.documents import MAX_ID_CHARS
from app.http.schemas import Reply, RequestBody


class ErasureRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"document_ids": ["T-1003"]}]})

    document_ids: list[Annotated[str, StringConstraints(max_length=MAX_ID_CHARS)] | int] = Field(
        min_length=1,
        max_length=10_000,
        description="An id stands for all of its versions, passages and answers.",
    )


class ModelToRetrain(Reply):
    id: str = Field(description="Of its current version. The others hold the same words.")
    name: str | None
    corpus_id: str | None = Field(description="Its own, which may be another corpus.")
    aliases: list[str] = Field(description="Those that point to any of its versions.")


class ErasuresReply(Reply):
    corpus_id: str
    n_documents: int = Field(description="Those that the corpus has left.")
    models_to_retrain: list[ModelToRetrain] = Field(
        description="They learned from rows that have been erased, now or earlier. Each is listed "
        "until it is deleted."
    )
    warnings: list[str] = Field(description="What those models can still hold, and what to do.")


class ErasureReply(ErasuresReply):
    n_erased: int = Field(description="Rows, with each replaced version and each passage.")
    unknown_ids: list[str] = Field(description="No row has them: mistyped, or erased before.")
