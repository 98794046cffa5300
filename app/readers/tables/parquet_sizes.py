"""What a Parquet file's rows come to once decoded. A few hundred bytes can stand for gigabytes."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from app.core.limits import Limits

_BATCH_BYTES = 2**22
_BATCH_ROWS = 256
# In a larger group, the long rows may all stand together.
_LARGE_GROUP_BYTES, _LARGE_GROUP_BATCH_ROWS = 2**25, 32
_LONG_CELL_BYTES = 2_000
_VALUE_BYTES = 64  # as a Python object
_CHAR_BYTES = 4  # at most


def dictionary_columns(metadata: Any) -> list[str]:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return list({column.path_in_schema for group in groups for column in _dictionaries(group)})


def batch_rows(file: Any, index: int, limits: Limits, label: str) -> int:
    """How many rows of a group to decode at once. `file` keeps its `dictionary_columns` coded."""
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


def in_small_parts(batch: Any, limits: Limits, label: str) -> Iterator[Any]:
    """The batch, or each of its rows if they are far above their group's mean."""
    n_values = _n_values(batch)
    if batch.num_rows > 1 and batch.nbytes + _VALUE_BYTES * n_values > 2 * _BATCH_BYTES:
        for row in range(batch.num_rows):
            yield from in_small_parts(_copy_of_row(batch, row), limits, label)
        return
    if batch.num_rows == 1:
        _check_row(n_values, batch.nbytes, limits, label)
    yield batch


def _copy_of_row(batch: Any, row: int) -> Any:
    """A slice's lists would still hold the other rows' values, and `take` lacks some types."""
    import pyarrow

    cells = [pyarrow.concat_arrays([column.slice(row, 1)]) for column in batch.columns]
    return pyarrow.RecordBatch.from_arrays(cells, schema=batch.schema)


def _check_row(n_values: int, n_bytes: int, limits: Limits, label: str) -> None:
    if n_values > limits.max_json_values:
        raise limits.exceeded("max_json_values", f"The number of values in a row of {label}")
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
