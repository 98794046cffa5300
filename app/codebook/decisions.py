"""The record of what people decided about texts, each with the request that said so.

A version's file has a copy of the decisions that are in force in it, moved as its merges and splits
moved them. Tagging reads that copy, and an undo makes a new one from this record.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.codebook.tables import Decision
from app.core.storage.columns import now

_SIGN = 2**63  # A digest has 64 bits, and both databases' integers are signed.


class Said(NamedTuple):
    """A decision, without its request."""

    digest: int
    topic_id: int
    is_label: bool
    is_present: bool
    tone: str | None
    is_only: bool


def record(
    session: Session,
    lineage_id: str,
    model_id: str,
    decided: Iterable[Said],
    base_lineage_id: str | None = None,
) -> None:
    """A decision that a retraining inherits from its base keeps its request and its time."""
    inherited = select(Decision).filter_by(lineage_id=base_lineage_id, is_label=False)
    origins = {
        (each.digest, each.topic_id): {"model_id": each.model_id, "created_at": each.created_at}
        for each in session.scalars(inherited.order_by(Decision.created_at))
    }
    request = {"lineage_id": lineage_id, "model_id": model_id, "created_at": now()}
    rows = [
        request
        | said._asdict()
        | {"digest": _signed(said.digest)}
        | ({} if said.is_label else origins.get((_signed(said.digest), said.topic_id), {}))
        for said in decided
    ]
    if rows:
        session.connection().execute(insert(Decision), rows)


def made_by(
    session: Session, lineage_id: str, model_ids: Collection[str]
) -> dict[tuple[str, int], list[Said]]:
    """The decisions of these requests, by request and topic's id."""
    query = select(Decision.model_id, *(getattr(Decision, name) for name in Said._fields))
    query = query.filter_by(lineage_id=lineage_id).where(Decision.model_id.in_(model_ids))
    found = defaultdict[tuple[str, int], list[Said]](list)
    for model_id, digest, topic_id, *rest in session.execute(query):
        found[model_id, topic_id].append(Said(digest % (2 * _SIGN), topic_id, *rest))
    return found


def all_digests(session: Session, lineage_id: str) -> list[int]:
    """Those of undone requests too."""
    digests = session.scalars(select(Decision.digest).filter_by(lineage_id=lineage_id))
    return [digest % (2 * _SIGN) for digest in digests]


def erase(session: Session, lineage_id: str, digests: Sequence[int]) -> None:
    of_lineage = delete(Decision).filter_by(lineage_id=lineage_id)
    for start in range(0, len(digests), 10_000):  # A statement takes only so many parameters.
        some = [_signed(digest) for digest in digests[start : start + 10_000]]
        session.execute(of_lineage.where(Decision.digest.in_(some)))


def _signed(digest: int) -> int:
    return (digest + _SIGN) % (2 * _SIGN) - _SIGN
