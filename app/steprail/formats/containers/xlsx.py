"""Excel workbooks: every visible sheet that has a table of traces."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.containers import table
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record

_CHUNK = 1 << 20
_LAST_ROW = 1 << 20
_MOST_TAGS = 200_000
_FORMULA = re.compile(rb"<(?:\w{1,9}:)?f[ >]")


def read(source: Source) -> Iterator[Record | Broken]:
    try:
        stream = source.binary()
        has_formulas = _inspect(zipfile.ZipFile(stream), source)
        book = _open(stream, data_only=True)
        formulas = _open(stream, data_only=False) if has_formulas else None
        for sheet in _chosen(book.worksheets, source):
            cells = _cells(sheet)
            if formulas:
                cells = map(_value_or_formula, cells, _cells(formulas[sheet.title]))
            yield from table.records(_rows(sheet.title, cells), source.wanted)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets those of zip, XML and its own checks through.
        cause = f"this is not an Excel workbook that can be read ({str(error)[:200]})."
        raise InputError(source.path, None, cause) from error


def _inspect(archive: zipfile.ZipFile, source: Source) -> bool:
    """Refuse what openpyxl could not hold in memory. Returns whether any cell has a formula."""
    source.check_unpacked(sum(part.file_size for part in archive.infolist()))
    has_formulas = False
    for name in archive.namelist():
        if not name.endswith(".xml") or not re.search("sheet|strings", name, re.I):
            continue
        size = tags = 0  # Since the end of the last row or shared text.
        with archive.open(name) as part:
            while chunk := part.read(_CHUNK):
                has_formulas = has_formulas or bool(_FORMULA.search(chunk))
                if (end := max(chunk.rfind(b"row>"), chunk.rfind(b"si>"))) >= 0:
                    size, tags, chunk = 0, 0, chunk[end:]
                size, tags = size + len(chunk), tags + chunk.count(b"<c")
                if size > 2 * limits.RECORD_CHARS or tags > _MOST_TAGS:
                    raise InputError(source.path, name, f"{limits.TOO_LARGE}.")
    return has_formulas


def _open(stream: IO[bytes], data_only: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):
        return load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)


def _chosen(sheets: Sequence[Any], source: Source) -> list[Any]:
    scores = {}
    for sheet in sheets:
        first = islice(table.filled_rows(_rows("", _cells(sheet))), table.HEADER_SEARCH_ROWS)
        rows = [row[1] if isinstance(row[1], list) else [] for row in first]
        if rows:
            scores[sheet] = max(table.header_score(cells, source.wanted) for cells in rows)
    visible = [sheet for sheet in scores if sheet.sheet_state == "visible"]
    chosen = [sheet for sheet in visible if scores[sheet].known > 1]
    if visible and not chosen:
        chosen = [max(visible, key=scores.__getitem__)]
    for sheet in scores:
        if sheet not in chosen:
            why = "has no table of traces" if sheet in visible else "is hidden"
            source.notices.append(f"The sheet '{sheet.title}' {why}, and was left out.")
    return chosen


def _cells(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some writers state a wrong size.
    yield from sheet.iter_rows(values_only=True)


def _value_or_formula(values: Sequence[Any], formulas: Sequence[Any]) -> Sequence[Any]:
    """Scripts save a step that starts with = as a formula, which then has no value."""
    return [
        formula if value is None and isinstance(formula, str) else value
        for value, formula in zip(values, formulas, strict=True)
    ]


def _rows(title: str, rows: Iterable[Sequence[Any]]) -> Iterator[table.Row | Broken]:
    from openpyxl.utils.escape import unescape

    for number, cells in enumerate(rows, 1):
        if number > _LAST_ROW:
            raise ValueError(f"it has a row past Excel's limit of {_LAST_ROW:,}")
        if cells.count(None) == len(cells):
            continue
        place = f"sheet '{title}', row {number}"
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > limits.RECORD_CHARS:
            yield Broken(place, limits.TOO_LARGE)
        else:
            yield place, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
