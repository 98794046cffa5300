"""The report as sheets with native charts. They come before the sheet of tagged rows."""

from collections.abc import Sequence
from typing import Any

from xlsxwriter import Workbook

from app.analysis.compare import CompareReply
from app.analysis.priorities import PrioritiesReply, Priority
from app.exports.report.choosing import (
    by_topic,
    chief_groups,
    chief_impacts,
    lines_of,
    moved,
    pull,
    shift,
    verdict,
    worth_telling,
)
from app.exports.report.content import Compared, Report, Scored, key
from app.exports.report.method import for_analysts, how_to_read, scope
from app.exports.report.sentences import (
    TONES,
    because,
    headlines,
    list_order,
    list_titles,
    name_of,
    score_name,
    sides,
    when_new,
)
from app.exports.report.sheet import (
    CHANCE,
    CHANGE,
    COUNT,
    MAX_SERIES,
    MEAN,
    SHARE,
    SIGNED,
    TEXT,
    Sheet,
    Value,
)
from app.exports.report.wording import amount, as_text, column, own, period

_BARS, _RANKED_BARS, _COMPARED_TOPICS = 20, 10, 8
_NAME, _FIGURE, _PROSE = 34, 13, 36
_SURE = "Beyond chance"
_TESTS = [(_SURE, TEXT), ("p-value", CHANCE), ("q-value", CHANCE)]
_QUOTES = [(f"Quote {number}", TEXT) for number in (1, 2, 3)]
_ASIDE = {None: None, "general": "too general", "few": "too few"}
_ROWS = "The sheet Rows has every text with all of its columns. Contact details are masked."


def add_summaries(report: Report, book: Workbook) -> None:
    sheet, ranked = Sheet(book, "Summary", [12, 125]), report.ranked
    sheet.heading(report.title, as_text(scope(report)))
    sheet.heading("Findings")
    sheet.table([("", TEXT)] * 2, ([each.kind, str(each)] for each in headlines(report)))
    sheet.heading("How to read this")
    sheet.table([("", TEXT)] * 2, ([None, as_text(s)] for s in [*how_to_read(report), [_ROWS]]))
    names = ["Complaints", "Praise"] if ranked.basis == "tone" else ["Worse score", "Better score"]
    lists = ranked.complaints, ranked.praise
    for place, items in enumerate(lists):
        if items:
            _ranking(book, names[place], report, place, sorted(items, key=lambda i: bool(i.aside)))
    for each in (report.themes, ranked):
        if each and each.topics:
            _topics(book, report, each)
    if report.subjects or moved(ranked.topics):
        _subjects(book, report)
    for compared in report.trends if report.topics else ():
        _trends(book, report, compared)
    for compared in report.differences:
        _differences(book, report, compared)
    for scored in report.impacts:
        _impact(book, report, scored)
    sheet = Sheet(book, "Method", [137])
    sheet.heading("The method, for analysts")
    sheet.table([("", TEXT)], ([paragraph] for paragraph in for_analysts(report)))


def _ranking(book: Workbook, name: str, report: Report, place: int, items: list[Priority]) -> None:
    """`place` is 0 for the complaints, and 1 for the praise."""
    score, n_bars = report.ranked.score, min(len(worth_telling(items)), _RANKED_BARS)
    columns = [(report.ranked.level.title(), TEXT), ("Texts", COUNT), ("Share", SHARE)]
    rows: list[list[Value]] = [[name_of(item), item.count, item.share] for item in items]
    has_phrases = any(item.phrases for item in items)
    if score:
        effect = f"Effect on the average {score_name(score.column)}"
        columns += [(effect, "+0.000;-0.000;0.000"), ("Their average", MEAN), (_SURE, TEXT)]
    if items[0].movement:
        columns += [("Share before", SHARE), (f"Share {when_new(report)}", SHARE), ("Moved", TEXT)]
    for row, item in zip(rows, items, strict=True):
        if link := item.impact:
            row += [pull(item) or None, link.mean_score, "yes" if link.clear else None]
        if item.movement:
            way = "up" if shift(item) > 0 else "down" if shift(item) else None
            row += [item.movement.old_share, item.movement.new_share, way]
        row += [_ASIDE[item.aside], *[", ".join(item.phrases)] * has_phrases, *_quotes(item.quotes)]
    widths = [_NAME, *[_FIGURE] * len(columns), *[_PROSE] * (3 + has_phrases)]
    columns += [("Listed last as", TEXT), *[("Their words", TEXT)] * has_phrases]
    sheet = Sheet(book, name, widths)
    sheet.heading(list_titles(report)[place], list_order(report)[place])
    sheet.leave_room(_height(n_bars))
    table = sheet.table(columns + _QUOTES, rows)
    if score and score.better:
        pulls = [pull(item) if item.impact and item.impact.clear else 0 for item in items[:n_bars]]
        verdicts = [verdict(each, score.better) for each in pulls]
        sheet.chart("bar", table.series([3], n_bars), "General", "Effect on the average", verdicts)
    else:
        sheet.chart("bar", table.series([1], n_bars), COUNT, "Texts", [("bad", "good")[place]])


