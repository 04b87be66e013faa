"""Spans of a step's source that stand out once it is rendered: its false claims."""

import re

from steprail.domain.trace import Span
from steprail.render.verbatim import visible

Marks = tuple[Span, ...]
"""In order, and apart."""

OPENING, CLOSING = '<span class="false">', "</span>"
# Noncharacters, which `visible` removes, carry the marks through Markdown and escaping.
_OPEN, _CLOSE = "\ufdd4", "\ufdd5"
_AS_HTML = str.maketrans({_OPEN: OPENING, _CLOSE: CLOSING})
# A mark never holds a line break, the start of a line, emphasis or a table's rule, so it nests.
_RUN = re.compile(r"(?P<lead>\n[ \t>]*)|\*\*+|\||(?P<run>(?:[^\n*|]|\*(?!\*))+)")


def in_visible(text: str, marks: Marks) -> Marks:
    """The same marks, as offsets into `visible(text)`."""
    return tuple((len(visible(text[:start])), len(visible(text[:end]))) for start, end in marks)


def touches(marks: Marks, start: int, end: int) -> bool:
    return any(first < end and start < last for first, last in marks)


def carrying(text: str, marks: Marks, start: int, end: int) -> str:
    """A part of the text, with the marks that fall in it."""
    parts: list[str] = []
    for first, last in marks:
        first, last = max(first, start), min(last, end)
        if first < last:
            parts += text[start:first], _RUN.sub(_carried, text[first:last])
            start = last
    return "".join(parts) + text[start:end]


def _carried(match: re.Match[str]) -> str:
    return f"{_OPEN}{match[0]}{_CLOSE}" if (match["run"] or "").strip() else match[0]


def drawn(html: str) -> str:
    return html.translate(_AS_HTML) if _OPEN in html else html
