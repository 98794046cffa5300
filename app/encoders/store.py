"""Encoders in the database: putting one there, and loading it. Each is kept once, as blobs.

A writer puts the files under an owner of its own, and then publishes them with a record, in one
transaction. So a crash leaves only orphans, which are swept, and a writer that comes second drops
its copy. There is a record for each name of an encoder.
"""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.settings import encoder_name, is_folder
from app.core.storage.blobs import BlobChunk, MissingBlob, delete_blobs, read_blob, write_blob
from app.core.storage.database import Database, lock_name
from app.encoders.identity import EncoderFiles, EncoderId, Recipe
from app.encoders.sources import (
    EncoderSource,
    Report,
    Unavailable,
    Unusable,
    needing_extra,
    open_source,
    read_languages,
)

_RECORDS = "encoders"  # the owner of all records

if TYPE_CHECKING:
    from app.encoders.encoder import Encoder


class Record(BaseModel):
    id: EncoderId
    languages: list[str] | None
    recipe: Recipe
    sizes: dict[str, int]
    owner_id: str
    refuses_copy: bool = False  # It was tried, so no later training need try again.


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


def read_bundle(db: Database, record: Record) -> EncoderFiles | None:
    """Return an encoder's files, or None if they are damaged."""
    try:
        files = {name: read_blob(db, record.owner_id, name) for name in record.sizes}
    except MissingBlob:
        return None
    bundle = EncoderFiles(record.recipe, files)
    return bundle if bundle.sha256() == record.id.sha256 else None


def keep(
    db: Database,
    id: EncoderId,
    languages: list[str] | None,
    bundle: EncoderFiles,
    refuses_copy: bool = False,
) -> Record:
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
        record.refuses_copy = refuses_copy or any(twin.refuses_copy for twin in twins)
        _publish(session, record)
    for spare in {written, damaged or written} - {owner_id}:
        delete_blobs(db.write, spare)
    return record


def _records(session: Session) -> list[Record]:
    newest_first = BlobChunk.number.desc()
    rows = select(BlobChunk.data).filter_by(owner_id=_RECORDS).order_by(newest_first)
    return [Record.model_validate_json(data) for data in session.scalars(rows)]


def _publish(session: Session, record: Record) -> None:
    """Write a record as one chunk, whose number orders it among the others."""
    key = {"owner_id": _RECORDS, "name": f"{record.id.sha256} {record.id.name}"}
    numbers = session.scalars(select(BlobChunk.number).filter_by(owner_id=_RECORDS)).all()
    session.execute(delete(BlobChunk).filter_by(**key))
    number, data = max(numbers, default=-1) + 1, record.model_dump_json().encode()
    session.add(BlobChunk(**key, number=number, is_last=True, data=data))


def load_encoder(context: Context, id: EncoderId) -> "Encoder":
    """Load an encoder from the database alone, so that it works offline and on any replica."""

    def load() -> "Encoder":
        with needing_extra(id.name):
            from app.encoders.encoder import Encoder

            return Encoder(stored_files(context, id))

    return context.encoders.get(id.sha256, load)


def stored_files(context: Context, id: EncoderId) -> EncoderFiles:
    record = find_by_hash(context.db, id.sha256)
    if record and (bundle := read_bundle(context.db, record)):
        return bundle
    raise _missing(id, "is damaged in the database" if record else "is not on this service")


def ensure_stored(context: Context, id: EncoderId) -> None:
    """Store the encoder that a model file names, since the file does not carry it."""
    record = find_by_hash(context.db, id.sha256) or _add_by_hash(context, id)
    if record.id.dimensions != id.dimensions:
        raise Problem(
            "invalid_model_file",
            f"The model gives its encoder {id.dimensions} dimensions, but it has "
            f"{record.id.dimensions}. Download the model again.",
        )


