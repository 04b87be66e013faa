"""CSV and TSV, with any common separator."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from steprail.formats import limits
from steprail.formats.containers import table
from steprail.formats.containers.source import Source
from steprail.formats.records import BadRecord, Broken, Record

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.I)
_UNIX_LINE = re.compile(r"[^\r\n]*\n")


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    spaced: bool = False
    """A space follows each separator."""

    def rows(self, lines: Iterable[str], strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )


def read(source: Source) -> Iterator[Record | Broken]:
    csv.field_size_limit(limits.RECORD_CHARS)
    declared = _SEPARATOR_LINE.match(source.head_text)
    dialect = _dialect(source, declared[1] if declared else _best_separator(source))
    # A file with Windows line ends has them inside its cells too; a Unix one is taken as it is.
    stream = source.text(newline="" if _UNIX_LINE.match(source.head_text) else None)
    rows = _rows(_Lines(stream), dialect)
    return table.records(islice(rows, 1, None) if declared else rows, source.wanted)


def has_header(source: Source) -> bool:
    return _header(source, _best_separator(source)).score.known > 1


class _Header(NamedTuple):
    score: table.Score
    earliness: int
    names: list[str]


def _header(source: Source, separator: str) -> _Header:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        lines = io.StringIO(source.head_text, newline=None)
        filled = filter(any, _Dialect(separator, spaced=True).rows(lines, strict=False))
        rows.extend(islice(filled, table.HEADER_SEARCH_ROWS))
    scored = (
        _Header(table.header_score(row, source.wanted), -n, row) for n, row in enumerate(rows)
    )
    return max(scored, default=_Header(table.Score(), 0, []))


def _best_separator(source: Source) -> str:
    own = "\t" if source.name.suffix.lower() == ".tsv" else ","

    def merit(separator: str) -> tuple[table.Score, int, int, bool]:
        score, earliness, names = _header(source, separator)
        return score, earliness, len(names), separator == own

    return max(_SEPARATORS, key=merit)


def _dialect(source: Source, separator: str) -> _Dialect:
    header = _header(source, separator).names
    if len(header) > 1:
        for names in (header, [f'"{name}"' for name in header]):
            if f"{separator} ".join(names) in source.head_text:
                return _Dialect(separator, spaced=True)
    return _Dialect(separator, quoted=separator != "\t" or not _quotes_are_text(source.head_text))


def _quotes_are_text(head: str) -> bool:
    """Many programs write tabs with no quoting at all: each line is then a full row."""
    lines = [line for line in io.StringIO(head, newline=None) if line.strip() and line[-1] == "\n"]
    if len({line.count("\t") for line in lines}) != 1 or "\t" not in lines[0]:
        return False
    try:
        list(_Dialect("\t").rows(lines))
    except csv.Error:
        return True
    return False


class _Lines:
    """Counts the lines, and refuses a row that grows past the limit."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.number = self.row_size = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(limits.RECORD_CHARS + 1):
            self.number += 1
            self.row_size += len(line)
            if self.row_size > limits.RECORD_CHARS:
                raise BadRecord(limits.TOO_LARGE)
            yield line


def _rows(lines: _Lines, dialect: _Dialect) -> Iterator[table.Row | Broken]:
    reader = dialect.rows(lines)
    empty = 0
    while True:
        first, lines.row_size = lines.number + 1, 0
        try:
            cells = next(reader)
            empty = 0 if any(cells) else empty + 1
            if not empty:
                yield f"line {first}", cells
            elif empty == limits.EMPTY_ROWS:
                raise BadRecord(limits.TOO_MANY_EMPTY)
        except StopIteration:
            return
        except BadRecord as error:
            yield Broken(f"line {first}", f"{error}; nothing after it could be read")
            return
        except csv.Error as error:
            reach = f", so it runs on to line {lines.number}" if lines.number > first else ""
            yield Broken(f"line {first}", f"the row's quotes do not match up{reach} ({error})")
