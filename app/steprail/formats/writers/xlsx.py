"""An Excel workbook of one sheet."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from steprail.domain.errors import SteprailError
from steprail.formats.spreadsheet import guard
from steprail.formats.writers.base import Write
from steprail.formats.writers.table import Cells, Columns, table_format
from steprail.system.atomic import scratch_folder

MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
_CUT_SHORT = -2
"""What XlsxWriter returns for text that a cell cannot hold."""
_CHUNK, _UNIX = 1 << 20, 3
_ADVICE = "Export as csv or parquet."
_WIDTHS = {"id": 18, "problem": 40, "text": 80, "comment": 40, "rewrite": 40}
# What XML cannot hold or would change, and text that would be read as such an escape.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def _escaped(value: object) -> str:
    """Replaces XlsxWriter's escaping, which garbles text such as `_x0041_x0042_`."""
    text = str(value)
    if text.isprintable() and "_x" not in text:
        return text
    return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


class _ExactFloat(float):
    """XlsxWriter formats a number with 16 digits, and a float may need 17."""

    def __format__(self, spec: str) -> str:
        return repr(self)


@contextmanager
def _open(columns: Columns, draft: Path, target: Path) -> Iterator[Write]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError, FileSizeError

    rows = 0

    def write(row: Cells) -> None:
        nonlocal rows
        if rows == MOST_ROWS:
            raise SteprailError(f"{target}: an Excel sheet holds {MOST_ROWS:,} rows. {_ADVICE}")
        for column, cell in enumerate(row):
            if isinstance(cell, str):
                # Text needs no apostrophe, but reading would take one of its own for a guard.
                text = guard(cell) if cell.startswith("'") else cell
                if sheet.write_string(rows, column, text, stays_text) == _CUT_SHORT:
                    raise SteprailError(
                        f"{target}: the {list(columns)[column]} at step_index {row[3]} of trace "
                        f"'{row[0]}' is longer than the 32,767 characters that an Excel cell "
                        f"holds. {_ADVICE}"
                    )
            elif isinstance(cell, float):
                sheet.write_number(rows, column, _ExactFloat(cell))
            elif cell is not None:
                sheet.write(rows, column, cell)
        rows += 1

    with scratch_folder() as folder:
        book = Workbook(folder / "book", {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"created": datetime(1980, 1, 1)})  # The same rows give the same bytes.
        stays_text = book.add_format({"quote_prefix": True})  # Even after the cell is edited.
        sheet = book.add_worksheet("Steps")
        sheet._escape_control_characters = _escaped
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(columns):
            sheet.set_column(column, column, _WIDTHS.get(name, 12))
        with closing(sheet.row_data_fh):  # Windows cannot remove the folder while this is open.
            write(tuple(columns))
            yield write
            try:
                book.close()
            except FileSizeError:
                raise SteprailError(f"{target}: the sheet would be over 2 GB. {_ADVICE}") from None
            except FileCreateError as error:
                raise error.args[0] from None  # The OSError that it wraps.
        _repack(folder / "book", draft)


def _repack(book: Path, draft: Path) -> None:
    """The same bytes on every system. XlsxWriter leaves line ends and file modes to Windows."""
    with ZipFile(book) as source, ZipFile(draft, "w") as out:
        for name in source.namelist():
            entry = ZipInfo(name)
            entry.create_system, entry.compress_type = _UNIX, ZIP_DEFLATED
            with source.open(name) as reading, out.open(entry, mode="w") as writing:
                while chunk := reading.read(_CHUNK):
                    writing.write(chunk.replace(b"\r", b""))  # A cell's own are escaped.


FORMAT = table_format("Excel", ".xlsx", _open, _LONGEST_CELL)
