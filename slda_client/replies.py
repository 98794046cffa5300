"""What the service answers. Its page `/docs` describes each field.

Statuses, labels and codes are plain strings, and unknown fields are kept, so that this client
also reads the replies of later services. `make types` writes this file, so do not edit it.
"""

from __future__ import annotations

from datetime import date as date_aliased
from typing import Any

from pydantic import AwareDatetime

from slda_client._reply import _Reply


class AlertPeriod(_Reply):
    period: str
    n_documents: int
    expected: float
    p_value: float


class Alias(_Reply):
    name: str
    model_id: str
    previous_model_id: str | None
    updated_at: AwareDatetime


class Cause(_Reply):
    column: str
    group: str
    grew: bool


class Column(_Reply):
    name: str
    role: str
    n_values: int | None
    can_group: bool


class Columns(_Reply):
    items: list[Column]
    next_cursor: str | None
    corpus_id: str
    n_dated: int


class ComparedGroup(_Reply):
    group: str | None
    n_documents: int
    effective_n: float
    too_small: bool


class TopicDifference(_Reply):
    topic: int | None
    name: str | None
    theme: str | None
    standard_error: float | None
    p_value: float | None
    q_value: float | None
    clear: bool
    group: str | None
    n_documents: int
    count: int
    share: float | None
    mean_probability: float | None
    interval: list[float] | None
    difference: float | None
    difference_interval: list[float] | None
    obvious: bool


class Control(_Reply):
    column: str
    kind: str


class Delivery(_Reply):
    status: str
    n_attempts: int
    last_attempt_at: AwareDatetime | None
    status_code: int | None
    error: str | None
    next_attempt_at: AwareDatetime | None


class StoredDocument(_Reply):
    id: str
    text: str
    tokens: list[str] | None
    date: str | None
    metadata: dict[str, Any]


class DryRunRow(StoredDocument):
    cells: dict[str, Any]


class Encoder(_Reply):
    name: str
    sha256: str
    dimensions: int


class FieldFault(_Reply):
    field: str
    message: str


class Fit(_Reply):
    score: float
    low: bool


class HistoryStep(_Reply):
    op: str
    description: str
    model_id: str
    parent_model_id: str
    created_at: AwareDatetime
    topic: int | None
    topics: list[int] | None
    n_parts: int | None
    word: str | None
    words: list[str] | None
    name: str | None
    previous_name: str | None
    sentiment: str | None
    n_documents: int | None
    n_examples: int | None
    undoes: str | None
    available: bool


class Key(_Reply):
    scope: str
    workspace: str


class Token(_Reply):
    text: str
    start: int
    end: int
    label: str
    topic: int | None
    slab_probability: float | None


class Link(_Reply):
    n_documents: int
    mean_score: float | None
    effect: float | None
    interval: list[float] | None
    change_without: float | None
    q_value: float | None
    clear: bool


class Measures(_Reply):
    perplexity: float | None
    coherence: float | None
    diversity: float | None
    sparsity: float
    memory_cost_reduction: float


class Movement(_Reply):
    n_old: int
    n_new: int
    old_share: float
    new_share: float
    q_value: float | None
    clear: bool
    cause: Cause | None


class Neighbor(_Reply):
    topic: int
    similarity: float


class NewSubject(_Reply):
    name: str
    words: list[str]
    quotes: list[str]
    n_documents: int
    document_share: float
    document_ids: list[str]
    p_value: float
    nearest_topic: int | None
    nearest_topic_name: str | None
    is_a_topic: bool


class Period(_Reply):
    group: str
    start: date_aliased
    n_documents: int


class PreviewResult(_Reply):
    id: str | None
    tokens: list[str]


class Priority(_Reply):
    topic: int | None
    name: str | None
    theme: str | None
    sentiment: str | None
    count: int
    share: float
    cost: float | None
    impact: Link | None
    movement: Movement | None
    counts: list[int]
    shares: list[float | None]
    quotes: list[str]
    phrases: list[str]
    aside: str | None


