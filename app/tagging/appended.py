"""The topics of the rows that joined a model's corpus after its training.

They are stored in parts, in the order of their serials, so each row is read once and an append
costs the same however large the corpus is. Any process may add the next part.
"""

from io import BytesIO

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from app.core.context import Context
from app.core.documents import Document
from app.core.storage.database import Database
from app.corpora.rows import in_version, read_serials, read_sizes, steps
from app.corpora.tables import Corpus, DocumentRow
from app.models.store import serve
from app.models.tables import Model
from app.tagging.assigning import tag_rows
from app.tagging.assignments import Assignments, load_assignments
from app.tagging.tables import AppendedPart

# A part takes further rows until it has this many, so single appends leave few parts.
_PART_ROWS = 1000
# An encoder reads about a hundred times more slowly, and callers check their time between steps.
_STEP_ROWS, _ENCODER_STEP_ROWS = 2000, 200


def last_tagged(context: Context, model_id: str) -> int:
    """The serial up to which the model has tagged its corpus."""
    with context.db.read() as session:
        part = _last_part(session, model_id)
    return part.last_serial if part else int(load_assignments(context, model_id).serials.max())


def tag_next_rows(context: Context, model_id: str, corpus_id: str, version: int) -> int:
    """Tags one step of the rows that wait in that version, and returns how many it read."""
    with context.db.read() as session:
        before = _state(session, model_id, corpus_id)
    after, analyzer = last_tagged(context, model_id), serve(context, model_id).analyzer
    size = _ENCODER_STEP_ROWS if analyzer.encoder_id else _STEP_ROWS
    documents = _rows_after(context.db, corpus_id, version, after, size)
    if not documents:
        return 0
    table = tag_rows(context, analyzer, corpus_id, documents)
    with context.db.write() as session:
        # An erasure, or another process, may have come between. The caller then asks again.
        if before and _state(session, model_id, corpus_id, lock=True) == before:
            _add(session, model_id, corpus_id, table)
    return len(documents)


def load_appended(db: Database, model_id: str) -> list[Assignments]:
    query = select(AppendedPart.data).filter_by(model_id=model_id)
    with db.read() as session:
        return [unpack(data) for data in session.scalars(query.order_by(AppendedPart.first_serial))]


def pack(table: Assignments) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, allow_pickle=False, **vars(table))
    return buffer.getvalue()


def unpack(data: bytes) -> Assignments:
    with np.load(BytesIO(data), allow_pickle=False) as arrays:
        return Assignments(**arrays)


def _state(
    session: Session, model_id: str, corpus_id: str, *, lock: bool = False
) -> tuple[int, int, int | None] | None:
    """All that a new part depends on, or None if the model or its corpus is gone."""
    corpus = select(Corpus.n_erased).where(Corpus.id == corpus_id, ~Corpus.hidden)
    model = select(Model.revision).filter_by(id=model_id)
    n_erased = session.scalar(corpus.with_for_update(read=True) if lock else corpus)
    revision = session.scalar(model.with_for_update() if lock else model)
    if n_erased is None or revision is None:
        return None
    part = _last_part(session, model_id)
    return n_erased, revision, part.last_serial if part else None


def _last_part(session: Session, model_id: str) -> AppendedPart | None:
    query = select(AppendedPart).filter_by(model_id=model_id).options(defer(AppendedPart.data))
    return session.scalar(query.order_by(AppendedPart.first_serial.desc()).limit(1))


def _rows_after(
    db: Database, corpus_id: str, version: int, after: int, size: int
) -> dict[int, Document]:
    serial = DocumentRow.serial
    waiting = select(serial).where(in_version(corpus_id, version), serial > after)
    serials = next(steps(read_sizes(db, waiting.order_by(serial).limit(size), serial)), [])
    return dict(sorted(read_serials(db, corpus_id, serials).items()))


def _add(session: Session, model_id: str, corpus_id: str, table: Assignments) -> None:
    part = _last_part(session, model_id)
    if part and part.n_rows < _PART_ROWS:
        table = Assignments.join([unpack(part.data), table])
    else:
        first = int(table.serials[0])
        session.add(
            part := AppendedPart(model_id=model_id, corpus_id=corpus_id, first_serial=first)
        )
    part.last_serial, part.n_rows, part.data = (
        int(table.serials[-1]),
        len(table.serials),
        pack(table),
    )
