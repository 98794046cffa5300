"""Stores what a version makes of rows after it was made: appended rows, and other corpora.

The rows are stored in parts, in the order of their serials, so each is read once and an append
costs the same however large the corpus is. Any process may add the next part. All batches of one
version and one corpus share the parts.
"""

from collections.abc import Iterator
from io import BytesIO

import numpy as np
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session, aliased, defer

from app.core.context import Context
from app.core.storage.database import Database
from app.corpora.rows import in_version, read_serials, read_sizes, steps
from app.corpora.tables import Corpus, DocumentRow
from app.jobs.cluster import Cluster
from app.models.store import serve
from app.models.tables import Batch, Model
from app.tagging.assigning import Rows, tag_batches
from app.tagging.assignments import Assignments, load_assignments
from app.tagging.tables import TaggingPart

# A part takes further rows until it has this many, so single appends leave few parts.
_PART_ROWS = 1000
# An encoder reads about a hundred times more slowly, and callers check their time between steps.
_STEP_ROWS, _ENCODER_STEP_ROWS = 2000, 200


def last_tagged(context: Context, model: Model, corpus_id: str) -> int:
    """The serial up to which the version has tagged the corpus, or -1."""
    with context.db.read() as session:
        part = _last_part(session, model.id, corpus_id)
    return part.last_serial if part else _as_made(context, model, corpus_id).last_serial


def tag_next_rows(context: Context, model: Model, corpus: Corpus) -> int:
    """Tags one step of the rows that wait, and returns how many it read."""
    return next(tag_in_steps(context, model, corpus), 0)


def tag_in_steps(
    context: Context, model: Model, corpus: Corpus, cluster: Cluster | None = None
) -> Iterator[int]:
    """Yields how many rows each step read. It ends early after an erasure, so ask again."""
    with context.db.read() as session:
        before, built_on = _state(session, model.id, corpus.id), _last(session, model.id, corpus.id)
    after, analyzer = last_tagged(context, model, corpus.id), serve(context, model.id).analyzer
    size = _ENCODER_STEP_ROWS if analyzer.encoder_id and not cluster else _STEP_ROWS
    batches = _rows_after(context.db, corpus, after, size)
    for table in tag_batches(context, analyzer, corpus.id, batches, cluster):
        with context.db.write() as session:
            is_current = bool(before) and _state(session, model.id, corpus.id, lock=True) == before
            last = _last(session, model.id, corpus.id)
            is_current &= last >= built_on  # or the parts have been dropped
            # Another process may have added some of the same rows.
            if is_current and len(new := np.flatnonzero(table.serials > last)):
                _add(session, model.id, corpus.id, table.take(new))
        yield len(table.serials)
        if not is_current:
            return
        built_on = table.last_serial


def load_tagged(context: Context, model: Model, corpus: Corpus) -> Assignments:
    """Every row that the version has tagged, even if it has been replaced or erased since.

    Only the parts that this process has not seen yet are read.
    """

    def with_new_parts(known: Assignments | None) -> Assignments:
        known = known or _as_made(context, model, corpus.id)
        seen = known.last_serial
        query = select(TaggingPart.data).where(_of(model.id, corpus.id))
        query = query.where(TaggingPart.last_serial > seen).order_by(TaggingPart.first_serial)
        with context.db.read() as session:
            parts = [unpack(data) for data in session.scalars(query)]
        return Assignments.join([known, *(p.take(np.flatnonzero(p.serials > seen)) for p in parts)])

    last = last_tagged(context, model, corpus.id)
    key = ("tagged", model.id, corpus.id, corpus.n_erased)
    return context.cache.grown(key, lambda known: known.last_serial >= last, with_new_parts)


def drop_unused_parts(db: Database) -> None:
    """Drops those of a corpus that is not the lineage's own, and that no batch of it names."""
    part, version = TaggingPart, aliased(Model)
    in_lineage = select(version.id).where(version.lineage_id == Model.lineage_id)
    own = in_lineage.where(version.corpus_id == part.corpus_id)
    named = in_lineage.join(Batch, Batch.model_id == version.id)
    named = named.where(Batch.corpus_id == part.corpus_id)
    pairs = select(part.model_id, part.corpus_id).join(Model, Model.id == part.model_id)
    pairs = pairs.where(Model.corpus_id.is_distinct_from(part.corpus_id))
    unused = pairs.where(~own.exists(), ~named.exists()).distinct()
    with db.read() as session:
        found = session.execute(unused).all()
    for model_id, corpus_id in found:
        with db.write() as session:
            # Adding a part takes the same lock, so none is added after rows that have gone.
            session.execute(select(Model.id).filter_by(id=model_id).with_for_update())
            if session.execute(unused.where(_of(model_id, corpus_id))).first():
                session.execute(delete(part).where(_of(model_id, corpus_id)))


def pack(table: Assignments) -> bytes:
    buffer = BytesIO()
    np.savez(buffer, allow_pickle=False, **table.arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> Assignments:
    with np.load(BytesIO(data), allow_pickle=False) as arrays:
        return Assignments.of(dict(arrays))


def _as_made(context: Context, model: Model, corpus_id: str) -> Assignments:
    """The rows that the training or the edit tagged, which come before the first part."""
    is_own = model.corpus_id == corpus_id
    return load_assignments(context, model.id) if is_own else Assignments.empty()


def _of(model_id: str, corpus_id: str) -> ColumnElement[bool]:
    return (TaggingPart.model_id == model_id) & (TaggingPart.corpus_id == corpus_id)


def _state(
    session: Session, model_id: str, corpus_id: str, *, lock: bool = False
) -> tuple[int, int] | None:
    """What a new part depends on, or None if the model or the corpus is gone."""
    corpus = select(Corpus.n_erased).where(Corpus.id == corpus_id, ~Corpus.hidden)
    model = select(Model.file_revision).filter_by(id=model_id)
    n_erased = session.scalar(corpus.with_for_update(read=True) if lock else corpus)
    revision = session.scalar(model.with_for_update() if lock else model)
    return None if n_erased is None or revision is None else (n_erased, revision)


def _last(session: Session, model_id: str, corpus_id: str) -> int:
    part = _last_part(session, model_id, corpus_id)
    return part.last_serial if part else -1


def _last_part(session: Session, model_id: str, corpus_id: str) -> TaggingPart | None:
    query = select(TaggingPart).where(_of(model_id, corpus_id)).options(defer(TaggingPart.data))
    return session.scalar(query.order_by(TaggingPart.first_serial.desc()).limit(1))


def _rows_after(db: Database, corpus: Corpus, after: int, size: int) -> Iterator[Rows]:
    serial = DocumentRow.serial
    rows = select(serial).where(in_version(corpus.id, corpus.version)).order_by(serial).limit(size)
    while serials := next(steps(read_sizes(db, rows.where(serial > after), serial)), []):
        if found := read_serials(db, corpus.id, serials):
            yield dict(sorted(found.items()))
        after = serials[-1]


def _add(session: Session, model_id: str, corpus_id: str, table: Assignments) -> None:
    part = _last_part(session, model_id, corpus_id)
    if part and part.n_rows < _PART_ROWS:
        table = Assignments.join([unpack(part.data), table])
    else:
        first = int(table.serials[0])
        part = TaggingPart(model_id=model_id, corpus_id=corpus_id, first_serial=first)
        session.add(part)
    part.last_serial, part.n_rows, part.data = table.last_serial, len(table.serials), pack(table)
