"""The index on Postgres: a table of tsvectors under GIN, whose rows go with their documents."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from app.corpora.search.parts import TextIndex
from app.corpora.search.query import MAX_QUERY_CHARS, Phrase

# A tsvector holds 1 MB, 16,383 places, 255 places of one term, and terms of 2,046 bytes.
_MAX_TERM_CHARS = 500
_SAFE_TERMS = 255
_PIECE_TERMS = 4_000
_PIECE_CHARS = 100_000
_ROWS_AT_ONCE = 500
_PLACES = [f":{place + 1}" for place in range(_PIECE_TERMS)]

_ADD = "INSERT INTO text_index VALUES (%s, %s, %s, %s::tsvector)"
_FIND = "SELECT serial FROM text_index WHERE corpus_id = %s AND terms @@ %s::tsquery"


class PostgresIndex(TextIndex):
    def _store(self, part_id: str, terms: Mapping[int, str]) -> None:
        rows = (
            (self._corpus_id, serial, *piece)
            for serial, text in terms.items()
            for piece in _vectors(text.split())
        )
        # In steps, or a huge text would leave the transaction idle for longer than it may be.
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            self._run(_ADD, some)

    def remove(self, serials: list[int]) -> None:
        removal = "DELETE FROM text_index WHERE corpus_id = %s AND serial = ANY(%s)"
        self._run(removal, (self._corpus_id, serials))
        # The serials of an upload that is taken back are used again, so no part may keep them.
        last = "SELECT coalesce(max(serial) + 1, 0) FROM text_index WHERE corpus_id = %s"
        values = {"id": self._corpus_id, "end": self._run(last, (self._corpus_id,)).scalar()}
        beyond = "WHERE corpus_id = %(id)s AND stop > %(end)s"
        self._run(f"DELETE FROM text_index_parts {beyond} AND start >= %(end)s", values)
        self._run(f"UPDATE text_index_parts SET stop = %(end)s {beyond}", values)

    def find(self, choices: list[list[Phrase]]) -> str:
        """Search each piece, and also across the pieces of a long text."""
        each = [f"({' | '.join(map(_as_tsquery, phrases))})" for phrases in choices]
        search, asked = _FIND, [" & ".join(each)]
        if len(each) > 1:
            search += " UNION ALL " + " INTERSECT ".join([f"{_FIND} AND is_piece"] * len(each))
            asked += each
        values = tuple(value for one in asked for value in (self._corpus_id, one))
        joined = f"SELECT string_agg(serial::text, ',') FROM ({search}) s"
        return self._run(joined, values).scalar() or ""


def _vectors(terms: list[str]) -> Iterator[tuple[bool, str]]:
    """Cut terms into tsvectors that overlap by a phrase. Each comes with whether it is a piece."""
    if max(map(len, terms), default=0) > _MAX_TERM_CHARS:
        terms = [term[:_MAX_TERM_CHARS] for term in terms]
    start, size = 0, _PIECE_TERMS
    while True:
        piece = terms[start : start + size]
        while not _fits(piece):
            piece = piece[: max(len(piece) // 2, _SAFE_TERMS)]
        yield len(piece) < len(terms), " ".join(map(str.__add__, piece, _PLACES))
        if start + len(piece) >= len(terms):
            return
        start, size = start + len(piece) - MAX_QUERY_CHARS, min(2 * len(piece), _PIECE_TERMS)


def _fits(piece: list[str]) -> bool:
    return len(piece) <= _SAFE_TERMS or (
        sum(map(len, piece)) <= _PIECE_CHARS and max(Counter(piece).values()) <= _SAFE_TERMS
    )


def _as_tsquery(phrase: Phrase) -> str:
    terms = (f"'{term[:_MAX_TERM_CHARS]}'" for term in phrase.terms)
    return " <-> ".join(terms) + ":*" * phrase.is_open
