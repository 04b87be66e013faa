"""Rows of cells to records: finding the header among titles and empty rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from steprail.formats.records import Broken, Record, normal, record

Row = tuple[str, Sequence[Any]]
"""A row's place and its cells."""

HEADER_SEARCH_ROWS = 30


def _filled(cell: Any) -> bool:
    return cell is not None and (not isinstance(cell, str) or bool(cell.strip()))


def header_score(cells: Sequence[Any], wanted: Collection[str]) -> tuple[int, int]:
    names = [normal(cell) for cell in cells if isinstance(cell, str) and 0 < len(cell.strip()) < 99]
    return len({name for name in names if name in wanted}), min(len(names), 2)


def records(rows: Iterable[Row | Broken], wanted: Collection[str]) -> Iterator[Record | Broken]:
    filled = (row for row in rows if isinstance(row, Broken) or any(map(_filled, row[1])))
    first = list(islice(filled, HEADER_SEARCH_ROWS))
    scores = [(0, 0) if isinstance(row, Broken) else header_score(row[1], wanted) for row in first]
    if not first or isinstance(header := first[at := scores.index(max(scores))], Broken):
        yield from (row for row in first if isinstance(row, Broken))
        return
    names = [normal(str(cell)) if _filled(cell) else "" for cell in header[1]]
    for index, name in enumerate(names):
        if name and name in names[:index]:
            yield Broken(header[0], f"two columns are named '{name}'; rename one")
            return
    for row in chain(first[at + 1 :], filled):
        if isinstance(row, Broken):
            yield row
        elif any(map(_filled, row[1][len(names) :])):
            cause = f"the row has more cells than the header's {len(names)}; a quote may be missing"
            yield Broken(row[0], cause)
        elif list(row[1]) != list(header[1]):  # Joined files repeat their header.
            cells = zip(names, chain(row[1], [None] * len(names)), strict=False)
            fields = {
                name or f"column_{column}": cell if cell != "" else None
                for column, (name, cell) in enumerate(cells, 1)
                if name or _filled(cell)
            }
            yield record(row[0], fields, tabular=True)
