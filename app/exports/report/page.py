"""The report as one page that needs no script and no network."""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from app.analysis.compare import Comparison
from app.exports.report import choosing, method, sentences, wording
from app.exports.report.content import Report, key


def page(report: Report) -> bytes:
    html = _templates.get_template("report.html").render(report=report)
    # Every line break is the templates' own, since `printable` removes those of users' text.
    return re.sub(r"\n\s*", " ", html).encode()


def _shown(value: object) -> object:
    """Every `{{ value }}` passes through this before it is escaped."""
    if isinstance(value, wording.UserText):  # A right-to-left name must not turn the text around.
        return Markup("<bdi>{}</bdi>").format(wording.printable(value))
    if isinstance(value, str) and not isinstance(value, Markup):
        return wording.printable(value)
    return f"{value:.1f}" if isinstance(value, float) else value


def _axis_top(value: float) -> float:
    """Rounds up to a number whose half is round too."""
    power = 10.0 ** math.floor(math.log10(max(value, 0.01)))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= value)


def _along(value: float, low: float, high: float) -> str:
    return f"{min(max((value - low) / (high - low or 1), 0), 1):.1%}"


def _runs(items: Sequence[Comparison]) -> list[list[tuple[int, Comparison]]]:
    """The stretches of periods that have an interval, each period with its position."""
    runs = groupby(enumerate(items), lambda pair: pair[1].interval is not None)
    return [list(run) for has_interval, run in runs if has_interval]


_templates = Environment(
    loader=PackageLoader("app.exports.report"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
)
_templates.globals.update(
    choosing=choosing, sentences=sentences, method=method, key=key, runs=_runs
)
_templates.filters.update(axis_top=_axis_top, along=_along, pull=choosing.pull)
_templates.filters.update(
    (name, getattr(wording, name))
    for name in ("amount", "column", "counted", "own", "percent", "period", "points")
)
_templates.filters.update(
    quoted=wording.with_quotation_marks, number="{:,}".format, name=sentences.name_of
)
