"""A corpus's rows in pages: all of them, or those with some words or cells. It needs no model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any

import numpy as np
from fastapi import Query
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import func, null, select

from app.core.context import Context
from app.core.errors import quoted
from app.corpora.columns import role_of
from app.corpora.rows import in_version, read_in_steps, read_serials
from app.corpora.schemas import DocumentReply
from app.corpora.search.index import find_serials
from app.corpora.search.query import MAX_QUERY_CHARS, parse_query
from app.corpora.service import find_ready_corpus
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.values.grouping import CELL_CHARS, group_cells
from app.corpora.values.headers import folded
from app.http.pagination import Page, PageRequest
from app.http.schemas import invalid
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text
from app.text.language.languages import UNDETERMINED

_PAGE_CHARS = 8_000_000
_MAX_CONDITIONS = _CHOICES_LISTED = 100


class DocumentsPage(Page[DocumentReply]):
    n_matching: int = Field(description="On all pages.")


@dataclass
class DocumentFilter:
    q: Annotated[
        str | None,
        Query(
            max_length=MAX_QUERY_CHARS,
            description='Words that the text must all have, as written. "Quoted words" must stand '
            "together, and `refun*` is any word that starts so.",
        ),
    ] = None
    where: Annotated[
        list[str] | None,
        Query(
            max_length=_MAX_CONDITIONS,
            description="`column:value`, in any letter case. A row needs one of the values given "
            "for each column.",
        ),
    ] = None


def list_documents(
    context: Context, corpus_id: str, paging: PageRequest, asked: DocumentFilter
) -> dict[str, Any]:
    corpus, positions = find_ready_corpus(context, corpus_id), None
    words, where = (asked.q or "").strip(), asked.where or []
    if words or where:
        key = ("matching", corpus_id, corpus.version, corpus.n_erased, words, *where)
        positions = context.cache.get(key, lambda: _matching(context, corpus, words, where))
    return _page(context, corpus, paging, positions)


def list_serials(
    context: Context, corpus_id: str, paging: PageRequest, serials: list[int]
) -> dict[str, Any]:
    """Those of these rows that the corpus still has."""
    corpus = find_ready_corpus(context, corpus_id)
    query = select(DocumentRow.position).where(in_version(corpus_id, corpus.version))
    positions = [position for (position,) in read_in_steps(context.db, query, sorted(serials))]
    return _page(context, corpus, paging, np.sort(np.array(positions, np.int64)))


def _page(
    context: Context, corpus: Corpus, paging: PageRequest, positions: NDArray[np.int64] | None
) -> dict[str, Any]:
    """A page ends early when its documents are long, so that its size is bounded."""
    corpus_id, row, first = corpus.id, DocumentRow, paging.number() or 0
    query = select(row.serial, row.position, func.length(row.text) + func.length(row.cells))
    query = query.where(in_version(corpus_id, corpus.version), row.position >= first)
    n_matching = corpus.n_documents
    if positions is not None:
        page = positions[positions >= first][: paging.limit + 1]
        query, n_matching = query.where(row.position.in_(page.tolist())), len(positions)
    with context.db.read() as session:
        rows = session.execute(query.order_by(row.position).limit(paging.limit + 1)).all()
    serials: list[int] = []
    n_chars, next_cursor = 0, None
    for serial, position, length in rows:
        if len(serials) == paging.limit or n_chars > _PAGE_CHARS:
            next_cursor = str(position)
            break
        serials.append(serial)
        n_chars += length
    documents = read_serials(context.db, corpus_id, serials)
    find_ready_corpus(context, corpus_id)  # had it been deleted meanwhile, rows would be missing
    items = [DocumentReply.fields_of(documents[each]) for each in serials if each in documents]
    return {"items": items, "next_cursor": next_cursor, "n_matching": n_matching}


def parse_conditions(columns: list[str], where: Iterable[str]) -> dict[str, list[str]]:
    """A column's name may hold colons, as may a value: the longest name that there is counts."""
    known = {folded(name): name for name in reversed(columns)} if where else {}
    conditions = defaultdict(list)
    for condition in where:
        colons = [place for place, character in enumerate(condition) if character == ":"]
        if not colons:
            raise invalid("where", f"{quoted(condition)} has no colon. Write column:value.")
        fitting = (place for place in colons[:20][::-1] if folded(condition[:place]) in known)
        colon = next(fitting, colons[0])
        name = condition[:colon]
        name = name if name in columns else known.get(folded(name), name)
        conditions[name].append(condition[colon + 1 :])
    return conditions


def _matching(context: Context, corpus: Corpus, words: str, where: list[str]) -> NDArray[np.int64]:
    """The rows' positions, rising."""
    db, row, conditions = context.db, DocumentRow, parse_conditions(corpus.columns, where)
    if unknown := [name for name in conditions if name not in corpus.columns]:
        message = f"the corpus has no column {quoted(unknown[0])}."
        raise invalid("where", message, choices=corpus.columns[:_CHOICES_LISTED])
    current = select(row.serial, row.position).where(in_version(corpus.id, corpus.version))
    with db.read() as session:
        positions = dict(session.connection().execute(current).all())
    serials = sorted(positions)
    if words:
        found = find_serials(db, corpus.id, parse_query(words, UNDETERMINED))
        serials = np.intersect1d(serials, found).tolist()
    read_as = ReadAs.model_validate(corpus.read_as)
    for name, values in conditions.items():
        own = {"id": row.document_id, "date": row.date, "text": row.text}
        fallback = own.get(role_of(name, read_as), null())
        query = current.with_only_columns(row.serial, row.meta, fallback)
        # All rows are grouped, so that a cell has the same groups whichever rows are asked for.
        cells = {
            serial: as_text(meta.get(name, other)).strip()[:CELL_CHARS]
            for serial, meta, other in read_in_steps(db, query, sorted(positions))
        }
        wanted = _cells_with(Counter(cells.values()), name, values)
        serials = [serial for serial in serials if cells.get(serial) in wanted]
    return np.sort(np.array([positions[serial] for serial in serials], np.int64))


def _cells_with(counts: Counter[str], name: str, values: list[str]) -> set[str]:
    """Those that are one of the values, or list one among their options."""
    if not counts:
        return set()
    grouping, cells = group_cells(counts, name), list(counts)
    return {cell for value in values for cell in compress(cells, grouping.cells_with(cells, value))}