def add_encoder(context: Context, source: EncoderSource, report: Report | None = None) -> Record:
    """Read the source's files, try them, and keep them. Return the encoder that trainings use."""
    with explained(source.name):
        from app.encoders.assembly import assemble

        languages = read_languages(source)
        bundle = assemble(source, report)
    return _keep_with_copy(context, source.name, languages, bundle)


def fastest(context: Context, record: Record) -> Record:
    """Return a stored encoder's 8-bit copy, which is made if it can be, or else the encoder."""
    if record.recipe.int8 or record.refuses_copy:
        return record
    bundle = read_bundle(context.db, record)
    return _keep_with_copy(context, record.id.name, record.languages, bundle) if bundle else record


def _keep_with_copy(
    context: Context, name: str, languages: list[str] | None, bundle: EncoderFiles
) -> Record:
    """The original stays too, for older models and their files."""
    id, encoder = _tried(context, name, bundle)
    with explained(name):
        copy = _copy_of(context.db, bundle, id.sha256, encoder)
    original = keep(context.db, id, languages, bundle, refuses_copy=copy is None)
    return keep(context.db, _tried(context, name, copy)[0], languages, copy) if copy else original


def _copy_of(
    db: Database, bundle: EncoderFiles, sha256: str, encoder: "Encoder"
) -> EncoderFiles | None:
    from app.encoders.conversion import closest, int8_copies

    for record in list_records(db):
        if record.id.sha256 == sha256 and record.refuses_copy:
            return None
        is_copy = record.recipe.int8 and record.recipe.int8.source == sha256
        if is_copy and (copy := read_bundle(db, record)):
            return copy
    return closest(int8_copies(bundle, sha256), encoder)


def _tried(context: Context, name: str, bundle: EncoderFiles) -> tuple[EncoderId, "Encoder"]:
    with explained(name):
        from app.encoders.assembly import try_out

        sha256 = bundle.sha256()
        encoder = context.encoders.get(sha256, lambda: try_out(bundle))
    return EncoderId(name=name, sha256=sha256, dimensions=encoder.dimensions), encoder


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns what can go wrong with an encoder's files, or the extra, into `Unavailable`."""
    try:
        with needing_extra(name):
            yield
    except Unusable as error:
        remedy = "Whoever runs the service can correct its files, or allow another encoder."
        raise Unavailable(name, str(error), remedy) from error


def _add_by_hash(context: Context, id: EncoderId) -> Record:
    """Find it among the stored or the allowed, since a model file must not choose a download."""
    for record in list_records(context.db):
        is_original = record.id.name == id.name and not record.recipe.int8
        bundle = read_bundle(context.db, record) if is_original else None
        if bundle and (found := _keep_match(context, id, id.name, record.languages, bundle)):
            return found
    problem = _missing(id, "is not on this service, nor among those allowed")
    allowed = context.settings.embeddings
    for entry in [*filter(is_folder, allowed), *(name for name in allowed if name == id.name)]:
        name = encoder_name(entry)
        try:
            with explained(name):
                from app.encoders.assembly import assemble

                source = open_source(entry)
                languages, bundle = read_languages(source), assemble(source, None)
            if found := _keep_match(context, id, name, languages, bundle):
                return found
            if name == id.name:
                problem = _missing(id, "is here in another version only")
        except Unavailable as unavailable:
            if name == id.name:
                problem = Problem(unavailable.code, unavailable.detail)
    raise problem


def _keep_match(
    context: Context, id: EncoderId, name: str, languages: list[str] | None, bundle: EncoderFiles
) -> Record | None:
    with explained(name):
        from app.encoders.conversion import with_hash

        match = with_hash(bundle, id.sha256)
    return keep(context.db, _tried(context, name, match)[0], languages, match) if match else None


def _missing(id: EncoderId, failure: str) -> Problem:
    return Problem(
        "encoder_unavailable",
        f"The model's encoder {quoted(id.name)} {failure}. Whoever runs the service can store it "
        "with `slda encoders add NAME`, giving its hub name or a folder with its files "
        f"(SHA-256 {id.sha256}).",
    )
