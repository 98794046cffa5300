"""Charts as inline SVG. The figures that they draw stand beside them as text."""

import math
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

from app.analysis.compare.schemas import Comparison
from app.exports.report.html.elements import h
from app.exports.report.wording import percent, period

_WIDTH, _HEIGHT = 240, 104
_LEFT, _RIGHT, _TOP, _BOTTOM = 30, 234, 7, 86


def direction(difference: float | None, is_supported: bool) -> str:
    """A class of the style sheet."""
    return ("up" if (difference or 0) > 0 else "down") if is_supported else "plain"


def bar(share: float, most: float, interval: Sequence[float] | None, kind: str) -> Element:
    shapes = [h("rect", x=0, y=1, height=10, width=_along(share, 0, most))]
    if interval:
        low, high = (_along(end, 0, most) for end in interval)
        shapes.append(h("line.whisker", x1=low, x2=high, y1=6, y2=6))
    return h(f"svg.bar.{kind}", *shapes, aria_hidden="true")


def dot(
    value: float, interval: Sequence[float], mean: float, span: tuple[float, float], kind: str
) -> Element:
    low, high, middle, overall = (_along(number, *span) for number in (*interval, value, mean))
    return h(
        f"svg.dot.{kind}",
        h("line.mean", x1=overall, x2=overall, y1=0, y2="100%"),
        h("line.range", x1=low, x2=high, y1="50%", y2="50%"),
        h("circle", cx=middle, cy="50%", r=4),
        aria_hidden="true",
    )


def line(items: Sequence[Comparison], supported: Sequence[bool]) -> Element:
    """A topic's share in each period, with its interval as a band. Tiny periods are gaps."""
    peak = max((item.mean_probability or 0 for item in items if item.interval), default=0)
    top = min(_round_up(1.2 * peak), 1)

    def x(place: int) -> float:
        return _LEFT + (_RIGHT - _LEFT) * place / max(len(items) - 1, 1)

    def y(share: float | None) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * min((share or 0) / top, 1)

    shapes = []
    for share in (0, top / 2, top):
        shapes.append(h("line.grid", x1=_LEFT, x2=_RIGHT, y1=y(share), y2=y(share)))
        shapes.append(h("text.end", f"{100 * share:g}%", x=_LEFT - 4, y=y(share) + 3))
    for is_known, run in groupby(enumerate(items), lambda pair: pair[1].interval is not None):
        if is_known:
            known = [(x(place), item, item.interval or []) for place, item in run]
            ends = [(at, y(low)) for at, _, (low, _) in known]
            ends += [(at, y(high)) for at, _, (_, high) in reversed(known)]
            shapes.append(h("polygon", points=_points(ends)))
            middles = [(at, y(item.mean_probability)) for at, item, _ in known]
            shapes.append(h("polyline", points=_points(middles)))
    for place, (item, is_supported) in enumerate(zip(items, supported, strict=True)):
        if item.interval:
            title = h("title", f"{period(item.group)}: {percent(item.mean_probability)}")
            where = {
                "cx": x(place),
                "cy": y(item.mean_probability),
                "r": 3 if is_supported else 1.2,
            }
            shapes.append(h(f"circle.{direction(item.difference, is_supported)}", title, **where))
    return _framed(shapes, [item.group for item in items], "Its share in each period")


def columns(sizes: Sequence[int], labels: Sequence[str | None]) -> Element:
    top, step = 2 * math.ceil(_round_up(max(sizes)) / 2), (_RIGHT - _LEFT) / len(sizes)
    shapes = []
    for count, level in ((0, _BOTTOM), (top // 2, (_BOTTOM + _TOP) / 2), (top, _TOP)):
        text = f"{count / 1000:g}k" if count >= 1000 else str(count)
        shapes.append(h("line.grid", x1=_LEFT, x2=_RIGHT, y1=level, y2=level))
        shapes.append(h("text.end", text, x=_LEFT - 4, y=level + 3))
    for place, (size, label) in enumerate(zip(sizes, labels, strict=True)):
        height = (_BOTTOM - _TOP) * size / top
        where = {"x": _LEFT + step * (place + 0.1), "y": _BOTTOM - height, "width": 0.8 * step}
        shapes.append(h("rect", h("title", f"{period(label)}: {size:,}"), height=height, **where))
    return _framed(shapes, labels, "Texts in each period")


def _framed(shapes: list[Element], labels: Sequence[str | None], meaning: str) -> Element:
    first, last = (period(labels[end], short=True) for end in (0, -1))
    return h(
        "svg.plot",
        *shapes,
        h("text", first, x=_LEFT, y=_HEIGHT - 5),
        h("text.end", last, x=_RIGHT, y=_HEIGHT - 5),
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        role="img",
        aria_label=meaning,
    )


def _along(value: float, low: float, high: float) -> str:
    return f"{min(max((value - low) / (high - low or 1), 0), 1):.1%}"


def _points(pairs: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in pairs)


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    power = 10.0 ** math.floor(math.log10(max(value, 0.01)))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= value)
