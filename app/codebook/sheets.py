"""A file of codes as people save one: a sheet, a JSON file, or a code on each line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import orjson

from app.codebook.sheet_columns import Entry, entries_of_grid
from app.core.errors import Problem
from app.readers.archive import refusing_damage
from app.readers.context import ReadContext, unreadable
from app.readers.decoding import decode
from app.readers.detection import binary_format, check_is_text
from app.readers.options import EXTENSIONS
from app.readers.reading import Reading
from app.readers.source import Source, without_gzip
from app.readers.tables.cells import GridRow
from app.readers.tables.roles import as_text

_MAX_CHARS = 2**23
_SHEETS = ("csv", "tsv", "xlsx", "xls", "ods")
_JSON_START = re.compile(r'\s*(?:\[\s*["{\]]|\{\s*["}])')
_HEADING = re.compile(r"#+ +(.+)|(.+):")
_BULLET = re.compile(r"^(?:[-*•–] +|•)")
_NUMBERED = re.compile(r"(\d+(?:\.\d+)*)(?:[.):] +| +[-–—=] +| *= *)(.+)|(\d+(?:\.\d+)+) +(.+)")
_DESCRIBED = re.compile(r": +|：| +[-–—=] +")
_SENTENCE_WORDS = 7


def entries_of(packed: Source, context: ReadContext) -> list[Entry]:
    with refusing_damage(packed), ExitStack() as resources:
        source = without_gzip(packed, context)
        kind = context.options.format or binary_format(source, context)
        kind = kind or EXTENSIONS.get(source.extension)
        if kind in _SHEETS:
            grid = Reading([source], context).only_table(resources).grid
            assert grid is not None
            return entries_of_grid(_bounded(grid(), source), source.label, context.notes)
        if kind not in (None, "text", "lines", "markdown", "json", "jsonl"):
            raise unreadable(
                f"{source.label} is a {kind} file. Save the codes as Excel, ODS, CSV or JSON, or "
                "as plain text with one on each line.",
                field="file",
            )
        if not context.options.encoding:
            check_is_text(source, by_name=False)
        if len(text := decode(source, context).head(_MAX_CHARS + 1)) > _MAX_CHARS:
            raise _too_long(source)
    if kind in ("json", "jsonl") or _JSON_START.match(text):
        rows = _json_rows(_parsed(text, source.label))
    elif any("\t" in line.strip() for line in text.splitlines()):  # as pasted from a spreadsheet
        context.options = context.options.model_copy(update={"format": "tsv"})
        return entries_of(source, context)
    else:
        rows = _lines(text)
    return entries_of_grid(_as_grid(list(rows)), source.label, context.notes)


def _bounded(grid: Iterable[GridRow], source: Source) -> list[GridRow]:
    rows, n_chars = list[GridRow](), 0
    for row in grid:
        if any(row[1]):
            rows.append(row)
            if (n_chars := n_chars + sum(map(len, row[1])) + len(row[1])) > _MAX_CHARS:
                raise _too_long(source)
    return rows


def _too_long(source: Source) -> Problem:
    too_long = f"{source.label} has over {_MAX_CHARS:,} characters, the most for a codebook."
    return unreadable(too_long, field="file")


def _as_grid(rows: list[dict[str, Any]]) -> list[GridRow]:
    """With a header, and with a list's items on lines of their own."""

    def cell(value: Any) -> str:
        return "\n".join(map(as_text, value)) if isinstance(value, list) else as_text(value)

    header = list(Counter(key for row in rows for key, value in row.items() if value))[:100]
    return list(enumerate([header, *([cell(row.get(key)) for key in header] for row in rows)]))


def _parsed(text: str, label: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        try:
            return [orjson.loads(line) for line in text.split("\n") if line.strip()]
        except orjson.JSONDecodeError:
            raise unreadable(f"{label} is not valid JSON: {error}.", field="file") from None


def _json_rows(value: Any) -> Iterator[dict[str, Any]]:
    """From a list of codes, or an object: descriptions or examples by name, or codes by theme."""
    if not isinstance(value, dict):
        for item in value if isinstance(value, list) else [value]:
            yield item if isinstance(item, dict) else {"name": item}
    elif wrapped := {"codebook", "codes"} & value.keys():
        yield from _json_rows(value[min(wrapped)])
    elif isinstance(value.get("name"), str):
        yield value
    else:
        items = [item for its in value.values() if isinstance(its, list) for item in its]
        are_texts = 2 * sum(map(_is_sentence, items)) > len(items)
        for key, inner in value.items():
            if isinstance(inner, dict):
                yield {"name": key} | inner
            elif not isinstance(inner, list):
                yield {"label": key, "name": inner} if key.isdigit() else _described(key, inner)
            elif are_texts or not inner:
                yield {"name": key, "examples": inner}
            else:
                theme = {"theme": key} if len(value) > 1 else {}
                yield from (theme | row for row in _json_rows(inner))


def _described(name: str, description: Any = None) -> dict[str, Any]:
    return {"name": name, "description": description}


def _is_sentence(item: Any) -> bool:
    return isinstance(item, str) and (
        item.endswith((".", "!", "?", "。")) or len(item.split()) >= _SENTENCE_WORDS
    )


def _lines(text: str) -> Iterator[dict[str, Any]]:
    """Such as "3. Price: what it costs". "# Food" or "Food:" is the theme of those below."""
    theme, n_read = None, 0
    for line in filter(None, map(str.strip, text.splitlines())):
        line = _BULLET.sub("", line).replace("**", "")
        if heading := _HEADING.fullmatch(line):
            theme = heading[1] or heading[2]
            continue
        label = None
        if numbered := _NUMBERED.fullmatch(line):
            label, line = filter(None, numbered.groups())
        if n_read := n_read + (n_read > 0 or line.casefold() not in ("name", "code", "codes")):
            yield {"theme": theme, "id": label} | _described(*_DESCRIBED.split(line, maxsplit=1))
