"""A model file's encoder, where there is no database to keep it in."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from app.core.errors import Problem, quoted
from app.core.settings import is_folder
from app.encoders.identity import EncoderId
from app.encoders.sources import EncoderSource, Unavailable, Unusable, needing_extra, open_source

if TYPE_CHECKING:
    from app.encoders.encoder import Encoder


def fetch_encoder(
    id: EncoderId, given: str | PathLike[str] | None, allowed: list[str]
) -> "Encoder":
    """Load it from `given`, or else from `allowed`. A model file must not choose a download."""
    with needing_extra(id.name):
        from app.encoders.assembly import assemble, try_out
        from app.encoders.conversion import with_hash

    cause = "it is not among those of SLDA_EMBEDDINGS"
    entries = [*filter(is_folder, allowed), *(name for name in allowed if name == id.name)]
    for entry in entries if given is None else [given]:
        try:
            with needing_extra(id.name):
                bundle = with_hash(assemble(_source(id, entry), None), id.sha256)
                if bundle is None:
                    raise Unusable("its files differ from those that the model was trained with")
                encoder = try_out(bundle)
        except (Unavailable, Unusable) as error:
            why = error.reason if isinstance(error, Unavailable) else error
            cause = f"{quoted(entry, 200)} was tried, but {why}"
            continue
        if encoder.dimensions != id.dimensions:
            raise Problem("invalid_model_file", "The model's vectors are not its encoder's size.")
        return encoder
    raise Problem(
        "encoder_unavailable",
        f"The model's encoder {quoted(id.name, 200)} (SHA-256 {id.sha256}) cannot be had: {cause}. "
        "Set `encoder` to a folder with its files, or to its name on the hub.",
        field="encoder",
    )


def _source(id: EncoderId, entry: str | PathLike[str]) -> EncoderSource:
    is_name = isinstance(entry, str) and not is_folder(entry) and entry.count("/") == 1
    if is_name and not Path(entry).exists():
        return open_source(str(entry))
    return open_source(id.name, copy=Path(entry))
