from datetime import datetime
from typing import Annotated

from pydantic import ConfigDict, Field, field_validator

from app.core.errors import ProblemDetails
from app.encoders.identity import EncoderId
from app.http.schemas import Reply, Warned
from app.jobs.tables import Status
from app.models.schemas import Method, TagsPerRow, TrainingOptions, UsedEmbedding
from app.text.options import Preprocessing


class SearchSettings(TrainingOptions):
    n_topics: list[Annotated[int, Field(ge=1)]] = Field(
        [5, 10, 20, 40], min_length=1, max_length=30, description="The values of K to try."
    )
    compare_lda: bool = Field(False, description="Also train plain LDA at each K.")
    n_seeds: int = Field(3, ge=1, le=10, description="Trainings at each K, from `seed` upward.")

    @field_validator("n_topics")
    @classmethod
    def _ascending(cls, values: list[int]) -> list[int]:
        return sorted(set(values))


class SearchRequest(SearchSettings):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"corpus_id": "cor_demo", "n_topics": [8, 12, 16], "compare_lda": True}]
        }
    )

    corpus_id: str


class Measures(Reply):
    perplexity: float | None = Field(description="On held-out documents; lower is better.")
    coherence: float | None = Field(description="Mean NPMI of each topic's top 10 words.")
    diversity: float | None = Field(description="The share of top-25 words that are distinct.")
    sparsity: float = Field(description="The share of the topic-word matrix that is zero.")
    memory_cost_reduction: float = Field(description="Sparse storage over dense; lower is better.")


class SearchTopic(Reply):
    topic: int
    name: str
    words: list[str]
    coherence: float | None
    stability: float | None = Field(
        description="From 0 to 1: how like it its counterparts from the other seeds are."
    )


class Point(Measures, Warned):
    """One K. The measures are means over the seeds, and the topics are the best seed's."""

    n_topics: int
    stability: float | None = Field(description="The mean over all topics and pairs of seeds.")
    best_seed: int = Field(description="The one with the lowest perplexity, or else the first.")
    best_perplexity: float | None
    n_empty_topics: int
    lda: Measures | None = Field(description="Plain LDA with the first seed, for `compare_lda`.")
    topics: list[SearchTopic]


class SearchResult(Warned):
    points: list[Point] = Field([], description="By K. Each appears as soon as it is finished.")
    recommended_n_topics: int | None = Field(None, description="Null until the search succeeds.")
    reason: str | None = None
    n_training_documents: int | None = None
    n_held_out_documents: int | None = None
    encoder: EncoderId | None = Field(None, description="The one used; null for words only.")
    tags_per_row: TagsPerRow = "one"  # as in every search before there was a choice


class SearchReply(SearchResult):
    id: str
    status: Status
    job_id: str
    error: ProblemDetails | None
    corpus_id: str
    corpus_version: int
    n_topics: list[int]
    compare_lda: bool
    n_seeds: int
    seed: int
    method: Method
    effort: float
    spike_share: float
    embedding: UsedEmbedding = None
    preprocessing: Preprocessing
    created_at: datetime
