"""Findings as plain values, which the window, the HTML report and the terminal each draw.

Every string is plain text, and may hold anything that a trace or a user supplied.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from steprail.domain.trace import Kind

Link = tuple[str, ...]
"""Names the steps behind a figure. `agreement_data.steps_behind` finds them."""

_NUMBER = re.compile(r"[-+]?[\d,.]+( ?[%s])?|–")
_INTERVAL = re.compile(r"(?<=[\d%]) (\(-?[\d.,]+%?(?: to |–)-?[\d.,]+%?\))$")


@dataclass(frozen=True)
class Text:
    words: str
    style: Literal["plain", "heading", "note", "warning"] = "plain"


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    links: Sequence[Link] = ()
    """One for each row, or none."""

    @property
    def numeric(self) -> set[int]:
        """The columns that hold only plain numbers, which line up on the right."""
        columns = enumerate(zip(*self.rows, strict=False))
        return {index for index, cells in columns if index and all(map(_NUMBER.fullmatch, cells))}


@dataclass(frozen=True)
class Cell:
    words: str
    shade: float = 0.0
    """From 0 to 1."""
    hint: str = ""
    """What there is no room for in the cell. Its first line names the link's steps."""
    link: Link = ()
    adverse: bool = False
    """More of it is worse, so it takes another colour."""


@dataclass(frozen=True)
class Grid:
    """A heat map or a confusion matrix."""

    corner: str
    """What the rows and the columns are."""
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]
    style: Literal["line", "dashed", "dots", "bars"] = "line"
    intervals: Sequence[tuple[float, float]] = ()
    """The low and the high end for each point, or none."""


@dataclass(frozen=True)
class Plot:
    x_title: str
    y_title: str
    series: Sequence[Series]
    x_range: tuple[float, float] = (0, 1)
    y_range: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Excerpt:
    """Some of a trace's own text, and what was said about it."""

    title: str
    context: str
    text: str
    remarks: Sequence[str] = ()
    kind: Kind = Kind.REASONING


@dataclass(frozen=True)
class Bar:
    name: str
    share: float
    """From 0 to 1."""
    words: str


@dataclass(frozen=True)
class Bars:
    bars: Sequence[Bar]


@dataclass(frozen=True)
class Tile:
    name: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Tiles:
    """Headline figures."""

    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Beside:
    """Side by side where there is room."""

    parts: Sequence[Sequence["Block"]]


Block = Text | Table | Grid | Plot | Excerpt | Bars | Tiles | Beside


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[Block]
    data: Mapping[str, Any] = field(default_factory=dict)
    """The same findings as JSON values."""


def interval(statistic: Mapping[str, Any], digits: int = 3) -> str:
    """A `{value, low, high}` in words. One with no value has a `reason`."""
    value, low, high = statistic["value"], statistic["low"], statistic["high"]
    if value is None:
        return f"Undefined. {statistic['reason']}"
    if low is None:
        return f"{value:.{digits}f}"
    return f"{value:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def apart(words: str) -> tuple[str, str]:
    """A figure, and the interval in brackets that ends it, if one does."""
    found = _INTERVAL.search(words)
    return (words[: found.start()], found[1]) if found else (words, "")


def tile(name: str, statistic: Mapping[str, Any], form: str = ".3f") -> Tile:
    value, low, high = statistic["value"], statistic["low"], statistic["high"]
    if value is None:
        return Tile(name, "Undefined", statistic["reason"])
    return Tile(name, f"{value:{form}}", "" if low is None else f"{low:{form}} to {high:{form}}")


OWN_RECORD = "What is recorded about me"
"""The title of the one page that is a person's own."""