class Problem(_Reply):
    type: str
    title: str
    status: int
    code: str
    detail: str
    field: str | None = None
    choices: list[str] | None = None
    cause: str | None = None
    faults: list[FieldFault] | None = None
    limit: str | None = None
    op: str | None = None
    current_model_id: str | None = None
    job_id: str | None = None
    unknown_ids: list[str] | None = None


class RowToErase(_Reply):
    id: str
    text: str


class Score(_Reply):
    column: str
    unit: str | None
    mean: float
    n_documents: int
    better: str | None


class Sentiments(_Reply):
    positive: int
    negative: int
    neutral: int
    mixed: int


class Span(_Reply):
    start: int
    end: int
    sentiment: str | None


class Surge(_Reply):
    day: date_aliased
    n_documents: int
    usual: float
    cause: Cause | None


class Tag(_Reply):
    topic: int
    name: str
    probability: float
    unsure: bool
    confirmed: bool
    sentiment: str | None
    spans: list[Span]
    evidence: list[str]


class ThemeCount(_Reply):
    theme: str | None
    count: int


class ThemeSize(_Reply):
    theme: str | None
    n_documents: int
    document_share: float
    n_unsure: int
    sentiments: Sentiments | None
    topics: list[int]


class TopicAgreement(_Reply):
    n_labelled: int
    n_checked: int
    agreement: float | None
    kappa: float | None
    note: str | None
    topic: int
    label: str
    precision: float | None
    confused_with: int | None


class TopicChange(_Reply):
    topic: int
    name: str
    n_old: int
    n_new: int
    n_in_new_subjects: int
    old_share: float
    new_share: float
    difference: float
    difference_interval: list[Any]
    p_value: float
    q_value: float


class TopicCount(_Reply):
    topic: int
    count: int


class TopicImpact(_Reply):
    topic: int | None
    name: str | None
    theme: str | None
    standard_error: float | None
    p_value: float | None
    q_value: float | None
    clear: bool
    n_documents: int
    effect: float | None
    interval: list[float] | None
    mean_score: float | None
    mean_score_interval: list[float] | None
    change_without: float | None
    change_without_interval: list[float] | None


class TopicProbability(_Reply):
    topic: int
    name: str
    probability: float


class TrendShare(_Reply):
    topic: int | None
    theme: str | None
    count: int
    n_unsure: int
    document_share: float | None
    mean_probability: float | None


class WarningDetail(_Reply):
    code: str
    message: str


class Word(_Reply):
    word: str
    probability: float


class Warned(_Reply):
    warnings: list[str]
    warning_details: list[WarningDetail]


class OfTaggedRows(_Reply):
    warnings: list[str]
    warning_details: list[WarningDetail]
    model_id: str
    corpus_id: str


class ListedDocument(_Reply):
    id: str
    text: str
    truncated: bool
    date: str | None
    metadata: dict[str, Any]
    top_topic: int | None
    unsure: bool | None
    n_copies: int


class Alert(_Reply):
    period: str
    n_documents: int
    expected: float
    p_value: float
    id: str
    watch_id: str
    model_id: str
    corpus_id: str
    kind: str
    topic: int | None
    name: str
    column: str | None
    group: str | None
    periods: list[AlertPeriod]
    ongoing: bool
    quotes: list[str]
    delivery: Delivery | None
    created_at: AwareDatetime
    updated_at: AwareDatetime


class Background(_Reply):
    model_id: str
    words: list[Word]


class Batch(OfTaggedRows):
    id: str
    status: str
    job_id: str
    error: Problem | None
    follows_edits: bool
    corpus_version: int
    created_at: AwareDatetime


class Codebook(Warned):
    codebook: list[dict[str, Any]]


class Comparison(OfTaggedRows):
    items: list[TopicDifference]
    next_cursor: str | None
    column: str | None
    by: str | None
    level: str
    measure: str
    against: str
    reference: str | None
    weight_column: str | None
    controls: list[Control]
    groups: list[ComparedGroup]


class Corpus(Warned):
    id: str
    name: str | None
    status: str
    job_id: str | None
    error: Problem | None
    version: int
    n_documents: int
    n_erased: int
    columns: list[str]
    read_as: dict[str, Any] | None
    last_read_as: dict[str, Any] | None
    last_counts: dict[str, Any] | None
    created_at: AwareDatetime


