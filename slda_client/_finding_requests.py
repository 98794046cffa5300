"""The options of comparisons, impact and reports."""

from collections.abc import Sequence
from typing import TypedDict

from slda_client._requests import FilterOptions, TrendOptions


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


class ReportOptions(TypedDict, total=False):
    format: str
    compare: Sequence[str]
    score: Sequence[str]
    weight_column: str
    control: Sequence[str]
    decimal: str
    title: str
    time_zone: str
    from_: str
    latest: bool
