"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator
from typing import Any

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record, record

_BATCH_ROWS = 64
_BYTES_A_VALUE = 16
_UNUSUAL_RATIO = 50
_TOO_LARGE = f"{limits.TOO_LARGE}."


def read(source: Source) -> Iterator[Record | Broken]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(source.binary(), buffer_size=1 << 20, pre_buffer=False)
        size = _batch_rows(file, source)
        # A repeated value is stored once, so only decoding tells the unpacked size.
        unpacked = 0
        for batch in file.iter_batches(size, use_threads=False):
            unpacked += batch.nbytes
            source.check_unpacked(unpacked)
        batches = file.iter_batches(size, use_threads=False)
        for number, row in enumerate((row for batch in batches for row in _rows(batch)), 1):
            if row is None:
                yield Broken(f"row {number}", limits.TOO_LARGE)
            else:
                yield record(f"row {number}", {name: _unpadded(v) for name, v in row.items()})
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = f"this is not a Parquet file that can be read ({str(error).strip()})."
        raise InputError(source.path, None, cause) from error


def _batch_rows(file: Any, source: Source) -> int:
    """How many rows are safe to decode at once. Refuses a file whose footer is past a limit."""
    unpacked, rows = 0, _BATCH_ROWS
    for group in map(file.metadata.row_group, range(file.num_row_groups)):
        for column in map(group.column, range(group.num_columns)):
            size = column.total_uncompressed_size
            in_lists = max(0, column.num_values - group.num_rows) * _BYTES_A_VALUE
            if max(size, in_lists) > 4 * limits.RECORD_CHARS * max(group.num_rows, 1):
                raise InputError(source.path, f"column '{column.path_in_schema}'", _TOO_LARGE)
            if size > max(1 << 20, _UNUSUAL_RATIO * column.total_compressed_size):
                rows = 1
            unpacked += max(size, in_lists)
    source.check_unpacked(unpacked)
    return rows


def _rows(batch: Any) -> Iterator[dict[str, Any] | None]:
    """None stands for a row that is too large."""
    if batch.nbytes <= limits.RECORD_CHARS:
        yield from batch.to_pylist()
        return
    for index in range(len(batch)):
        row = batch.slice(index, 1)
        yield row.to_pylist()[0] if row.nbytes <= limits.RECORD_CHARS else None


def _unpadded(value: Any, depth: int = 0) -> Any:
    """Parquet gives each object of a column the keys of all the others, as nulls."""
    if depth < limits.DEPTH:
        if isinstance(value, list):
            return [_unpadded(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {k: _unpadded(v, depth + 1) for k, v in value.items() if v is not None}
    return value
