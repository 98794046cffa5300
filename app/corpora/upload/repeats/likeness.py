"""Whether two rows are one, allowing for what a spreadsheet changes when it saves a file."""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from app.core.documents import MAX_ID_CHARS, Content, Document, digest
from app.corpora.upload.ids import GENERATED_PREFIX
from app.readers.dates.spellings import parse_date
from app.readers.decoding import mended
from app.readers.tables.roles import as_text

MINUTE, HOUR, DAY = 60, 3_600, 86_400
# The column in which readers put a file's path.
FILE = "file"

_PUNCTUATION = (string.punctuation + string.whitespace).encode()
_MIN_ASCII_LETTERS = 20
_UNSAVED = re.compile(r"[^\x00-\x3e\x40-\x7f]+")  # question marks, and all that is not ASCII
_PLAIN_MARKS = str.maketrans("‘’“”–—", "''\"\"--") | {ord("…"): "..."}
_WIDE = re.compile("[\u3040-\ud7af]")  # kana, Han and Hangul, which say more in one character
_AROUND_NUMBER = re.compile(r"[\s'’$€£¥₹%]")
_NUMBER = re.compile(r"[+-]?\d[\d.,]{0,40}(?:e[+-]?\d\d?)?", re.IGNORECASE | re.ASCII)
_EXCEL_DIGITS = 15
_MAX_ZONE_SECONDS = 14 * HOUR


def likeness(content: Content) -> int:
    """A key that is equal for texts that may be one. It is stored, so it must not change.

    A narrow encoding turns the characters that it lacks into question marks, so the key leaves
    those out wherever enough remains. It has 63 bits, which both databases can hold.
    """
    text = _text_of(content)
    letters = text.encode("ascii", "ignore").translate(None, _PUNCTUATION)
    is_enough = len(letters) >= _MIN_ASCII_LETTERS or (letters and _is_latin(text, letters))
    return digest(letters.decode() if is_enough else _spaced(text)) >> 1


def moment_of(date: str | None) -> int:
    """Return the seconds since the year 0, or 0 for no date. A plain day is its midnight."""
    if date is None:
        return 0
    at = datetime.fromisoformat(date)
    return at.toordinal() * DAY + at.hour * HOUR + at.minute * MINUTE + at.second


def size_of(content: Content) -> int:
    """About how many Latin letters it would take to say as much."""
    head = _spaced(_text_of(content[:1_000]))
    return len(head) + 2 * len(_WIDE.findall(head))


class _TextDigests(NamedTuple):
    whole: int  # digests
    in_any_encoding: int
    n_question_marks: int
    is_ascii: bool

    @classmethod
    def of(cls, text: str) -> "_TextDigests":
        whole = digest(text if text.isascii() else text.translate(_PLAIN_MARKS))
        return cls(whole, digest(_UNSAVED.sub("", text)), text.count("?"), text.isascii())

    def is_like(self, other: "_TextDigests") -> bool:
        """Whether they are equal, or one has question marks for the other's rarer characters."""
        fewer, more = sorted((self, other), key=lambda text: text.n_question_marks)
        has_lost_some = fewer.n_question_marks < more.n_question_marks and not fewer.is_ascii
        is_rest_same = self.in_any_encoding == other.in_any_encoding
        return self.whole == other.whole or (has_lost_some and is_rest_same)


class ComparedRow(NamedTuple):
    """What comparing needs of a document or passage."""

    id: str | None
    text: _TextDigests
    moment: int
    metadata: dict[str, str]
    role_cells: dict[str, str]  # the other short cells, among which is the id as it was written

    @classmethod
    def of(cls, document: Document) -> "ComparedRow":
        metadata = {name: _spaced(as_text(cell)) for name, cell in document.metadata.items()}
        role_cells = {
            name: written
            for name, cell in document.cells.items()
            if name not in metadata and 0 < len(written := as_text(cell).strip()) <= MAX_ID_CHARS
        }
        text = _TextDigests.of(_spaced(_text_of(document.content)))
        return cls(document.id, text, moment_of(document.date), metadata, role_cells)

    @property
    def has_own_id(self) -> bool:
        return self.id is not None and not self.id.startswith(GENERATED_PREFIX)


class Match(NamedTuple):
    """How a sent row stands to a stored one with its text."""

    changed: tuple[str, ...]  # the columns whose cells differ
    has_same_id: bool
    has_other_id: bool
    is_redated: bool

    @property
    def is_same(self) -> bool:
        return not (self.changed or self.has_other_id or self.is_redated)


