"""What a report says about itself."""

from collections.abc import Iterator

from app.analysis.sample import MIN_DOCUMENTS
from app.analysis.schemas import CLEAR
from app.exports.methods import methods_paragraph, references
from app.exports.report.content import Report
from app.exports.report.wording import Sentence, column, counted, day


def scope(report: Report) -> str:
    parts = [counted(int(report.tagging.current.sum()), "text")]
    if report.span:
        parts.append(" to ".join(dict.fromkeys(map(day, report.span))))
    return " · ".join([*parts, counted(len(report.topics), "topic")])


def method(report: Report) -> Iterator[Sentence]:
    tagging = report.tagging
    tagged = tagging.membership()
    yield [methods_paragraph(tagging)]
    yield [
        f"A topic's share is of the {counted(tagged.n_covered, 'text')} that the model could read. "
        f"It is unsure of {int(tagging.unsure[tagged.covered].sum()):,}. Read the quotes before "
        "you rely on a topic's name."
    ]
    if n_unread := int(tagging.current.sum()) - tagged.n_covered:
        yield [f"Texts that are empty or have no known word are left out: {n_unread:,}."]
    hidden = [topic for topic, entry in enumerate(tagging.model.codebook) if entry.hidden]
    if hidden and (n_hidden := int(tagging.membership(topics=hidden).has_any.sum())):
        yield [f"Texts in hidden topics count in the totals, but are not shown: {n_hidden:,}."]
    if report.weight_column:
        yield [
            "Trends, differences and impact are weighted by ",
            column(report.weight_column),
            ". Counts, new subjects, and rises and falls are not.",
        ]
    if report.trends or report.differences or report.impacts or report.subjects.compared:
        yield [
            "Intervals are at 95%, from regressions with robust errors that are widened for rare "
            f"topics and small groups. Under {MIN_DOCUMENTS} texts get none. A result is marked, "
            f"or put into a sentence, only if its q-value (its false discovery rate) is at most "
            f"{CLEAR}, as on the pages. A column with no pattern then has a chance of about "
            f"{CLEAR:.0%} of any claim. The tests take the texts as independent, and their topics "
            "as given. A topic that goes with a score need not cause it."
        ]
    yield from ([reference] for reference in references(tagging.model.trained))
