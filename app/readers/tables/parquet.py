"""Parquet, a batch of rows at a time.

A few hundred bytes can decode to gigabytes, so the size of a batch is estimated before it is read.
"""

import base64
import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from typing import Any

from app.core.limits import Limits
from app.readers.context import Notes, ReadContext, Row, Table, import_extra, unreadable
from app.readers.options import ReadAs
from app.readers.source import Source
from app.readers.tables.json_files import flatten

_BATCH_BYTES = 2**22
_BATCH_ROWS = 256
# In a larger group, the long rows may all stand together.
_LARGE_GROUP_BYTES, _LARGE_GROUP_BATCH_ROWS = 2**25, 32
_LONG_CELL_BYTES = 2_000
_VALUE_BYTES = 64  # as a Python object
_CHAR_BYTES = 4  # at most


def read_parquet(source: Source, context: ReadContext) -> Table:
    with _open(source) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        context.unpack(sum(group.total_byte_size for group in groups), source.label)
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow.names):
            raise unreadable(f"{source.label} has two columns of one name. Rename one.")
        coded = _dictionary_columns(file.metadata)
    with _open(source, coded) as file:
        sizes = (_batch_rows(file, n, context.limits, source.label) for n in range(len(groups)))
        n_rows = min(sizes, default=1)

    def rows(notes: Notes) -> Iterator[Row]:
        number = n_bytes = 0
        with _open(source) as file:
            for batch in map(_with_python_types, file.iter_batches(n_rows, use_threads=False)):
                # A value that many rows share is stored once, so the file's sizes leave it out.
                n_bytes += batch.nbytes
                if n_bytes > context.limits.max_unpacked_bytes:
                    context.unpack(n_bytes, source.label)
                parts = _in_small_parts(batch, context.limits, source.label)
                for record in (record for part in parts for record in part.to_pylist()):
                    number += 1
                    yield Row(f"row {number} of {source.label}", flatten(_plain(record)))

    return Table(ReadAs(format="parquet"), rows)


@contextmanager
def _open(source: Source, coded: list[str] | None = None) -> Iterator[Any]:
    arrow = import_extra("pyarrow", "parquet", "Parquet files")
    parquet = import_extra("pyarrow.parquet", "parquet", "Parquet files")
    with source.seekable() as stream:
        try:
            # Without a buffer size, a whole row group is read at once. In nanoseconds,
            # the old timestamps of Spark and Hive wrap around after the year 2262.
            yield parquet.ParquetFile(
                stream,
                buffer_size=2**20,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
                read_dictionary=coded,
            )
        except (arrow.ArrowException, OSError, ValueError, OverflowError):
            detail = f"{source.label} cannot be read as Parquet. It may be truncated or damaged."
            raise unreadable(detail) from None


def _with_python_types(batch: Any) -> Any:
    """Cast times to microseconds, since Python cannot hold the nanoseconds that pandas writes."""
    arrow = import_extra("pyarrow", "parquet", "Parquet files")
    fields = [_in_microseconds(field, arrow) for field in batch.schema]
    return batch.cast(arrow.schema(fields), safe=False)


def _in_microseconds(field: Any, arrow: Any) -> Any:
    kind, types = field.type, arrow.types
    if types.is_dictionary(kind):  # or each batch's size would count the whole dictionary
        return _in_microseconds(field.with_type(kind.value_type), arrow)
    if types.is_struct(kind):
        kind = arrow.struct([_in_microseconds(inner, arrow) for inner in kind])
    elif types.is_map(kind):
        kind = arrow.map_(kind.key_field, _in_microseconds(kind.item_field, arrow))
    elif types.is_list(kind) or types.is_large_list(kind):
        kind = arrow.large_list(_in_microseconds(kind.value_field, arrow))
    elif getattr(kind, "unit", None) == "ns":
        if types.is_timestamp(kind):
            kind = arrow.timestamp("us", kind.tz)
        else:
            kind = arrow.duration("us") if types.is_duration(kind) else arrow.time64("us")
    return field.with_type(kind)


