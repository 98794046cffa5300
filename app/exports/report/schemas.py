from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.analysis.schemas import Controls, Decimal, WeightColumn
from app.http.schemas import Name
from app.tagging.days import AS_WRITTEN, TimeZone
from app.tagging.tagging import Latest

_CHOSEN = "Repeatable. By default the likeliest are chosen; `none` asks for none."


class ReportQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["html", "xlsx"] = "html"
    compare: list[str] = Field([], max_length=10, description=f"A column of groups. {_CHOSEN}")
    score: list[str] = Field([], max_length=10, description=f"A column of numbers. {_CHOSEN}")
    weight_column: WeightColumn = None
    control: Controls = Field([])
    decimal: Decimal = None
    time_zone: TimeZone = AS_WRITTEN
    title: Name | None = Field(None, description="By default the corpus's name.")


class ModelReportQuery(ReportQuery):
    first: str | None = Field(
        None, alias="from", description="Where the new rows start, as for `new-subjects`."
    )
    latest: Latest = True
