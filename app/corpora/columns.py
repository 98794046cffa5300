"""What a corpus's columns hold, so that a caller can choose one without trying each."""

from collections import Counter, defaultdict

from sqlalchemy import func, select

from app.core.context import Context
from app.corpora.rows import in_version, read_in_steps
from app.corpora.schemas import ColumnReply, ColumnsReply
from app.corpora.tables import Corpus, DocumentRow
from app.corpora.values.grouping import CELL_CHARS, group_cells
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 500_000
_JSON_ROLES: dict[str | None, str] = {"id": "id", "date": "date", "text": "text", "tokens": "text"}
# A prime. A sample at even steps would see one value of a column that cycles with that step.
_SCATTER = 2_654_435_761


def describe_columns(context: Context, corpus: Corpus) -> ColumnsReply:
    row, current = DocumentRow, in_version(corpus.id, corpus.version)
    with context.db.read() as session:
        totals = select(func.count(row.date), func.max(row.serial)).where(current)
        n_dated, last = session.execute(totals).one()
    n_serials = (last or 0) + 1
    size = min(n_serials, _SAMPLE_ROWS, _SAMPLE_CELLS // max(len(corpus.columns), 1))
    serials = sorted(n * _SCATTER % n_serials for n in range(size))

    values: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (metadata,) in read_in_steps(context.db, select(row.meta).where(current), serials):
        for name, cell in metadata.items():
            if text := as_text(cell).strip():
                values[name][text[:CELL_CHARS]] += 1
    read_as = ReadAs.model_validate(corpus.read_as)
    items = [_column(name, read_as, values[name]) for name in corpus.columns]
    return ColumnsReply(corpus_id=corpus.id, n_dated=n_dated, items=items)


def role_of(name: str, read_as: ReadAs, *, is_metadata: bool = False) -> str:
    """Return a column's role. A JSON field has that of its name, unless it is known metadata."""
    roles: dict[str | None, str] = {} if is_metadata else dict(_JSON_ROLES)
    roles |= {read_as.id_column: "id", read_as.date_column: "date"}
    return "text" if name in read_as.text_columns else roles.get(name, "metadata")


def _column(name: str, read_as: ReadAs, cells: Counter[str]) -> ColumnReply:
    role = role_of(name, read_as, is_metadata=bool(cells))
    if role != "metadata":
        return ColumnReply(name=name, role=role, n_values=None, can_group=False)
    grouping = group_cells(cells, name)
    can_group = grouping.suits_groups(cells.total())
    return ColumnReply(name=name, role=role, n_values=grouping.n_values, can_group=can_group)
