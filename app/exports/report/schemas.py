"""What a report may be asked for."""

from typing import Literal

from pydantic import Field

from app.analysis.schemas import Controls, Decimal, WeightColumn
from app.analysis.subjects.schemas import NewSubjectsQuery
from app.core.errors import quoted
from app.corpora.tables import Corpus
from app.corpora.values.headers import folded
from app.http.schemas import Name, invalid

_CHOSEN = "Repeatable. By default the likeliest are chosen; `none` asks for none."
_CHOICES_NAMED = 30


class ReportQuery(NewSubjectsQuery):
    format: Literal["html", "xlsx"] = "html"
    compare: list[str] = Field([], max_length=10, description=f"A column of groups. {_CHOSEN}")
    score: list[str] = Field([], max_length=10, description=f"A column of numbers. {_CHOSEN}")
    weight_column: WeightColumn = None
    control: Controls = Field([])
    decimal: Decimal = None
    title: Name | None = Field(None, description="By default the corpus's name.")


def check_columns(corpus: Corpus, query: ReportQuery) -> None:
    """What can be checked before a model is trained."""
    known = {*map(folded, corpus.columns), "none"}
    asked = {"compare": query.compare, "score": query.score, "control": query.control}
    for field, names in (asked | {"weight_column": [query.weight_column or "none"]}).items():
        if unknown := [name for name in names if folded(name) not in known]:
            choices = corpus.columns[:_CHOICES_NAMED]
            known_names = ", ".join(map(quoted, choices))
            cause = f"there is no column {quoted(unknown[0])}, only {known_names}."
            raise invalid(field, cause, choices=choices)
