"""What the commands that open the database themselves have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from app.core.context import Context


@contextmanager
def database_context() -> Iterator["Context"]:
    from app.server.startup import load_settings, open_database

    with open_database(load_settings()) as context:
        yield context


def print_table(items: list[dict[str, str | None]]) -> None:
    rows = [list(items[0]), *([value or "-" for value in item.values()] for item in items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
