"""Rows of cells to records: finding the header among titles and empty rows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from steprail.formats import limits
from steprail.formats.records import Broken, Record, normal, record

Row = tuple[str, Sequence[Any]]
"""A row's place and its cells."""

HEADER_SEARCH_ROWS = 30
_LONGEST_NAME = 100
_FENCES = ("```", "```csv", "```tsv", "```text")


class Score(NamedTuple):
    """How much a row looks like a header."""

    known: int = 0
    several: bool = False


def _filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def header_score(cells: Sequence[Any], wanted: Collection[str]) -> Score:
    texts = (cell for cell in cells[: limits.FIELDS] if isinstance(cell, str))
    names = {normal(text) for text in texts if 0 < len(text.strip()) < _LONGEST_NAME}
    return Score(sum(name in wanted for name in names), len(names) > 1)


def filled_rows(rows: Iterable[Row | Broken]) -> Iterator[Row | Broken]:
    """Without the empty ones, and without the code fence of a table copied from a chat."""
    return (row for row in rows if isinstance(row, Broken) or _has_content(row[1]))


def _has_content(cells: Sequence[Any]) -> bool:
    return any(map(_filled, cells)) and not (len(cells) == 1 and cells[0] in _FENCES)


def records(rows: Iterable[Row | Broken], wanted: Collection[str]) -> Iterator[Record | Broken]:
    rows = filled_rows(rows)
    first = list(islice(rows, HEADER_SEARCH_ROWS))
    scores = [Score() if isinstance(row, Broken) else header_score(row[1], wanted) for row in first]
    at = scores.index(max(scores)) if first else 0
    if not first or isinstance(header := first[at], Broken):
        yield from (row for row in first if isinstance(row, Broken))
        return
    names = [normal(str(cell)) if _filled(cell) else "" for cell in header[1]]
    if fault := _fault(names):
        yield Broken(header[0], fault)
        return
    empty = dict.fromkeys(filter(None, names))
    for row in chain(first[at + 1 :], rows):
        if isinstance(row, Broken):
            yield row
        elif row[1] != header[1]:  # Joined files repeat their header.
            yield _record(row, names, empty)


def _fault(names: list[str]) -> str | None:
    counts = Counter(filter(None, names))
    if len(counts) > limits.FIELDS:
        return limits.TOO_WIDE
    twice = next((name for name, count in counts.items() if count > 1), None)
    return f"two columns are named '{twice[:_LONGEST_NAME]}'; rename one" if twice else None


def _record(row: Row, names: list[str], empty: dict[str, None]) -> Record | Broken:
    place, cells = row
    if any(map(_filled, cells[len(names) :])):
        cause = f"the row has more cells than the header's {len(names)}; a quote may be missing"
        return Broken(place, cause)
    fields = {
        name or f"column_{column}": cell
        for column, (name, cell) in enumerate(zip(names, cells, strict=False), 1)
        if (name and cell != "") or _filled(cell)
    }
    return record(place, empty | fields, tabular=True)
