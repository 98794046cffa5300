"""The model file: one format for the database and for export. docs/storage.md describes it."""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import IO, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError
from scipy.sparse import csr_array

from app.core.errors import Problem
from app.core.limits import Limits
from app.http.problems import validation_problem
from app.http.schemas import Name
from app.models.edits.members import HISTORY, edit_members, read_corrected, read_edits
from app.models.trained import CodebookEntry, Facts, Trained
from app.text.checked import CheckedPipeline
from app.text.pipeline import TextPipeline
from slda_engine.service import MainTopics, Parameters

FORMAT = "slda-model"
FORMAT_VERSION = 4

# Bare little-endian numbers, which unlike .npy have no header to lie about their size.
_ARRAYS = {
    "beta_indptr": "<i8",
    "beta_words": "<i4",
    "beta_values": "<f4",
    "background": "<f8",
    "alpha": "<f8",
    "pi": "<f8",
    "word_counts": "<f8",
}
# From version 2, and only in a model with main topics.
_MAIN_TOPICS = "main_topics.json"
_MAIN_ARRAYS = {"directions": "<f4", "centre": "<f8", "bias": "<f8"}
_READING = "reading.json"  # from version 3
_ERASED_WORDS = "erased_words"  # from version 4, and never in an export


CorpusId = Annotated[str, Field(pattern=r"^\w{0,64}$")]


class _Header(BaseModel):
    format: str
    format_version: int


class _MainWeights(BaseModel):
    word_weight: float
    strength: float


class _Reading(BaseModel):
    hurries_long_texts: bool = False
    tags_by_vector_alone: bool = False


class Labels(BaseModel):
    """The part that can change. The database keeps it beside the file, an export inside it."""

    name: Name | None
    topics: list[CodebookEntry]
    # From version 4: the ids of the corpora that taught it, each with its count of erased rows.
    learned_from: dict[CorpusId, Annotated[int, Field(ge=0)]] = Field({}, max_length=10_000)


class Imported(NamedTuple):
    trained: Trained
    labels: Labels


def encode(trained: Trained) -> bytes:
    parameters = trained.parameters
    parts = parameters.corrections or parameters
    arrays = {
        "beta_indptr": parts.beta.indptr,
        "beta_words": parts.beta.indices,
        "beta_values": parts.beta.data,
        "background": parameters.background,
        "alpha": parts.alpha,
        "pi": parameters.pi,
        "word_counts": trained.word_counts,
    }
    header = _Header(format=FORMAT, format_version=FORMAT_VERSION)
    reading = _Reading.model_validate(parameters, from_attributes=True)
    members = {
        "format.json": header.model_dump_json().encode(),
        "facts.json": _without_passages(trained.facts).model_dump_json().encode(),
        "text.json": trained.pipeline.to_json(),
        _READING: reading.model_dump_json().encode(),
        **{f"{name}.bin": arrays[name].astype(kind).tobytes() for name, kind in _ARRAYS.items()},
    }
    if len(trained.erased_words):
        members[f"{_ERASED_WORDS}.bin"] = trained.erased_words.astype("<i4").tobytes()
    if main := parameters.main_topics:
        weights = _MainWeights(word_weight=main.word_weight, strength=main.strength)
        members[_MAIN_TOPICS] = weights.model_dump_json().encode()
        for name, kind in _MAIN_ARRAYS.items():
            members[f"main_{name}.bin"] = getattr(main, name).astype(kind).tobytes()
    return _with_members(b"", members | edit_members(trained.edits, parameters.corrections))


def with_labels(stored: bytes, labels: Labels) -> bytes:
    return _with_members(stored, {"labels.json": labels.model_dump_json().encode()})


def decode(stored: bytes) -> Trained:
    with zipfile.ZipFile(BytesIO(stored)) as archive:
        trained = _read_model(archive, CheckedPipeline)
        if _has(archive, _ERASED_WORDS):
            return replace(trained, erased_words=_read_array(archive, _ERASED_WORDS, "<i4"))
        return trained


