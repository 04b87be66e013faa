"""Arrays, matrices, cases and aligned equations."""

from itertools import accumulate
from typing import NamedTuple

from steprail.render.tex.boxes import Atom, Box, Style, Undrawable, place, rule
from steprail.render.tex.layout import LINE, on_axis, row, space


class Environment(NamedTuple):
    columns: str = "c"
    """`l`, `c` or `r` for each column, repeated as needed, and `|` for a rule."""
    style: Style = Style.TEXT
    fences: tuple[str, str] | None = None
    paired: bool = False
    """Columns come in pairs that join into one equation."""


class Line(NamedTuple):
    cells: list[list[Atom]]
    ruled: bool
    """A rule runs above it. A line without cells is only its rule."""


ALIGNED = Environment("rl", Style.DISPLAY, paired=True)
GATHERED = Environment("c", Style.DISPLAY)
ENVIRONMENTS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "split", "flalign"), ALIGNED),
    **dict.fromkeys(("equation", "displaymath", "gather", "gathered", "multline"), GATHERED),
    "eqnarray": Environment("rcl", Style.DISPLAY),
    "array": Environment(),
    "matrix": Environment(),
    "smallmatrix": Environment(style=Style.SCRIPT),
    "pmatrix": Environment(fences=("(", ")")),
    "bmatrix": Environment(fences=("[", "]")),
    "Bmatrix": Environment(fences=("{", "}")),
    "vmatrix": Environment(fences=("|", "|")),
    "Vmatrix": Environment(fences=("‖", "‖")),
    "cases": Environment("l", fences=("{", "")),
    "dcases": Environment("l", Style.DISPLAY, ("{", "")),
    "rcases": Environment("l", fences=("", "}")),
}
_NOTHING = Atom(lambda style: space(0, style))


def grid(environment: Environment, lines: list[Line], outer: Style) -> Box:
    style = max(environment.style, outer) if outer > Style.TEXT else environment.style
    rows = [
        [
            row([_NOTHING, *cell] if environment.paired and i % 2 else cell, style)
            for i, cell in enumerate(line.cells)
        ]
        for line in lines
    ]
    count = max(map(len, rows), default=0)
    if not count:
        raise Undrawable("empty environment")
    widths = [0.0] * count
    for boxes in rows:
        for i, box in enumerate(boxes):
            widths[i] = max(widths[i], box.width)
    sides = environment.columns.replace("|", "")
    gaps = [(2.0 * (i % 2) if environment.paired else 0.9) * style.scale for i in range(count)]
    has_rules = "|" in environment.columns or any(line.ruled for line in lines)
    edge = 0.12 if environment.fences else 0.0
    if has_rules:
        edge = 0.45 * style.scale
    starts = list(accumulate((w + gap for w, gap in zip(widths, gaps, strict=True)), initial=edge))
    width = starts[-1] - gaps[-1] + edge
    leading = (0.16, 0.12, 0.04, 0.04)[style]
    children, y = [], 0.0
    for line, boxes in zip(lines, rows, strict=True):
        if line.ruled:
            children.append((0.0, y - LINE / 2, rule(width, LINE)))
        if not boxes:
            continue
        y -= max(0.72 * style.scale, *(box.height for box in boxes)) + leading
        for i, box in enumerate(boxes):
            slack = (widths[i] - box.width) * "lcr".index(sides[i % len(sides)]) / 2
            children.append((starts[i] + slack, y, box))
        y -= max(0.25 * style.scale, *(box.depth for box in boxes)) + leading
    column = 0
    for char in environment.columns:
        if char != "|":
            column += 1
        elif column <= count:
            x = min(max(starts[column] - 0.45 * style.scale, 0.0), width - LINE)
            children.append((x, y, rule(LINE, -y)))
    return on_axis(place(width, *children), outer)
