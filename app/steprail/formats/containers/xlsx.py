"""Excel workbooks: every visible sheet that has a table of traces."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

from steprail.domain.errors import InputError
from steprail.formats import limits
from steprail.formats.containers import table
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record


def read(source: Source) -> Iterator[Record | Broken]:
    from openpyxl import load_workbook

    try:
        stream = source.binary()
        source.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(stream).infolist()))
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(stream, read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in sheets if _has_header(sheet, source)] or sheets[:1]
        for sheet in book.worksheets:
            if sheet not in chosen:
                source.notices.append(f"Sheet '{sheet.title}' was left out: hidden, or no traces.")
        for sheet in chosen:
            yield from table.records(_rows(sheet), source.wanted)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets those of zip, XML and its own checks through.
        cause = f"this is not an Excel workbook that can be read ({error})."
        raise InputError(source.path, None, cause) from error


def _has_header(sheet: Any, source: Source) -> bool:
    rows = (row for row in islice(_rows(sheet), 200) if not isinstance(row, Broken))
    return any(table.header_score(cells, source.wanted)[0] > 1 for _, cells in rows)


def _rows(sheet: Any) -> Iterator[table.Row | Broken]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some writers state a wrong size.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        place = f"sheet '{sheet.title}', row {number}"
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > limits.RECORD_CHARS:
            yield Broken(place, limits.TOO_LARGE)
        else:
            yield place, [unescape(cell) if isinstance(cell, str) else cell for cell in cells]
