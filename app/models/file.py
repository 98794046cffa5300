"""The model file: one format for the database and for export. docs/storage.md describes it."""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import IO, Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from scipy.sparse import csr_array

from app.codebook.entries import CodebookEntry
from app.core.errors import Problem, quoted
from app.core.limits import Limits
from app.http.problems import validation_problem
from app.http.schemas import Name
from app.models.edits import Edits, Step
from app.models.scope import Scope
from app.models.trained import Facts, Trained
from app.models.upgrade import Members, to_format_4, to_format_5, to_format_6
from app.text.pipeline import CheckedPipeline, TextPipeline
from slda_engine.service import Corrections, MainTopics, Parameters

FORMAT = "slda-model"
FORMAT_VERSION = 6

# Arrays are bare little-endian numbers, which unlike .npy have no header to lie about their size.
_TOPICS = {
    "beta_values.bin": "<f4",
    "beta_words.bin": "<i4",
    "beta_indptr.bin": "<i8",
    "background.bin": "<f8",
    "alpha.bin": "<f8",
    "pi.bin": "<f8",
}
_WORD_COUNTS = {"word_counts.bin": "<f8"}
# A file has each of the following groups whole, or not at all if the model has no such thing.
_MAIN_TOPICS = {"main_directions.bin": "<f4", "main_centre.bin": "<f8", "main_bias.bin": "<f8"}
_SPIKE = {"spike_weights.bin": "<f8"}
_CORRECTIONS = {
    "edit_sizes.bin": "<f8",
    "edit_owners.bin": "<i4",
    "edit_bias.bin": "<f8",
    "edit_directions.bin": "<f4",
    "edit_weights.bin": "<f4",
    "edit_words.bin": "<i4",
    "edit_indptr.bin": "<i8",
    "edit_word_rules.bin": "<i4",
}
_TAGS = {"tag_mix_weights.bin": "<f8", "tag_thresholds.bin": "<f8"}
_ASSIGNED = {
    "assigned_digests.bin": "<u8",
    "assigned_topics.bin": "<i4",
    "assigned_is_label.bin": "<u1",
}
# Without these, each of those decisions gives its text an only topic.
_DECIDED = {
    "decided_is_present.bin": "<u1",
    "decided_tones.bin": "<u1",
    "decided_scopes.bin": "<u1",
    "decided_codes.bin": "<i4",
}
_SCOPE = {
    "scope_topics.bin": "<i4",
    "scope_centres.bin": "<f4",
    "scope_axes.bin": "<f4",
    "scope_weights.bin": "<f8",
}
_ERASED_WORDS = {"erased_words.bin": "<i4"}  # An export never has it.
_HISTORY = TypeAdapter(list[Step])

CorpusId = Annotated[str, Field(pattern=r"^\w{0,64}$")]


class _Header(BaseModel):
    format: str
    format_version: int


class _MainWeights(BaseModel):
    word_weight: float
    strength: float


class _Bounds(BaseModel, allow_inf_nan=False):
    usual: float
    least: float
    short: Annotated[float, Field(ge=0)]
    unrelated: float
    by_length: Annotated[float, Field(ge=0, le=1)]


class _Reading(BaseModel):
    max_plain_passes: int
    tags_by_vector_alone: bool
    tags_several: bool
    own_weight: float


class Labels(BaseModel):
    """The part that can change. The database keeps it beside the file, an export inside it."""

    name: Name | None
    topics: list[CodebookEntry]
    # The ids of the corpora that taught it, each with its count of erased rows.
    learned_from: dict[CorpusId, Annotated[int, Field(ge=0)]] = Field(max_length=10_000)


class Imported(NamedTuple):
    trained: Trained
    labels: Labels


