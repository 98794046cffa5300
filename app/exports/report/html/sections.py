"""The report's sections, each as the elements that follow its heading."""

from collections.abc import Iterator
from itertools import islice
from xml.etree.ElementTree import Element

from app.analysis.compare.schemas import CompareReply, Comparison
from app.analysis.impact.schemas import ImpactReply
from app.exports.report.content import Report
from app.exports.report.headlines import clearest, when_new, when_old
from app.exports.report.html import charts
from app.exports.report.html.charts import direction
from app.exports.report.html.elements import h, table
from app.exports.report.selection import by_topic, chief_groups, chief_impacts
from app.exports.report.wording import amount, column, counted, listed, own, percent, points

_QUOTED_TOPICS, _QUOTES = 30, 2
_TRENDS, _COMPARED_TOPICS = 11, 15
_GROUPS, _GROUPS_ACROSS = 12, 4
_MARKS = {"up": " ▲", "down": " ▼", "plain": ""}


def topics(report: Report) -> Iterator[Element]:
    if not report.topics:
        yield h("p", "No text has a topic to show.")
        return
    yield h("p.lead", "Each text is counted once, under its main topic.")
    most, rows = max(topic.share for topic in report.topics.values()), []
    for rank, topic in enumerate(report.topics.values()):
        theme = h("span.theme", own(topic.theme)) if topic.theme else None
        about = [h("h3", own(topic.name), theme), h("p.words", ", ".join(topic.words), dir="auto")]
        quotes = _quotes(topic.quotes[: _QUOTES if rank < _QUOTED_TOPICS else 0])
        size = h("p.size", h("b", f"{topic.n_documents:,}"), f" · {percent(topic.share)}")
        bar = charts.bar(topic.share, most, None, "solid")
        rows.append([h("td", *about), h("td", size, bar), h("td", *quotes)])
    yield table(
        "topics", [h("th", name) for name in ("Topic and its words", "Texts", "Quotes")], rows
    )


def trends(report: Report) -> Iterator[Element]:
    if (reply := report.trends) is None or not (series := by_topic(report, reply, _TRENDS)):
        return
    yield h(
        "p.lead",
        f"Each topic's share by {reply.by}, on a scale of its own, with its 95% interval. A large "
        f"dot is a {reply.by} that is clearly above or below the others.",
        _left_out(len(series), len(report.topics), "topic"),
    )
    sizes, labels = zip(*((group.n_documents, group.group) for group in reply.groups), strict=True)
    figures = [h("figure", h("figcaption", "All texts"), charts.columns(sizes, labels))]
    for items in series:
        chart = charts.line(items, [report.supports(item) for item in items])
        figures.append(h("figure", h("figcaption", own(items[0].name)), chart))
    yield h("div.multiples", *figures)


