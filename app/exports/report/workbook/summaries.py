"""The sheets that come before the tagged rows."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter import Workbook

from app.analysis.compare.schemas import CompareReply
from app.analysis.impact import ImpactReply
from app.exports.report.content import Report
from app.exports.report.headlines import headlines, sides
from app.exports.report.method import method, scope
from app.exports.report.selection import by_topic, chief_groups, chief_impacts
from app.exports.report.wording import amount, as_text, column, own, period
from app.exports.report.workbook.sheet import (
    CHANCE,
    CHANGE,
    COUNT,
    MAX_SERIES,
    SHARE,
    TEXT,
    Sheet,
    Table,
    Value,
)

_BARS, _COMPARED_TOPICS = 30, 8
_NAME, _FIGURE, _PROSE = 34, 13, 36
_TESTS = [("p", CHANCE), ("q", CHANCE), ("Clear", TEXT)]
_QUOTES = [("Words", TEXT), *((f"Quote {number}", TEXT) for number in (1, 2, 3))]


def add_summaries(report: Report, book: Workbook) -> None:
    sheet = Sheet(book, "Summary", [12, 125])
    sheet.heading(report.title, scope(report))
    sheet.heading("Findings")
    sheet.table([("", TEXT)] * 2, ([kind, as_text(text)] for kind, text in headlines(report)))
    sheet.heading("Method")
    notes = [[None, as_text(text)] for text in method(report)]
    sheet.table([("", TEXT)] * 2, [*notes, *(["Note", note] for note in report.notes)])
    if report.topics:
        _topics(book, report)
        if report.trends:
            _trends(book, report, report.trends)
    for number, compared in enumerate(report.differences):
        _differences(book, _numbered("Differences", number), report, compared)
    for number, scored in enumerate(report.impacts):
        _impact(book, _numbered("Impact", number), report, scored)
    if report.subjects.compared:
        _subjects(book, report)


def _topics(book: Workbook, report: Report) -> None:
    sheet = Sheet(book, "Topics", [_NAME, 9, 9, 9, 16, *[_PROSE] * 4])
    sheet.heading("Topics", "How many texts are tagged with each topic.")
    n_bars = min(len(report.topics), _BARS)
    sheet.leave_room(_height(n_bars))
    columns = [
        ("Topic", TEXT),
        ("Texts", COUNT),
        ("Share", SHARE),
        ("Number", "0"),
        ("Theme", TEXT),
    ]
    rows = (
        [t.name, t.n_documents, t.share, t.number, t.theme, *_evidence(t.words, t.quotes)]
        for t in report.topics.values()
    )
    sheet.chart("bar", _series(sheet.table(columns + _QUOTES, rows), [1], n_bars), COUNT, "Texts")


def _trends(book: Workbook, report: Report, reply: CompareReply) -> None:
    series = by_topic(report, reply, len(report.topics))
    sheet = Sheet(book, "Trends", [_NAME, *[_FIGURE] * max(len(series) + 1, 12)])
    sheet.heading(
        "Trends", f"Each topic's share by {reply.by}. The chart has those that moved most."
    )
    sheet.leave_room(400)
    columns = [("Period", TEXT), ("Texts", COUNT), *((s[0].name or "", SHARE) for s in series)]
    rows: list[list[Value]] = [
        [
            period(group.group, short=True),
            group.n_documents,
            *(None if group.too_small else items[place].share for items in series),
        ]
        for place, group in enumerate(reply.groups)
    ]
    lines = _series(sheet.table(columns, rows), range(2, len(series) + 2)[:MAX_SERIES], len(rows))
    sheet.chart("line", lines, "0%", "Share")
    _tests(sheet, report, reply, "Period")


def _differences(book: Workbook, name: str, report: Report, reply: CompareReply) -> None:
    groups = chief_groups(report, reply, MAX_SERIES)
    series = by_topic(report, reply, len(report.topics))
    sheet = Sheet(book, name, [_NAME, 18, *[_FIGURE] * 12])
    sheet.heading(
        as_text(["Differences by ", column(reply.column)]),
        f"Each topic's share of up to {MAX_SERIES} groups. The last table has them all.",
    )
    if groups and series:
        n_topics, shown = min(len(series), _COMPARED_TOPICS), range(1, len(groups) + 1)
        sheet.leave_room(_height(n_topics * (len(shown) + 1) // 2) + 30)
        columns = [("Topic", TEXT), *((own(group.group), SHARE) for group in groups.values())]
        rows = ([s[0].name, *(s[place].share for place in groups)] for s in series)
        sheet.chart("bar", _series(sheet.table(columns, rows), shown, n_topics), "0%", "Share")
    _tests(sheet, report, reply, "Group")


def _tests(sheet: Sheet, report: Report, reply: CompareReply, what: str) -> None:
    held = ", ".join(as_text([column(control.column)]) for control in reply.controls)
    about = f"Low and high are 95% intervals.{f' Held constant: {held}.' if held else ''}"
    sheet.heading(f"Each {what.lower()} against the others", about)
    columns = [("Topic", TEXT), (what, TEXT), (f"{what}'s texts", COUNT)]
    columns += [*_ranged("Share", SHARE), *_ranged("Difference", CHANGE), *_TESTS]
    rows = (
        [
            *(item.name, own(item.group), item.n_documents),
            *(item.share, *_ends(item.interval)),
            *(item.difference, *_ends(item.difference_interval)),
            *_verdict(report, item),
        ]
        for items in by_topic(report, reply, len(report.topics))
        for item in items
    )
    sheet.table(columns, rows)


def _impact(book: Workbook, name: str, report: Report, reply: ImpactReply) -> None:
    chief, mean = chief_impacts(report, reply), reply.mean or 0
    others = [item for item in reply.items if item.topic in report.topics and item not in chief]
    sheet = Sheet(book, name, [_NAME, *[_FIGURE] * 14])
    sheet.heading(
        as_text(["What goes with ", column(reply.column)]),
        f"The overall mean is {amount(reply.mean, mean)}{f' {reply.unit}' if reply.unit else ''}. "
        "The effect is the mean of the texts with the topic, less that of the other texts.",
    )
    sheet.leave_room(_height(len(chief)) if chief else 0)
    plain, signed = "#,##0.00", "+#,##0.00;-#,##0.00;0.00"
    columns = [("Topic", TEXT), ("Texts", COUNT), *_ranged("Mean", plain), ("Less overall", signed)]
    columns += [("Mean's change without them", signed), *_ranged("Effect", signed), *_TESTS]
    rows = (
        [
            *(item.name, item.n_documents, item.mean_score, *_ends(item.mean_score_interval)),
            None if item.mean_score is None else item.mean_score - mean,
            *(item.change_without, item.effect, *_ends(item.interval)),
            *_verdict(report, item),
        ]
        for item in chief + others
    )
    table = sheet.table(columns, rows)
    if chief:
        axis = "The topic's mean, less the overall mean"
        sheet.chart("bar", _series(table, [5], len(chief)), "General", axis)


def _subjects(book: Workbook, report: Report) -> None:
    found, changes = report.new_subjects, report.changes
    sheet = Sheet(
        book, "New subjects", [_NAME, *[_FIGURE] * 3, *[_PROSE if found else _FIGURE] * 4]
    )
    sheet.heading("New subjects", sides(report))
    n_bars = min(len(found) or len(changes), _BARS)
    sheet.leave_room(_height(n_bars if found else 2 * n_bars) if n_bars else 0)
    if found:
        columns = [("Subject", TEXT), ("Texts", COUNT), ("Share", SHARE), ("p", CHANCE), *_QUOTES]
        rows = (
            [s.name, s.n_documents, s.document_share, s.p_value, *_evidence(s.words, s.quotes)]
            for s in found
        )
        sheet.chart("bar", _series(sheet.table(columns, rows), [1], n_bars), COUNT, "Texts")
    if changes:
        sheet.heading("Topics that rose or fell")
        table = sheet.table(
            [("Topic", TEXT), ("Before", SHARE), ("Now", SHARE), ("q", CHANCE)],
            ([c.name, c.old_share, c.new_share, c.q_value] for c in changes),
        )
        if not found:
            sheet.chart("bar", _series(table, [1, 2], n_bars), "0%", "Share")


def _series(table: Table, columns: Sequence[int], n_rows: int) -> list[dict[str, Any]]:
    return [table.series(place, n_rows) for place in columns]


def _verdict(report: Report, item: Any) -> list[Value]:
    return [item.p_value, item.q_value, "yes" if report.supports(item) else None]


def _evidence(words: list[str], quotes: list[str]) -> list[Value]:
    return [", ".join(words), *[*quotes, None, None, None][:3]]


def _ranged(title: str, pattern: str) -> list[tuple[str, str]]:
    return [(title, pattern), ("Low", pattern), ("High", pattern)]


def _ends(interval: list[float] | None) -> Sequence[Value]:
    return interval or (None, None)


def _height(n_bars: int) -> int:
    return 80 + 24 * n_bars


def _numbered(name: str, number: int) -> str:
    return f"{name} {number + 1}" if number else name
