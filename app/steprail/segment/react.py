"""ReAct text: Thought, Action and Observation lines, each a step of its own kind."""

import re

from steprail.domain.trace import Kind, Span, Step
from steprail.segment.text import RawText

_TURN = re.compile(r"^(Thought|Action|Observation|Final Answer)(?: ?\d+)?:", re.M)
_KINDS = {
    "Thought": Kind.REASONING,
    "Action": Kind.TOOL_CALL,
    "Observation": Kind.OBSERVATION,
    "Final Answer": Kind.ANSWER,
}


def is_react(source: str) -> bool:
    if "Action" not in source:
        return False
    names = {turn[1] for turn in _TURN.finditer(source)}
    return "Action" in names and bool(names & {"Thought", "Observation"})


def split(text: RawText) -> list[Step]:
    """Turns are the log's own structure, so a stray $ or backtick in one never hides the next."""
    source = text.source
    turns = [turn for turn in _TURN.finditer(source) if not text.in_closed_fence(turn.start())]
    kinds = [Kind.REASONING, *(_KINDS[turn[1]] for turn in turns)]
    edges = [0, *(turn.start() for turn in turns), len(source)]
    spans: list[Span | None] = list(map(text.trim, edges, edges[1:]))
    return [Step(*span, kind) for span, kind in zip(spans, kinds, strict=True) if span]
