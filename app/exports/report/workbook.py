"""The report as sheets with native charts. They come before the sheet of tagged rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from xlsxwriter import Workbook

from app.analysis.compare import CompareReply
from app.analysis.impact import ImpactReply
from app.exports.report.content import Report, by_topic, chief_groups, chief_impacts
from app.exports.report.sentences import about_shares, headlines, method, scope, sides
from app.exports.report.wording import amount, as_text, column, own, period, printable
from app.models.topics import Sentiments

Value = str | float | None

TEXT, COUNT, SHARE, CHANGE = "@", "#,##0", "0.0%", "+0.0%;-0.0%;0.0%"
CHANCE = '[<0.0001]"<0.0001";0.0000'

_COLOURS = ("#24418f", "#d9822b", "#3f9b8b", "#a8548f", "#8b93a5", "#6f8f2b")
MAX_SERIES = len(_COLOURS)
_MUTED, _LINE, _WASH = "#5c616c", "#e2e0d8", "#edf1fc"
_ROW_PIXELS, _LINE_POINTS, _MAX_ROW_POINTS = 20, 15, 400
_CHART_PIXELS = 900
_MAX_CHARS = 16_000  # a cell holds twice as many units of UTF-16

_BARS, _COMPARED_TOPICS = 30, 8
_NAME, _FIGURE, _PROSE = 34, 13, 36
_TESTS = [("p", CHANCE), ("q", CHANCE), ("Clear", TEXT)]
_QUOTES = [("Words", TEXT), *((f"Quote {number}", TEXT) for number in (1, 2, 3))]


class Table(NamedTuple):
    """Charts name its cells, since a name that is users' text could pass for a formula."""

    sheet: str
    header: int
    rows: list[list[Value]]  # as written, with the header first

    def series(self, places: Iterable[int], n_rows: int) -> list[dict[str, Any]]:
        """With a copy of the values, which previews and viewers draw without reading the sheet."""
        first, last, rows = self.header + 1, self.header + n_rows, self.rows[1 : n_rows + 1]
        return [
            {
                "name": [self.sheet, self.header, place],
                "name_data": [self.rows[0][place]],
                "categories": [self.sheet, first, 0, last, 0],
                "categories_data": [row[0] for row in rows],
                "values": [self.sheet, first, place, last, place],
                "values_data": [row[place] for row in rows],
            }
            for place in places
        ]