def compare(sent: ComparedRow, stored: ComparedRow, *, trusts_ids: bool) -> Match | None:
    """Compare the columns that both rows have. Return None if they are plainly two rows."""
    if not sent.text.is_like(stored.text):
        return None
    same_id = _same_id(sent, stored)
    has_same_id = trusts_ids and same_id is True
    is_redated = not same_moment(sent.moment, stored.moment)
    if is_redated and not (has_same_id or _is_in_another_zone(sent.moment, stored.moment)):
        return None
    mine, theirs = _cells(sent), _cells(stored)
    changed = tuple(
        name for name, cell in mine.items() if name in theirs and not same_cell(cell, theirs[name])
    )
    return Match(changed, has_same_id, trusts_ids and same_id is False, is_redated)


def same_moment(one: int, other: int) -> bool:
    """Whether two moments agree, given that one may have lost its seconds, time or date."""
    if one == other or not (one and other):
        return True
    return any(
        rough % step == 0 and -slack <= fine - rough < step
        for rough, fine in ((one, other), (other, one))
        for step, slack in ((MINUTE, MINUTE // 2), (DAY, 0))
    )


def same_cell(one: str, other: str) -> bool:
    if one.casefold() == other.casefold():
        return True
    if _same_number(one, other):
        return True
    return _same_date(one, other) or _TextDigests.of(one).is_like(_TextDigests.of(other))


def _text_of(content: Content) -> str:
    """Return the text as readers would mend it, since a JSON body's is stored as it came."""
    return mended(content, entities=True) if isinstance(content, str) else " ".join(content)


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _is_latin(text: str, letters: bytes) -> bool:
    return 2 * len(letters) > sum(map(str.isalnum, text))


def _cells(row: ComparedRow) -> dict[str, str]:
    path = row.role_cells.get(FILE) or row.metadata.get(FILE)
    return row.metadata | {FILE: _file_name(path)} if path else row.metadata


def _file_name(path: str) -> str:
    """Drop the folder, since a file is the same file in any."""
    return path.rpartition("/")[2]


def _same_id(sent: ComparedRow, stored: ComparedRow) -> bool | None:
    """Compare ids, or return None if unknown. A row stored under a new id has the old in a cell."""
    if sent.id is None:
        return None
    if sent.id == stored.id:
        return True
    for name, cell in sent.role_cells.items():
        if sent.id == cell or sent.id.startswith((f"{cell}:", f"{cell}#")):
            written = stored.role_cells.get(name) or stored.metadata.get(name)
            if name == FILE:  # a copy under another name is for the cells to tell
                return _file_name(cell) == _file_name(written or "") or None
            if written:
                return cell == written or _same_whole_number(cell, written)
    return False if sent.has_own_id and stored.has_own_id else None


def _same_whole_number(one: str, other: str) -> bool:
    if (one + other).isdigit() and len(one) <= _EXCEL_DIGITS:  # the usual case, quickly
        return one.lstrip("0") == other.lstrip("0")
    is_whole = all(any(n == n.to_integral() for n, _ in _numbers(each)) for each in (one, other))
    return is_whole and _same_number(one, other)


def _same_number(one: str, other: str) -> bool:
    return any(
        2 * abs(a - b) <= max(a_step, b_step)
        for a, a_step in _numbers(one)
        for b, b_step in _numbers(other)
    )


def _numbers(cell: str) -> Iterator[tuple[Decimal, Decimal]]:
    """Yield each way to read a cell as a number, with the step to which it may be rounded."""
    bare = _AROUND_NUMBER.sub("", cell)
    if not _NUMBER.fullmatch(bare):
        return
    for mark, group in (".,", ",."):
        if re.search(rf"[{group}](?!\d{{3}}(?:\D|$))", bare):
            continue
        with suppress(ArithmeticError):
            number = Decimal(bare.replace(group, "").replace(mark, "."))
            step = _step(number)
            yield number, step
            if "%" in cell:
                yield number / 100, (step or Decimal(1)) / 100


def _step(number: Decimal) -> Decimal:
    """Return the rounding step. A whole number has none, unless Excel cut it after 15 digits."""
    _, digits, exponent = number.as_tuple()
    if exponent:
        return Decimal(1).scaleb(int(exponent))
    lost = digits[_EXCEL_DIGITS:]
    return Decimal(2).scaleb(len(lost)) if lost and not any(lost) else Decimal(0)


def _same_date(one: str, other: str) -> bool:
    if one.isdigit() and other.isdigit():
        return False
    mine, theirs = (
        {moment_of(date) for order in ("dmy", "mdy") if (date := parse_date(cell, order))}
        for cell in (one, other)
    )
    return any(same_moment(a, b) for a in mine for b in theirs)


def _is_in_another_zone(one: int, other: int) -> bool:
    apart = one // MINUTE - other // MINUTE
    same_seconds = one % MINUTE == other % MINUTE or not (one % MINUTE and other % MINUTE)
    return same_seconds and apart % 15 == 0 and abs(one - other) <= _MAX_ZONE_SECONDS