def _topics(book: Workbook, report: Report, ranked: PrioritiesReply) -> None:
    title, has_tones = ranked.level.title(), ranked.basis == "tone"
    columns = [(title, TEXT), ("Texts", COUNT), ("Share", SHARE)]
    # In a theme, one text can both complain and praise, so the tones are no parts of a whole.
    has_parts = has_tones and ranked.level == "topic"
    tones = ["Complaints", *["Neither"] * has_parts, "Praise"]
    columns += [(tone, COUNT) for tone in tones] * has_tones
    columns += [("Number", "0"), ("Theme", TEXT), ("Words", TEXT)] * (ranked.level == "topic")
    rows = []
    for whole, complaint, praise, _ in lines_of(ranked):
        row: list[Value] = [name_of(whole), whole.count, whole.share]
        if has_tones:
            n_bad, n_good = (item.count if item else 0 for item in (complaint, praise))
            row += [n_bad, *[whole.count - n_bad - n_good] * has_parts, n_good]
        if ranked.level == "topic":
            row += [
                whole.topic,
                whole.theme and own(whole.theme),
                ", ".join(report.words[key(whole)]),
            ]
        rows.append(row + _quotes(whole.quotes))
    widths = [{"Theme": 18, "Words": _PROSE}.get(name, 11) for name, _ in columns[1:]]
    sheet, n_bars = Sheet(book, f"{title}s", [_NAME, *widths, *[_PROSE] * 3]), min(len(rows), _BARS)
    lead = f"A share is of the texts that could be read. A text counts once in a {ranked.level}."
    sheet.heading(f"{title}s", lead)
    sheet.leave_room(_height(n_bars))
    table = sheet.table(columns + _QUOTES, rows)
    if has_parts:
        verdicts = ["bad", "plain", "good"]
        sheet.chart("stacked", table.series([3, 4, 5], n_bars), COUNT, "Texts", verdicts)
    else:
        sheet.chart("bar", table.series([1], n_bars), COUNT, "Texts")


def _trends(book: Workbook, report: Report, compared: Compared) -> None:
    reply, name = compared.reply, f"{TONES[compared.sentiment][0]} by {compared.reply.by}"
    series = by_topic(report, reply, len(report.topics))
    name = name if compared.sentiment else "Trends"
    sheet = Sheet(book, name, [_NAME, *[_FIGURE] * max(len(series) + 1, 12)])
    sheet.heading(name, f"Shares of each {reply.by}'s texts. The chart has what moved most.")
    sheet.leave_room(400)
    columns = [("Period", TEXT), ("Texts", COUNT), *((name_of(s[0]), SHARE) for s in series)]
    rows: list[list[Value]] = [
        [
            period(group.group, short=True),
            group.n_documents,
            *(None if group.too_small else items[place].share for items in series),
        ]
        for place, group in enumerate(reply.groups)
    ]
    lines = sheet.table(columns, rows).series(range(2, len(series) + 2)[:MAX_SERIES], len(rows))
    sheet.chart("line", lines, "0%", "Share")
    _tests(sheet, report, reply, "Period")


