"""One column for names that differ only in letter case or spacing, as two exports' headers do."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

from app.readers.context import Notes
from app.readers.options import ReadAs
from app.readers.tables.records import FoundRow

# An underscore inside a name stands for a space. One in front, as in `_id`, makes another name.
_SPACING = re.compile(r"\s+|(?<=[^\W_])_+(?=[^\W_])")


def folded(name: str) -> str:
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


class Headers:
    """The first spelling of a name stays. Two columns of one row are never joined."""

    def __init__(self, columns: Iterable[str], notes: Notes) -> None:
        self._notes = notes
        self._known: set[str] = set()
        self._spellings: dict[str, str] = {}  # by folded name
        for name in columns:
            self._learn(name)
        self._last_header: list[str] = []
        self._last_renames: dict[str, str] = {}

    def unify(self, found: FoundRow) -> FoundRow:
        document = found.document
        if (header := list(document.cells)) != self._last_header:
            self._last_header, self._last_renames = header, self._renames(document.cells)
        if not (renames := self._last_renames):
            return found
        document.cells = _renamed(document.cells, renames)
        document.metadata = _renamed(document.metadata, renames)
        return found._replace(text_columns=[renames.get(name, name) for name in found.text_columns])

    def respelled(self, read_as: ReadAs) -> ReadAs:
        """Return `read_as` with the columns that have a role named as they are stored."""
        roles = {"id_column": read_as.id_column, "date_column": read_as.date_column}
        changes: dict[str, Any] = {
            role: name and self._stored(name) for role, name in roles.items()
        }
        changes["text_columns"] = [self._stored(name) for name in read_as.text_columns]
        return read_as.model_copy(update=changes)

    def _stored(self, name: str) -> str:
        return name if name in self._known else self._spellings.get(folded(name), name)

    def _renames(self, header: Collection[str]) -> dict[str, str]:
        renames, taken = {}, set(header)
        for name in header:
            if (stored := self._stored(name)) in taken:
                self._learn(name)
                continue
            renames[name] = stored
            taken.add(stored)
            self._notes.say(
                "column_joined",
                "The column {column!r} was joined to {stored!r}.",
                column=name,
                stored=stored,
            )
        return renames

    def _learn(self, name: str) -> None:
        if name not in self._known:
            self._known.add(name)
            self._spellings.setdefault(folded(name), name)


def _renamed(cells: dict[str, Any], renames: dict[str, str]) -> dict[str, Any]:
    return {renames.get(name, name): cell for name, cell in cells.items()}
