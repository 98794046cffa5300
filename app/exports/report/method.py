"""What a report says about itself."""

from collections.abc import Iterator

from app.analysis.sample import MIN_DOCUMENTS
from app.exports.methods import methods_paragraph, references
from app.exports.report.content import FALSE_CLAIM_CHANCE, Report
from app.exports.report.wording import Sentence, column, counted, day


def scope(report: Report) -> str:
    parts = [counted(int(report.tagging.current.sum()), "text")]
    if report.span:
        parts.append(" to ".join(dict.fromkeys(map(day, report.span))))
    return " · ".join([*parts, counted(len(report.topics), "topic")])


def method(report: Report) -> Iterator[Sentence]:
    source = report.tagging
    n_tagged = int(source.has_topics.sum())
    n_unsure = int(source.assignments.unsure()[source.has_topics].sum())
    yield [methods_paragraph(source)]
    yield [
        f"Texts with a topic: {n_tagged:,}, of which the model is unsure of {n_unsure:,}. Read the "
        "quotes before you rely on a topic's name."
    ]
    n_without = int(source.current.sum()) - n_tagged
    n_hidden = n_tagged - sum(topic.n_documents for topic in report.topics.values())
    if n_without:
        yield [f"Texts with no topic, such as empty ones, are left out: {n_without:,}."]
    if n_hidden:
        yield [f"Texts in hidden topics count in the totals, but are not shown: {n_hidden:,}."]
    if report.trends or report.differences:
        yield [
            "A topic's count is of the texts whose main topic it is. In trends and differences a "
            "text on several topics is shared among them, so the shares there differ a little."
        ]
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
            f"{report.level:.2g}. That keeps the chance of any claim about patternless data to "
            f"{FALSE_CLAIM_CHANCE:.0%}. The tests take the texts as independent, and their topics "
            "as given. A topic that goes with a score need not cause it."
        ]
    yield from ([reference] for reference in references(source.model.trained))
