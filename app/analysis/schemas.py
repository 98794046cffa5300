"""What the analyses' requests and replies have in common."""

from typing import Annotated, Literal

from pydantic import Field

from app.http.schemas import Reply, Warned

# A result is clear if its q-value is at most this. Nothing else decides what is marked or claimed.
# A report tests about seven columns. At 0.05, one in five reports on noise would claim something.
CLEAR = 0.01

Interval = Annotated[
    list[float] | None, Field(min_length=2, max_length=2, description="`[low, high]`, at 95%.")
]
WeightColumn = Annotated[
    str | None, Field(description="Survey weights. Rows without one above zero are left out.")
]
Decimal = Annotated[
    Literal["point", "comma"] | None,
    Field(description="The decimal mark of cells such as `1,234`, and of a CSV reply."),
]
Controls = Annotated[
    list[str],
    Field(
        max_length=10,
        description="Hold this column constant. One of numbers with over 12 values is a quantity; "
        "any other, categories. The date column is taken by period.",
    ),
]


class FromCorpus(Warned):
    model_id: str
    corpus_id: str


class Tested(Reply):
    topic: int | None = Field(description="Null for `level=theme`.")
    name: str | None = Field(description="The topic's or the theme's.")
    theme: str | None
    standard_error: float | None = Field(description="Robust (HC3), of the figure that is tested.")
    p_value: float | None = Field(description="Null for under 5 rows, or if nothing varies.")
    q_value: float | None = Field(description="The false discovery rate, over topics and groups.")
    clear: bool = Field(description=f"Whether `q_value` is at most {CLEAR}: beyond chance.")
