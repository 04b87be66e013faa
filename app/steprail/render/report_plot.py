"""A plot as SVG, for the window and the report alike.

Each shape has its colour as an attribute, for the window, and as a class, which the report's style
sheet overrides in the dark.
"""

import math
import re
from collections.abc import Iterator, Mapping
from html import escape

from steprail.domain.figures import Plot, Series

WIDTH = 640
DEEPEST_SHADE = 0.5
"""How much colour a heat map's cell can take and still show its text."""
SERIES_COLOURS = ("accent", "incorrect", "correct", "text", "muted")
COLOURS = (*SERIES_COLOURS, "line")
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 624, 12, 252
_LEGEND_TOP, _LEGEND_LINE = 316, 20
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(text: str) -> str:
    return escape(NOT_XML.sub("\ufffd", text))


def height(plot: Plot) -> int:
    return _LEGEND_TOP + _LEGEND_LINE * math.ceil(len(plot.series) / _across(plot)) - 8


def _across(plot: Plot) -> int:
    """How many names a line of the legend holds."""
    longest = max((len(it.name) for it in plot.series), default=0)
    return min(5, max(2, (_RIGHT - _LEFT) // (48 + 7 * longest)))


def description(plot: Plot) -> str:
    return f"{plot.y_title} against {plot.x_title}: {', '.join(it.name for it in plot.series)}"


def svg(plot: Plot, theme: Mapping[str, str], font: str = "") -> str:
    canvas = _Canvas(plot, theme)
    shapes = list(canvas.axes())
    for index, series in enumerate(plot.series):
        shapes += [*canvas.series(index, series), *canvas.legend(index, series)]
    family = f' font-family="{escaped(font)}"' if font else ""
    return (
        f'<svg viewBox="0 0 {WIDTH} {height(plot)}" font-size="13"{family} role="img" '
        f'aria-label="{escaped(description(plot))}">{"".join(shapes)}</svg>'
    )


def _ticks(low: float, high: float) -> list[float]:
    """About five round numbers."""
    if not high > low:
        return [low]
    unit = 10 ** math.floor(math.log10((high - low) / 5))
    step = next(unit * m for m in (1, 2, 5, 10) if (high - low) / (unit * m) <= 6)
    return [
        n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


def _share(value: float, limits: tuple[float, float]) -> float:
    low, high = limits
    return min(1, max(0, (value - low) / (high - low))) if high > low else 0.5


class _Canvas:
    def __init__(self, plot: Plot, theme: Mapping[str, str]) -> None:
        self._plot, self._theme = plot, theme
        self._bars = [n for n, series in enumerate(plot.series) if series.style == "bars"]

    def axes(self) -> Iterator[str]:
        plot = self._plot
        for tick in _ticks(*plot.y_range):
            y = self._y(tick)
            yield self._line([(_LEFT, y), (_RIGHT, y)], "line", 1)
            yield self._text(f"{tick:,g}", _LEFT - 8, y + 4, "end")
        for tick in _ticks(*plot.x_range):
            x = self._x(tick)
            yield self._line([(x, _BOTTOM), (x, _BOTTOM + 5)], "line", 1)
            yield self._text(f"{tick:,g}", x, _BOTTOM + 19, "middle")
        yield self._text(plot.x_title, (_LEFT + _RIGHT) / 2, _BOTTOM + 39, "middle")
        turned = f"translate(14 {(_TOP + _BOTTOM) / 2}) rotate(-90)"
        yield f'<g transform="{turned}">{self._text(plot.y_title, 0, 0, "middle")}</g>'

    def series(self, index: int, series: Series) -> Iterator[str]:
        colour = SERIES_COLOURS[index % len(SERIES_COLOURS)]
        points = [(self._x(x), self._y(y)) for x, y in series.points]
        if series.style == "bars":
            width = min(60, 0.8 * (_RIGHT - _LEFT) / max(len(points), 1)) / len(self._bars)
            shift = (self._bars.index(index) - (len(self._bars) - 1) / 2) * width
            points, base = [(x + shift, y) for x, y in points], self._y(0)
            for x, y in points:
                yield self._box(x - width / 2, min(y, base), width, abs(base - y), colour)
        elif series.style != "dots":
            yield self._line(points, colour, 2, series.style == "dashed")
        if self._marked(series):
            yield from (self._marker(index, x, y, colour) for x, y in points)
        whisker = "text" if series.style == "bars" else colour
        for (x, _), (low, high) in zip(points, series.intervals, strict=False):
            yield self._line([(x, self._y(low)), (x, self._y(high))], whisker, 1)

    def legend(self, index: int, series: Series) -> Iterator[str]:
        colour = SERIES_COLOURS[index % len(SERIES_COLOURS)]
        line, place = divmod(index, _across(self._plot))
        x = _LEFT + place * (_RIGHT - _LEFT) / _across(self._plot)
        y = _LEGEND_TOP + line * _LEGEND_LINE - 4
        if series.style == "bars":
            yield self._box(x + 6, y - 6, 12, 12, colour)
        elif series.style != "dots":
            yield self._line([(x, y), (x + 24, y)], colour, 2, series.style == "dashed")
        if self._marked(series):
            yield self._marker(index, x + 12, y, colour)
        name = series.name if len(series.name) <= 38 else series.name[:37] + "…"
        yield self._text(name, x + 32, y + 4, "start")

    def _marked(self, series: Series) -> bool:
        """A line's markers would crowd a long one, and hide the dots that it was fitted to."""
        dotted = any(it.style == "dots" for it in self._plot.series)
        few = series.style == "line" and len(series.points) <= 30
        return series.style == "dots" or (few and not dotted)

    def _x(self, value: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * _share(value, self._plot.x_range)

    def _y(self, value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * _share(value, self._plot.y_range)

    def _paint(self, part: str, colour: str) -> str:
        return f'{part}="{self._theme[colour]}" class="{part}-{colour}"'

    def _marker(self, index: int, x: float, y: float, colour: str) -> str:
        """A shape for each series, so that colour is not all that tells them apart."""
        sides, turn = ((12, 0), (4, 0.5), (3, 0), (4, 0))[index % 4]
        angles = (2 * math.pi * (corner + turn) / sides for corner in range(sides))
        size = 3.5 if sides > 4 else 4.8
        corners = [(x + size * math.sin(it), y - size * math.cos(it)) for it in angles]
        return f'<polygon points="{_listed(corners)}" {self._paint("fill", colour)}/>'

    def _box(self, x: float, y: float, width: float, tall: float, colour: str) -> str:
        place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{tall:.1f}"'
        return f'<rect {place} fill-opacity="0.75" {self._paint("fill", colour)}/>'

    def _line(
        self, points: list[tuple[float, float]], colour: str, width: int, dashed: bool = False
    ) -> str:
        pen = f'stroke-width="{width}"'
        if dashed:
            pen += ' stroke-dasharray="6 4"'
        paint = self._paint("stroke", colour)
        return f'<polyline points="{_listed(points)}" fill="none" {pen} {paint}/>'

    def _text(self, words: str, x: float, y: float, anchor: str) -> str:
        place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
        return f"<text {place} {self._paint('fill', 'muted')}>{escaped(words)}</text>"


def _listed(points: list[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
