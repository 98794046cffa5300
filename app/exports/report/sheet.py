"""A worksheet of headings, tables and a native chart, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from textwrap import wrap
from typing import Any, Literal, NamedTuple

from xlsxwriter import Workbook

from app.exports.report.wording import printable

Value = str | float | None

TEXT, COUNT, SHARE, CHANGE = "@", "#,##0", "0.0%", "+0.0%;-0.0%;0.0%"
MEAN, SIGNED = "#,##0.00", "+#,##0.00;-#,##0.00;0.00"
CHANCE = '[<0.0001]"<0.0001";0.0000'

# Red and green are kept for bad and good.
_COLOURS = ("#24418f", "#e0a030", "#58a6d8", "#a8548f", "#8b93a5", "#33363d")
VERDICTS = {"bad": "#bf3a26", "good": "#157a6b", "marked": _COLOURS[0], "plain": "#b4bccd"}
MAX_SERIES = len(_COLOURS)
_MUTED, _LINE, _WASH = "#5c616c", "#e2e0d8", "#edf1fc"
_ROW_PIXELS, _LINE_POINTS, _MAX_ROW_POINTS = 20, 15, 400
_CHART_PIXELS = 900
_NAME_UNITS = 31  # of UTF-16, in a sheet's name
_MAX_CHARS = 16_000  # a cell holds twice as many units of UTF-16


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
        self._book, self._widths, self._row = book, widths, 0
        self._sheet = book.add_worksheet(_free_name(book, name))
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
        for line in wrap(about, sum(self._widths[:8])):
            self._write([line], [self._style(font_color=_MUTED)])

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

    def chart(
        self,
        kind: Literal["bar", "stacked", "line"],
        series: Sequence[dict[str, Any]],
        pattern: str,
        axis: str,
        verdicts: Sequence[str] = (),
    ) -> None:
        """`axis` names the values. `verdicts` colour the series, or the bars of a single one."""
        stacked = {"type": "bar", "subtype": kind}
        chart = self._book.add_chart(stacked if kind == "stacked" else {"type": kind})
        colours = [VERDICTS[verdict] for verdict in verdicts]
        for each, colour in zip(series, colours or _COLOURS, strict=False):
            look: dict[str, Any] = {"fill": {"color": colour}, "gap": 50}
            if len(series) == 1:
                look["points"] = [{"fill": {"color": own}} for own in colours]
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


def _free_name(book: Workbook, wanted: str) -> str:
    """Excel takes few marks and few letters in a name, and no two that differ only by case."""
    plain = " ".join(re.sub(r"[][:*?/\\'\"!=<>&]", " ", printable(wanted)).split())
    taken = {sheet.name.casefold() for sheet in book.worksheets()}

    def ending_in(end: str) -> str:
        units = plain.encode("utf-16-le")[: 2 * (_NAME_UNITS - len(end))]
        return units.decode("utf-16-le", "ignore").rstrip() + end

    names = (ending_in(f" ({number})" * (number > 1)) for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
