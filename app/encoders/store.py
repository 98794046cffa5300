"""Putting an encoder into the database, and loading it from there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.core.context import Context
from app.core.errors import Problem, quoted
from app.core.settings import encoder_name, is_folder
from app.encoders import records
from app.encoders.identity import EncoderId
from app.encoders.sources import (
    Report,
    Source,
    Unavailable,
    Unusable,
    needing_extra,
    open_source,
    read_languages,
)

if TYPE_CHECKING:
    from app.encoders.encoder import Encoder


def load_encoder(context: Context, id: EncoderId) -> "Encoder":
    """Load an encoder from the database alone, so that it works offline and on any replica."""

    def load() -> "Encoder":
        with needing_extra(id.name):
            from app.encoders.encoder import Encoder

        record = records.find_by_hash(context.db, id.sha256)
        bundle = records.read_bundle(context.db, record) if record else None
        if bundle is None:
            raise _missing(id, "is damaged in the database" if record else "is not on this service")
        return Encoder(bundle)

    return context.encoders.get(id.sha256, load)


def ensure_stored(context: Context, id: EncoderId) -> None:
    """Store the encoder that a model file names, since the file does not carry it."""
    record = records.find_by_hash(context.db, id.sha256) or _add_by_hash(context, id)
    if record.id.dimensions != id.dimensions:
        raise Problem(
            "invalid_model_file",
            f"The model gives its encoder {id.dimensions} dimensions, but it has "
            f"{record.id.dimensions}. Download the model again.",
        )


class OtherEncoder(Exception):
    """The source's files do not have the hash that was asked for."""


def add_encoder(
    context: Context, source: Source, report: Report | None = None, sha256: str | None = None
) -> records.Record:
    """Read the source's files, try them, and keep them."""
    with explained(source.name):
        from app.encoders.assembly import assemble, try_out

        languages = read_languages(source)
        bundle = assemble(source, report)
        found = bundle.sha256()
        if sha256 not in (None, found):
            raise OtherEncoder
        encoder = context.encoders.get(found, lambda: try_out(bundle))
    id = EncoderId(name=source.name, sha256=found, dimensions=encoder.dimensions)
    return records.keep(context.db, id, languages, bundle)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns what can go wrong with an encoder's files, or the extra, into `Unavailable`."""
    try:
        with needing_extra(name):
            yield
    except Unusable as error:
        remedy = "Whoever runs the service can correct its files, or its entry in SLDA_EMBEDDINGS."
        raise Unavailable(name, str(error), remedy) from error


def _add_by_hash(context: Context, id: EncoderId) -> records.Record:
    """Find it among the allowed entries, since a model file must not choose a download."""
    problem = _missing(id, "is not on this service, nor in SLDA_EMBEDDINGS")
    allowed = context.settings.embeddings
    for entry in [*filter(is_folder, allowed), *(name for name in allowed if name == id.name)]:
        try:
            return add_encoder(context, open_source(entry), sha256=id.sha256)
        except OtherEncoder:
            if encoder_name(entry) == id.name:
                problem = _missing(id, "is here in another version only")
        except Unavailable as unavailable:
            if encoder_name(entry) == id.name:
                problem = Problem(unavailable.code, unavailable.detail)
    raise problem


def _missing(id: EncoderId, failure: str) -> Problem:
    return Problem(
        "encoder_unavailable",
        f"The model's encoder {quoted(id.name)} {failure}. Whoever runs the service can store it "
        "with `slda encoders add NAME`, giving its hub name or a folder with its files "
        f"(SHA-256 {id.sha256}).",
    )