def differences(report: Report) -> Iterator[Element]:
    for reply in report.differences:
        groups, series = (
            chief_groups(report, reply, _GROUPS),
            by_topic(report, reply, _COMPARED_TOPICS),
        )
        heading = h("h3", "By ", own(reply.column))
        if len(groups) < 2 or not series:
            yield h("div.block", heading, h("p", "Too few groups have enough texts to compare."))
            continue
        most = max((items[place].interval or [0, 0])[1] for items in series for place in groups)
        n_across = -(-len(groups) // -(-len(groups) // _GROUPS_ACROSS))
        places, opening = iter(groups), [heading, _about(report, reply, len(series), len(groups))]
        while some := list(islice(places, n_across)):
            head = [
                h("th", own(groups[n].group), h("small", counted(groups[n].n_documents, "text")))
                for n in some
            ]
            spare = range(n_across - len(some))  # so that all bars are on one scale
            head += [h("td") for _ in spare]
            rows = (
                [_name(items[0].name), *(_share(report, items[n], most) for n in some)]
                + [h("td") for _ in spare]
                for items in series
            )
            yield h("div.block", *opening, table("groups", [h("th", "Topic"), *head], rows))
            opening = []


def impacts(report: Report) -> Iterator[Element]:
    for reply in report.impacts:
        yield h("div.block", h("h3", own(reply.column)), *_impact(report, reply))


def novelties(report: Report) -> Iterator[Element]:
    if not report.subjects.compared:
        return
    found = report.subjects
    yield h(
        "p.lead",
        f"{counted(found.n_new, 'text')} {when_new(report)}, against {found.n_old:,} "
        f"{when_old(report)}.{'' if report.new_subjects else ' No subject is clearly new.'}",
    )
    rows = []
    for subject in report.new_subjects:
        about = [h("h3", own(subject.name)), h("p.words", ", ".join(subject.words), dir="auto")]
        if subject.nearest_topic in report.topics:
            about.append(h("p.words", "Counted above under ", own(subject.nearest_topic_name)))
        size = h(
            "p.size", h("b", f"{subject.n_documents:,}"), f" · {percent(subject.document_share)}"
        )
        bar = charts.bar(subject.document_share, report.new_subjects[0].document_share, None, "up")
        rows.append([h("td", *about), h("td", size, bar), h("td", *_quotes(subject.quotes))])
    if rows:
        yield table("topics", [h("th", name) for name in ("New subject", "Texts", "Quotes")], rows)
    if changes := report.changes:
        most = max(max(change.old_share, change.new_share) for change in changes)
        rows = [
            [
                _name(change.name),
                _cell(change.old_share, most, None, "plain"),
                _cell(change.new_share, most, None, direction(change.difference, True)),
                h("td.number", "+" if change.difference > 0 else "−", points(change.difference)),
            ]
            for change in changes
        ]
        head = [h("th", name) for name in ("Topics that rose or fell", "Before", "Now")]
        if found.items:
            head[2].append(h("small", "without the new subjects"))
        yield h("div.block", table("groups", [*head, h("th.number", "Change")], rows))


def _about(report: Report, reply: CompareReply, n_topics: int, n_groups: int) -> Element:
    verdict = "▲ and ▼ mark clear differences from the rest"
    if not clearest(report, reply):
        verdict = "None differs from the rest by more than chance would explain"
    names = [[column(control.column)] for control in reply.controls]
    return h(
        "p.lead",
        f"Each topic's share of a group, with its 95% interval. {verdict}",
        *([", with ", *listed(names), " held constant."] if names else ["."]),
        _left_out(n_topics, len(report.topics), "topic"),
        _left_out(n_groups, len(reply.groups), "group"),
    )


def _impact(report: Report, reply: ImpactReply) -> Iterator[Element]:
    items, mean = chief_impacts(report, reply), reply.mean or 0
    if not items:
        yield h("p", "The scores are too few, or too alike, to tell topics apart.")
        return
    verdict = "▲ and ▼ mark the topics that clearly go with a higher or a lower score."
    if not any(map(report.supports, items)):
        verdict = "No topic differs from it by more than chance would explain."
    yield h(
        "p.lead",
        f"Each topic's mean, with its 95% interval. The upright line is the mean of all "
        f"{counted(reply.n_documents, 'scored text')}, {amount(mean, mean)}"
        f"{f' {reply.unit}' if reply.unit else ''}. {verdict}",
        _left_out(len(items), len(report.topics), "topic"),
    )
    ends = [mean, *(end for item in items for end in item.mean_score_interval or ())]
    largest = max(abs(item.change_without or 0) for item in items)
    rows = []
    for item in items:
        kind, score = direction(item.effect, report.supports(item)), item.mean_score or 0
        chart = charts.dot(
            score, item.mean_score_interval or (), mean, (min(ends), max(ends)), kind
        )
        change = amount(item.change_without, min(abs(mean), 10 * largest), signed=True)
        rows.append(
            [
                _name(item.name),
                h("td.number", f"{item.n_documents:,}"),
                h("td.chart", chart),
                h(f"td.number.{kind}", amount(score, mean), h("span.mark", _MARKS[kind])),
                h("td.number", change),
            ]
        )
    axis = h("th.axis", *(h("span", amount(end, mean)) for end in (min(ends), max(ends))))
    numbers = [h("th.number", name) for name in ("Texts", "Mean", "Mean's change without them")]
    yield table("scores", [h("th", "Topic"), numbers[0], axis, *numbers[1:]], rows)


def _share(report: Report, item: Comparison, most: float) -> Element:
    kind = direction(item.difference, report.supports(item))
    return _cell(item.mean_probability or 0, most, item.interval, kind)


def _cell(share: float, most: float, interval: list[float] | None, kind: str) -> Element:
    figure = h("span", percent(share), h("span.mark", _MARKS[kind]))
    return h(f"td.{kind}", h("div.share", figure, charts.bar(share, most, interval, kind)))


def _name(name: str | None) -> Element:
    return h("th", own(name), scope="row")


def _quotes(quotes: list[str]) -> list[Element]:
    return [h("blockquote", quote, dir="auto") for quote in quotes]


def _left_out(n_shown: int, n_all: int, noun: str) -> str:
    return f" This shows {n_shown} of the {counted(n_all, noun)}." if n_shown < n_all else ""
