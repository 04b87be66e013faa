"""CSV and TSV, with any common separator."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from steprail.formats import limits
from steprail.formats.containers import table
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.I)


def read(source: Source) -> Iterator[Record | Broken]:
    csv.field_size_limit(limits.RECORD_CHARS)
    head = source.head_text(1 << 16)
    declared = _SEPARATOR_LINE.match(head)
    separator = declared[1] if declared else best_separator(head, source)[1]
    # A file with Windows line ends has them inside its cells too; a Unix one is taken as it is.
    unix = re.match(r"[^\r\n]*\n", head)
    stream = source.text(newline="" if unix else None)
    rows = _rows(stream, separator)
    return table.records(islice(rows, 1, None) if declared else rows, source.wanted)


def best_separator(head: str, source: Source) -> tuple[tuple[int, int], str]:
    def score(separator: str) -> tuple[int, int]:
        best = (0, 0)
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(head, newline=None), delimiter=separator)
            for cells in islice(rows, table.HEADER_SEARCH_ROWS):
                best = max(best, table.header_score(cells, source.wanted))
        return best

    first_line = head.partition("\n")[0]
    separator = max(",\t;|", key=lambda s: (score(s), first_line.count(s)))
    return score(separator), separator


def _rows(stream: IO[str], separator: str) -> Iterator[table.Row | Broken]:
    size = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := stream.readline(limits.RECORD_CHARS + 1):
            size += len(line)
            if size > limits.RECORD_CHARS:
                raise OverflowError
            yield line

    reader = csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=False)
    while True:
        place, size = f"line {reader.line_num + 1}", 0
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except OverflowError:
            yield Broken(place, f"{limits.TOO_LARGE}; nothing after it could be read")
            return
        except csv.Error as error:
            yield Broken(place, f"the row's quotes do not match up ({error})")
