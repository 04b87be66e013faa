"""A step as HTML in Qt's rich-text subset, with a numbered place for each formula."""

from typing import NamedTuple

from steprail.domain.trace import Kind
from steprail.render import markdown, tools
from steprail.render.formula import Formula
from steprail.render.style import style_sheet
from steprail.render.verbatim import monospace

__all__ = ["Formula", "Rendered", "render_markdown", "render_source", "render_step", "style_sheet"]

_LONGEST_FORMATTED = 50_000


class Rendered(NamedTuple):
    html: str
    """Formula number i stands here as `<img src="formula:i">`."""
    formulas: tuple[Formula, ...]


def render_step(text: str, kind: Kind, dark: bool) -> Rendered:
    if len(text) > _LONGEST_FORMATTED:
        return render_source(text)
    if kind is Kind.TOOL_CALL:
        return Rendered(tools.call(text, dark), ())
    if kind is Kind.OBSERVATION:
        return Rendered(tools.observation(text), ())
    return render_markdown(text, dark)


def render_markdown(text: str, dark: bool) -> Rendered:
    if len(text) > _LONGEST_FORMATTED:
        return render_source(text)
    return Rendered(*markdown.convert(text, dark))


def render_source(text: str) -> Rendered:
    return Rendered(monospace(text), ())