class DryRun(Warned):
    dry_run: bool
    name: str | None
    n_documents: int
    n_replaced: int
    n_skipped: int
    n_repeated: int
    n_redated: int
    read_as: dict[str, Any]
    rows: list[DryRunRow]


class Erasures(Warned):
    corpus_id: str
    n_documents: int
    is_finished: bool
    job_id: str | None
    models_to_retrain: list[str]


class Evaluation(Warned):
    model_id: str
    perplexity: float | None
    coverage: float | None
    n_documents: int
    n_tokens: int
    n_known: int
    n_scored_tokens: int


class History(_Reply):
    items: list[HistoryStep]
    next_cursor: str | None
    model_id: str


class Impact(OfTaggedRows):
    items: list[TopicImpact]
    next_cursor: str | None
    column: str
    unit: str | None
    level: str
    weight_column: str | None
    n_documents: int
    mean: float | None
    better: str | None
    n_blank: int
    n_unreadable: int
    n_ambiguous: int


class InferResult(_Reply):
    id: str | None
    status: str
    n_tokens: int
    n_known: int
    slab_share: float | None
    fit: Fit | None
    tags: list[Tag]
    top_topic: int | None
    unsure: bool | None
    topics: list[TopicProbability]
    remaining_probability: float


class Job(_Reply):
    id: str
    kind: str
    resource_id: str
    status: str
    progress: float
    stage: str | None
    attempt: int
    error: Problem | None
    created_at: AwareDatetime
    started_at: AwareDatetime | None
    finished_at: AwareDatetime | None


class LabelAgreement(_Reply):
    n_labelled: int
    n_checked: int
    agreement: float | None
    kappa: float | None
    note: str | None
    topics: list[TopicAgreement]


class LabelsResult(_Reply):
    id: str | None
    status: str
    topic: int | None
    tags: list[Tag]
    tokens: list[Token]
    slab_words: list[str]
    spike_words: list[str]


class MapPoint(_Reply):
    topic: int
    x: float
    y: float
    neighbors: list[Neighbor]


class TopicMap(_Reply):
    model_id: str
    topics: list[MapPoint]


class Metrics(Warned):
    perplexity: float | None
    sparsity: float
    memory_cost_reduction: float
    coherence: float | None
    diversity: float | None
    observed_spike_share: float | None
    label_agreement: LabelAgreement | None
    history: list[dict[str, Any]]
    model_id: str
    stored_bytes: int


class Model(Warned):
    n_documents: int | None
    n_training_documents: int | None
    n_held_out_documents: int | None
    n_labelled_documents: int | None
    vocabulary_size: int | None
    encoder: Encoder | None
    boilerplate: list[str]
    n_edits: int
    last_edit: str | None
    id: str
    name: str | None
    status: str
    job_id: str | None
    error: Problem | None
    corpus_id: str | None
    corpus_version: int | None
    n_topics: int | None
    seed: int
    method: str
    effort: float
    spike_share: float
    embedding: str | None
    tags_per_row: str
    preprocessing: dict[str, Any]
    codebook: list[dict[str, Any]]
    label_column: str | list[str] | None
    seed_words: list[dict[str, Any]]
    base_model_id: str | None
    n_emptied_topics: int
    parent_model_id: str | None
    lineage_id: str
    superseded: bool
    current_model_id: str
    created_at: AwareDatetime


class NewSubjects(OfTaggedRows):
    compared: bool
    start: date_aliased | None
    n_old: int
    n_new: int
    items: list[NewSubject]
    rising: list[TopicChange]
    falling: list[TopicChange]


class SearchPoint(Warned):
    perplexity: float | None
    coherence: float | None
    diversity: float | None
    sparsity: float
    memory_cost_reduction: float
    n_topics: int
    stability: float | None
    best_seed: int
    best_perplexity: float | None
    n_empty_topics: int
    lda: Measures | None
    topics: list[dict[str, Any]]


class Preview(_Reply):
    results: list[PreviewResult]
    preprocessing: dict[str, Any]


