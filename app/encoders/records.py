"""Encoders in the database, each kept once, as blobs.

A writer puts the files under an owner of its own, and then publishes them with a record, in one
transaction. So a crash leaves only orphans, which are swept, and a writer that comes second drops
its copy. There is a record for each name of an encoder.
"""

import secrets
from io import BytesIO

from pydantic import BaseModel
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.core.storage.blobs import BlobChunk, MissingBlob, delete_blobs, read_blob, write_blob
from app.core.storage.columns import DatabaseClock
from app.core.storage.database import Database, lock_name
from app.encoders.identity import Bundle, EncoderId, Recipe

_RECORDS = "encoders"  # the owner of all records


class Record(BaseModel):
    id: EncoderId
    languages: list[str] | None
    recipe: Recipe
    sizes: dict[str, int]
    owner_id: str


def list_records(db: Database) -> list[Record]:
    """Return the stored encoders, the newest first."""
    with db.read() as session:
        return _records(session)


def find_by_hash(db: Database, sha256: str) -> Record | None:
    return next((record for record in list_records(db) if record.id.sha256 == sha256), None)


def find_by_name(db: Database, name: str) -> Record | None:
    return next((record for record in list_records(db) if record.id.name == name), None)


def encoder_owners(session: Session) -> set[str]:
    """The owners whose blobs must stay."""
    return {_RECORDS, *(record.owner_id for record in _records(session))}


def read_bundle(db: Database, record: Record) -> Bundle | None:
    """Return an encoder's files, or None if they are damaged."""
    try:
        files = {name: read_blob(db, record.owner_id, name) for name in record.sizes}
    except MissingBlob:
        return None
    bundle = Bundle(record.recipe, files)
    return bundle if bundle.sha256() == record.id.sha256 else None


def keep(db: Database, id: EncoderId, languages: list[str] | None, bundle: Bundle) -> Record:
    """Make this the newest encoder of its name. It takes the place of a damaged copy."""
    found = find_by_hash(db, id.sha256)
    damaged = found.owner_id if found and read_bundle(db, found) is None else None
    if found and not damaged:
        written = found.owner_id
    else:
        written = f"enc_{secrets.token_hex(12)}"
        for name, data in bundle.files.items():
            write_blob(db.write, written, name, BytesIO(data))
    with db.write() as session:
        lock_name(session.connection(), _RECORDS)
        twins = [record for record in _records(session) if record.id.sha256 == id.sha256]
        owner_id = next((twin.owner_id for twin in twins if twin.owner_id != damaged), written)
        for twin in twins:
            if twin.owner_id == damaged:
                _publish(session, twin.model_copy(update={"owner_id": owner_id}))
        sizes = {name: len(data) for name, data in bundle.files.items()}
        record = Record(
            id=id, languages=languages, recipe=bundle.recipe, sizes=sizes, owner_id=owner_id
        )
        _publish(session, record)
    for spare in {written, damaged or written} - {owner_id}:
        delete_blobs(db.write, spare)
    return record


def _records(session: Session) -> list[Record]:
    newest_first = BlobChunk.number.desc()
    rows = select(BlobChunk.data).filter_by(owner_id=_RECORDS).order_by(newest_first)
    return [Record.model_validate_json(data) for data in session.scalars(rows)]


def _publish(session: Session, record: Record) -> None:
    """A record is one chunk, whose number orders it among the others."""
    key = {"owner_id": _RECORDS, "name": f"{record.id.sha256} {record.id.name}"}
    numbers = session.scalars(select(BlobChunk.number).filter_by(owner_id=_RECORDS)).all()
    session.execute(delete(BlobChunk).filter_by(**key))
    session.execute(
        insert(BlobChunk).values(
            **key,
            number=max(numbers, default=-1) + 1,
            is_last=True,
            written_at=DatabaseClock(),
            data=record.model_dump_json().encode(),
        )
    )