def encode(trained: Trained) -> bytes:
    parameters, edits = trained.parameters, trained.edits
    parts = parameters.corrections or parameters
    # Boilerplate can hold names and addresses, so only the model's row lists it.
    summary = trained.facts.summary.model_copy(update={"boilerplate": []})
    members = {
        "format.json": _json(_Header(format=FORMAT, format_version=FORMAT_VERSION)),
        "facts.json": _json(trained.facts.model_copy(update={"summary": summary})),
        "text.json": trained.pipeline.to_json(),
        "reading.json": _json(_Reading.model_validate(parameters, from_attributes=True)),
        **_packed(_TOPICS, *_csr(parts.beta), parameters.background, parts.alpha, parameters.pi),
        **_packed(_WORD_COUNTS, trained.word_counts),
    }
    if main := parameters.main_topics:
        weights = _MainWeights(word_weight=main.word_weight, strength=main.strength)
        members["main_topics.json"] = _json(weights)
        members |= _packed(_MAIN_TOPICS, main.directions, main.centre, main.bias)
        if len(main.spike):
            members |= _packed(_SPIKE, main.spike)
    if edited := parameters.corrections:
        dense = edited.sizes, edited.owners, edited.bias, edited.directions
        members |= _packed(_CORRECTIONS, *dense, *_csr(edited.word_weights), edited.word_rules)
        if parameters.tags_several:
            members |= _packed(_TAGS, edited.mix_weights, edited.thresholds)
    if scope := trained.scope:
        members["scope.json"] = _json(_Bounds.model_validate(scope, from_attributes=True))
        members |= _packed(_SCOPE, scope.topics, scope.centres, scope.axes, scope.weights)
    if edits.history:
        members["history.json"] = _HISTORY.dump_json(list(edits.history), exclude_none=True)
    if len(edits.digests):
        members |= _packed(_ASSIGNED, edits.digests, edits.topics, edits.is_label)
        members |= _packed(_DECIDED, edits.is_present, edits.tones, edits.scopes, edits.codes)
    if len(trained.erased_words):
        members |= _packed(_ERASED_WORDS, trained.erased_words)
    return _with_members(b"", members)


def with_labels(stored: bytes, labels: Labels) -> bytes:
    return _with_members(stored, {"labels.json": _json(labels)})


def decode(stored: bytes) -> Trained:
    """A file from the database, which was checked before it was stored."""
    with zipfile.ZipFile(BytesIO(stored)) as archive:
        members = _unzipped(archive)
    trained = _read_model(members, CheckedPipeline)
    if _has(members, "erased_"):
        return replace(trained, erased_words=_unpacked(members, _ERASED_WORDS)[0])
    return trained


def decode_upload(source: IO[bytes], limits: Limits) -> Imported:
    """Read a file from anywhere, checking all of it before a kernel can index into it."""
    try:
        with zipfile.ZipFile(source) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.max_model_bytes:
                raise limits.exceeded("max_model_bytes", "The model's unpacked size", field="file")
            members = _upgraded(_unzipped(archive))
        trained = _read_model(members, TextPipeline.from_json)
        labels = Labels.model_validate_json(_member(members, "labels.json"))
        if len(labels.topics) != trained.parameters.n_topics:
            raise ValueError("It does not have a name for each topic.")
        if len({topic.id for topic in labels.topics}) < len(labels.topics):
            raise ValueError("Two of its topics have the same id.")
        trained.facts.summary.boilerplate = []  # No export lists any, and no row here held it.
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


def _upgraded(members: Members) -> Members:
    header = _Header.model_validate_json(_member(members, "format.json"))
    if header.format != FORMAT or header.format_version < 1:
        raise ValueError("It was written by another program.")
    if header.format_version > FORMAT_VERSION:
        raise ValueError(
            f"Its format version is {header.format_version}, and this service reads up to "
            f"version {FORMAT_VERSION}: upgrade the service."
        )
    for version, step in enumerate((to_format_4, to_format_5, to_format_6), 4):
        if header.format_version < version:
            members = step(members)
    return members


def _read_model(members: Members, read_text: Callable[[bytes], TextPipeline]) -> Trained:
    values, words, indptr, background, alpha, pi = _unpacked(members, _TOPICS)
    parameters = Parameters(
        csr_array((values, words, indptr), shape=(len(alpha), len(background))),
        background,
        alpha,
        pi,
        _read_main_topics(members) if _has(members, "main_") else None,
        **dict(_Reading.model_validate_json(_member(members, "reading.json"))),
    )
    trained = Trained(
        _read_corrected(members, parameters) if _has(members, "edit_") else parameters,
        read_text(_member(members, "text.json")),
        _unpacked(members, _WORD_COUNTS)[0],
        Facts.model_validate_json(_member(members, "facts.json")),
        _read_edits(members),
        scope=_read_scope(members, parameters.n_dimensions) if _has(members, "scope") else None,
    )
    trained.validate()
    return trained


