"""The tables that have a row for each document, from one pass over the corpus.

Stored assignments leave out small shares, so every document is inferred again.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from app.core.documents import Document
from app.corpora.rows import read_batches
from app.exports.bundle.archive import matrix_header, table
from app.http.delimited import cell_text
from app.http.download import CHUNK_BYTES
from app.inference.service import steps
from app.models.analyzer import OK, STATUSES, Analysis
from app.tagging.days import local_days
from app.tagging.tagging import Tagging
from app.tagging.vectors import StoredVectors

_OWN_COLUMNS = {
    "id": "text",
    "date": "text",
    "status": "text",
    "length": "integer",
    "local_day": "text",
}
# No leading zero or plus sign, and no more whole digits than a float holds.
_NUMBER = re.compile(
    r"(?!-0$)-?(?:0|[1-9][0-9]{0,14})(?:\.(?P<decimals>[0-9]{1,20}))?(?:e[+-][0-9]{2})?"
)


class CorpusTables:
    """Read `doc_topic` to its end first. The others wait in `counts` and `rows` meanwhile."""

    def __init__(self, tagging: Tagging, counts: IO[bytes], rows: IO[bytes]) -> None:
        self._source, self._counts, self._rows = tagging, counts, rows
        self._parameters = tagging.model.trained.parameters
        self._metadata_columns: dict[str, ColumnType] = defaultdict(ColumnType)
        tagged = tagging.assignments
        self._position_of = np.zeros(tagged.last_serial + 1, np.intp)  # by serial
        self._position_of[tagged.serials] = np.arange(len(tagged.serials))
        self._days = local_days(tagging, None)
        self._positions: list[NDArray[np.intp]] = []  # of the rows that have been written
        self._n_entries = 0
        self.n_documents = self.n_without_topics = 0
        self.word_counts = np.zeros(self._parameters.n_words, np.int64)
        self.texts_hash = hashlib.sha256()

    def doc_topic(self) -> Iterator[bytes]:
        names = (f"topic_{topic}" for topic in range(self._parameters.n_topics))
        yield f"{','.join(names)}\n".encode()
        prior = np.where(self._parameters.emptied, 0, self._parameters.alpha)
        for documents, analysis in self._analyses():
            self._note(documents, analysis)
            has_topics = analysis.statuses[:, None] == OK
            yield _lines(np.where(has_topics, analysis.posterior.theta, prior / prior.sum()))
        self._source.check_still_there()

    def doc_tag(self) -> Iterator[bytes]:
        series, tagged, _ = self._source.membership()
        rows, topics = (tagged[np.concatenate(self._positions)] @ series.members.T).nonzero()
        yield matrix_header("integer", self.n_documents, self._parameters.n_topics, len(rows))
        entries = np.column_stack([rows + 1, topics + 1, np.ones_like(rows)])
        yield _lines(entries).replace(b",", b" ")

    def doc_term(self) -> Iterator[bytes]:
        yield matrix_header("integer", self.n_documents, len(self.word_counts), self._n_entries)
        self._counts.seek(0)
        yield from iter(lambda: self._counts.read(CHUNK_BYTES), b"")

    def documents(self) -> Iterator[bytes]:
        self._rows.seek(0)
        rows = (
            [*own, *map(metadata.get, self._metadata_columns)]
            for *own, metadata in map(orjson.loads, self._rows)
        )
        return table(list(self._types()), rows)

    def columns(self) -> Iterator[bytes]:
        return table(["column", "type"], self._types().items())

    def _types(self) -> dict[str, str]:
        """By the names in the header of `documents`."""
        types = dict(_OWN_COLUMNS)
        for name, its in self._metadata_columns.items():
            shown = name
            while shown in types or (shown != name and shown in self._metadata_columns):
                shown = f"metadata.{shown}"
            types[shown] = its.name
        return types

    def _analyses(self) -> Iterator[tuple[dict[int, Document], Analysis]]:
        context, model, corpus_id = self._source.context, self._source.model, self._source.corpus.id
        encoder = model.analyzer.encoder_id
        stored = StoredVectors(context, encoder, corpus_id) if encoder else None
        for batch in read_batches(context.db, corpus_id, self._source.corpus.version):
            documents = list(batch.items())
            contents = {serial: document.content for serial, document in batch.items()}
            vectors = stored.of(model.analyzer.pipeline, contents) if stored else None
            for rows in steps(model, len(documents)):
                some = [document.content for _, document in documents[rows]]
                given = None if vectors is None else vectors[rows]
                yield dict(documents[rows]), model.analyzer.analyze(some, vectors=given)

    def _note(self, documents: dict[int, Document], analysis: Analysis) -> None:
        bags = analysis.counted.bags
        owners, counts = bags.owners().astype(np.int64), bags.counts.astype(np.int64)
        entries = np.column_stack([self.n_documents + owners + 1, bags.words + 1, counts])
        self._counts.write(_lines(entries).replace(b",", b" "))
        self._n_entries += len(entries)
        np.add.at(self.word_counts, bags.words, counts)
        lengths = np.bincount(owners, counts, len(documents)).astype(np.int64).tolist()
        self._positions.append(self._position_of[list(documents)])
        days = self._days[self._positions[-1]].tolist()
        for document, status, *own in zip(
            documents.values(), analysis.statuses, lengths, days, strict=True
        ):
            metadata = {name: cell_text(cell) for name, cell in document.metadata.items()}
            for name, cell in metadata.items():
                self._metadata_columns[name].add(cell)
            row = document.id, document.date, STATUSES[status], *own, metadata
            self._rows.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            text = document.text if document.tokens is None else " ".join(document.tokens)
            self.texts_hash.update(f"{text}\0".encode())
        self.n_documents += len(documents)
        self.n_without_topics += int((analysis.statuses != OK).sum())


def _lines(matrix: NDArray[Any]) -> bytes:
    """With commas, and digits enough to give each number back exactly."""
    if not len(matrix):
        return b""
    nested = orjson.dumps(np.ascontiguousarray(matrix), option=orjson.OPT_SERIALIZE_NUMPY)
    return nested[2:-2].replace(b"],[", b"\n") + b"\n"


class ColumnType:
    """The type that the loaders give a column. It is text unless another changes no cell."""

    def __init__(self) -> None:
        self._kinds: set[str] = set()
        self._n_decimals: set[int] = set()
        self._is_padded = False

    def add(self, cell: str) -> None:
        if not cell or "text" in self._kinds:
            return
        if number := _NUMBER.fullmatch(cell):
            self._kinds.add("integer" if cell.lstrip("-").isdigit() else "number")
            if decimals := number["decimals"]:
                self._n_decimals.add(len(decimals))
                self._is_padded |= decimals[1:].endswith("0")
        else:
            self._kinds.add("boolean" if cell in ("true", "false") else "text")

    @property
    def name(self) -> str:
        # "1.10" beside "1.9" is a version or a section, and beside "1.95" a measurement.
        if self._is_padded and len(self._n_decimals) > 1:
            return "text"
        kinds = self._kinds - {"integer"} if "number" in self._kinds else self._kinds
        return next(iter(kinds)) if len(kinds) == 1 else "text"