class Sheet:
    """A heading, a chart, and tables below. It is written from the top down."""

    def __init__(self, book: Workbook, name: str, widths: Sequence[int]) -> None:
        self._book, self._sheet, self._widths, self._row = book, book.add_worksheet(name), widths, 0
        self._styles: dict[str, Any] = {}
        self._chart_row = self._chart_height = 0
        for place, width in enumerate(widths):
            self._sheet.set_column(place, place, width)
        self._sheet.hide_gridlines(2)
        self._sheet.set_landscape()
        self._sheet.fit_to_pages(1, 0)

    def heading(self, text: str, about: str = "") -> None:
        self._row += self._row > 0
        size = 13 if self._row else 16
        self._sheet.set_row(self._row, 1.5 * size)
        self._write([text], [self._style(bold=True, font_size=size)])
        if about:
            self._write([about], [self._style(font_color=_MUTED)])

    def leave_room(self, pixels: int) -> None:
        """For a chart, whose tables are not written yet."""
        self._chart_row, self._chart_height = self._row + 1, pixels
        self._row += pixels // _ROW_PIXELS + 3

    def table(self, columns: Sequence[tuple[str, str]], rows: Iterable[Sequence[Value]]) -> Table:
        """`columns` are titles with number formats. If all titles are empty, there is no header."""
        titles = [title for title, _ in columns]
        table = Table(self._sheet.name, self._row, [list(map(_shown, r)) for r in (titles, *rows)])
        ruled = {"text_wrap": True, "valign": "top", "bottom": 1, "bottom_color": _LINE}
        looks = [
            ruled | {"align": "left", "indent": int(place > 0)}
            if pattern == TEXT
            else ruled | {"align": "right", "num_format": pattern}
            for place, (_, pattern) in enumerate(columns)
        ]
        if any(titles):
            self._wrapped(
                titles, [self._style(bold=True, bg_color=_WASH, **look) for look in looks]
            )
        styles = [self._style(**look) for look in looks]
        for row in table.rows[1:]:
            self._wrapped(row, styles)
        return table

    def chart(self, kind: str, series: Sequence[dict[str, Any]], pattern: str, axis: str) -> None:
        """`kind` is `bar` or `line`. `axis` names the values."""
        chart = self._book.add_chart({"type": kind})
        for each, colour in zip(series, _COLOURS, strict=False):
            look = {"fill": {"color": colour}, "gap": 50}
            chart.add_series(each | ({"line": {"color": colour}} if kind == "line" else look))
        values = {
            "name": axis,
            "name_font": {"bold": False, "color": _MUTED},
            "num_format": pattern,
            "line": {"none": True},
            "major_gridlines": {"visible": True, "line": {"color": _LINE}},
        }
        if kind == "line":
            chart.set_y_axis(values | {"min": 0})
        else:
            chart.set_x_axis(values)
            chart.set_y_axis({"reverse": True, "label_position": "low", "interval_unit": 1})
        chart.set_title({"none": True})
        chart.set_legend({"position": "bottom"} if kind == "line" or series[1:] else {"none": True})
        chart.set_chartarea({"border": {"none": True}})
        chart.set_size({"width": _CHART_PIXELS, "height": self._chart_height})
        self._sheet.insert_chart(self._chart_row, 0, chart, {"object_position": 3})

    def _wrapped(self, values: Sequence[Value], styles: Sequence[Any]) -> None:
        """Not every program fits a row's height to its text when it opens a file."""
        texts = zip(values, self._widths, strict=False)
        n_lines = max((-(-len(v) // (w - 2)) for v, w in texts if isinstance(v, str)), default=1)
        if n_lines > 1:
            self._sheet.set_row(self._row, min(n_lines * _LINE_POINTS + 2, _MAX_ROW_POINTS))
        self._write(values, styles)

    def _write(self, values: Sequence[Value], styles: Sequence[Any]) -> None:
        for place, (value, style) in enumerate(zip(values, styles, strict=True)):
            if value is None or value == "":
                self._sheet.write_blank(self._row, place, None, style)
            elif isinstance(value, str):
                self._sheet.write_string(self._row, place, _shown(value), style)
            else:
                self._sheet.write_number(self._row, place, value, style)
        self._row += 1

    def _style(self, **properties: object) -> Any:
        if (key := repr(properties)) not in self._styles:
            self._styles[key] = self._book.add_format(properties)
        return self._styles[key]


def _shown(value: Value) -> Value:
    return printable(value[:_MAX_CHARS]) if isinstance(value, str) else value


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
    tones = list(Sentiments.model_fields) if report.tagging.has_tones else []
    sheet = Sheet(book, "Topics", [_NAME, 9, 9, *[10] * len(tones), 9, 16, *[_PROSE] * 4])
    sheet.heading("Topics", about_shares(report))
    n_bars = min(len(report.topics), _BARS)
    sheet.leave_room(_height(n_bars))
    columns = [
        ("Topic", TEXT),
        ("Texts", COUNT),
        ("Share", SHARE),
        *((tone.title(), COUNT) for tone in tones),
        ("Number", "0"),
        ("Theme", TEXT),
    ]
    rows = (
        [
            *(t.name, t.n_documents, t.share),
            *(getattr(t.sentiments, tone) for tone in tones),
            *(t.number, t.theme, *_evidence(t.words, t.quotes)),
        ]
        for t in report.topics.values()
    )
    sheet.chart("bar", sheet.table(columns + _QUOTES, rows).series([1], n_bars), COUNT, "Texts")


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
    lines = sheet.table(columns, rows).series(range(2, len(series) + 2)[:MAX_SERIES], len(rows))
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
        sheet.chart("bar", sheet.table(columns, rows).series(shown, n_topics), "0%", "Share")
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
        sheet.chart("bar", table.series([5], len(chief)), "General", axis)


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
        sheet.chart("bar", sheet.table(columns, rows).series([1], n_bars), COUNT, "Texts")
    if changes:
        sheet.heading("Topics that rose or fell")
        table = sheet.table(
            [("Topic", TEXT), ("Before", SHARE), ("Now", SHARE), ("q", CHANCE)],
            ([c.name, c.old_share, c.new_share, c.q_value] for c in changes),
        )
        if not found:
            sheet.chart("bar", table.series([1, 2], n_bars), "0%", "Share")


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
