"""What callers pass in. Options that are left out take the service's defaults."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict

# A text, or {"id"?, "text" or "tokens", "date"?, "metadata"?}.
Document = str | Mapping[str, Any]
FilePath = str | PathLike[str]


class DocumentOptions(TypedDict, total=False):
    name: str
    date_order: str
    split_words: int
    on_duplicate_id: str
    on_repeated_row: str


class SheetOptions(TypedDict, total=False):
    format: str
    encoding: str
    delimiter: str
    sheet: str | int


class FileOptions(DocumentOptions, SheetOptions, total=False):
    header_row: int
    header_rows: int
    text_columns: Sequence[str]
    split_answers: bool
    strip_html: bool
    id_column: str
    date_column: str
    vocabulary: FilePath
    read_like: str


class TrainingOptions(TypedDict, total=False):
    seed: int
    method: str
    effort: float
    embedding: str | None
    spike_share: float
    tags_per_row: str
    preprocessing: Mapping[str, Any]


class ModelOptions(TrainingOptions, total=False):
    name: str
    codebook: Sequence[Mapping[str, Any]]
    label_column: str | Sequence[str] | None
    seed_words: Sequence[Mapping[str, Any]]
    base_model_id: str


class SearchOptions(TrainingOptions, total=False):
    compare_lda: bool
    n_seeds: int


class WordOptions(TypedDict, total=False):
    top_n: int
    rank: str
    relevance_weight: float
    latest: bool


class TopicChanges(TypedDict, total=False):
    name: str | None
    theme: str | None
    hidden: bool


class FilterOptions(TypedDict, total=False):
    q: str
    topic: Sequence[int]
    theme: Sequence[str]
    sentiment: str
    status: Sequence[str]
    where: Sequence[str]  # each is "column:value"
    from_: str
    to: str
    time_zone: str
    unsure: bool
    moved_since: str  # a version's id
    latest: bool


class RowOptions(FilterOptions, total=False):
    order: str
    max_chars: int
    offset_unit: str


class TrendOptions(FilterOptions, total=False):
    by: str
    column: str
    level: str


class AssignmentOptions(FilterOptions, total=False):
    format: str
    delimiter: str
    decimal: str
    layout: str
    level: str
    with_id: bool


class AliasCondition(TypedDict, total=False):
    expected_model_id: str | None


class CompareOptions(TrendOptions, total=False):
    reference: str
    against: str
    measure: str
    weight_column: str
    control: Sequence[str]
    decimal: str


class ImpactOptions(FilterOptions, total=False):
    weight_column: str
    decimal: str
    level: str


class RankingOptions(ImpactOptions, total=False):
    better: str
    feedback: bool
    by: str
    new_from: str


class PriorityOptions(RankingOptions, total=False):
    score: str


class ReportOptions(RankingOptions, total=False):
    format: str
    compare: Sequence[str]
    score: Sequence[str]
    control: Sequence[str]
    title: str
