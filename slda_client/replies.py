"""What the service answers. The OpenAPI page describes each field.

Statuses, labels and codes are plain strings, and unknown fields are kept, so that this client
also reads the replies of later services.
"""

import datetime
from typing import Any

from slda_client._edit_replies import History as History
from slda_client._edit_replies import HistoryStep as HistoryStep
from slda_client._finding_replies import ComparedGroup as ComparedGroup
from slda_client._finding_replies import Comparison as Comparison
from slda_client._finding_replies import Control as Control
from slda_client._finding_replies import Impact as Impact
from slda_client._finding_replies import SuitableColumns as SuitableColumns
from slda_client._finding_replies import TopicDifference as TopicDifference
from slda_client._finding_replies import TopicImpact as TopicImpact
from slda_client._reply import _FromCorpus, _Reply
from slda_client._row_replies import DocumentTopic as DocumentTopic
from slda_client._row_replies import Erasure as Erasure
from slda_client._row_replies import Erasures as Erasures
from slda_client._row_replies import Rows as Rows
from slda_client._row_replies import RowToErase as RowToErase
from slda_client._row_replies import TaggedDocument as TaggedDocument
from slda_client._row_replies import TopicCount as TopicCount
from slda_client._subject_replies import NewSubject as NewSubject
from slda_client._subject_replies import NewSubjects as NewSubjects
from slda_client._subject_replies import TopicChange as TopicChange


class Problem(_Reply):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str
    field: str | None = None
    choices: list[str] | None = None


class Job(_Reply):
    id: str
    kind: str
    resource_id: str
    status: str
    progress: float
    stage: str | None
    attempt: int
    error: Problem | None
    created_at: datetime.datetime
    started_at: datetime.datetime | None
    finished_at: datetime.datetime | None


class _MadeByJob(_Reply):
    id: str
    status: str
    job_id: str | None
    error: Problem | None
    created_at: datetime.datetime


class Corpus(_MadeByJob):
    name: str | None
    version: int
    n_documents: int
    n_erased: int
    columns: list[str]
    read_as: dict[str, Any] | None
    last_read_as: dict[str, Any] | None
    last_counts: dict[str, int] | None
    warnings: list[str]


class Upload(Corpus):
    n_added: int | None
    n_replaced: int | None
    n_skipped: int | None
    n_repeated: int | None
    n_redated: int | None


class Column(_Reply):
    name: str
    role: str
    n_values: int | None
    can_group: bool


class Columns(_Reply):
    corpus_id: str
    n_dated: int
    items: list[Column]


class StoredDocument(_Reply):
    id: str
    text: str
    tokens: list[str] | None
    date: str | None
    metadata: dict[str, Any]


class DryRunRow(StoredDocument):
    cells: dict[str, Any]


class DryRun(_Reply):
    dry_run: bool
    name: str | None
    n_documents: int
    n_replaced: int
    n_skipped: int
    n_repeated: int
    n_redated: int
    read_as: dict[str, Any]
    warnings: list[str]
    rows: list[DryRunRow]


class PreviewResult(_Reply):
    id: str | None
    tokens: list[str]


class Preview(_Reply):
    results: list[PreviewResult]
    preprocessing: dict[str, Any]


class Encoder(_Reply):
    name: str
    sha256: str
    dimensions: int


class _Training(_MadeByJob):
    seed: int
    method: str
    effort: float
    embedding: str | None
    encoder: Encoder | None
    spike_share: float
    preprocessing: dict[str, Any]
    n_training_documents: int | None
    n_held_out_documents: int | None
    warnings: list[str]


class Model(_Training):
    name: str | None
    corpus_id: str | None
    corpus_version: int | None
    n_topics: int | None
    label_column: str | None
    seed_words: list[dict[str, Any]]
    base_model_id: str | None
    n_documents: int | None
    n_labelled_documents: int | None
    vocabulary_size: int | None
    boilerplate: list[str]
    parent_model_id: str | None
    lineage_id: str
    superseded: bool
    n_emptied_topics: int
    n_edits: int
    last_edit: str | None


class Measures(_Reply):
    perplexity: float | None
    coherence: float | None
    diversity: float | None
    sparsity: float
    memory_cost_reduction: float


