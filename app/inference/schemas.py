from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from app.http.schemas import DocumentsBody, Reply, Warned
from app.models.analyzer import DocumentStatus
from app.models.tags import Sentiment

OffsetUnit = Annotated[
    Literal["codepoint", "utf16", "utf8"],
    Field(description="`codepoint` suits Python, `utf16` JavaScript and Java."),
]
Label = Literal["slab", "spike", "stop", "unknown", "ignored"]

_EXAMPLE = "My parcel has not arrived, and the courier lost the tracking number."


class InferRequest(DocumentsBody):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"documents": [_EXAMPLE, {"id": "q-2", "text": "I was charged twice."}]}]
        }
    )

    top_n: int = Field(5, ge=0, description="Topics per document; 0 means all.")
    offset_unit: OffsetUnit = "codepoint"


class TopicProbability(Reply):
    topic: int
    name: str
    probability: float


class Span(Reply):
    start: int
    end: int
    sentiment: Sentiment | None


class Tag(Reply):
    topic: int
    name: str
    probability: float = Field(description="That the text speaks of the topic.")
    unsure: bool = Field(description="Whether a person should check it.")
    confirmed: bool = Field(description="A person gave it, by an edit or a label.")
    sentiment: Sentiment | None = Field(description="Null if the model cannot read tone.")
    spans: list[Span] = Field(description="The passages that earned it, in order.")
    evidence: list[str] = Field(description="The slab words in those that speak most for it.")


class Fit(Reply):
    score: float = Field(description="Its rank, from 0 to 1, among held-out texts of like length.")
    low: bool = Field(description="In the lowest 5%: probably no topic fits.")


class InferResult(Reply):
    id: str | None
    status: DocumentStatus = Field(description="Only `ok` has tags. `off_topic` has a mix too.")
    n_tokens: int = Field(description="Words, apart from stop words and ignored text.")
    n_known: int = Field(description="Those of them in the model's vocabulary.")
    slab_share: float | None = Field(description="The share of known words that carry a topic.")
    fit: Fit | None = Field(description="Null if the model is too small to tell.")
    tags: list[Tag] = Field(description="What the text speaks of, strongest first.")
    top_topic: int | None = Field(description="The first of `tags`.")
    unsure: bool | None = Field(description="Whether any tag is. Null without tags.")
    topics: list[TopicProbability] = Field(description="Its mix, in falling order.")
    remaining_probability: float = Field(description="What `topics` leaves of 1.")


class InferReply(Reply):
    model_id: str
    results: list[InferResult]


class LabelsRequest(DocumentsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"documents": [_EXAMPLE]}]})

    topic: int | None = Field(
        None, ge=0, description="Label under this topic. Without it, each word takes its best."
    )
    offset_unit: OffsetUnit = "codepoint"


class LabelledToken(Reply):
    text: str
    start: int
    end: int
    label: Label
    topic: int | None = Field(description="The topic asked for, or else a slab word's own.")
    slab_probability: float | None = Field(description="Null unless the label is slab or spike.")


class LabelsResult(Reply):
    id: str | None
    status: DocumentStatus
    topic: int | None = Field(description="The topic asked for.")
    tags: list[Tag] = Field(description="As `/infer` gives them.")
    tokens: list[LabelledToken]
    slab_words: list[str] = Field(description="Each word once, as first written.")
    spike_words: list[str]


class LabelsReply(Reply):
    model_id: str
    results: list[LabelsResult]


class EvaluateRequest(DocumentsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"documents": [_EXAMPLE]}]})


class EvaluateReply(Warned):
    model_id: str
    perplexity: float | None = Field(description="Of half of each document, given the other half.")
    coverage: float | None = Field(description="The share of words that the model knows.")
    n_documents: int
    n_tokens: int
    n_known: int
    n_scored_tokens: int
