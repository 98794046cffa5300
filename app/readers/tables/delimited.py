"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from app.core.errors import Problem
from app.readers.context import ReadContext, Table, unreadable
from app.readers.decoding import Text
from app.readers.options import ReadAs
from app.readers.tables import names
from app.readers.tables.cells import GridRow, sample_of, value_columns
from app.readers.tables.grid import grid_table
from app.readers.tables.header import find_header, has_known_name

DELIMITERS = "\t;|,"  # rarest in prose first, which settles ties
_SNIFF_CHARS = 2**18
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
# The csv module insists on a delimiter, so a single column gets a Unicode noncharacter.
_NO_DELIMITER = "\uffff"

# The module's one limit is global and small. Rows are bounded as they are fed to it.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Dialect:
    delimiter: str | None
    has_hint_line: bool = False
    is_padded: bool = False  # a space follows each delimiter
    has_quotes: bool = True


def read_delimited(text: Text, context: ReadContext, usual: str = ",") -> Table:
    head = text.head(_SNIFF_CHARS)
    hint = _EXCEL_HINT.match(head)
    delimiter = context.options.delimiter or (hint[1] if hint and hint[1] not in '"\r\0' else None)
    delimiter = delimiter or find_delimiter(head, context, usual)
    dialect = _Dialect(delimiter, bool(hint), _is_padded(head, delimiter))
    if delimiter == "\t" and _quotes_are_text(text, dialect):
        dialect = replace(dialect, has_quotes=False)
        context.notes.count(
            "unpaired_quotes", "Quotes do not pair up, so they are kept as text", text.source.label
        )
    is_tsv = (delimiter or usual) == "\t"
    read_as = ReadAs(format="tsv" if is_tsv else "csv", encoding=text.encoding, delimiter=delimiter)
    return grid_table(partial(_grid, text, dialect), read_as, context, text.place, may_shift=True)


def find_delimiter(head: str, context: ReadContext, usual: str) -> str | None:
    """Return the delimiter that best cuts `head` into a table, or None for a single column."""
    earlier = context.earlier and context.earlier.delimiter
    scores = {each: _score(head, each, context) for each in (earlier or "") + DELIMITERS}
    best = max(scores, key=lambda each: (scores[each], each == earlier, each == usual == "\t"))
    is_named, evenness, _ = scores[best]
    if is_named:
        return best
    first_lines = islice(filter(None, map(str.strip, head.splitlines())), 5)
    if any(names.plain(line) in names.LIKELY_TEXT for line in first_lines):
        return None
    return best if evenness else None


def is_table(head: str, context: ReadContext) -> bool:
    """Whether a file with no telling name is a table. Prose has commas, so signs must be strong."""
    if _EXCEL_HINT.match(head) or any(_has_header(head, each, context) for each in DELIMITERS):
        return True
    rows = _sniff(head, "\t")
    n_cut = sum(sum(bool(cell.strip()) for cell in cells) > 1 for _, cells in rows)
    return n_cut > 1 and n_cut >= 0.9 * len(rows) and _score(head, "\t", context)[1] >= 0.9


def _has_header(head: str, delimiter: str, context: ReadContext) -> bool:
    """Whether it has a header with a known name, above rows of the same width."""
    rows = _sniff(head, delimiter)
    number = find_header(rows, context)
    header = dict(rows).get(number, [])
    n_known = sum(has_known_name([cell], context) for cell in header)
    fits = [len(cells) == len(header) for other, cells in rows if other > number]
    is_familiar = len(header) > 1 and n_known >= (2 if header[1].startswith(" ") else 1)
    return is_familiar and sum(fits) >= 0.6 * len(fits)