class _Agreement(_Reply):
    n_labelled: int
    n_checked: int
    agreement: float | None
    note: str | None


class TopicAgreement(_Agreement):
    topic: int
    label: str
    precision: float | None
    confused_with: int | None


class LabelAgreement(_Agreement):
    topics: list[TopicAgreement]


class Metrics(Measures):
    model_id: str
    stored_bytes: int
    observed_spike_share: float | None
    label_agreement: LabelAgreement | None
    history: list[dict[str, Any]]
    warnings: list[str]


class Word(_Reply):
    word: str
    probability: float


class TopicWord(Word):
    log_probability: float
    lift: float


class Topic(_Reply):
    topic: int
    name: str
    theme: str | None
    hidden: bool
    empty: bool
    merged_into: int | None
    dissolved: bool
    n_words: int
    n_documents: int | None
    quotes: list[str]
    document_share: float
    mean_probability: float
    coherence: float | None
    similarity_to_base: float | None
    new_share: float | None
    drifted: bool
    words: list[TopicWord]


class Topics(_Reply):
    model_id: str
    items: list[Topic]


class Background(_Reply):
    model_id: str
    words: list[Word]


class Neighbor(_Reply):
    topic: int
    similarity: float


class MapPoint(_Reply):
    topic: int
    x: float
    y: float
    neighbors: list[Neighbor]


class TopicMap(_Reply):
    model_id: str
    topics: list[MapPoint]


class TopicProbability(_Reply):
    topic: int
    name: str
    probability: float


class Fit(_Reply):
    score: float
    low: bool


class InferResult(_Reply):
    id: str | None
    status: str
    n_tokens: int
    n_known: int
    slab_share: float | None
    fit: Fit | None
    unsure: bool | None
    topics: list[TopicProbability]
    remaining_probability: float


class Inference(_Reply):
    model_id: str
    results: list[InferResult]


class Token(_Reply):
    text: str
    start: int
    end: int
    label: str
    topic: int | None
    slab_probability: float | None


class LabelsResult(_Reply):
    id: str | None
    status: str
    topic: int | None
    tokens: list[Token]
    slab_words: list[str]
    spike_words: list[str]


class Labels(_Reply):
    model_id: str
    results: list[LabelsResult]


class Evaluation(_Reply):
    model_id: str
    perplexity: float | None
    coverage: float | None
    n_documents: int
    n_tokens: int
    n_known: int
    n_scored_tokens: int
    warnings: list[str]


class _Excerpt(_Reply):
    id: str
    text: str
    truncated: bool
    date: str | None
    metadata: dict[str, Any]
    top_topic: int
    unsure: bool | None
    n_copies: int


class RankedDocument(_Excerpt):
    probability: float


class SimilarDocument(_Excerpt):
    similarity: float


class Similar(_FromCorpus):
    status: str
    items: list[SimilarDocument]


class TrendShare(_Reply):
    topic: int | None
    theme: str | None
    count: int
    n_unsure: int | None
    document_share: float | None
    mean_probability: float | None


class TrendGroup(_Reply):
    group: str | None
    start: datetime.date | None
    n_documents: int
    n_unsure: int | None
    n_without_topic: int
    topics: list[TrendShare]


class Trends(_FromCorpus):
    by: str | None
    column: str | None
    level: str
    time_zone: str
    n_undated: int
    n_far_off: int
    n_not_assigned: int
    n_omitted: int
    items: list[TrendGroup]


class Batch(_MadeByJob):
    model_id: str
    corpus_id: str
    corpus_version: int
    warnings: list[str]


class SearchPoint(Measures):
    n_topics: int
    stability: float | None
    best_seed: int
    best_perplexity: float | None
    n_empty_topics: int
    lda: Measures | None
    topics: list[dict[str, Any]]
    warnings: list[str]


class Search(_Training):
    corpus_id: str
    corpus_version: int
    n_topics: list[int]
    compare_lda: bool
    n_seeds: int
    points: list[SearchPoint]
    recommended_n_topics: int | None
    reason: str | None


class Alias(_Reply):
    name: str
    model_id: str
    previous_model_id: str | None
    updated_at: datetime.datetime


class Key(_Reply):
    scope: str
    workspace: str
