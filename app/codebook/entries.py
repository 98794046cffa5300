"""A version's topics with the lineage's names, themes and hidden flags.

Whatever changes them needs the lineage locked.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.codebook.spelling import name_key, tidy
from app.codebook.tables import Lineage, Namer, TopicRow
from app.core.errors import quoted
from app.core.storage.columns import JsonObject
from app.http.schemas import invalid

_Name = Annotated[str, Field(min_length=1, max_length=200)]


class CodebookEntry(BaseModel):
    id: int = Field(ge=0, lt=2**30)
    name: _Name
    named_by: Namer
    automatic_name: _Name  # what this version calls it unless someone names it
    theme: _Name | None = None
    hidden: bool = False

    @classmethod
    def automatic(cls, topic_id: int, name: str) -> Self:
        return cls(id=topic_id, name=name, named_by="model", automatic_name=name)

    @property
    def given_name(self) -> str | None:
        return None if self.named_by == "model" else self.name

    def shared(self) -> dict[str, Any]:
        """The part that is the lineage's."""
        return self.model_dump(include={"named_by", "theme", "hidden"}) | {"name": self.given_name}

    def own(self) -> JsonObject:
        """The part that is the version's, which its row keeps."""
        return self.model_dump(include={"id", "automatic_name"})


def read_entries(session: Session, lineage_id: str, own: list[JsonObject]) -> list[CodebookEntry]:
    """The codebook of the version with these topics, by their numbers."""
    query = select(TopicRow).filter_by(lineage_id=lineage_id)
    rows = {row.id: row for row in session.scalars(query.execution_options(populate_existing=True))}
    return [
        CodebookEntry(
            **topic,
            name=row.name or topic["automatic_name"],
            named_by=row.named_by,
            theme=row.theme,
            hidden=row.hidden,
        )
        for topic in own
        if (row := rows.get(topic["id"]))  # A lineage that has just been deleted has none.
    ]


def add_entries(session: Session, lineage_id: str, entries: Sequence[CodebookEntry]) -> None:
    lineage = session.get_one(Lineage, lineage_id)
    session.add_all(TopicRow(lineage_id=lineage_id, id=e.id, **e.shared()) for e in entries)
    lineage.next_topic_id = max([lineage.next_topic_id, *(entry.id + 1 for entry in entries)])
    lineage.codebook_revision += 1


def change_entry(session: Session, lineage_id: str, topic_id: int, **changes: Any) -> None:
    """A `name` is a person's unless `named_by` says otherwise, and None gives up the name."""
    if "name" in changes:
        changes.setdefault("named_by", "person" if changes["name"] else "model")
    if changes:
        topic = update(TopicRow).filter_by(lineage_id=lineage_id, id=topic_id)
        session.execute(topic.values(changes))
        _revise(session, lineage_id)


def change_theme(session: Session, lineage_id: str, old: str | None, new: str | None) -> None:
    session.execute(update(TopicRow).filter_by(lineage_id=lineage_id, theme=old).values(theme=new))
    _revise(session, lineage_id)


def spelled_theme(name: str, entries: Iterable[CodebookEntry]) -> str:
    """As these topics spell it, if any has it, so that "food" makes no second theme."""
    same = (e.theme for e in entries if e.theme and name_key(e.theme) == name_key(name))
    return next(same, name)


def _revise(session: Session, lineage_id: str) -> None:
    revised = Lineage.codebook_revision + 1
    session.execute(update(Lineage).filter_by(id=lineage_id).values(codebook_revision=revised))


def apply_changes(
    session: Session, lineage_id: str, old: Sequence[CodebookEntry], new: Sequence[CodebookEntry]
) -> None:
    """Changes in the lineage whatever differs between two readings of one codebook."""
    for before, after in zip(old, new, strict=True):
        changes = dict(after.shared().items() - before.shared().items())
        if changes.keys() & {"name", "named_by"}:
            changes |= {"name": after.given_name, "named_by": after.named_by}
        change_entry(session, lineage_id, after.id, **changes)


def check_name(
    name: str, topic: int, entries: Sequence[CodebookEntry], emptied: NDArray[np.bool_], field: str
) -> None:
    """No two topics have one name, however it is spelled. An emptied topic's name is free."""
    if not tidy(name):
        raise invalid(field, "it is blank.")
    for other in np.flatnonzero(~emptied).tolist():
        if other != topic and name_key(entries[other].name) == name_key(name):
            taken = f"topic {other} is already named {quoted(entries[other].name)}"
            raise invalid(field, f"{taken}. Choose another name, or merge the two.")


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name, with a number after it if it is taken."""
    keys, unused, number = set(map(name_key, taken)), name, 1
    while name_key(unused) in keys:
        number += 1
        unused = f"{name[:190]} ({number})"
    return unused
