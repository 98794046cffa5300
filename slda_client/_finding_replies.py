"""Comparisons and impact. `slda_client.replies` exports them."""

from slda_client._reply import _FromCorpus, _Reply


class _Tested(_Reply):
    topic: int | None
    name: str | None
    theme: str | None
    n_documents: int
    interval: list[float] | None
    standard_error: float | None
    p_value: float | None
    q_value: float | None


class TopicDifference(_Tested):
    group: str | None
    count: int
    mean_probability: float | None
    difference: float | None
    difference_interval: list[float] | None


class ComparedGroup(_Reply):
    group: str | None
    n_documents: int
    effective_n: float
    too_small: bool


class Control(_Reply):
    column: str
    kind: str


class Comparison(_FromCorpus):
    column: str | None
    by: str | None
    level: str
    against: str
    reference: str | None
    weight_column: str | None
    controls: list[Control]
    groups: list[ComparedGroup]
    items: list[TopicDifference]


class TopicImpact(_Tested):
    effect: float | None
    mean_score: float | None
    mean_score_interval: list[float] | None
    change_without: float | None
    change_without_interval: list[float] | None


class Impact(_FromCorpus):
    column: str
    unit: str | None
    level: str
    weight_column: str | None
    n_documents: int
    mean: float | None
    n_blank: int
    n_unreadable: int
    n_ambiguous: int
    items: list[TopicImpact]


class SuitableColumns(_FromCorpus):
    groups: list[str]
    scores: list[str]
    weights: list[str]
    others: list[str]
    has_dates: bool
    compare: list[str]
    score: list[str]