class Priorities(OfTaggedRows):
    basis: str
    level: str
    n_documents: int
    n_complaining: int
    n_praising: int
    score: Score | None
    weight_column: str | None
    by: str | None
    periods: list[Period]
    surges: list[Surge]
    new_from: date_aliased | None
    complaints: list[Priority]
    praise: list[Priority]
    topics: list[Priority]


class RankedDocument(ListedDocument):
    tags: list[Tag]
    probability: float
    passage: str | None


class Search(Warned):
    points: list[SearchPoint]
    recommended_n_topics: int | None
    reason: str | None
    n_training_documents: int | None
    n_held_out_documents: int | None
    encoder: Encoder | None
    tags_per_row: str
    id: str
    status: str
    job_id: str
    error: Problem | None
    corpus_id: str
    corpus_version: int
    n_topics: list[int]
    compare_lda: bool
    n_seeds: int
    seed: int
    method: str
    effort: float
    spike_share: float
    embedding: str | None
    preprocessing: dict[str, Any]
    created_at: AwareDatetime


class SimilarDocument(ListedDocument):
    tags: list[Tag]
    similarity: float


class Similar(OfTaggedRows):
    items: list[SimilarDocument]
    next_cursor: str | None
    status: str


class SuitableColumns(OfTaggedRows):
    groups: list[str]
    scores: list[str]
    weights: list[str]
    others: list[str]
    has_dates: bool
    compare: list[str]
    score: list[str]


class TaggedDocument(ListedDocument):
    tags: list[Tag]
    status: str
    probability: float | None
    confirmed: bool
    topics: list[TopicProbability]
    evidence: list[str]
    previous_topics: list[int] | None


class TopicWord(Word):
    log_probability: float
    lift: float


class TrendGroup(_Reply):
    group: str | None
    start: date_aliased | None
    n_documents: int
    n_unsure: int
    n_off_topic: int
    n_without_topic: int
    topics: list[TrendShare]


class Trends(OfTaggedRows):
    items: list[TrendGroup]
    next_cursor: str | None
    by: str | None
    time_zone: str
    column: str | None
    level: str
    n_undated: int
    n_far_off: int
    n_not_assigned: int
    n_omitted: int


class Upload(Corpus):
    n_added: int | None
    n_replaced: int | None
    n_skipped: int | None
    n_repeated: int | None
    n_redated: int | None


class Watch(Warned):
    id: str
    alias: str | None
    model_id: str | None
    corpus_id: str
    period: str
    column: str | None
    time_zone: str
    webhook_url: str | None
    webhook_secret: str | None
    up_to_date: bool
    checked_at: AwareDatetime | None
    created_at: AwareDatetime


class Erasure(Erasures):
    n_erased: int
    unknown_ids: list[str]
    documents: list[RowToErase]


class Inference(_Reply):
    model_id: str
    results: list[InferResult]


class Labels(_Reply):
    model_id: str
    results: list[LabelsResult]


class Rows(OfTaggedRows):
    items: list[TaggedDocument]
    next_cursor: str | None
    n_matching: int
    n_matching_any_topic: int
    topic_counts: list[TopicCount]
    theme_counts: list[ThemeCount]
    n_off_topic: int
    n_without_topic: int


class Topic(_Reply):
    topic: int
    id: int
    name: str
    named_by: str
    theme: str | None
    hidden: bool
    empty: bool
    merged_into: int | None
    dissolved: bool
    n_words: int
    n_documents: int | None
    n_unsure: int | None
    sentiments: Sentiments | None
    quotes: list[str]
    document_share: float
    mean_probability: float
    coherence: float | None
    similarity_to_base: float | None
    new_share: float | None
    drifted: bool
    words: list[TopicWord]


class TopicOfModel(Topic):
    model_id: str


class Topics(_Reply):
    items: list[Topic]
    next_cursor: str | None
    model_id: str
    tags_per_row: str
    n_documents: int | None
    n_unsure: int | None
    n_off_topic: int | None
    n_without_topic: int | None
    n_not_assigned: int | None
    tagging_job_id: str | None
    themes: list[ThemeSize] | None
