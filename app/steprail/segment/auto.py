"""The first strategy that gives two steps, then further cuts where a step is too long."""

import re
from collections.abc import Callable, Sequence

from steprail.domain.trace import Kind, Span, Step
from steprail.segment import blank_line, markers, numbered, react, sentence
from steprail.segment.text import RawText

LONGEST_STEP = 1200
"""Characters past which a step is too long to judge as one claim."""
_COMFORTABLE_STEP = 600

_Strategy = Callable[[RawText, Span], list[Span]]
_BY_STRUCTURE: tuple[_Strategy, ...] = (numbered.split_with_prose, blank_line.split)
_BY_LINE: tuple[_Strategy, ...] = (blank_line.split_lines, sentence.split)
# Thinking is a monologue: its lists are asides, so its paragraphs come first.
_FOR_THINKING = (*reversed(_BY_STRUCTURE), *_BY_LINE)
_CLAUSE = re.compile(r"[;,；，](?![\d])")
_SPACE = re.compile(r"\s")


def split(text: RawText, marks: tuple[str, ...]) -> list[Step]:
    if react.is_react(text.source):
        return react.split(text)
    pieces = markers.split(text, marks)
    steps = []
    for step, thinking in pieces:
        strategies: Sequence[_Strategy] = ()
        if thinking:
            strategies = _FOR_THINKING
        elif len(pieces) == 1:
            strategies = (*_BY_STRUCTURE, *_BY_LINE)
        elif step.kind is Kind.ANSWER:
            strategies = _BY_STRUCTURE
        for span in _first_that_cuts(strategies, text, step.span):
            steps += [Step(*short, step.kind) for short in shorten(text, span)]
    return steps


def _first_that_cuts(strategies: Sequence[_Strategy], text: RawText, span: Span) -> list[Span]:
    for strategy in strategies:
        if len(spans := strategy(text, span)) > 1:
            return spans
    return [span]


def _after(pattern: re.Pattern[str]) -> _Strategy:
    return lambda text, span: text.cut(
        span, (m.end() for m in pattern.finditer(text.source, *span))
    )


_FINER = (blank_line.split, numbered.split, *_BY_LINE, _after(_CLAUSE), _after(_SPACE))


def shorten(text: RawText, span: Span, level: int = 0) -> list[Span]:
    """Cut a long step ever finer. Below paragraphs, the pieces are packed back to a fair size."""
    if span[1] - span[0] <= LONGEST_STEP or level == len(_FINER):
        return [span]
    pieces: list[Span] = []
    for piece in _FINER[level](text, span):
        if level and pieces and piece[1] - pieces[-1][0] <= _COMFORTABLE_STEP:
            pieces[-1] = (pieces[-1][0], piece[1])
        else:
            pieces.append(piece)
    return [short for piece in pieces for short in shorten(text, piece, level + 1)]
