"""Placing the answers that Potato stored by turn. They quote no text, so the place must be sure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from steprail.domain.labels import Note
from steprail.domain.trace import Kind, Span, Step, Trace
from steprail.formats.readers.base import TurnAnswer

_OWN_IDS = {"turn_id", "step_id", "id"}
_CHAT_ROLES = {"system", "user", "assistant", "tool"}


def place(trace: Trace, given: Sequence[TurnAnswer]) -> tuple[dict[Span, Note], list[TurnAnswer]]:
    """The notes on each of a turn's graded steps, and the answers that have no sure place."""
    turns = _turns(trace, any(it.speaker in _CHAT_ROLES for it in given))
    notes: dict[Span, Note] = {}
    left_out = []
    for it in given:
        steps = [step for step in turns.get(it.turn, ()) if step.graded]
        if not steps:
            left_out.append(it)
        for step in steps:
            note = notes.get(step.span, Note())
            notes[step.span] = replace(note, answers=note.answers.having(it.question, it.answer))
    return notes, left_out


def _turns(trace: Trace, is_chat: bool) -> dict[str, list[Step]]:
    """By Potato's id for each turn. Empty wherever it may have counted them otherwise."""
    if _has_own_ids(list(trace.step_extras.values())) or _has_own_ids(trace.meta):
        return {}
    if not trace.parts:  # Raw text was cut by Potato's rules there, and by ours here.
        return {} if trace.strategy else {f"t{at}": [it] for at, it in enumerate(trace.steps)}
    numbers = [part.turn for part in trace.parts]
    # It divides some turns of several parts, and passes over a message that only calls a tool.
    calls = is_chat and any(step.kind is Kind.TOOL_CALL for step in trace.steps)
    if calls or None in numbers or len(set(numbers)) < len(numbers):
        return {}
    turns: dict[str, list[Step]] = {}
    for step in trace.steps:
        if part := trace.part_of(step):
            turns.setdefault(f"t{part.turn}", []).append(step)
    return turns


def _has_own_ids(left_over: Any) -> bool:
    """Whether a listed item has an id, which Potato then uses, and which may look like "t1"."""
    if isinstance(left_over, dict):
        return any(map(_has_own_ids, left_over.values()))
    items = left_over if isinstance(left_over, list) else ()
    return any(isinstance(it, dict) and not _OWN_IDS.isdisjoint(it) for it in items)
