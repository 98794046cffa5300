from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from app.core.documents import Document
from app.core.errors import ProblemDetails
from app.http.pagination import Page
from app.http.schemas import Name, Reply, RequestBody, Warned
from app.jobs.tables import Status
from app.readers.options import DateOrder, ReadAs, ReadOptions

OnDuplicate = Literal["auto", "skip", "replace", "add", "error"]
OnRepeat = Literal["auto", "skip", "replace", "add_unclear", "add", "error"]

_ON_DUPLICATE = (
    "For an id that the upload or the corpus already has. `auto` skips the row if it is the same, "
    "and asks otherwise. `add` keeps both, the later under a new id."
)
_ON_REPEAT = (
    "For a row that the corpus, or an earlier file of the upload, already has. `auto` skips those "
    "that are plainly sent again, adds short answers that merely recur, and asks about the rest."
)
_REPEATED = "Rows that were already here. They were skipped, unless `add` was asked for."
_REDATED = "Replacements whose date differs from the old row's."
_SKIPPED = "For a repeated id or a repeated row."
_DRY_RUN = "Read everything and report `read_as` and the first rows, but store nothing."


class UploadFields(ReadOptions):
    """The fields of a multipart upload, apart from its files."""

    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="By default, the first file's.")
    read_like: str | None = Field(
        None, description="A corpus's id. Its columns and settings are used where they fit."
    )
    on_duplicate_id: OnDuplicate = Field("auto", description=_ON_DUPLICATE)
    on_repeated_row: OnRepeat = Field("auto", description=_ON_REPEAT)
    dry_run: bool = Field(False, description=_DRY_RUN)


class JsonFields(RequestBody):
    """The fields of a JSON upload, apart from its documents."""

    name: Name | None = None
    date_order: DateOrder | None = ReadOptions.model_fields["date_order"]  # type: ignore[assignment]
    split_words: int | None = ReadOptions.model_fields["split_words"]  # type: ignore[assignment]
    on_duplicate_id: OnDuplicate = Field("auto", description=_ON_DUPLICATE)
    on_repeated_row: OnRepeat = Field("auto", description=_ON_REPEAT)
    dry_run: bool = Field(False, description=_DRY_RUN)


class Counts(Reply):
    n_added: int | None = Field(None, description="Null, as are the other counts, for a job.")
    n_replaced: int | None = None
    n_skipped: int | None = Field(None, description=_SKIPPED)
    n_repeated: int | None = Field(None, description=_REPEATED)
    n_redated: int | None = Field(None, description=_REDATED)


class CorpusReply(Warned):
    id: str
    name: str | None
    status: Status = Field(description="Other than `succeeded` only for an asynchronous upload.")
    job_id: str | None
    error: ProblemDetails | None
    version: int = Field(description="1 after the first upload; grows with each append.")
    n_documents: int
    n_erased: int = Field(0, description="Rows that were erased, replaced ones included.")
    columns: list[str] = Field(description="Of all uploads so far, in order.")
    read_as: ReadAs | None
    last_read_as: ReadAs | None = Field(None, description="Of the latest append, if any.")
    last_counts: Counts | None = Field(None, description="Of the latest append, if any.")
    created_at: datetime


class UploadReply(Counts, CorpusReply):
    """The corpus, with the `status`, `job_id`, `read_as` and `warnings` of this one upload."""


class ColumnReply(Reply):
    name: str
    role: str = Field(description="`text`, `id`, `date` or `metadata`.")
    n_values: int | None = Field(description="Distinct metadata values in a sample of the rows.")
    can_group: bool = Field(description="It has 2 to 100 values that recur: it suits a trend.")


class ColumnsReply(Page[ColumnReply]):
    corpus_id: str
    n_dated: int = Field(description="Documents with a date. Without any, trends need a column.")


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


class DryRunReply(Warned):
    dry_run: Literal[True] = True
    name: str | None
    n_documents: int = Field(description="How many the upload would add.")
    n_replaced: int
    n_skipped: int = Field(description=_SKIPPED)
    n_repeated: int = Field(description=_REPEATED)
    n_redated: int = Field(description=_REDATED)
    read_as: ReadAs
    rows: list[DryRunRow] = Field(description="The first 20, or fewer if they are very long.")
