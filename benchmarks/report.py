"""Measured figures as Markdown, placed between the markers of a page of the docs."""

import json
import math
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from joblib import cpu_count

Figures = dict[str, Any]  # as JSON holds them


class Target(NamedTuple):
    name: str
    wanted: str
    measured: str
    met: bool


class Report(NamedTuple):
    markdown: str
    targets: Sequence[Target] = ()
    headline: str = ""  # for the README


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(str(cell) for cell in line) + " |" for line in lines)


def shown(value: float | None, style: str) -> str:
    return "" if value is None or math.isnan(value) else format(value, style)


def span(values: Iterable[float], style: str) -> str:
    ordered = sorted(values)
    low, high = format(ordered[0], style), format(ordered[-1], style)
    return low if low == high else f"{low} to {high}"


def everywhere(name: str, wanted: str, measured: str, met: Mapping[str, bool]) -> Target:
    """A target that every entry must meet. Those that miss it are named."""
    missed = [entry for entry, good in met.items() if not good]
    if missed and len(missed) < len(met):
        measured += f"; missed on {len(missed)} of {len(met)} ({'; '.join(missed)})"
    return Target(name, wanted, measured, not missed)


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return (
        f"{model[1] if model else platform.machine()}, {cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


def write_section(page: Path, name: str, markdown: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- /name -->`, or add it at the end."""
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    if opening not in text:
        text += f"\n## {name.replace('_', ' ').capitalize()}\n\n{opening}{closing}\n"
    before, after = text.partition(opening)[0], text.partition(closing)[2]
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(f"{before}{opening}\n{markdown.strip()}\n{closing}{after}", encoding="utf-8")


def write_json(path: Path, figures: Figures) -> None:
    """Rounded to six digits and without NaN, so that the file is short and is valid JSON."""
    rounded = json.loads(
        json.dumps(figures),
        parse_float=lambda text: float(f"{float(text):.6g}"),
        parse_constant=lambda _: None,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(rounded, indent=1) + "\n", encoding="utf-8")
