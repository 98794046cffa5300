"""The options of comparisons, impact and reports."""

from collections.abc import Sequence
from typing import TypedDict

from slda_client._requests import TrendOptions


class CompareOptions(TrendOptions, total=False):
    reference: str
    against: str
    weight_column: str
    control: Sequence[str]
    decimal: str


class ImpactOptions(TypedDict, total=False):
    weight_column: str
    decimal: str
    q: str
    where: Sequence[str]
    unsure: bool
    from_: str
    to: str
    time_zone: str
    level: str
    topic: Sequence[int]
    latest: bool  # of a model only


class ReportOptions(TypedDict, total=False):
    format: str
    compare: Sequence[str]
    score: Sequence[str]
    weight_column: str
    control: Sequence[str]
    decimal: str
    title: str
    from_: str  # of a model only
    latest: bool  # likewise
