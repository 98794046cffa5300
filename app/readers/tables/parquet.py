"""Parquet, a batch of rows at a time."""

import base64
import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from app.readers.context import Notes, ReadContext, Row, Table, import_extra, unreadable
from app.readers.options import ReadAs
from app.readers.source import Source
from app.readers.tables.json_files import flatten
from app.readers.tables.parquet_sizes import batch_rows, dictionary_columns, in_small_parts


def read_parquet(source: Source, context: ReadContext) -> Table:
    with _open(source) as file:
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        context.unpack(sum(group.total_byte_size for group in groups), source.label)
        if len(set(file.schema_arrow.names)) < len(file.schema_arrow.names):
            raise unreadable(f"{source.label} has two columns of one name. Rename one.")
        coded = dictionary_columns(file.metadata)
    with _open(source, coded) as file:
        sizes = (batch_rows(file, n, context.limits, source.label) for n in range(len(groups)))
        n_rows = min(sizes, default=1)

    def rows(notes: Notes) -> Iterator[Row]:
        number = n_bytes = 0
        with _open(source) as file:
            for batch in map(_with_python_types, file.iter_batches(n_rows, use_threads=False)):
                # A value that many rows share is stored once, so the file's sizes leave it out.
                n_bytes += batch.nbytes
                if n_bytes > context.limits.max_unpacked_bytes:
                    context.unpack(n_bytes, source.label)
                parts = in_small_parts(batch, context.limits, source.label)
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
    """pandas writes times in nanoseconds, which Python's own cannot hold."""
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
    """As JSON would hold it."""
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
