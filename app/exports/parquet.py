"""Rows as a Parquet file, a group of them at a time."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from typing import Any

from app.http.download import Chunks, cell_text
from app.http.schemas import invalid

_GROUP_BYTES = 2**24
_CELL_BYTES = 16
_EXACT = 2**53  # Larger whole numbers would not survive a column of floats.
_TYPES: dict[str, set[type]] = {"bool": {bool}, "int64": {int}, "float64": {int, float}}

Rows = Iterable[Sequence[Any]]


def parquet_chunks(header: list[str], rows: Callable[[], Rows]) -> Chunks:
    """The rows are read twice, since a column's type depends on all of its cells."""
    if find_spec("pyarrow") is None:
        raise invalid("format", 'Parquet needs `pip install ".[parquet]"` on the service.')
    return _chunks(header, rows)


def _chunks(header: list[str], rows: Callable[[], Rows]) -> Chunks:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types, sink = _column_types(len(header), rows()), io.BytesIO()
    schema = pa.schema(zip(header, types, strict=True))
    with ParquetWriter(sink, schema) as writer:
        for group in _groups(rows()):
            columns = [
                [None if cell is None else cell_text(cell) for cell in cells]
                if kind == "string"
                else cells
                for kind, cells in zip(types, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pa.table(columns, schema=schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def _column_types(n_columns: int, rows: Rows) -> list[str]:
    """A column whose cells are of several kinds is text."""
    seen: list[set[type]] = [set() for _ in range(n_columns)]
    for row in rows:
        for kinds, cell in zip(seen, row, strict=True):
            if cell is not None:
                kinds.add(str if type(cell) is int and abs(cell) > _EXACT else type(cell))
    return [
        next((name for name, held in _TYPES.items() if kinds and kinds <= held), "string")
        for kinds in seen
    ]


def _groups(rows: Rows) -> Iterator[list[Sequence[Any]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += sum(_CELL_BYTES + len(cell_text(cell)) for cell in row)
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
