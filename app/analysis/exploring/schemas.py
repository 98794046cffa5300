from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.corpora.values.periods import Unit
from app.http.delimited import DecimalMark, DelimiterName
from app.http.pagination import Page
from app.http.schemas import Reply, RequestBody, Warned
from app.inference.schemas import TopicProbability
from app.models.analyzer import DocumentStatus
from app.tagging.filters import RowFilter
from app.tagging.tagging import Latest

EXCERPT_CHARS = 1_000
ExcerptChars = Annotated[
    int, Field(ge=0, le=10_000, description="Longer texts are cut, and marked `truncated`.")
]

Order = Literal["probability", "uncertain", "date"]


class _Opening(Reply):
    id: str
    text: str
    truncated: bool = Field(description="The whole text is among the corpus's documents.")
    date: str | None
    metadata: dict[str, Any]
    tags: list[int] = Field(description="The topics that it counts for, strongest first.")
    top_topic: int | None = Field(description="The first of `tags`.")
    unsure: bool | None = Field(description="Whether it has a tag to check, as `/infer` says.")


class Excerpt(_Opening):
    n_copies: int = Field(description="The rows that have this text. This is the first of them.")


class RankedDocument(Excerpt):
    probability: float = Field(description="Of the topic that was asked for.")


class SimilarDocument(Excerpt):
    similarity: float = Field(description="From 0 to 1, mostly by topics and partly by words.")


class FromCorpus(Warned):
    model_id: str
    corpus_id: str


class RankedReply(Page[RankedDocument], FromCorpus):
    topic: int
    n_documents: int = Field(description="On all pages: distinct texts with 1% of it or more.")
    count: int = Field(description="Rows that have its tag, as in trends.")
    document_share: float | None = Field(description="`count` over the rows with status `ok`.")


class SimilarRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "I was charged twice.", "top_n": 5}]}
    )

    text: str | None = None
    tokens: list[str] | None = Field(None, description="In place of `text`: skips text processing.")
    document_id: str | int | None = Field(None, description="In the model's corpus.")
    top_n: int = Field(10, ge=1, le=1000)
    max_chars: ExcerptChars = EXCERPT_CHARS
    latest: Latest = True

    @model_validator(mode="after")
    def _one_query(self) -> Self:
        if [self.text, self.tokens, self.document_id].count(None) != 2:
            raise ValueError("give exactly one of `text`, `tokens` and `document_id`")
        return self


class SimilarReply(Page[SimilarDocument], FromCorpus):
    status: DocumentStatus = Field(description="Of the query. Unless `ok`, there are no items.")


class RowsQuery(RowFilter):
    order: Order = Field(
        "probability",
        description="`probability` is surest first, and `date` newest first. `uncertain` is the "
        "queue to review: least sure first, each text once, and none that a person has settled.",
    )
    max_chars: ExcerptChars = EXCERPT_CHARS
    limit: int = Field(100, ge=1, le=1000, description="A page of large rows may hold fewer.")
    cursor: str | None = Field(None, description="The last page's `next_cursor`.")


class TaggedDocument(_Opening):
    status: DocumentStatus = Field(description="Unless `ok`, it has no topics.")
    probability: float | None = Field(description="Of `top_topic`.")
    confirmed: bool = Field(description="A person gave this text its topic, by an edit or a label.")
    topics: list[TopicProbability] = Field(description="Up to 5 of 1% or more, likeliest first.")
    evidence: list[str] = Field(description="The words that speak most for `top_topic`.")
    previous_topics: list[int] | None = Field(
        description="Its tags in the version `moved_since`, by that version's numbers."
    )
    n_copies: int = Field(description="The corpus's rows that have this text, this one included.")


class TopicCount(Reply):
    topic: int
    count: int


class RowsReply(Page[TaggedDocument], FromCorpus):
    n_matching: int = Field(description="On all pages.")
    n_matching_any_topic: int = Field(description="The matches, as if `topic` had not been given.")
    topic_counts: list[TopicCount] = Field(description="Those by their tags, largest first.")
    n_without_topic: int = Field(description="Those of them that are empty or have no known word.")


class TrendQuery(RowFilter):
    by: Unit | Literal["auto"] | Literal["all"] | None = Field(
        None,
        description="`month` by default. `auto` is the finest unit that the dates fill with at "
        "most 60 periods. `all` is one group of all documents, dated or not.",
    )
    column: str | None = Field(None, description="Group by this metadata column, not by date.")
    level: Literal["topic", "theme"] = "topic"
    topic: list[int] = Field([], description="List only these topics, or their themes.")
    format: Literal["json", "csv"] = "json"
    delimiter: DelimiterName = Field("comma", description="For CSV.")
    decimal: DecimalMark = None


class TrendShare(Reply):
    topic: int | None = Field(description="Null for `level=theme`.")
    theme: str | None = Field(description="For `level=theme`, null gathers topics without one.")
    count: int = Field(description="Rows that have its tag, or any tag of this theme.")
    n_unsure: int = Field(description="Those of `count` whose tag is unsure.")
    document_share: float | None = Field(description="`count` over the group's `n_documents`.")
    mean_probability: float | None = Field(
        description="A document's topics under 1% are not stored, so their part is an estimate."
    )


class TrendGroup(Reply):
    group: str | None = Field(description="A period, or a column's value; null for a blank one.")
    start: date | None = Field(description="A period's first day.")
    n_documents: int = Field(description="Its rows with the status `ok`.")
    n_unsure: int = Field(description="Those of `n_documents` that have an unsure tag.")
    n_without_topic: int = Field(description="Those that are empty or have no known word.")
    topics: list[TrendShare]


class TrendsReply(Page[TrendGroup], FromCorpus):
    by: Unit | Literal["all"] | None
    time_zone: str
    column: str | None
    level: Literal["topic", "theme"]
    n_undated: int = Field(description="Documents left out for want of a date.")
    n_far_off: int = Field(description="Documents left out for a date far from all the others.")
    n_not_assigned: int = Field(description="Rows that still wait to be tagged.")
    n_omitted: int = Field(description="Documents left out because their column's value is rare.")
