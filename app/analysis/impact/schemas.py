from typing import Literal

from pydantic import Field

from app.analysis.exploring.schemas import FromCorpus
from app.analysis.schemas import Decimal, Interval, Tested, WeightColumn
from app.analysis.shares import Level
from app.http.delimited import DelimiterName
from app.http.pagination import Page
from app.tagging.filters import RowFilter
from app.tagging.tagging import Latest


class ImpactQuery(RowFilter):
    column: str = Field(
        description="Of numbers, such as `4`, `4,5`, `4/5` or `9 - very likely`.",
        examples=["satisfaction"],
    )
    weight_column: WeightColumn = None
    decimal: Decimal = None
    level: Level = "topic"
    topic: list[int] = Field([], description="List only these topics, or their themes.")
    format: Literal["json", "csv"] = "json"
    delimiter: DelimiterName = Field("comma", description="For CSV.")


class ModelImpactQuery(ImpactQuery):
    latest: Latest = True


class TopicImpact(Tested):
    n_documents: int = Field(description="Those with a score whose top topic it is.")
    effect: float | None = Field(
        description="In the score's unit: the score of a row wholly on the topic, less that of a "
        "row with none of it. It goes with the topic, and need not be caused by it."
    )
    interval: Interval
    mean_score: float | None = Field(description="Of the `n_documents`.")
    mean_score_interval: Interval
    change_without: float | None = Field(
        description="How much higher the overall `mean` would be without the `n_documents`."
    )
    change_without_interval: Interval


class ImpactReply(Page[TopicImpact], FromCorpus):
    column: str
    unit: str | None = Field(description="If the cells name one, such as `hours` or `out of 5`.")
    level: Level
    weight_column: str | None
    n_documents: int = Field(description="Those that have topics, a score and a weight.")
    mean: float | None
    n_blank: int = Field(
        description="Rows left out for no answer: an empty score, `N/A`, `Don't know`, or a code "
        "such as 9 on a scale of 1 to 5."
    )
    n_unreadable: int = Field(description="Rows left out for a score that is not a number.")
    n_ambiguous: int = Field(
        description="Rows left out for an unclear decimal mark, unit or scale."
    )
