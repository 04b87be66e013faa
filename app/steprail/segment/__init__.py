"""Cutting text into steps. Only marks and whitespace ever fall between two steps."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Kind, Part, Span, Step
from steprail.segment import auto, blank_line, llm, markers, numbered, react, sentence, thinking
from steprail.segment.auto import Style
from steprail.segment.resize import join_short, limit_count
from steprail.segment.text import RawText

_WORDS = (Kind.REASONING, Kind.ANSWER)
"""The kinds that are cut. A call, a result and what others said each stay one step."""


class Segmented(NamedTuple):
    steps: Cut
    merged: int
    """How many steps were merged away to stay within `max_steps`."""


def segment(
    source: str,
    settings: Settings,
    choose: llm.Chooser = llm.every_boundary,
    parts: Sequence[Part] = (),
) -> Segmented:
    """A conversation comes with its `parts`; those of raw text are found by its marks.

    Without `choose`, the `llm` strategy gives its candidates, as a preview shows them.
    """
    whole = [Step(*it[:3]) for it in parts or thinking.find(source)]
    kinds = [it.kind for it in whole if it.graded]
    styles = _styles(kinds)
    cut: list[Step] = []
    for it in whole:
        cut += _cut(source, it, styles[it.kind], settings, choose) if it.kind in _WORDS else [it]
    steps: list[Step] = []
    for is_words, group in groupby(cut, key=lambda it: it.kind in _WORDS):
        run = list(group)
        steps += limit_count(run, settings.max_steps) if is_words else run
    if parts and kinds == [Kind.ANSWER] and sum(step.graded for step in steps) == 1:
        steps = [it._replace(kind=Kind.ANSWER) if it.kind in _WORDS else it for it in steps]
    return Segmented(tuple(steps), merged=len(cut) - len(steps))


def _styles(kinds: list[Kind]) -> dict[Kind, Style]:
    if Kind.TOOL_CALL in kinds:
        return dict.fromkeys(_WORDS, Style.AGENT)
    reply = Style.SOLUTION if kinds == [Kind.ANSWER] else Style.REPLY
    return {Kind.REASONING: Style.THINKING, Kind.ANSWER: reply}


def _cut(
    source: str, part: Step, style: Style, settings: Settings, choose: llm.Chooser
) -> list[Step]:
    """Each part is cut by itself, so that nothing around it can change its steps."""
    text = RawText(source[part.start : part.end])
    by_turns = settings.strategy in ("auto", "llm") and part.kind is Kind.ANSWER
    if by_turns and react.is_react(text.source):
        steps = react.split(text)
    else:
        kind = Kind.REASONING if style is Style.SOLUTION else part.kind
        steps = [Step(start, end, kind) for start, end in _spans(text, style, settings, choose)]
    joined: list[Step] = []
    for kind, group in groupby(steps, key=lambda it: it.kind):
        run = list(group)
        joined += join_short(run, settings.min_step_chars) if kind in _WORDS else run
    return [Step(part.start + start, part.start + end, kind) for start, end, kind in joined]


def _spans(text: RawText, style: Style, settings: Settings, choose: llm.Chooser) -> list[Span]:
    whole = (0, len(text.source))
    if settings.strategy == "auto":
        return auto.split(text, settings.markers, style)
    if settings.strategy == "llm":
        return llm.split(text, settings.markers, choose)
    if settings.strategy == "markers":
        return markers.split(text, settings.markers)
    if settings.strategy == "sentence":
        return sentence.split(text, whole, settings.sentences_per_step)
    strategy = numbered.split if settings.strategy == "numbered" else blank_line.split
    return strategy(text, whole)
