from typing import Literal

from pydantic import Field

from app.analysis.exploring.schemas import FromCorpus, TrendQuery
from app.analysis.schemas import Controls, Decimal, Interval, Tested, WeightColumn
from app.analysis.shares import Level
from app.corpora.values.periods import Unit
from app.http.pagination import Page
from app.http.schemas import Reply
from app.tagging.tagging import Latest

Against = Literal["reference", "rest", "previous"]


class CompareQuery(TrendQuery):
    column: str | None = Field(
        None,
        description="Compare its values. Without it, or with the date column, compare periods.",
        examples=["channel"],
    )
    reference: str | None = Field(
        None, description="A value or a period. By default the largest group, or the first period."
    )
    against: Against = Field(
        "reference",
        description="`rest` holds each group against all the others, and `previous` each period "
        "against the one before.",
    )
    weight_column: WeightColumn = None
    control: Controls = Field([])
    decimal: Decimal = None


class ModelCompareQuery(CompareQuery):
    latest: Latest = True


class ComparedGroup(Reply):
    group: str | None = Field(description="A period, or a column's value; null for a blank one.")
    n_documents: int = Field(description="Those that have topics, and a weight.")
    effective_n: float = Field(description="How many of equal weight would tell as much.")
    too_small: bool = Field(description="Under 5 of those: it has no intervals and no tests.")


class Control(Reply):
    column: str
    kind: Literal["categories", "quantity", "periods"]


class Comparison(Tested):
    group: str | None
    n_documents: int = Field(description="The group's.")
    count: int = Field(description="Those whose top topic it is. Weights play no part.")
    mean_probability: float | None = Field(description="Weighted. Controls do not change it.")
    interval: Interval
    difference: float | None = Field(
        description="From the reference, with the controls held constant. Null for the reference."
    )
    difference_interval: Interval


class CompareReply(Page[Comparison], FromCorpus):
    column: str | None = Field(description="Null for periods.")
    by: Unit | Literal["all"] | None
    level: Level
    against: Against
    reference: str | None
    weight_column: str | None
    controls: list[Control]
    groups: list[ComparedGroup]
