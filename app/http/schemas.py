"""Pieces of request and reply schemas that several resources share."""

from collections.abc import Sequence
from typing import Annotated, Any, Self, Unpack

from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    computed_field,
    model_validator,
)

from app.core.documents import MAX_ID_CHARS, Content, n_chars
from app.core.errors import Facts, Problem
from app.core.limits import Limits
from app.core.notices import Notice, WarningDetail
from app.core.validation import FailsFast

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class RequestBody(FailsFast):
    """Unknown fields are refused, and so are "5" for 5 and 1 for true."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Reply(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )


def _notice(given: Any) -> Notice:
    if isinstance(given, Notice):
        return given
    return Notice.of(WarningDetail.model_validate(given).model_dump())


class Warned(Reply):
    """A reply with warnings. It is built from notices, and read back from `warning_details`."""

    warnings: list[Annotated[Notice, PlainValidator(_notice), PlainSerializer(str, str)]] = Field(
        default=[], validation_alias=AliasChoices("warning_details", "warnings")
    )

    @computed_field(description="The same warnings, with their codes.")  # type: ignore[prop-decorator]
    @property
    def warning_details(self) -> list[WarningDetail]:
        return [WarningDetail(**each.details) for each in self.warnings]


class DocumentObject(RequestBody):
    id: Annotated[str, StringConstraints(max_length=MAX_ID_CHARS)] | int | None = Field(
        None, description="Comes back as a string."
    )
    text: str | None = None
    tokens: list[str] | None = Field(None, description="In place of `text`: skips text processing.")
    date: str | None = None
    metadata: dict[str, Any] | None = None

    @model_validator(mode="after")
    def _text_or_tokens(self) -> Self:
        if (self.text is None) == (self.tokens is None):
            raise ValueError("give either `text` or `tokens`")
        return self


DocumentInput = str | DocumentObject


class DocumentsBody(RequestBody):
    documents: list[DocumentInput] = Field(description="Each a string or an object.")

    def ids(self) -> list[str | None]:
        return [
            None if isinstance(document, str) or document.id is None else str(document.id)
            for document in self.documents
        ]

    def all_contents(self) -> list[Content]:
        """However long they are."""
        return [_content(document) for document in self.documents]

    def contents(self, limits: Limits) -> list[Content]:
        contents = self.all_contents()
        for index, content in enumerate(contents):
            check_length(content, limits, f"documents[{index}]")
        return contents


def check_length(content: Content, limits: Limits, field: str) -> None:
    length = n_chars(content)
    what = f"The length of {field}, {length:,} characters,"
    limits.check("max_document_chars", length, what, field=field)


def invalid(
    field: str, message: str, *, choices: Sequence[str] | None = None, **facts: Unpack[Facts]
) -> Problem:
    """`message` is a clause that says what is wrong with the field."""
    refusal = f"cannot {facts['op']}: " if "op" in facts else ""
    facts["faults"] = [{"field": field, "message": message}]
    detail = f"{field}: {refusal}{message}"
    return Problem("invalid_request", detail, field=field, choices=choices, **facts)


def _content(document: DocumentInput) -> Content:
    if isinstance(document, str):
        return document
    return document.tokens if document.tokens is not None else document.text or ""
