"""Lists in pages, with cursors that stay right while rows come and go."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import Field
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.core.errors import Problem, quoted
from app.http.schemas import Reply, invalid

Item = TypeVar("Item")

_ID = re.compile(r"[a-z]+_\w+")


class Page(Reply, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(None, description="Pass as `cursor`; null on the last page.")


@dataclass
class PageRequest:
    limit: Annotated[int, Query(ge=1, le=1000)] = 100
    cursor: Annotated[str | None, Query(description="The last page's `next_cursor`.")] = None

    def number(self) -> int | None:
        """The cursor, for lists whose cursors are positions."""
        if self.cursor is None:
            return None
        if not (self.cursor.isascii() and self.cursor.isdigit() and len(self.cursor) < 10):
            raise self.refusal()
        return int(self.cursor)

    def refusal(self) -> Problem:
        return invalid("cursor", f"{quoted(self.cursor)} is not a `next_cursor` of this list.")


Paging = Annotated[PageRequest, Depends()]


def paginate(
    session: Session,
    query: Select[Any],
    key: InstrumentedAttribute[str],
    paging: PageRequest,
    reply: Callable[[Any], Item],
    *,
    descending: bool = True,
) -> Page[Item]:
    """One page of `query` in the order of `key`. Ids in descending order are newest first."""
    if paging.cursor is not None:
        if key.key == "id" and not _ID.fullmatch(paging.cursor):
            raise paging.refusal()
        query = query.where(key < paging.cursor if descending else key > paging.cursor)
    query = query.order_by(key.desc() if descending else key).limit(paging.limit + 1)
    rows = session.scalars(query).all()
    shown = rows[: paging.limit]
    return Page(
        items=[reply(row) for row in shown],
        next_cursor=getattr(shown[-1], key.key) if len(rows) > len(shown) else None,
    )