def _score(head: str, delimiter: str, context: ReadContext) -> tuple[bool, float, int]:
    """Return whether a header has a known name, the share of rows of the usual width, and that."""
    rows = [cells for _, cells in _sniff(head, delimiter)]
    cut = [cells for cells in rows if len(cells) > 1]
    if not cut:
        return False, 0.0, 0
    width, n_even = Counter(map(len, cut)).most_common(1)[0]
    is_named = any(
        has_known_name(cells, context) and (cells is cut[0] or len(cells) == width)
        for cells in cut[:25]
        if _is_short(cells) or _is_even(cells, cut)
    )
    evenness = n_even / len(rows)
    is_prose = delimiter in ",;" and 2 * sum(cells[1].startswith(" ") for cells in cut) > len(cut)
    starts_with_names = len(rows[0]) > 1 and _is_short(rows[0]) and not is_prose
    if not (is_named or starts_with_names or evenness >= (0.95 if is_prose else 0.6)):
        return False, 0.0, 0
    if is_prose and not is_named and not _is_short(cut[0]) and len(value_columns(cut[2:])) < 2:
        return False, 0.0, 0
    return is_named, round(evenness, 1) or 0.01, width


def _is_short(cells: list[str]) -> bool:
    return all(len(cell.split(None, 5)) <= 4 and len(cell) < 60 for cell in cells)


def _is_even(cells: list[str], rows: list[list[str]]) -> bool:
    return len(rows) > 1 and all(len(row) == len(cells) for row in rows[-10:])


def _sniff(head: str, delimiter: str) -> list[GridRow]:
    lines, is_padded = io.StringIO(head, newline=""), _is_padded(head, delimiter)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_padded)
    rows = sample_of(enumerate(filter(None, reader), 1))
    if is_padded:  # put back the spaces, which tell prose from a table
        rows = [(number, [cells[0], *(f" {cell}" for cell in cells[1:])]) for number, cells in rows]
    return rows[:-1] if len(head) >= _SNIFF_CHARS - 1 and len(rows) > 1 else rows


def _is_padded(head: str, delimiter: str | None) -> bool:
    if delimiter is None or delimiter.isspace():
        return False
    unquoted = re.sub(r'"[^"]*"', '"', head[:8192])
    followers = re.findall(rf'{re.escape(delimiter)}(?=([^"\r\n]))', unquoted)
    return followers.count(" ") > 0.9 * len(followers)


def _quotes_are_text(text: Text, dialect: _Dialect) -> bool:
    """Whether a TSV file has no quoting. Many tools write none, yet a cell may start with one."""
    widths, n_lines, opens_quote = set(), 0, False
    for line in text.lines():
        if line.strip("\r\n"):
            n_lines += 1
            if n_lines > 1 or '"' in line:  # a header may lack a last tab
                widths.add(line.count("\t"))
            opens_quote = opens_quote or line.startswith('"') or '\t"' in line
            if len(widths) > 1:
                return False
    if not opens_quote:
        return False
    try:
        return sum(bool(cells) for _, cells in _grid(text, dialect)) != n_lines
    except Problem:
        return True


def _grid(text: Text, dialect: _Dialect) -> Iterator[GridRow]:
    start, n_chars = 1, 0  # of the row that is being read

    def lines() -> Iterator[str]:
        nonlocal n_chars
        for line in text.lines():
            n_chars += len(line)
            if n_chars > text.limits.max_row_chars:
                what = f"The row at {text.place(start)}, which may have an unclosed quote,"
                raise text.limits.exceeded("max_row_chars", what)
            yield line

    reader = csv.reader(
        islice(lines(), dialect.has_hint_line, None),
        delimiter=dialect.delimiter or _NO_DELIMITER,
        skipinitialspace=dialect.is_padded,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        strict=True,
    )
    start += dialect.has_hint_line
    try:
        for cells in reader:
            yield start, cells
            start, n_chars = reader.line_num + 1 + dialect.has_hint_line, 0
    except csv.Error as error:
        is_stray = "expected after" in str(error)
        fault = "a stray or unclosed quote" if is_stray else "an unclosed quote"
        raise unreadable(
            f"The row that starts at {text.place(start)} has {fault}. "
            'Put quotes around the whole cell, and double those inside it ("").'
        ) from None
