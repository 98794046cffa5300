"""What can be said of a report's columns before any model is trained."""

from app.core.errors import Problem, quoted
from app.corpora.tables import Corpus
from app.corpora.values.headers import folded
from app.exports.report.schemas import ReportQuery

_CHOICES_NAMED = 30


def check_columns(corpus: Corpus, query: ReportQuery) -> None:
    known = {*map(folded, corpus.columns), "none"}
    asked = {"compare": query.compare, "score": query.score, "control": query.control}
    for field, names in (asked | {"weight_column": [query.weight_column or "none"]}).items():
        if unknown := [name for name in names if folded(name) not in known]:
            choices = corpus.columns[:_CHOICES_NAMED]
            detail = (
                f"there is no column {quoted(unknown[0])}, only {', '.join(map(quoted, choices))}."
            )
            raise Problem("invalid_request", f"{field}: {detail}", field=field, choices=choices)