def _read_main_topics(members: Members) -> MainTopics:
    weights = _MainWeights.model_validate_json(_member(members, "main_topics.json"))
    directions, centre, bias = _unpacked(members, _MAIN_TOPICS)
    if len(directions) != len(bias) * len(centre):
        raise ValueError("main_directions.bin does not have a row for each topic.")
    rows = directions.reshape(len(bias), len(centre))
    spike = _unpacked(members, _SPIKE) if _has(members, "spike_") else ()
    return MainTopics(rows, centre, bias, weights.word_weight, weights.strength, *spike)


def _read_corrected(members: Members, parts: Parameters) -> Parameters:
    """An edited model's file has the beta and alpha of its parts, which add up to the topics'."""
    parts.validate()
    sizes, owners, bias, directions, *weights, rules = _unpacked(members, _CORRECTIONS)
    return parts.corrected(
        Corrections(
            parts.beta,
            parts.alpha,
            sizes,
            owners,
            bias,
            directions.reshape(parts.n_topics, parts.n_dimensions),
            csr_array((weights[0], weights[1], weights[2]), shape=parts.beta.shape),
            rules.reshape(-1, 3),
            *(_unpacked(members, _TAGS) if _has(members, "tag_") else ()),
        )
    )


def _read_scope(members: Members, width: int) -> Scope:
    topics, centres, axes, weights = _unpacked(members, _SCOPE)
    if len(centres) != len(topics) * width or len(axes) % max(width, 1):
        raise ValueError("scope_centres.bin or scope_axes.bin does not have whole vectors.")
    bounds = dict(_Bounds.model_validate_json(_member(members, "scope.json")))
    centres, axes = centres.reshape(len(topics), width), axes.reshape(-1 if width else 0, width)
    return Scope(topics, centres, axes, weights, **bounds)


def _read_edits(members: Members) -> Edits:
    history = _HISTORY.validate_json(members.get("history.json", b"[]"))
    if not _has(members, "assigned_"):
        return Edits(history)
    digests, topics, is_label = _unpacked(members, _ASSIGNED)
    is_present, tones, scopes, codes = _unpacked(members, _DECIDED)
    return Edits(history, digests, topics, is_label > 0, is_present > 0, tones, scopes, codes)


def _json(value: BaseModel) -> bytes:
    return value.model_dump_json().encode()


def _csr(matrix: csr_array) -> tuple[NDArray[Any], ...]:
    return matrix.data, matrix.indices, matrix.indptr


def _packed(kinds: dict[str, str], *arrays: NDArray[Any]) -> Members:
    named = zip(kinds.items(), arrays, strict=True)
    return {name: array.astype(kind).tobytes() for (name, kind), array in named}


def _unpacked(members: Members, kinds: dict[str, str]) -> list[NDArray[Any]]:
    for name, kind in kinds.items():
        if len(_member(members, name)) % np.dtype(kind).itemsize:
            raise ValueError(f"{name} ends in the middle of a number.")
    return [np.frombuffer(members[name], kind).astype(kind[1:]) for name, kind in kinds.items()]


def _has(members: Members, prefix: str) -> bool:
    return any(name.startswith(prefix) for name in members)


def _member(members: Members, name: str) -> bytes:
    if name not in members:
        raise ValueError(f"It has no {name}.")
    return members[name]


def _with_members(start: bytes, members: Members) -> bytes:
    buffer = BytesIO(start)
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, data in members.items():
            # A bare ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _unzipped(archive: zipfile.ZipFile) -> Members:
    members = {}
    for member in archive.infolist():
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{quoted(member.filename)} is compressed as slda never does.")
        with archive.open(member) as data:
            # With no size, a header that lies could make this fill memory.
            members[member.filename] = data.read(member.file_size + 1)
    return members
