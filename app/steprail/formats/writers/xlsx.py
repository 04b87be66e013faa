"""An Excel workbook of one sheet. Its XML is streamed, since a cell object each is too slow."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.formats.spreadsheet import COLUMNS, guard
from steprail.formats.writers.base import Write
from steprail.formats.writers.table import Cells, table_format

MOST_ROWS = 1_048_576
MOST_CELL_UNITS = 32_767
"""Excel counts UTF-16 code units."""
_MOST_SHEET_BYTES = zipfile.ZIP64_LIMIT - 2**24
_ADVICE = "Export as csv or parquet."

_LETTERS = [chr(ord("A") + column) for column in range(len(COLUMNS))]
_WIDTHS = {"id": 18, "problem": 40, "text": 80, "comment": 40, "rewrite": 40}
# What XML cannot hold or would change, and text that would be read as such an escape.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_LOOKS_ESCAPED = re.compile(r"_(?=x[0-9A-Fa-f]{4})")

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-"


def _relations(*targets: tuple[str, str]) -> str:
    items = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{items}</Relationships>'


_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
    f'<Default Extension="rels" ContentType="{_MEDIA}package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    + "".join(
        f'<Override PartName="/xl/{part}.xml" '
        f'ContentType="{_MEDIA}officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in (
            ("workbook", "sheet.main"),
            ("worksheets/sheet1", "worksheet"),
            ("styles", "styles"),
        )
    )
    + "</Types>",
    "_rels/.rels": _relations(("officeDocument", "xl/workbook.xml")),
    "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}">'
    '<sheets><sheet name="Steps" sheetId="1" r:id="rId1"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": _relations(
        ("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")
    ),
    # Style 1 has a quote prefix, so that a cell stays text even after it is edited.
    "xl/styles.xml": f"<styleSheet {_MAIN}>"
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>",
}
_SHEET_START = (
    f'{_XML}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><cols>"
    + "".join(
        f'<col min="{n}" max="{n}" width="{_WIDTHS.get(name, 12)}" customWidth="1"/>'
        for n, name in enumerate(COLUMNS, 1)
    )
    + "</cols><sheetData>"
)


def _escaped(text: str) -> str:
    if "_x" in text:
        text = _LOOKS_ESCAPED.sub("_x005F_", text)
    if not text.isprintable():
        text = _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _row(row: Cells, number: int, target: Path) -> str:
    cells = []
    for letter, cell in zip(_LETTERS, row, strict=True):
        if cell is None:
            continue
        if not isinstance(cell, str):
            value = f' t="b"><v>{cell:d}' if isinstance(cell, bool) else f"><v>{cell}"
            cells.append(f'<c r="{letter}{number}"{value}</v></c>')
            continue
        # A text cell needs no apostrophe, but reading would take one of the text's own for a guard.
        text = guard(cell) if cell.startswith("'") else cell
        if len(text) > MOST_CELL_UNITS // 2 and len(text.encode("utf-16-le")) > 2 * MOST_CELL_UNITS:
            raise SteprailError(
                f"{target}: the {list(COLUMNS)[_LETTERS.index(letter)]} at step_index {row[3]} of "
                f"trace '{row[0]}' is longer than the {MOST_CELL_UNITS:,} characters that an Excel "
                f"cell holds. {_ADVICE}"
            )
        cells.append(
            f'<c r="{letter}{number}" s="1" t="inlineStr">'
            f'<is><t xml:space="preserve">{_escaped(text)}</t></is></c>'
        )
    return f'<row r="{number}">{"".join(cells)}</row>'


@contextmanager
def _open(draft: Path, target: Path) -> Iterator[Write]:
    rows = size = 0

    def write(row: Cells) -> None:
        nonlocal rows, size
        rows += 1
        if rows > MOST_ROWS:
            raise SteprailError(f"{target}: an Excel sheet holds {MOST_ROWS:,} rows. {_ADVICE}")
        size += sheet.write(_row(row, rows, target).encode())
        if size > _MOST_SHEET_BYTES:
            raise SteprailError(f"{target}: the sheet would be over 2 GB. {_ADVICE}")

    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, content in _PARTS.items():
            with book.open(name, "w") as part:
                part.write((_XML + content).encode())
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            sheet.write(_SHEET_START.encode())
            write(tuple(COLUMNS))
            yield write
            sheet.write(b"</sheetData></worksheet>")


FORMAT = table_format("Excel", ".xlsx", _open)
