"""The findings and the method in sentences. Only what `Report.supports` is claimed."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from app.analysis.compare import CompareReply, Comparison
from app.analysis.impact import ImpactReply
from app.analysis.sample import MIN_DOCUMENTS
from app.analysis.schemas import CLEAR
from app.exports.methods import methods_paragraph, references
from app.exports.report.content import Report, clearest
from app.exports.report.wording import (
    Sentence,
    amount,
    column,
    counted,
    day,
    listed,
    own,
    percent,
    period,
    points,
    sentence,
)
from app.tagging.columns import load_column, load_grouping

_LARGEST, _SUBJECTS, _PEAKS, _PER_COLUMN = 3, 3, 2, 2
_RISES, _FALLS = 2, 1


class Headline(NamedTuple):
    kind: str
    text: Sentence


def headlines(report: Report) -> list[Headline]:
    kinds = {
        "New": _new(report),
        "Changed": _changed(report),
        "Impact": (text for reply in report.impacts for text in _matters(report, reply)),
        "Differs": (text for reply in report.differences for text in _differs(report, reply)),
        "Largest": _largest(report),
        "Tone": _tones(report),
        "No sign": _absences(report),
    }
    return [Headline(kind, text) for kind, texts in kinds.items() for text in texts]


def when_new(report: Report) -> str:
    start = report.subjects.start
    is_batch = report.tagging.id != report.tagging.model.id
    return (
        f"since {day(start)}" if start else "in these texts" if is_batch else "in the added texts"
    )


def when_old(report: Report) -> str:
    return "before" if report.subjects.start else "in those that the model was trained on"


def sides(report: Report) -> str:
    found = report.subjects
    return (
        f"{counted(found.n_new, 'text')} {when_new(report)}, against {found.n_old:,} "
        f"{when_old(report)}.{'' if report.new_subjects else ' No subject is clearly new.'}"
    )


def held_constant(reply: CompareReply) -> Sentence:
    return [*listed([column(control.column)] for control in reply.controls), " held constant."]


def _largest(report: Report) -> Iterator[Sentence]:
    if top := list(islice(report.topics.values(), _LARGEST)):
        names = listed([own(topic.name), f" ({percent(topic.share)})"] for topic in top)
        yield ["The largest topics are " if top[1:] else "The one topic is ", *names, "."]


def _tones(report: Report) -> Iterator[Sentence]:
    """The topics with the most negative tags, and the one with the most positive."""
    for tone, most in ("negative", _LARGEST), ("positive", 1):
        counts = [(getattr(t.sentiments, tone, 0), t) for t in report.topics.values()]
        top = sorted((pair for pair in counts if pair[0] >= MIN_DOCUMENTS), key=lambda p: -p[0])
        if top:
            names = listed([own(t.name), f" ({n:,} of {t.n_documents:,})"] for n, t in top[:most])
            yield [f"The most {tone} mentions are of ", *names, "."]


def about_shares(report: Report) -> str:
    several = " A text can have several tags, so shares can pass 100% in sum."
    return "A share is the % of rows that mention the topic." + several * report.tagging.has_several


def _new(report: Report) -> Iterator[Sentence]:
    for subject in report.new_subjects[:_SUBJECTS]:
        yield sentence(
            f"{{name}} is a new subject {when_new(report)}: "
            f"{counted(subject.n_documents, 'text')}, or {percent(subject.document_share)}.",
            name=own(subject.name),
        )


def _changed(report: Report) -> Iterator[Sentence]:
    rises = [change for change in report.changes if change.difference > 0][:_RISES]
    falls = [change for change in report.changes if change.difference < 0][:_FALLS]
    for change in rises + falls:
        n_novel = change.n_in_new_subjects
        why = f" New subjects are {n_novel:,} of its {counted(change.n_new, 'text')}."
        yield sentence(
            f"{{name}} {'rose' if change.difference > 0 else 'fell'} to "
            f"{percent(change.new_share)} {when_new(report)}, from {percent(change.old_share)} "
            f"{when_old(report)}.{why if n_novel else ''}",
            name=own(change.name),
        )
    if report.trends:
        told = report.new_topics | {change.topic for change in rises + falls}
        peaks = (item for item in clearest(report, report.trends) if (item.difference or 0) > 0)
        for item in islice(_one_for_each_topic(peaks, told), _PEAKS):
            yield sentence(
                f"{{name}} stood out {'on' if report.trends.by == 'day' else 'in'} "
                f"{period(item.group)}: {_both(item)} in the other {report.trends.by}s.",
                name=own(item.name),
            )


def _differs(report: Report, reply: CompareReply) -> Iterator[Sentence]:
    grouping = load_grouping(report.tagging, load_column(report.tagging, reply.column or ""))
    unnamed = {None, *grouping.no_answers}
    named = (item for item in clearest(report, reply) if item.group not in unnamed)
    # "More" reads more easily, and between two groups it says the same as "less".
    ordered = sorted(named, key=lambda item: (item.difference or 0) < 0)
    for item in islice(_one_for_each_topic(ordered, set()), _PER_COLUMN):
        difference = item.difference or 0
        figures = [f": {_both(item)} elsewhere."]
        if reply.controls:
            figures = [f": by {points(difference)}, with ", *held_constant(reply)]
        start = sentence(
            "{name} comes up {way} where {column} is {group}",
            way="more" if difference > 0 else "less",
            name=own(item.name),
            column=column(reply.column),
            group=own(item.group),
        )
        yield start + figures


def _matters(report: Report, reply: ImpactReply) -> Iterator[Sentence]:
    """The topics that pull the mean furthest down and furthest up, the stronger first."""
    found = sorted(filter(report.supports, reply.items), key=lambda i: -abs(i.change_without or 0))
    lower = [item for item in found if (item.effect or 0) < 0]
    higher = [item for item in found if (item.effect or 0) > 0]
    scale, unit = reply.mean or 0, f" {reply.unit}" if reply.unit else ""
    for item in sorted(lower[:1] + higher[:1], key=found.index):
        way, back = ("lower", "higher") if item in lower else ("higher", "lower")
        change, others = abs(item.change_without or 0), scale + (item.change_without or 0)
        yield sentence(
            f"{{name}} goes with a {way} {{column}}: {amount(item.mean_score, scale)}{{unit}} on "
            f"average, against {amount(others, scale)} in the other texts. Without its "
            f"{counted(item.n_documents, 'text')}, the overall mean would be "
            f"{amount(change, min(abs(scale), 10 * change))} {back}.",
            name=own(item.name),
            column=column(reply.column),
            unit=unit,
        )


def _absences(report: Report) -> Iterator[Sentence]:
    """What was looked for and not found is a finding too."""
    absent = [["a new subject"]] if report.subjects.compared and not report.new_subjects else []
    if report.trends and not (
        report.changes or report.new_subjects or clearest(report, report.trends)
    ):
        absent.append([f"a {report.trends.by} that stands out"])
    absent += [
        ["a difference by ", column(reply.column)]
        for reply in report.differences
        if not clearest(report, reply)
    ]
    absent += [
        ["a link with ", column(reply.column)]
        for reply in report.impacts
        if not any(map(report.supports, reply.items))
    ]
    if absent:
        yield ["These texts give no clear evidence of ", *listed(absent, "or"), "."]


def _both(item: Comparison) -> str:
    share = item.share or 0
    return f"{percent(share)}, against {percent(share - (item.difference or 0))}"


def _one_for_each_topic(items: Iterable[Comparison], told: set[int | None]) -> Iterator[Comparison]:
    for item in items:
        if item.topic not in told:
            told.add(item.topic)
            yield item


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
    if n_off_topic := int(tagging.off_topic.sum()):
        yield [f"Texts that no topic fits count in the totals, and have no tag: {n_off_topic:,}."]
    if tagging.has_tones:
        yield ["A tag's tone is the model's reading of its passage, unless a person corrected it."]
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
