"""The members of a model file that hold its edits, from version 3."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray
from pydantic import TypeAdapter
from scipy.sparse import csr_array

from app.models.edits.record import Edits
from app.models.edits.schemas import Step
from slda_engine.service import Corrections, Parameters

ReadArray = Callable[[str, str], NDArray[Any]]

HISTORY = "history.json"
ASSIGNED = {"assigned_digests": "<u8", "assigned_topics": "<i4", "assigned_is_label": "<u1"}
CORRECTIONS = {
    "edit_sizes": "<f8",
    "edit_owners": "<i4",
    "edit_bias": "<f8",
    "edit_directions": "<f4",
    "edit_indptr": "<i8",
    "edit_words": "<i4",
    "edit_weights": "<f4",
    "edit_word_rules": "<i4",
}
_STEPS = TypeAdapter(list[Step])


def edit_members(edits: Edits, parts: Corrections | None) -> dict[str, bytes]:
    members = {}
    if edits.history:
        members[HISTORY] = _STEPS.dump_json(list(edits.history), exclude_none=True)
    if len(edits.digests):
        members |= _packed(ASSIGNED, edits.digests, edits.topics, edits.is_label)
    if parts is not None:
        weights = parts.word_weights
        members |= _packed(
            CORRECTIONS,
            *(parts.sizes, parts.owners, parts.bias, parts.directions),
            *(weights.indptr, weights.indices, weights.data, parts.word_rules),
        )
    return members


def read_edits(history: bytes, read: ReadArray | None) -> Edits:
    """`read` is None if no text is assigned."""
    steps = _STEPS.validate_json(history)
    if read is None:
        return Edits(steps)
    digests, topics, is_label = map(read, ASSIGNED, ASSIGNED.values())
    return Edits(steps, digests, topics, is_label > 0)


def read_corrected(stored: Parameters, read: ReadArray) -> Parameters:
    """The file's beta and alpha are the parts', which add up to the topics'."""
    stored.validate()
    sizes, owners, bias, directions, indptr, words, weights, rules = map(
        read, CORRECTIONS, CORRECTIONS.values()
    )
    return stored.corrected(
        Corrections(
            stored.beta,
            stored.alpha,
            sizes,
            owners,
            bias,
            directions.reshape(stored.n_topics, stored.n_dimensions),
            csr_array((weights, words, indptr), shape=stored.beta.shape),
            rules.reshape(-1, 3),
        )
    )


def _packed(kinds: dict[str, str], *arrays: NDArray[Any]) -> dict[str, bytes]:
    return {
        f"{name}.bin": array.astype(kind).tobytes()
        for (name, kind), array in zip(kinds.items(), arrays, strict=True)
    }
