"""What every reader is given, and what it gives back."""

import importlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

from app.core.errors import Problem
from app.core.limits import Limits
from app.core.notices import Notice, notice
from app.readers.options import DateOrder, ReadAs, ReadOptions

MAX_WARNINGS = 50


class Notes:
    """Warnings. Those of one kind are counted, so that a million bad rows make one sentence.

    `say` and `count` take a code, a template and values, as `notice` does.
    """

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}  # by kind, which is the filled template
        self._firsts: dict[str, tuple[Notice, str | None]] = {}  # with the place where it occurred
        self._n_untold = 0

    def say(self, code: str, template: str, **values: Any) -> None:
        self.count(code, template, None, **values)

    def count(self, code: str, template: str, place: str | None, **values: Any) -> None:
        kind = notice(code, template, **values) if values else template
        if kind in self._counts:
            self._counts[kind] += 1
        elif len(self._counts) < MAX_WARNINGS:
            self._counts[kind], self._firsts[kind] = 1, (notice(code, template, **values), place)
        else:
            self._n_untold += 1

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        before = dict(self._counts), self._n_untold
        try:
            yield
        except Problem:
            self._counts, self._n_untold = before
            raise

    def sentences(self) -> list[Notice]:
        told = [_counted(*self._firsts[kind], n) for kind, n in self._counts.items()]
        rest = notice("more_warnings", "{n:,} more warnings are left out.", n=self._n_untold)
        return told + [rest] * bool(self._n_untold)


def _counted(kind: Notice, place: str | None, n: int) -> Notice:
    if place is None:
        return kind
    template = "{kind}: {first} and {n_more:,} more." if n > 1 else "{kind}: {first}."
    whole = notice(kind.code, template, kind=kind, first=place, n_more=n - 1)
    return Notice.of(kind.details | {k: v for k, v in whole.details.items() if k != "kind"})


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
        """Count unpacked bytes toward the upload's limit, so that many small bombs add up."""
        self.unpacked_bytes += n_bytes
        self.limits.check("max_unpacked_bytes", self.unpacked_bytes, f"The unpacked size of {what}")

    def check_whole(self, n_bytes: int, what: str) -> None:
        """Check the size of something that must be held in memory whole."""
        self.limits.check("max_whole_file_bytes", n_bytes, f"The size of {what}")


class Row(NamedTuple):
    place: str  # for messages: "line 7 of 'tickets.csv'"
    cells: dict[str, Any]
    tokens: list[str] | None = None


@dataclass
class Table:
    """One file as rows of named cells.

    `rows` starts from the top on each call, since guessing the columns takes a look ahead.
    It warns through the notes that it is given, so earlier passes can be given spare ones.
    """

    read_as: ReadAs
    rows: Callable[[Notes], Iterator[Row]]
    has_fixed_roles: bool = False  # the format itself says which column is which
    aliases: dict[str, str] = field(default_factory=dict)  # such as `Q2`, to its column
    zones: dict[str, str] = field(default_factory=dict)  # by column, where the header states one
    coded: set[str] = field(default_factory=set)  # columns of labels for codes, which are no text
    has_entities: bool = False  # `&amp;` in its text stands for `&`
    grid: Callable[[], Iterator[tuple[int, list[str]]]] | None = None  # a sheet's rows as written

    @classmethod
    def fixed(cls, name: str, rows: Callable[[Notes], Iterator[Row]], **how: Any) -> "Table":
        """Make the table of a format with fixed roles, whose text is in the column `text`."""
        return cls(ReadAs(format=name, text_columns=["text"], **how), rows, has_fixed_roles=True)


def unreadable(detail: str, *, field: str | None = None) -> Problem:
    return Problem("unreadable_file", detail[:1].upper() + detail[1:], field=field)


@contextmanager
def library_faults(label: str, kind: str, cause: str = "It may be damaged") -> Iterator[None]:
    """Turn any exception into a refusal, since libraries raise all kinds for a damaged file."""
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
            f'Ask whoever runs the service to run, in the checkout: pip install ".[{extra}]"',
        ) from None


def unused_name(name: str, taken: Container[str]) -> str:
    """Name a column that we add, with underscores in front if the file has one of that name."""
    while name in taken:
        name = f"_{name}"
    return name
