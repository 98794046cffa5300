from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from app.core.documents import MAX_ID_CHARS
from app.http.pagination import Page
from app.http.schemas import Name, RequestBody
from app.models.edits import Step
from app.models.tags import Sentiment

TopicNumber = Annotated[int, Field(ge=0, lt=2**31)]
DocumentIds = Annotated[
    list[Annotated[str, StringConstraints(max_length=MAX_ID_CHARS)] | int],
    Field(min_length=1, max_length=10_000),
]
Example = Annotated[str, StringConstraints(min_length=1, max_length=100_000)]


class Merge(RequestBody):
    """The first topic takes the others' documents and words. They keep their numbers, empty."""

    op: Literal["merge"]
    topics: list[TopicNumber] = Field(min_length=2, max_length=2000)
    name: Name | None = Field(None, description="By default, the first topic's.")


class Split(RequestBody):
    """The topic keeps its largest part, or that with most of its labelled rows."""

    op: Literal["split"]
    topic: TopicNumber
    n_parts: int = Field(2, ge=2, le=20)


class Dissolve(RequestBody):
    """The topic's documents go to the other topics, and its words to the background."""

    op: Literal["dissolve"]
    topic: TopicNumber


class RemoveWord(RequestBody):
    """The phrases and negations that hold the word go with it."""

    op: Literal["remove_word"]
    word: Name
    topic: TopicNumber | None = Field(None, description="Without it, the word is spike everywhere.")


class AddWord(RequestBody):
    """The word becomes one of the topic's first."""

    op: Literal["add_word"]
    word: Name
    topic: TopicNumber


class Assign(RequestBody):
    """The topic becomes these rows' only tag, and the model learns from them."""

    op: Literal["assign"]
    topic: TopicNumber
    document_ids: DocumentIds


class AddTag(RequestBody):
    """These rows get the tag, or have it confirmed, and keep their others."""

    op: Literal["tag"]
    topic: TopicNumber
    document_ids: DocumentIds


class RemoveTag(RequestBody):
    """These rows lose the tag, and keep their others. A row may be left with none."""

    op: Literal["untag"]
    topic: TopicNumber
    document_ids: DocumentIds


class SetSentiment(RequestBody):
    """These rows have the tag, with this tone."""

    op: Literal["set_sentiment"]
    topic: TopicNumber
    document_ids: DocumentIds
    sentiment: Sentiment


class AddTopic(RequestBody):
    """A new topic at the end. It gets the rows and examples, and draws the rows like them."""

    op: Literal["add_topic"]
    name: Name | None = Field(None, description="By default, a phrase from its documents.")
    document_ids: DocumentIds | None = None
    corpus_id: str | None = Field(None, description="Of `document_ids`, if not the model's.")
    examples: list[Example] | None = Field(None, min_length=1, max_length=200)
    words: list[Name] | None = Field(None, min_length=1, max_length=50)

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not (self.document_ids or self.examples or self.words):
            raise ValueError("give `document_ids`, `examples` or `words`")
        return self


class Undo(RequestBody):
    """Takes back one request, and keeps all later ones. It must be a request's only edit."""

    op: Literal["undo"]
    model_id: str = Field(description="The version that the request made.")


RowEdit = Assign | AddTag | RemoveTag | SetSentiment
Edit = Merge | Split | Dissolve | RemoveWord | AddWord | RowEdit | AddTopic | Undo


class EditsRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"edits": [{"op": "merge", "topics": [0, 1]}]}]}
    )

    edits: list[Annotated[Edit, Field(discriminator="op")]] = Field(
        min_length=1, max_length=1000, description="Made in this order: all of them, or none."
    )
    name: Name | None = Field(None, description="Of the new version. By default, its parent's.")
    corpus_id: str | None = Field(
        None, description="The rows to work on, for a model that was imported or has lost its own."
    )

    @model_validator(mode="after")
    def _undo_is_alone(self) -> Self:
        if len(self.edits) > 1 and any(isinstance(edit, Undo) for edit in self.edits):
            raise ValueError("send an `undo` in a request of its own")
        return self


class RestoreRequest(RequestBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    expected_model_id: str | None = Field(
        None, description="Restore only if this is still the current version, or else answer 409."
    )


class HistoryStep(Step):
    available: bool = Field(description="Whether `model_id` is kept, here or in a base model.")


class HistoryReply(Page[HistoryStep]):
    model_id: str
