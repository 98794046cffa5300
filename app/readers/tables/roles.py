"""Which columns hold the text, the id and the date."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from app.core.errors import Problem, quoted
from app.readers.context import Notes, ReadContext, Table
from app.readers.dates.order import find_date_order
from app.readers.dates.spellings import parse_date
from app.readers.documents.markup import is_html
from app.readers.options import NO_COLUMN, ReadAs
from app.readers.tables import names
from app.readers.tables.cells import is_prose
from app.readers.tables.text_columns import TextGuess, ask_for_text

_SAMPLE_ROWS = 1000
_SAMPLE_CHARS = 2**22
_HTML_SHARE = 0.1  # with fewer such cells, their writers are more likely quoting HTML
# Web of Science names its columns by tags, which say nothing to a guess.
_PAPERS = ReadAs(format="tsv", text_columns=["TI", "AB"], id_column="UT", date_column="PY")
_PAPER_TAGS = {"TI", "AB", "UT", "PY"}

# Each column's filled cells among the first rows, as text.
Sample = dict[str, list[str]]


def as_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return json.dumps(cell, ensure_ascii=False)


def assign_roles(table: Table, label: str, context: ReadContext) -> None:
    """Fill in `table.read_as` from the options, else as the corpus was read, else by a guess."""
    read_as, options = table.read_as, context.options
    if table.has_fixed_roles and not (options.id_column or options.date_column):
        return
    sample = _sample(table, label, context)
    if not sample:
        return
    if options.id_column is not None:
        read_as.id_column = _optional(options.id_column, "id_column", table, label)
    if options.date_column is not None:
        read_as.date_column = _optional(options.date_column, "date_column", table, label)
    if not table.has_fixed_roles:
        asked = options.text_columns or []
        if len(asked) == 1 and not _match(asked[0], table):  # `subject,body` in one field
            listed = asked[0].split(",")
            asked = listed if all(_match(name, table) for name in listed) else asked
        read_as.text_columns = [_named(name, "text_columns", table, label) for name in asked]
        read_as.split_answers = bool(context.earlier and context.earlier.split_answers)
        if options.split_answers is not None:
            read_as.split_answers = options.split_answers
        _guess_the_rest(table, sample, label, context)
        read_as.strip_html = _strips_html(read_as.text_columns, sample, label, context)
        table.has_entities = options.strip_html is None and not read_as.strip_html
    if read_as.date_column is not None:
        cells = _filled_cells(table, read_as.date_column)
        order = options.date_order or read_as.date_order
        read_as.date_order = order or find_date_order(read_as.date_column, cells, context)
        read_as.time_zone = _time_zone(read_as.date_column, table, context.earlier)


def has_distinct_values(table: Table, column: str) -> bool:
    # An unnamed SQLite database spills to disk, where a set would grow with the file.
    with closing(sqlite3.connect("")) as seen:
        seen.execute("CREATE TABLE seen (value BLOB PRIMARY KEY) WITHOUT ROWID")
        values = (
            (value.encode("utf-8", "surrogatepass"),) for _, value in _filled_cells(table, column)
        )
        try:
            seen.executemany("INSERT INTO seen VALUES (?)", values)
        except sqlite3.IntegrityError:
            return False
    return True


def _time_zone(column: str, table: Table, earlier: ReadAs | None) -> str | None:
    """Return the column's zone.

    A corpus that was read without one stays so, or dates would move.
    """
    stated = table.zones.get(column)
    if earlier and names.plain(earlier.date_column or "") == names.plain(column):
        return earlier.time_zone and (stated or earlier.time_zone)
    return stated


def _guess_the_rest(table: Table, sample: Sample, label: str, context: ReadContext) -> None:
    read_as, options = table.read_as, context.options
    usual = context.earlier or (_PAPERS if _PAPER_TAGS.issubset(sample) else ReadAs(format=""))
    if not read_as.text_columns:
        found = [match for name in usual.text_columns if (match := _match(name, table))]
        read_as.text_columns = found if len(found) == len(usual.text_columns) else []
    free = {name: cells for name, cells in sample.items() if name not in read_as.text_columns}

    def inherited(name: str | None) -> str | None:
        return match if name and (match := _match(name, table)) in free else None

    if options.id_column is None:
        read_as.id_column = inherited(usual.id_column) or _guess_id(table, _unseen(free, context))
    free.pop(read_as.id_column or "", None)
    if options.date_column is None:
        read_as.date_column = inherited(usual.date_column) or _guess_date(
            _unseen(free, context), context
        )
    free.pop(read_as.date_column or "", None)
    if not read_as.text_columns:
        free = {name: cells for name, cells in free.items() if name not in table.coded}
        guess = TextGuess(free, list(sample), label, context)
        read_as.text_columns = guess.columns(may_take_several=read_as.split_answers)
        if context.earlier and context.earlier.text_columns != read_as.text_columns:
            _check_stand_in(read_as, context.earlier, label)
            context.notes.count(
                "other_text_columns",
                "The corpus's text columns are missing, so {columns!r} was read as the text",
                label,
                columns=read_as.text_columns,
            )


def _check_stand_in(read_as: ReadAs, earlier: ReadAs, label: str) -> None:
    """Refuse to take a column that the corpus already has for its missing text."""
    beside = set(map(names.plain, earlier.columns)) - set(map(names.plain, earlier.text_columns))
    if beside.issuperset(map(names.plain, read_as.text_columns)):
        cause = f"{label} lacks the corpus's text, {names.listed(earlier.text_columns)}"
        raise ask_for_text(cause, read_as.columns)


def _strips_html(columns: list[str], sample: Sample, label: str, context: ReadContext) -> bool:
    if context.options.strip_html is not None:
        return context.options.strip_html
    if context.earlier and context.earlier.strip_html:
        return True
    has_html = any(
        sum(map(is_html, sample[name])) > _HTML_SHARE * len(sample[name]) for name in columns
    )
    if has_html:
        context.notes.count("html_stripped", "HTML tags were taken out of the text", label)
    return has_html


def _unseen(sample: Sample, context: ReadContext) -> Sample:
    """Keep the columns that are new to the corpus, since only those may get a role by a guess."""
    seen = set(map(names.plain, context.earlier.columns if context.earlier else []))
    return {name: cells for name, cells in sample.items() if names.plain(name) not in seen}


def _guess_id(table: Table, sample: Sample) -> str | None:
    for name, cells in sample.items():
        are_lists = 2 * sum("; " in cell for cell in cells) > len(cells)
        are_phrases = len(set(cells)) < len(cells) and is_prose(cells)
        if names.plain(name) in names.ID and not (are_lists or are_phrases):
            return name
    for name, cells in sample.items():
        # Typeform's ids stand under `#`, where other tools only number their rows.
        are_tokens = name == "#" and not any(cell.strip().isdigit() for cell in cells)
        if are_tokens or names.is_likely_id(name, is_first=name == table.read_as.columns[0]):
            is_short = all(len(cell) <= 100 and len(cell.split()) < 3 for cell in cells)
            return name if cells and is_short and has_distinct_values(table, name) else None
    return None


def _guess_date(sample: Sample, context: ReadContext) -> str | None:
    by_name = sorted(sample, key=lambda name: names.plain(name) not in names.DATE)
    likely = [name for name in by_name if names.is_likely_date(name)]
    for name in (name for name in likely if not names.is_other_day(name)):
        is_plain = names.plain(name) in names.DATE
        # Under `sent` or `time`, short numbers are more likely counts than years.
        numbers_count = is_plain or all(len(cell) > 4 for cell in sample[name])
        share = _date_share(sample[name], numbers_count=numbers_count)
        if share >= 0.5 or (is_plain and (share or not sample[name])):
            return name
        if is_plain:
            context.notes.say(
                "no_dates_in_column",
                "The column {column!r} holds no dates that we can read.",
                column=name,
            )
    dated = [name for name in sample if _date_share(sample[name], numbers_count=False) == 1]
    years = [name for name in sample if names.plain(name) in names.YEAR]
    fallbacks = [
        *filter(names.is_beginning, dated),
        *(name for name in likely if _date_share(sample[name], numbers_count=False) >= 0.5),
        *(dated if len(dated) == 1 else ()),
        *(name for name in years if _date_share(sample[name], numbers_count=True) == 1),
    ]
    return next(iter(fallbacks), None)


def _date_share(cells: list[str], *, numbers_count: bool) -> float:
    """Return the share of dates. `numbers_count` admits years, serial days and Unix times."""
    cells = cells[:50]
    n_dates = sum(
        bool(parse_date(cell, "dmy") or parse_date(cell, "mdy"))
        for cell in cells
        if numbers_count or not re.fullmatch(r"\d*\.?\d*|\d+\.\d+\.\d\d?", cell.strip())
    )
    return n_dates / max(len(cells), 1)


def _filled_cells(table: Table, column: str) -> Iterator[tuple[str, str]]:
    for row in table.rows(Notes()):
        if value := as_text(row.cells.get(column)).strip():
            yield row.place, value


def _sample(table: Table, label: str, context: ReadContext) -> Sample:
    sample: Sample = {name: [] for name in table.read_as.columns}
    n_chars = n_rows = 0
    for row in islice(table.rows(Notes()), _SAMPLE_ROWS):
        n_rows += 1
        for name, cell in row.cells.items():
            cells = sample.setdefault(name, [])
            if (text := as_text(cell)).strip():
                cells.append(text)
                n_chars += len(text)
        context.limits.check("max_columns", len(sample), f"The number of columns in {label}")
        if n_chars > _SAMPLE_CHARS:
            break
    table.read_as.columns = list(sample)
    return sample if n_rows else {}


def _optional(name: str, field: str, table: Table, label: str) -> str | None:
    if name.lower() == NO_COLUMN and name not in table.read_as.columns:
        return None
    return _named(name, field, table, label)


def _named(name: str, field: str, table: Table, label: str) -> str:
    if (match := _match(name, table)) is not None:
        return match
    raise Problem(
        "invalid_request",
        f"`{field}` names {quoted(name)}, which is no column of {label}. "
        f"It has {names.listed(table.read_as.columns)}.",
        field=field,
        choices=table.read_as.columns,
    )


def _match(name: str, table: Table) -> str | None:
    columns = table.aliases | {column: column for column in table.read_as.columns}
    if name in columns:
        return columns[name]
    alike = {column for each, column in columns.items() if names.plain(each) == names.plain(name)}
    return alike.pop() if len(alike) == 1 and names.plain(name) else None