def _plain(value: Any) -> Any:
    """Convert a value to what JSON can hold."""
    if value is None or isinstance(value, str | float):
        return value
    if isinstance(value, int):
        return value if value < 2**63 else str(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        try:  # older writers do not mark their strings as text
            return value.decode()
        except UnicodeDecodeError:
            return base64.b64encode(value).decode()
    return str(value)


def _dictionary_columns(metadata: Any) -> list[str]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return list({column.path_in_schema for group in groups for column in _dictionaries(group)})


def _batch_rows(file: Any, index: int, limits: Limits, label: str) -> int:
    """How many rows of a group to decode at once. `file` keeps its `_dictionary_columns` coded."""
    group = file.metadata.row_group(index)
    if not group.num_rows:
        return _BATCH_ROWS
    n_values = sum(column.num_values for column in _columns(group)) // group.num_rows
    n_bytes = group.total_byte_size // group.num_rows
    _check_row(n_values, n_bytes, limits, label)
    if n_values == group.num_columns and n_bytes > _LONG_CELL_BYTES * n_values:
        return 1  # as quick as any, and it spares a second copy of a large dictionary
    # The file's sizes count a shared value once, so take each such cell to be the longest.
    coded = {column.path_in_schema: column.num_values for column in _dictionaries(group)}
    first = file.iter_batches(1, row_groups=[index], columns=list(coded), use_threads=False)
    leaves = (
        leaf for batch in islice(first, 1) for each in batch.columns for leaf in _leaves(each)
    )
    pairs = zip(leaves, coded.values(), strict=False)
    n_shared = sum(_longest_entry(leaf) * n_cells for leaf, n_cells in pairs) // group.num_rows
    _check_row(n_values, n_shared, limits, label)
    most = _LARGE_GROUP_BATCH_ROWS if group.total_byte_size > _LARGE_GROUP_BYTES else _BATCH_ROWS
    fitting = _BATCH_BYTES // (n_bytes + n_shared + _VALUE_BYTES * n_values + 1)
    return int(min(max(fitting, 1), most))


def _in_small_parts(batch: Any, limits: Limits, label: str) -> Iterator[Any]:
    """Yield the batch, or its rows one by one if they are far larger than was estimated."""
    n_values = _n_values(batch)
    if batch.num_rows > 1 and batch.nbytes + _VALUE_BYTES * n_values > 2 * _BATCH_BYTES:
        for row in range(batch.num_rows):
            yield from _in_small_parts(_copy_of_row(batch, row), limits, label)
        return
    if batch.num_rows == 1:
        _check_row(n_values, batch.nbytes, limits, label)
    yield batch


def _copy_of_row(batch: Any, row: int) -> Any:
    """Copy one row. A slice would still hold the others' values, and `take` lacks some types."""
    import pyarrow

    cells = [pyarrow.concat_arrays([column.slice(row, 1)]) for column in batch.columns]
    return pyarrow.RecordBatch.from_arrays(cells, schema=batch.schema)


def _check_row(n_values: int, n_bytes: int, limits: Limits, label: str) -> None:
    limits.check("max_json_values", n_values, f"The number of values in a row of {label}")
    if n_bytes > _CHAR_BYTES * limits.max_row_chars:
        raise limits.exceeded("max_row_chars", f"A row of {label}")


def _columns(group: Any) -> Iterator[Any]:
    return map(group.column, range(group.num_columns))


def _dictionaries(group: Any) -> Iterator[Any]:
    return (c for c in _columns(group) if c.has_dictionary_page and c.physical_type == "BYTE_ARRAY")


def _longest_entry(array: Any) -> int:
    import pyarrow.compute

    if not hasattr(array, "dictionary"):  # a decimal, or a type of an extension
        return 0
    return pyarrow.compute.max(pyarrow.compute.binary_length(array.dictionary)).as_py() or 0


def _n_values(batch: Any) -> int:
    return sum(len(leaf) for column in batch.columns for leaf in _leaves(column))


def _leaves(array: Any) -> Iterator[Any]:
    """The arrays inside lists, maps and structs, in the order of the file's columns."""
    if not array.type.num_fields:
        yield array
        return
    for inner in [array.values] if hasattr(array, "values") else array.flatten():
        yield from _leaves(inner)
