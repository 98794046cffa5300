from pydantic import Field

from app.analysis.exploring.schemas import FromCorpus


class SuitableColumns(FromCorpus):
    """Judged from a sample of the tagged rows. Each list has its likeliest column first."""

    groups: list[str] = Field(description="Those with 2 to 100 values that recur.")
    scores: list[str] = Field(description="Those of numbers that are not ids.")
    weights: list[str] = Field(description="Those of `scores` that have no negative number.")
    others: list[str] = Field(description="The metadata columns that are not among `scores`.")
    has_dates: bool
    compare: list[str] = Field(description="Those that a report compares, unless it is told.")
    score: list[str] = Field(description="Those that a report takes as scores, unless it is told.")
