"""What every reader is given, and what it gives back."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

from app.core.errors import Problem
from app.core.limits import Limits
from app.readers.options import DateOrder, ReadAs, ReadOptions

MAX_WARNINGS = 50


class Notes:
    """Warnings. Those of one kind are counted, so that a million bad rows make one sentence."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._first_places: dict[str, str] = {}
        self._n_untold = 0

    def say(self, sentence: str) -> None:
        if self._has_room_for(sentence):
            self._counts[sentence] = 1

    def count(self, kind: str, place: str) -> None:
        if self._has_room_for(kind):
            self._counts[kind] = self._counts.get(kind, 0) + 1
            self._first_places.setdefault(kind, place)

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        before = dict(self._counts), dict(self._first_places), self._n_untold
        try:
            yield
        except Problem:
            self._counts, self._first_places, self._n_untold = before
            raise

    def sentences(self) -> list[str]:
        told = [self._sentence(kind, n) for kind, n in self._counts.items()]
        return told + ([f"{self._n_untold:,} more warnings are left out."] * bool(self._n_untold))

    def _sentence(self, kind: str, n: int) -> str:
        if (place := self._first_places.get(kind)) is None:
            return kind
        return f"{kind}: {place}" + (f" and {n - 1:,} more." if n > 1 else ".")

    def _has_room_for(self, kind: str) -> bool:
        has_room = kind in self._counts or len(self._counts) < MAX_WARNINGS
        self._n_untold += not has_room
        return has_room


@dataclass
class ReadContext:
    """The state of one upload."""

    options: ReadOptions
    limits: Limits
    earlier: ReadAs | None = None  # how the corpus was first read, when this upload appends to it
    notes: Notes = field(default_factory=Notes)
    unpacked_bytes: int = 0
    pdf_seconds: float = 0  # spent on PDFs, and not yet earned back
    date_order: DateOrder | None = None  # of the files that were read so far
    slack_names: dict[str, str] = field(default_factory=dict)  # of users and channels, by id

    def unpack(self, n_bytes: int, what: str) -> None:
        """Charges bytes to the upload, so that many small bombs add up like one large one."""
        self.unpacked_bytes += n_bytes
        if self.unpacked_bytes > self.limits.max_unpacked_bytes:
            raise self.limits.exceeded("max_unpacked_bytes", f"The unpacked size of {what}")

    def check_whole(self, n_bytes: int, what: str) -> None:
        """For what cannot be read a piece at a time."""
        if n_bytes > self.limits.max_whole_file_bytes:
            raise self.limits.exceeded("max_whole_file_bytes", f"The size of {what}")


class Row(NamedTuple):
    place: str  # for messages: "line 7 of 'tickets.csv'"
    cells: dict[str, Any]
    tokens: list[str] | None = None


@dataclass
class Table:
    """One file as rows of named cells.

    `rows` starts from the top on each call, since guessing the columns takes a look ahead.
    It reports to the notes that it is given, so only the last pass is heard.
    """

    read_as: ReadAs
    rows: Callable[[Notes], Iterator[Row]]
    has_fixed_roles: bool = False  # the format itself says which column is which
    aliases: dict[str, str] = field(default_factory=dict)  # such as `Q2`, to its column
    zones: dict[str, str] = field(default_factory=dict)  # by column, where the header states one
    coded: set[str] = field(default_factory=set)  # columns of labels for codes, which are no text
    has_entities: bool = False  # `&amp;` in its text stands for `&`


def unreadable(detail: str, *, field: str | None = None) -> Problem:
    return Problem("unreadable_file", detail[:1].upper() + detail[1:], field=field)


@contextmanager
def library_faults(label: str, kind: str, cause: str = "It may be damaged") -> Iterator[None]:
    """Libraries meet a damaged file with any exception at all."""
    try:
        yield
    except (Problem, MemoryError):
        raise
    except Exception:
        raise unreadable(f"{label} cannot be read as {kind}. {cause}: save it again.") from None


def import_extra(module: str, extra: str, what: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise Problem(
            "unsupported_media_type",
            f"Reading {what} needs the `{extra}` extra. "
            f'Have the operator run, in the checkout: pip install ".[{extra}]"',
        ) from None
