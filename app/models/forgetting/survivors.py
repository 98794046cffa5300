"""Which traces no row holds any more."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sqlalchemy import select

from app.core.storage.database import Database
from app.corpora.rows import is_erased, read_sizes, steps
from app.corpora.tables import DocumentRow
from app.models.forgetting.traces import Row, Trace, TraceReader
from app.readers.tables.roles import as_text

# Called between batches of rows. It may raise, to stop the work.
Pace = Callable[[], None]

_FIRST_ROWS, _MOST_ROWS = 200, 2_000
ROW_COLUMNS = DocumentRow.document_id, DocumentRow.text, DocumentRow.tokens, DocumentRow.meta


def as_row(document_id: str, text: str, tokens: list[str] | None, meta: dict[str, Any]) -> Row:
    return Row(text if tokens is None else tokens, [document_id, *map(as_text, meta.values())])


class Survivors:
    """Reads some corpora only until all that is asked about has turned up, and keeps the answers.

    A replaced row is in no list or search, so it counts only `with_replaced`.
    """

    def __init__(
        self,
        db: Database,
        reader: TraceReader,
        corpus_ids: Iterable[str],
        pace: Pace = lambda: None,
        *,
        with_replaced: bool = False,
    ) -> None:
        self.reader = reader
        self._db, self._corpus_ids, self._pace = db, sorted(corpus_ids), pace
        self._counts = ~is_erased() if with_replaced else DocumentRow.removed_in.is_(None)
        self._asked: set[Trace] = set()
        self._missing: set[Trace] = set()

    def missing(self, traces: set[Trace]) -> set[Trace]:
        left = traces - self._asked - self.reader.common_forms
        batches = (rows for corpus_id in self._corpus_ids for rows in self._batches(corpus_id))
        while left and (rows := next(batches, None)) is not None:
            self._pace()
            left -= self.reader.held(rows, left)
        self._asked |= traces
        self._missing |= left
        return traces & self._missing

    def _batches(self, corpus_id: str) -> Iterator[list[Row]]:
        serial, after, n_rows = DocumentRow.serial, -1, _FIRST_ROWS
        query = select(*ROW_COLUMNS).where(DocumentRow.corpus_id == corpus_id, self._counts)
        ordered = query.order_by(serial)
        while sizes := read_sizes(self._db, ordered.where(serial > after).limit(n_rows), serial):
            for step in steps(sizes):
                with self._db.read() as session:
                    rows = session.execute(query.where(serial.between(step[0], step[-1]))).all()
                yield [as_row(*row) for row in rows]
            after, n_rows = max(sizes), _MOST_ROWS
