"""A trace as a prompt and the model's steps, in plain text that says who spoke.

A trace with nothing but a problem and the model's steps gets no heading at all.
"""

import json
from typing import Any, NamedTuple

from steprail.domain.trace import STEP_SEPARATOR, Cut, Kind, Step, Trace

_HEADINGS = {
    Kind.SYSTEM: "[System]\n",
    Kind.USER: "[User]\n",
    Kind.OBSERVATION: "[Tool result]\n",
    Kind.TOOL_CALL: "[Assistant calls a tool]\n",
    Kind.REASONING: "[Assistant]\n",
    Kind.ANSWER: "[Assistant]\n",
}
_TOOLS_HEADING = "[Tools]\n"
_TOOL_FIELDS = ("tools", "functions", "tool_definitions")


class Turn(NamedTuple):
    """One of the model's steps."""

    position: int
    """Among all of the trace's steps."""
    step: Step
    lead_in: str
    """What others said since the model's last step, and the heading of this one."""
    text: str
    ends_turn: bool
    """The model stopped here: the trace ends, or someone else speaks next."""


class Script(NamedTuple):
    prompt: str
    """All that came before the model's first step."""
    turns: list[Turn]


def tools_of(trace: Trace) -> Any:
    """The definitions of the tools that the model had, as they were imported."""
    return next((trace.meta[name] for name in _TOOL_FIELDS if trace.meta.get(name)), None)


def problem_turn(trace: Trace, steps: Cut) -> Step | None:
    """The user's first turn, if that is the problem."""
    first = next((step for step in steps if step.kind is Kind.USER), None)
    return first if first and trace.text_of(first).strip() == trace.problem.strip() else None


def script_of(trace: Trace, steps: Cut) -> Script:
    problem, tools = problem_turn(trace, steps), tools_of(trace)
    others_speak = any(not step.graded and step != problem for step in steps)
    headed = bool(others_speak or tools)
    prompt, turns = trace.problem, list[Turn]()
    waiting: list[Step] = []
    speaker = ""
    for position, step in enumerate(steps):
        if not step.graded:
            waiting.append(step)
            continue
        lead_in = ""
        if headed:
            said = [_HEADINGS[it.kind] + trace.text_of(it) for it in waiting]
            heading = _HEADINGS[step.kind]
            if not turns:
                opening = _opening(trace, waiting, said, problem is not None, tools)
                prompt = STEP_SEPARATOR.join([*opening, heading])
            elif said or heading != speaker:
                lead_in = STEP_SEPARATOR.join([*said, heading])
            speaker = heading
        last = position + 1 == len(steps) or not steps[position + 1].graded
        turns.append(Turn(position, step, lead_in, trace.text_of(step), last))
        waiting = []
    return Script(prompt, turns)


def _opening(
    trace: Trace, context: list[Step], said: list[str], has_problem: bool, tools: Any
) -> list[str]:
    """The tools, and a problem that is no turn of the trace, follow the system's prompt."""
    added = []
    if tools:
        text = tools if isinstance(tools, str) else json.dumps(tools, ensure_ascii=False)
        added.append(_TOOLS_HEADING + text)
    if trace.problem and not has_problem:
        added.append(_HEADINGS[Kind.USER] + trace.problem)
    at = next((at for at, it in enumerate(context) if it.kind is not Kind.SYSTEM), len(context))
    return [*said[:at], *added, *said[at:]]
