"""Which rows are indexed: ranges of a corpus's serials. A search reads the other rows itself."""

from typing import NamedTuple

from sqlalchemy import Connection, column, delete, select, table

PARTS = table("text_index_parts", *map(column, ("id", "corpus_id", "start", "stop", "n_chars")))


class Part(NamedTuple):
    id: str
    start: int
    stop: int  # the serial after its last
    n_chars: int


class BrokenPart(Exception):
    def __init__(self, part_id: str) -> None:
        self.part_id = part_id


def give_up(connection: Connection, part_ids: list[str]) -> None:
    """Their rows count as not indexed from now on."""
    connection.execute(delete(PARTS).where(PARTS.c.id.in_(part_ids)))


def read_parts(connection: Connection, corpus_id: str) -> list[Part]:
    """In the order of their rows."""
    query = select(*(PARTS.c[name] for name in Part._fields)).where(PARTS.c.corpus_id == corpus_id)
    return [Part(*row) for row in connection.execute(query.order_by(PARTS.c.start))]


def gaps_between(parts: list[Part], end: int) -> list[range]:
    """The serials before `end` that no part has."""
    starts, stops = [0, *(part.stop for part in parts)], [*(part.start for part in parts), end]
    return [gap for gap in map(range, starts, stops) if gap]
