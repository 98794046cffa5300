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
from app.readers.options import NO_COLUMN
from app.readers.tables import names

_SAMPLE_ROWS = 1000
_SAMPLE_CHARS = 2**22
_PLAINLY_LONGER = 2
_MAX_LISTED_COLUMNS = 30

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
    """Fills in `table.read_as` from the caller's word, the corpus's habit, or a guess."""
    read_as, options = table.read_as, context.options
    if table.has_fixed_roles and not (options.id_column or options.date_column):
        return
    sample = _sample(table, label, context)
    if not sample:
        return
    if options.id_column is not None:
        read_as.id_column = _optional(options.id_column, "id_column", sample, label)
    if options.date_column is not None:
        read_as.date_column = _optional(options.date_column, "date_column", sample, label)
    if not table.has_fixed_roles:
        asked = options.text_columns or []
        if len(asked) == 1 and not _match(asked[0], sample):  # `subject,body` in one field
            listed = asked[0].split(",")
            asked = listed if all(_match(name, sample) for name in listed) else asked
        read_as.text_columns = [_named(name, "text_columns", sample, label) for name in asked]
        _guess_the_rest(table, sample, label, context)
    if read_as.date_column is not None:
        cells = _filled_cells(table, read_as.date_column)
        order = options.date_order or find_date_order(read_as.date_column, cells, context)
        read_as.date_order = order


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


def _guess_the_rest(table: Table, sample: Sample, label: str, context: ReadContext) -> None:
    read_as, options, earlier = table.read_as, context.options, context.earlier
    if earlier and not read_as.text_columns:
        found = [match for name in earlier.text_columns if (match := _match(name, sample))]
        read_as.text_columns = found if len(found) == len(earlier.text_columns) else []
    free = {name: cells for name, cells in sample.items() if name not in read_as.text_columns}
    if options.id_column is None:
        read_as.id_column = _inherited("id_column", free, context) or _guess_id(
            table, _unseen(free, context), context
        )
    free.pop(read_as.id_column or "", None)
    if options.date_column is None:
        read_as.date_column = _inherited("date_column", free, context) or _guess_date(
            _unseen(free, context), context
        )
    free.pop(read_as.date_column or "", None)
    if not read_as.text_columns:
        read_as.text_columns = [_guess_text(free, list(sample), label, context.notes)]
        if earlier and earlier.text_columns != read_as.text_columns:
            kind = f"The corpus's text columns are missing, so {_listed(read_as.text_columns)}"
            context.notes.count(f"{kind} was read as the text", label)


def _inherited(role: str, sample: Sample, context: ReadContext) -> str | None:
    name = getattr(context.earlier, role, None)
    return name and _match(name, sample)


def _unseen(sample: Sample, context: ReadContext) -> Sample:
    """A column that had no role in the corpus gets none by a guess when rows are appended."""
    seen = context.earlier.columns if context.earlier else []
    return {name: cells for name, cells in sample.items() if name not in seen}


def _guess_id(table: Table, sample: Sample, context: ReadContext) -> str | None:
    for name in sample:
        if names.plain(name) in names.ID:
            return name
    for name, cells in sample.items():
        if names.is_likely_id(name, is_first=name == table.read_as.columns[0]):
            is_short = all(len(cell) <= 100 and len(cell.split()) < 3 for cell in cells)
            return name if cells and is_short and has_distinct_values(table, name) else None
    return None


def _guess_date(sample: Sample, context: ReadContext) -> str | None:
    by_name = sorted(sample, key=lambda name: names.plain(name) not in names.DATE)
    for name in filter(names.is_likely_date, by_name):
        is_plain = names.plain(name) in names.DATE
        # Under `sent` or `time`, short numbers are more likely counts than years.
        numbers_count = is_plain or all(len(cell) > 4 for cell in sample[name])
        share = _date_share(sample[name], numbers_count=numbers_count)
        if share >= 0.5 or (is_plain and share):
            return name
        if is_plain and not sample[name]:
            return name
        if is_plain:
            context.notes.say(f"The column {quoted(name)} holds no dates that we can read.")
    dated = [name for name in sample if _date_share(sample[name], numbers_count=False) == 1]
    return dated[0] if len(dated) == 1 else None


def _date_share(cells: list[str], *, numbers_count: bool) -> float:
    """`numbers_count`: whether years, a spreadsheet's serial days and Unix times do."""
    cells = cells[:50]
    n_dates = sum(
        bool(parse_date(cell, "dmy") or parse_date(cell, "mdy"))
        for cell in cells
        if numbers_count or not re.fullmatch(r"\d*\.?\d*|\d+\.\d+\.\d\d?", cell.strip())
    )
    return n_dates / max(len(cells), 1)


def _guess_text(sample: Sample, columns: list[str], label: str, notes: Notes) -> str:
    lengths = {
        name: sum(len(cell) for cell in cells if re.search(r"[^\W\d_]", cell))
        for name, cells in sample.items()
    }
    ranked = sorted(sample, key=lambda name: -lengths[name])
    named = [name for name in sample if name == "text"]
    named += [name for name in ranked if names.plain(name) in names.TEXT]
    named += [name for name in ranked if names.is_likely_text(name) and lengths[name]]
    if named:
        if lengths[ranked[0]] > _PLAINLY_LONGER * lengths[named[0]]:
            notes.say(
                f"{quoted(named[0])} was read as the text, though {quoted(ranked[0])} is longer. "
                "Set `text_columns` to change that."
            )
        return named[0]
    rivals = [name for name in ranked if lengths[name] * _PLAINLY_LONGER > lengths[ranked[0]]]
    if len(rivals) == 1 or len(ranked) == 1:
        return ranked[0]
    doubt = f"The text of {label} could be in {_listed(rivals)}" if rivals else None
    raise Problem(
        "ambiguous_file",
        f"{doubt or f'No column of {label} looks like text'}. "
        f"Set `text_columns` to one or more of {_listed(columns)}.",
        field="text_columns",
        choices=columns,
    )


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
        if len(sample) > context.limits.max_columns:
            raise context.limits.exceeded("max_columns", f"The number of columns in {label}")
        if n_chars > _SAMPLE_CHARS:
            break
    table.read_as.columns = list(sample)
    return sample if n_rows else {}


def _optional(name: str, field: str, sample: Sample, label: str) -> str | None:
    if name.lower() == NO_COLUMN and name not in sample:
        return None
    return _named(name, field, sample, label)


def _named(name: str, field: str, sample: Sample, label: str) -> str:
    if (match := _match(name, sample)) is not None:
        return match
    raise Problem(
        "invalid_request",
        f"`{field}` names {quoted(name)}, which is no column of {label}. "
        f"It has {_listed(list(sample))}.",
        field=field,
        choices=list(sample),
    )


def _match(name: str, sample: Sample) -> str | None:
    if name in sample:
        return name
    alike = [column for column in sample if names.plain(column) == names.plain(name)]
    return alike[0] if len(alike) == 1 and names.plain(name) else None


def _listed(columns: list[str]) -> str:
    shown = ", ".join(quoted(name) for name in columns[:_MAX_LISTED_COLUMNS])
    return shown + (", …" if len(columns) > _MAX_LISTED_COLUMNS else "")
