from typing import Literal

from pydantic import Field

from app.analysis.exploring.schemas import FromCorpus, TrendQuery
from app.analysis.schemas import Controls, Decimal, Interval, Tested, WeightColumn
from app.corpora.values.periods import Unit
from app.http.pagination import Page
from app.http.schemas import Reply
from app.tagging.tags import Level

Against = Literal["reference", "rest", "previous"]
Measure = Literal["share", "probability"]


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
    measure: Measure = Field(
        "share", description="`probability` gives intervals and differences of `mean_probability`."
    )


class ComparedGroup(Reply):
    group: str | None = Field(description="A period, or a column's value; null for a blank one.")
    n_documents: int = Field(description="Its rows with the status `ok`, and a weight.")
    effective_n: float = Field(description="How many of equal weight would tell as much.")
    too_small: bool = Field(description="Under 5 of those: it has no intervals and no tests.")


class Control(Reply):
    column: str
    kind: Literal["categories", "quantity", "periods"]


class Comparison(Tested):
    group: str | None
    n_documents: int = Field(description="The group's.")
    count: int = Field(description="Those that have the tag. Weights play no part.")
    share: float | None = Field(description="The weighted share of rows that have the tag.")
    mean_probability: float | None = Field(description="The topic's weighted part of their mixes.")
    interval: Interval = Field(description="Of the `measure`, at 95%. Controls do not change it.")
    difference: float | None = Field(
        description="From the reference, with the controls held constant. Null for the reference."
    )
    difference_interval: Interval


class CompareReply(Page[Comparison], FromCorpus):
    column: str | None = Field(description="Null for periods.")
    by: Unit | Literal["all"] | None
    level: Level
    measure: Measure
    against: Against
    reference: str | None
    weight_column: str | None
    controls: list[Control]
    groups: list[ComparedGroup]
