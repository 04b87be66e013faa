"""A page of findings as plain text. Plots are left to the window and the report."""

import re
from collections.abc import Sequence

from steprail.domain.figures import Bars, Excerpt, Grid, Page, Table, Text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def page_as_text(page: Page) -> str:
    parts = []
    for block in page.blocks:
        if isinstance(block, Text):
            words = _printable(block.words)
            parts.append(f"{words}\n{'-' * len(words)}" if block.style == "heading" else words)
        elif isinstance(block, Table):
            parts.append(_aligned([block.columns, *block.rows]))
        elif isinstance(block, Grid):
            rows = zip(block.rows, block.cells, strict=True)
            body = [[name, *(cell.words for cell in cells)] for name, cells in rows]
            parts.append(_aligned([[block.corner, *block.columns], *body]))
        elif isinstance(block, Bars):
            parts.append(_aligned([(bar.name, bar.words) for bar in block.bars]))
        elif isinstance(block, Excerpt):
            parts.append("\n  ".join(map(_printable, (block.title, block.text, *block.remarks))))
    return "\n\n".join(parts)


def pages_as_text(pages: Sequence[Page]) -> str:
    return "\n\n\n".join(f"{it.title}\n{'=' * len(it.title)}\n\n{page_as_text(it)}" for it in pages)


def _printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