def decode_upload(source: IO[bytes], limits: Limits) -> Imported:
    """Read a file from anywhere, checking all of it before a kernel can index into it."""
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.max_model_bytes:
                raise limits.exceeded("max_model_bytes", "The model's unpacked size", field="file")
            trained = _read_model(archive, TextPipeline.from_json)
            labels = Labels.model_validate_json(_read(archive, "labels.json"))
        if len(labels.topics) != trained.parameters.n_topics:
            raise ValueError("It does not have a name for each topic.")
    except ValidationError as error:
        raise _refusal(validation_problem(error.errors()).detail) from None
    except ValueError as error:
        raise _refusal(str(error)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError):
        raise _refusal("It is cut short, damaged, or another kind of file.") from None
    if trained.parameters.n_topics > limits.max_topics:
        raise limits.exceeded("max_topics", "The model's number of topics", field="file")
    if trained.parameters.n_words > limits.max_vocabulary:
        raise limits.exceeded("max_vocabulary", "The model's vocabulary", field="file")
    return Imported(trained, labels)


def _refusal(cause: str) -> Problem:
    detail = f"This is not a usable slda model file. {cause} Export the model again."
    return Problem("invalid_model_file", detail, field="file")


def _with_members(start: bytes, members: dict[str, bytes]) -> bytes:
    buffer = BytesIO(start)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _read_model(archive: zipfile.ZipFile, read_text: Callable[[bytes], TextPipeline]) -> Trained:
    header = _Header.model_validate_json(_read(archive, "format.json"))
    if header.format != FORMAT or header.format_version < 1:
        raise ValueError("It was written by another program.")
    if header.format_version > FORMAT_VERSION:
        raise ValueError(
            f"Its format version is {header.format_version}, and this service reads up to "
            f"version {FORMAT_VERSION}: upgrade the service."
        )
    arrays = {name: _read_array(archive, name, kind) for name, kind in _ARRAYS.items()}
    beta = csr_array(
        (arrays["beta_values"], arrays["beta_words"], arrays["beta_indptr"]),
        shape=(len(arrays["alpha"]), len(arrays["background"])),
    )
    reading = _read(archive, _READING) if _has(archive, _READING) else b"{}"
    parameters = Parameters(
        beta,
        arrays["background"],
        arrays["alpha"],
        arrays["pi"],
        _read_main_topics(archive),
        **_Reading.model_validate_json(reading).model_dump(),
    )
    read = partial(_read_array, archive)
    trained = Trained(
        read_corrected(parameters, read) if _has(archive, "edit_") else parameters,
        read_text(_read(archive, "text.json")),
        arrays["word_counts"],
        _without_passages(Facts.model_validate_json(_read(archive, "facts.json"))),
        read_edits(
            _read(archive, HISTORY) if _has(archive, HISTORY) else b"[]",
            read if _has(archive, "assigned_") else None,
        ),
    )
    trained.validate()
    return trained


def _without_passages(facts: Facts) -> Facts:
    """Boilerplate holds names and addresses, so only the model's row lists it."""
    summary = facts.summary.model_copy(update={"boilerplate": []})
    return facts.model_copy(update={"summary": summary})


def _has(archive: zipfile.ZipFile, prefix: str) -> bool:
    return any(name.startswith(prefix) for name in archive.namelist())


def _read_main_topics(archive: zipfile.ZipFile) -> MainTopics | None:
    if not _has(archive, "main_"):
        return None
    weights = _MainWeights.model_validate_json(_read(archive, _MAIN_TOPICS))
    directions, centre, bias = (
        _read_array(archive, f"main_{name}", kind) for name, kind in _MAIN_ARRAYS.items()
    )
    if len(directions) != len(bias) * len(centre):
        raise ValueError("main_directions.bin does not have a row for each topic.")
    rows = directions.reshape(len(bias), len(centre))
    return MainTopics(rows, centre, bias, weights.word_weight, weights.strength)


def _read_array(archive: zipfile.ZipFile, name: str, kind: str) -> NDArray[Any]:
    data = _read(archive, f"{name}.bin")
    if len(data) % np.dtype(kind).itemsize:
        raise ValueError(f"{name}.bin ends in the middle of a number.")
    return np.frombuffer(data, kind).astype(kind[1:])


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        member = archive.getinfo(name)
    except KeyError:
        raise ValueError(f"It has no {name}.") from None
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in a way that slda never writes.")
    with archive.open(member) as data:
        return data.read(member.file_size + 1)  # with no size, a lying header could fill memory
