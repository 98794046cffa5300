"""The one error shape (RFC 9457) and the table of its codes."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from pydantic import BaseModel, Field

Code = Literal[
    "malformed_request",
    "unauthorized",
    "forbidden",
    "not_found",
    "method_not_allowed",
    "conflict",
    "not_ready",
    "in_use",
    "encoder_unavailable",
    "corpus_deleted",
    "limit_exceeded",
    "unsupported_media_type",
    "invalid_request",
    "unreadable_file",
    "ambiguous_file",
    "duplicate_id",
    "repeated_rows",
    "unusable_corpus",
    "invalid_model_file",
    "idempotency_key_reused",
    "overloaded",
    "internal_error",
    "out_of_memory",
    "attempts_exhausted",
    "database_unavailable",
    "storage_full",
    "cluster_unavailable",
    "starting",
]

CODES: Mapping[Code, tuple[int, str]] = {
    "malformed_request": (400, "The request cannot be parsed"),
    "unauthorized": (401, "An API key is needed"),
    "forbidden": (403, "Not allowed"),
    "not_found": (404, "Not found"),
    "method_not_allowed": (405, "Method not allowed"),
    "conflict": (409, "The resource has changed or is busy"),
    "not_ready": (409, "The resource has not succeeded"),
    "in_use": (409, "The resource is in use"),
    "encoder_unavailable": (409, "The sentence encoder cannot be had"),
    "corpus_deleted": (410, "The corpus is gone"),
    "limit_exceeded": (413, "A limit is exceeded"),
    "unsupported_media_type": (415, "Unsupported content type"),
    "invalid_request": (422, "The request is invalid"),
    "unreadable_file": (422, "The file cannot be read"),
    "ambiguous_file": (422, "The file can be read in more than one way"),
    "duplicate_id": (422, "A document id is repeated"),
    "repeated_rows": (422, "The corpus already has some of the rows"),
    "unusable_corpus": (422, "The corpus cannot be trained on"),
    "invalid_model_file": (422, "The model file is invalid"),
    "idempotency_key_reused": (422, "The idempotency key belongs to another request"),
    "overloaded": (429, "Too many requests"),
    "internal_error": (500, "Internal error"),
    "out_of_memory": (500, "The job ran out of memory"),
    "attempts_exhausted": (500, "The job was interrupted too often"),
    "database_unavailable": (503, "The database is unavailable"),
    "storage_full": (503, "The disk is full"),
    "cluster_unavailable": (503, "The Dask cluster is unavailable"),
    "starting": (503, "The service is starting"),
}

RETRY_AFTER_SECONDS = 1


class FieldFault(BaseModel):
    field: str
    message: str = Field(description="What is wrong with it, as a clause.")


class ProblemDetails(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str
    title: str
    status: int
    code: str = Field(description="Stable; match on this. New codes may appear.")
    detail: str = Field(description="The cause and the remedy, for people.")
    field: str | None = Field(None, description="The field that is wrong, or that settles it.")
    choices: list[str] | None = Field(None, description="Values that `field` accepts here.")
    cause: str | None = Field(None, description="`detail` without its remedy, if that is apart.")
    faults: list[FieldFault] | None = Field(None, description="The first few invalid fields.")
    limit: str | None = Field(None, description="The limit that is exceeded, as `max_topics`.")
    op: str | None = Field(None, description="The edit that cannot be made.")
    current_model_id: str | None = Field(None, description="The model's current version.")
    job_id: str | None = Field(None, description="The job to wait for before trying again.")
    unknown_ids: list[str] | None = Field(None, description="All named rows that are not there.")


class Facts(TypedDict, total=False):
    """The members of `ProblemDetails` that few problems have."""

    faults: list[dict[str, str]]
    limit: str
    op: str
    current_model_id: str | None
    job_id: str | None
    unknown_ids: list[str]


class Problem(Exception):
    """A failure that the caller can understand: `detail` names the cause and the remedy.

    Give `remedy` apart if it is for programs, such as to set `field`. Pages offer their own.
    """

    def __init__(
        self,
        code: Code,
        detail: str,
        *,
        remedy: str = "",
        field: str | None = None,
        choices: Sequence[str] | None = None,
        headers: Mapping[str, str] | None = None,
        **facts: Unpack[Facts],
    ) -> None:
        super().__init__(code, detail)
        self.code, self.facts = code, facts
        self.status, self.title = CODES[code]
        self.detail: str = printable(f"{detail} {remedy}" if remedy else detail)
        self.cause: str | None = printable(detail) if remedy else None
        self.field: str | None = printable(field)
        self.choices: list[str] | None = None if choices is None else printable([*choices])
        self.headers = dict(headers or {})
        if self.status in (429, 503):
            self.headers.setdefault("Retry-After", str(RETRY_AFTER_SECONDS))

    def __str__(self) -> str:
        return self.detail

    def details(self) -> ProblemDetails:
        own = {"type": f"urn:slda:problem:{self.code}", **printable(self.facts)}
        return ProblemDetails.model_validate(vars(self) | own)


def quoted(value: object, limit: int = 80) -> str:
    """A caller's value, short enough to repeat in a message."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def printable(value: Any) -> Any:
    """Messages repeat bad input, which may hold lone surrogates that UTF-8 cannot carry."""
    if isinstance(value, list):
        return [printable(item) for item in value]
    if isinstance(value, dict):
        return {key: printable(item) for key, item in value.items()}
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value
