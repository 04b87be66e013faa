"""One step a paragraph, or one a line."""

import re

from steprail.domain.trace import Span
from steprail.segment.text import RawText

_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[ \t]*\r")
_LINE_END = re.compile(r"\n|\r(?!\n)")


def split(text: RawText, span: Span) -> list[Span]:
    return _split_at(_BLANK_LINE, text, span)


def split_lines(text: RawText, span: Span) -> list[Span]:
    return _split_at(_LINE_END, text, span)


def _split_at(pattern: re.Pattern[str], text: RawText, span: Span) -> list[Span]:
    return text.glue(text.cut(span, (m.start() for m in pattern.finditer(text.source, *span))))
