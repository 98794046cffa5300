"""What a corpus's columns hold, so that a caller can choose one without trying each."""

from collections import defaultdict

from sqlalchemy import func, select

from app.core.context import Context
from app.core.documents import digest
from app.corpora.rows import in_version, read_in_steps
from app.corpora.schemas import ColumnReply, ColumnsReply
from app.corpora.tables import Corpus, DocumentRow
from app.readers.options import ReadAs
from app.readers.tables.roles import as_text

_SAMPLE_ROWS = 2_000
_SAMPLE_CELLS = 500_000
_MAX_GROUPS = 100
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

    values: defaultdict[str, list[int]] = defaultdict(list)
    for (metadata,) in read_in_steps(context.db, select(row.meta).where(current), serials):
        for name, cell in metadata.items():
            if text := as_text(cell).strip():
                values[name].append(digest(text))
    read_as = ReadAs.model_validate(corpus.read_as)
    items = [_column(name, read_as, values[name]) for name in corpus.columns]
    return ColumnsReply(corpus_id=corpus.id, n_dated=n_dated, items=items)


def role_of(name: str, read_as: ReadAs, *, is_metadata: bool = False) -> str:
    """Unless it is known to hold metadata, a JSON document's field has the role of its name."""
    roles: dict[str | None, str] = {} if is_metadata else dict(_JSON_ROLES)
    roles |= {read_as.id_column: "id", read_as.date_column: "date"}
    return "text" if name in read_as.text_columns else roles.get(name, "metadata")


def _column(name: str, read_as: ReadAs, values: list[int]) -> ColumnReply:
    role = role_of(name, read_as, is_metadata=bool(values))
    n_values = len(set(values))
    return ColumnReply(
        name=name,
        role=role,
        n_values=n_values if role == "metadata" else None,
        can_group=role == "metadata" and 2 <= n_values <= min(_MAX_GROUPS, len(values) / 2),
    )