def _differences(book: Workbook, report: Report, compared: Compared) -> None:
    reply, noun = compared.reply, TONES[compared.sentiment][0]
    groups = chief_groups(report, reply, MAX_SERIES)
    series = by_topic(report, reply, len(report.topics))
    sheet = Sheet(book, f"{noun} by {reply.column}", [_NAME, 18, *[_FIGURE] * 12])
    sheet.heading(
        as_text([f"{noun} by ", column(reply.column)]),
        f"As a share of the texts of up to {MAX_SERIES} groups. The last table has them all.",
    )
    if groups and series:
        n_topics, shown = min(len(series), _COMPARED_TOPICS), range(1, len(groups) + 1)
        sheet.leave_room(_height(n_topics * (len(shown) + 1) // 2) + 30)
        columns = [(reply.level.title(), TEXT), *((own(g.group), SHARE) for g in groups.values())]
        rows = ([name_of(s[0]), *(s[place].share for place in groups)] for s in series)
        sheet.chart("bar", sheet.table(columns, rows).series(shown, n_topics), "0%", "Share")
    _tests(sheet, report, reply, "Group")


def _tests(sheet: Sheet, report: Report, reply: CompareReply, what: str) -> None:
    held = ", ".join(as_text([column(control.column)]) for control in reply.controls)
    about = "Low and high bound the margin of error." + f" Held constant: {held}." * bool(held)
    sheet.heading(f"Each {what.lower()} against the others", about)
    columns = [(reply.level.title(), TEXT), (what, TEXT), (f"{what}'s texts", COUNT)]
    columns += [*_ranged("Share", SHARE), *_ranged("Difference", CHANGE), *_TESTS]
    rows = (
        [
            *(name_of(item), own(item.group), item.n_documents),
            *(item.share, *_ends(item.interval)),
            *(item.difference, *_ends(item.difference_interval)),
            *_verdict(report, item),
        ]
        for items in by_topic(report, reply, len(report.topics))
        for item in items
    )
    sheet.table(columns, rows)


def _impact(book: Workbook, report: Report, scored: Scored) -> None:
    reply, better = scored
    chief, mean = chief_impacts(report, reply), reply.mean or 0
    others = [item for item in reply.items if key(item) in report.topics and item not in chief]
    sheet = Sheet(book, f"Average {reply.column}", [_NAME, *[_FIGURE] * 14])
    sheet.heading(
        as_text(["What goes with ", column(reply.column)]),
        f"The overall average is {amount(reply.mean, mean)}{f' {reply.unit}' * bool(reply.unit)}. "
        f"This counts all {TONES[report.query.sentiment][0].lower()} of a {reply.level}.",
    )
    sheet.leave_room(_height(len(chief)) if chief else 0)
    columns = [(reply.level.title(), TEXT), ("Texts", COUNT), *_ranged("Average", MEAN)]
    columns += [("Less overall", SIGNED), ("Overall change without them", SIGNED)]
    columns += [*_ranged("Less the other texts", SIGNED), *_TESTS]
    rows = (
        [
            *(name_of(item), item.n_documents, item.mean_score, *_ends(item.mean_score_interval)),
            None if item.mean_score is None else item.mean_score - mean,
            *(item.change_without, item.effect, *_ends(item.interval)),
            *_verdict(report, item),
        ]
        for item in chief + others
    )
    table = sheet.table(columns, rows)
    if chief:
        verdicts = [verdict((item.effect or 0) * item.clear, better) for item in chief]
        axis = "Its average, less the overall average"
        sheet.chart("bar", table.series([5], len(chief)), "General", axis, verdicts)


def _subjects(book: Workbook, report: Report) -> None:
    found, changes = report.new_subjects, moved(report.ranked.topics)
    sheet = Sheet(book, "What is new", [_NAME, *[_FIGURE] * 3, *[_PROSE] * 4])
    sheet.heading("What is new", sides(report))
    n_bars = min(len(found) or len(changes), _BARS)
    sheet.leave_room(_height(n_bars if found else 2 * n_bars) if n_bars else 0)
    if found:
        columns = [("New subject", TEXT), ("Texts", COUNT), ("Share", SHARE), ("p-value", CHANCE)]
        rows = (
            [
                *(s.name, s.n_documents, s.document_share, s.p_value),
                *(", ".join(s.words), *_quotes(s.quotes)),
            ]
            for s in found
        )
        table = sheet.table([*columns, ("Words", TEXT), *_QUOTES], rows)
        sheet.chart("bar", table.series([1], n_bars), COUNT, "Texts")
    if changes:
        sheet.heading(f"{TONES[report.query.sentiment][0]} that rose or fell")
        columns = [(report.ranked.level.title(), TEXT), ("Before", SHARE), ("Now", SHARE)]
        rows = (
            [name_of(item), m.old_share, m.new_share, m.q_value, as_text(because(m.cause)).strip()]
            for item in changes
            if (m := item.movement)
        )
        table = sheet.table([*columns, _TESTS[-1], ("Note", TEXT)], rows)
        if not found:
            sheet.chart("bar", table.series([1, 2], n_bars), "0%", "Share", ["plain", "marked"])


def _verdict(report: Report, item: Any) -> list[Value]:
    return ["yes" if report.supports(item) else None, item.p_value, item.q_value]


def _quotes(quotes: list[str]) -> list[Value]:
    return [*quotes, *[None] * (len(_QUOTES) - len(quotes))]


def _ranged(title: str, pattern: str) -> list[tuple[str, str]]:
    return [(title, pattern), ("Low", pattern), ("High", pattern)]


def _ends(interval: list[float] | None) -> Sequence[Value]:
    return interval or (None, None)


def _height(n_bars: int) -> int:
    """A name may take two lines, and if they touch, LibreOffice drops every other one."""
    return 90 + 33 * n_bars
