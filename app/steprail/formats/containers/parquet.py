"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record, record

_BATCH_ROWS = 64


def read(source: Source) -> Iterator[Record | Broken]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(source.binary(), buffer_size=1 << 20, pre_buffer=False)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        source.check_unpacked(sum(group.total_byte_size for group in groups))
        number = 0
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            large = batch.nbytes > limits.RECORD_CHARS
            rows = None if large else batch.to_pylist()
            for index in range(len(batch)):
                number += 1
                if rows:
                    yield record(f"row {number}", rows[index])
                elif (row := batch.slice(index, 1)).nbytes > limits.RECORD_CHARS:
                    yield Broken(f"row {number}", limits.TOO_LARGE)
                else:
                    yield record(f"row {number}", row.to_pylist()[0])
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        cause = f"this is not a Parquet file that can be read ({str(error).strip()})."
        raise InputError(source.path, None, cause) from error
