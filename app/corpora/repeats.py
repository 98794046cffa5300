"""Rows of an append that the corpus already has, where no id says so.

Two rows are the same if they agree in text, date and every other column that both have. Each
stored row answers for one uploaded row: if the corpus has a row twice and the upload three times,
one is new.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from app.core.context import Context
from app.core.documents import Document, digest
from app.core.errors import Problem
from app.corpora.ids import GENERATED_PREFIX
from app.corpora.lookalikes import Lookalikes, likeness
from app.corpora.schemas import OnRepeat
from app.corpora.tables import Corpus
from app.readers.context import Notes
from app.readers.documents.passages import split
from app.readers.tables.records import Found
from app.readers.tables.roles import as_text

# Sets of columns tried for one text. A table has one; JSON could have another for every row.
_MAX_SHAPES = 20
# The stored rows that no uploaded row has been matched with yet.
_UNMATCHED = """CREATE TABLE unmatched
    (likeness, shape, cells, n, PRIMARY KEY (likeness, shape, cells)) WITHOUT ROWID"""
_ADD = "INSERT INTO unmatched VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET n = n + 1"
_THAT_ROW = "likeness = ? AND shape = ? AND cells = ?"


class Repeats:
    """Kept in an unnamed SQLite database, which spills to disk where a dict would keep growing."""

    def __init__(
        self, context: Context, corpus: Corpus | None, on_repeat: OnRepeat, notes: Notes
    ) -> None:
        self._context, self._on_repeat, self._notes = context, on_repeat, notes
        self._corpus = corpus if corpus is not None and corpus.version else None
        self._scratch = sqlite3.connect("")
        self._scratch.execute(_UNMATCHED)
        self._scratch.execute("CREATE TABLE shapes (likeness PRIMARY KEY, shapes) WITHOUT ROWID")
        self._first_place = ""
        self.n_repeated = self.n_skipped = 0

    def sift(self, group: list[Found], split_words: int | None) -> list[Found]:
        """The rows to go on with."""
        if self._corpus is None:
            return group
        has_ids = (self._corpus.read_as or {}).get("id_column") is not None
        keys = [
            [] if _goes_by_id(found.document, has_ids) else _likenesses(found, split_words)
            for found in group
        ]
        self._fetch({key: f.document for f, own in zip(group, keys, strict=True) for key in own})
        return [found for found, own in zip(group, keys, strict=True) if self._keeps(found, own)]

    def finish(self) -> list[str]:
        """The warning, or the refusal, which has waited for the count."""
        if not self.n_repeated:
            return []
        rows = "1 row is" if self.n_repeated == 1 else f"{self.n_repeated:,} rows are"
        told = f"{rows} already here, starting at {self._first_place}."
        if self._on_repeat == "error":
            detail = f"{told} Set `on_repeated_row` to `skip`, or to `add` to store them again."
            raise Problem("repeated_rows", detail, field="on_repeated_row", choices=["skip", "add"])
        added = "They were added again; set `on_repeated_row` to `skip` to leave them out."
        return [f"{told} {added if self._on_repeat == 'add' else 'They were skipped.'}"]

    def close(self) -> None:
        self._scratch.close()

    @cached_property
    def _lookalikes(self) -> Lookalikes:
        assert self._corpus is not None
        return Lookalikes(self._context, self._corpus)

    def _keeps(self, found: Found, keys: list[int]) -> bool:
        shapes = self._shapes(keys[0]) if keys else []
        if any(self._match(keys, shape, found.document.metadata) for shape in shapes):
            self.n_repeated += 1
            self._first_place = self._first_place or found.place
            self.n_skipped += self._on_repeat == "skip"
            return self._on_repeat == "add"
        if shapes and found.document.date and self._has_unmatched(keys[0]):
            kind = "Rows with the text and date of one that is here, but other cells, were added"
            self._notes.count(kind, found.place)
        return True

    def _match(self, keys: list[int], shape: list[str], metadata: dict[str, Any]) -> bool:
        """Takes one stored row for each of the document's passages, or none at all."""
        cells = _fingerprints(shape, metadata)
        needed = [(n, key, *cells) for key, n in Counter(keys).items()]
        has_enough = f"SELECT 1 FROM unmatched WHERE n >= ? AND {_THAT_ROW}"
        if not all(self._scratch.execute(has_enough, each).fetchone() for each in needed):
            return False
        self._scratch.executemany(f"UPDATE unmatched SET n = n - ? WHERE {_THAT_ROW}", needed)
        spent = f"DELETE FROM unmatched WHERE n = 0 AND {_THAT_ROW}"
        self._scratch.executemany(spent, [each[1:] for each in needed])
        return True

    def _has_unmatched(self, key: int) -> bool:
        query = "SELECT 1 FROM unmatched WHERE likeness = ?"
        return self._scratch.execute(query, (key,)).fetchone() is not None

    def _shapes(self, key: int) -> list[list[str]]:
        """The sets of columns that the stored rows of this likeness share with the upload."""
        found = self._scratch.execute("SELECT shapes FROM shapes WHERE likeness = ?", (key,))
        return json.loads(row[0]) if (row := found.fetchone()) else []

    def _fetch(self, documents: dict[int, Document]) -> None:
        if not (wanted := [key for key in documents if not self._shapes(key)]):
            return
        shapes: dict[int, set[tuple[str, ...]]] = {}
        names = {name for document in documents.values() for name in document.metadata}
        for key, document_id, metadata in self._lookalikes.find(wanted):
            if documents[key].id is None or document_id.startswith(GENERATED_PREFIX):
                shape = tuple(sorted(names.intersection(metadata)))
                if len(shapes.setdefault(key, set())) < _MAX_SHAPES:
                    shapes[key].add(shape)
                self._scratch.execute(_ADD, (key, *_fingerprints(shape, metadata)))
        for key, found in shapes.items():
            fullest_first = sorted(found, key=lambda shape: (-len(shape), shape))
            self._scratch.execute(
                "INSERT INTO shapes VALUES (?, ?)", (key, json.dumps(fullest_first))
            )


def _goes_by_id(document: Document, corpus_has_ids: bool) -> bool:
    """An id settles it, unless the corpus began without any and so cannot know this one."""
    return document.id is not None and (corpus_has_ids or document.id.startswith(GENERATED_PREFIX))


def _likenesses(found: Found, split_words: int | None) -> list[int]:
    document = found.document
    passages = split(document, split_words, found.text_columns) if split_words else [document]
    return [likeness(passage.content, document.date) for passage in passages]


def _fingerprints(shape: Iterable[str], metadata: dict[str, Any]) -> tuple[int, int]:
    """Of the names, and of the cells as text: a CSV's "5" is a JSON file's 5."""
    names = list(shape)
    cells = [" ".join(as_text(metadata.get(name)).split()) for name in names]
    return digest(repr(names)) >> 1, digest(repr(cells)) >> 1
