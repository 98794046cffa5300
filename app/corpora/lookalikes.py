"""Finding a corpus's rows by their text and date, which the database has no index of."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from app.core.context import Context
from app.core.documents import Content, digest
from app.corpora.rows import in_version, read_in_steps
from app.corpora.tables import Corpus, DocumentRow

# Published rows never change, so a full block is read once, and then found in the cache.
_BLOCK_ROWS = 2_000


def likeness(content: Content, date: str | None) -> int:
    """Equal for rows of one text and date. 63 bits, which SQLite can hold."""
    return digest(f"{digest(content)} {date}") >> 1


class Lookalikes:
    def __init__(self, context: Context, corpus: Corpus) -> None:
        self._context, self._corpus = context, corpus
        last = select(func.max(DocumentRow.serial)).where(in_version(corpus.id, corpus.version))
        with context.db.read() as session:
            n_serials = (session.scalar(last) or 0) + 1
        blocks = [self._block(start, n_serials) for start in range(0, n_serials, _BLOCK_ROWS)]
        by_serial = np.concatenate(blocks)
        self._serials = np.argsort(by_serial)
        self._likenesses = by_serial[self._serials]

    def find(self, wanted: Collection[int]) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """The likeness, id and metadata of each of the corpus's rows that has one of `wanted`."""
        keys = np.array(list(wanted), np.int64)
        starts, ends = (self._likenesses.searchsorted(keys, side) for side in ("left", "right"))
        key_of = {
            serial: key
            for key, start, end in zip(wanted, starts.tolist(), ends.tolist(), strict=True)
            for serial in self._serials[start:end].tolist()
        }
        row, corpus = DocumentRow, self._corpus
        query = select(row.serial, row.document_id, row.meta)
        query = query.where(in_version(corpus.id, corpus.version))
        for serial, document_id, metadata in read_in_steps(self._context.db, query, sorted(key_of)):
            yield key_of[serial], document_id, metadata

    def _block(self, start: int, n_serials: int) -> NDArray[np.int64]:
        read = partial(self._read, start, min(start + _BLOCK_ROWS, n_serials))
        if start + _BLOCK_ROWS > n_serials:
            return read()
        # A corpus with a fixed id, as the demo has, may be deleted and made again.
        key = ("likenesses", self._corpus.id, self._corpus.created_at, start)
        return self._context.cache.get(key, read)

    def _read(self, start: int, end: int) -> NDArray[np.int64]:
        row, block = DocumentRow, np.full(end - start, -1, np.int64)
        query = select(row.serial, row.text, row.tokens, row.date).filter_by(
            corpus_id=self._corpus.id
        )
        rows = read_in_steps(self._context.db, query, list(range(start, end)))
        for serial, text, tokens, date in rows:
            block[serial - start] = likeness(text if tokens is None else tokens, date)
        return block
