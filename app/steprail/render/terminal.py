"""A page of findings as plain text. Plots are left to the window and the report."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from steprail.domain.figures import (
    Bars,
    Beside,
    Block,
    Excerpt,
    Grid,
    Page,
    Plot,
    Table,
    Text,
    Tiles,
)

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def page_as_text(page: Page) -> str:
    return _joined(page.blocks)


def pages_as_text(pages: Sequence[Page]) -> str:
    return "\n\n\n".join(f"{it.title}\n{'=' * len(it.title)}\n\n{page_as_text(it)}" for it in pages)


def _joined(blocks: Iterable[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Text(words, "heading"):
            return f"{_printable(words)}\n{'-' * cell_len(words)}"
        case Text(words):
            return _printable(words)
        case Table(columns, rows):
            return _aligned([columns, *rows])
        case Grid(corner, names, columns, cells):
            body = [[n, *(it.words for it in row)] for n, row in zip(names, cells, strict=True)]
            return _aligned([[corner, *columns], *body])
        case Bars(bars):
            return _aligned([(it.name, it.words) for it in bars])
        case Tiles(tiles):
            return _aligned(
                [(it.name, it.value, f"({it.detail})" if it.detail else "") for it in tiles]
            )
        case Beside(parts):
            return _joined(it for part in parts for it in part)
        case Excerpt(title, _, text, remarks):
            return "\n  ".join(map(_printable, (title, text, *remarks)))
        case Plot():
            return ""


def _printable(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
