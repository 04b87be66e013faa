"""A box as an SVG of plain filled paths, which is the part of SVG that QtSvg draws exactly."""

from collections.abc import Iterator

from steprail.render.tex.boxes import Box, Outline, Undrawable

# Room for the antialiased edge.
_MARGIN = 0.03


def draw(box: Box) -> tuple[bytes, float, float, float]:
    """The SVG, its width, its height and its depth."""
    marks = list(_marks(box, 0.0, 0.0))
    if not marks:
        raise Undrawable("nothing to draw")
    left = min(0.0, *(x + mark.left - _MARGIN for x, _, mark in marks))
    right = max(box.width, *(x + mark.right + _MARGIN for x, _, mark in marks))
    top = max(y + mark.top for _, y, mark in marks) + _MARGIN
    bottom = min(y + mark.bottom for _, y, mark in marks) - _MARGIN
    width, height = round(right - left, 4), round(top - bottom, 4)
    paths = "".join(
        f'<path transform="translate({x - left:.4f} {top - y:.4f}) scale({mark.scale / 1000:g})"'
        f' d="{mark.path}"/>'
        for x, y, mark in marks
    )
    # Qt rounds the document's own size to whole pixels, so a size in em could become zero.
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width * 100:.0f}"'
        f' height="{height * 100:.0f}" viewBox="0 0 {width} {height}">'
        f'<g fill="currentColor" fill-rule="nonzero">{paths}</g></svg>'
    )
    return svg.encode(), width, height, round(-bottom, 4)


def _marks(box: Box, x: float, y: float) -> Iterator[tuple[float, float, Outline]]:
    if box.outline:
        yield x, y, box.outline
    for dx, dy, child in box.children:
        yield from _marks(child, x + dx, y + dy)
