from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from app.core.documents import Document
from app.core.errors import ProblemDetails
from app.http.schemas import Name, Reply, RequestBody
from app.jobs.tables import Status
from app.readers.options import DateOrder, ReadAs, ReadOptions

OnDuplicate = Literal["error", "skip", "replace"]

_ON_DUPLICATE = "What to do with an id that the upload or the corpus already has."
_DRY_RUN = "Read everything and report `read_as` and the first rows, but store nothing."


class UploadFields(ReadOptions):
    """The fields of a multipart upload, apart from its files."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="By default, the first file's.")
    on_duplicate_id: OnDuplicate = Field("error", description=_ON_DUPLICATE)
    dry_run: bool = Field(False, description=_DRY_RUN)


class JsonFields(RequestBody):
    """The fields of a JSON upload, apart from its documents."""

    name: Name | None = None
    date_order: DateOrder | None = ReadOptions.model_fields["date_order"]  # type: ignore[assignment]
    split_words: int | None = ReadOptions.model_fields["split_words"]  # type: ignore[assignment]
    on_duplicate_id: OnDuplicate = Field("error", description=_ON_DUPLICATE)
    dry_run: bool = Field(False, description=_DRY_RUN)


class CorpusReply(Reply):
    id: str
    name: str | None
    status: Status = Field(description="Other than `succeeded` only for an asynchronous upload.")
    job_id: str | None
    error: ProblemDetails | None
    version: int = Field(description="1 after the first upload; grows with each append.")
    n_documents: int
    columns: list[str] = Field(description="Of all uploads so far, in order.")
    read_as: ReadAs | None
    warnings: list[str]
    created_at: datetime


class UploadReply(CorpusReply):
    """The corpus, with the `status`, `job_id`, `read_as` and `warnings` of this one upload."""

    n_added: int | None = Field(None, description="Null for a queued or repeated request.")
    n_replaced: int | None = None
    n_skipped: int | None = None


class DocumentReply(Reply):
    id: str
    text: str = Field(description="For ready-made tokens, those joined by spaces.")
    tokens: list[str] | None
    date: str | None = Field(description="`2024-03-31`, or RFC 3339 if it has a time of day.")
    metadata: dict[str, Any]

    @staticmethod
    def fields_of(document: Document) -> dict[str, Any]:
        return {
            "id": document.id,
            "text": document.text if document.tokens is None else " ".join(document.tokens),
            "tokens": document.tokens,
            "date": document.date,
            "metadata": document.metadata,
        }


class DryRunRow(DocumentReply):
    cells: dict[str, Any] = Field(description="The whole row, by column.")


class DryRunReply(Reply):
    dry_run: Literal[True] = True
    name: str | None
    n_documents: int = Field(description="How many the upload would add.")
    n_replaced: int
    n_skipped: int
    read_as: ReadAs
    warnings: list[str]
    rows: list[DryRunRow] = Field(description="The first 20, or fewer if they are very long.")
