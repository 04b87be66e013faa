"""A trace and its steps."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

Span = tuple[int, int]
"""Start and end in a trace's text, in code points."""

STEP_SEPARATOR = "\n\n"


class Kind(StrEnum):
    REASONING = "reasoning"
    ANSWER = "answer"
    TOOL_CALL = "tool_call"
    SYSTEM = "system"
    USER = "user"
    OBSERVATION = "observation"


GRADED_KINDS = frozenset({Kind.REASONING, Kind.ANSWER, Kind.TOOL_CALL})


class Step(NamedTuple):
    start: int
    end: int
    kind: Kind = Kind.REASONING

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def graded(self) -> bool:
        """Whether the step takes a label; the others are context."""
        return self.kind in GRADED_KINDS


Cut = tuple[Step, ...]
"""One way to divide a trace's text into steps."""


@dataclass(frozen=True, slots=True)
class Trace:
    id: str
    problem: str
    text: str
    steps: Cut = ()
    reference_answer: str | None = None
    final_answer: str | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    strategy: str | None = None
    """The strategy that cut the text, or None when the steps arrived as a list."""
    gold: bool = False
    extras: Mapping[str, Any] = field(default_factory=dict)
    """What machines found, such as `rollouts`, under the native format's names."""
    step_extras: Mapping[Span, Mapping[str, Any]] = field(default_factory=dict)
    batch: str = field(default="", compare=False)
    """The import that brought it. Traces in a pack, and those from format 0002, have none."""
    withdrawn: bool = field(default=False, compare=False)

    @property
    def key(self) -> str:
        """The trace's identity, the same on every laptop."""
        return digest(self.id, self.problem, self.text)

    @property
    def problem_key(self) -> str:
        """The same for every trace of one problem, whatever its spacing."""
        return digest("".join(self.problem.split()) or self.id)

    def group(self, field: str) -> str:
        """A field of `meta` in words, for a breakdown. A dot reaches into an object."""
        value: Any = self.meta
        for name in [field] if field in value else field.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is None:
            return "(none)"
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def text_of(self, step: Step | Span) -> str:
        return self.text[step[0] : step[1]]


def overlap(a: Step | Span, b: Step | Span) -> bool:
    return a[:2] == b[:2] or (a[0] < b[1] and b[0] < a[1])


def digest(*parts: str) -> str:
    """128 bits of SHA-256 over the parts, each prefixed by its length."""
    sha = hashlib.sha256()
    for part in parts:
        data = part.encode()
        sha.update(b"%d:" % len(data))
        sha.update(data)
    return sha.hexdigest()[:32]


def derived_id(problem: str, text: str) -> str:
    """The id of a trace that has none of its own."""
    return digest(problem, text)[:12]


def join_steps(parts: Iterable[tuple[str, Kind]]) -> tuple[str, Cut]:
    """The text and the cut of steps that arrive as a list."""
    texts: list[str] = []
    steps: list[Step] = []
    start = 0
    for text, kind in parts:
        texts.append(text)
        steps.append(Step(start, start + len(text), kind))
        start += len(text) + len(STEP_SEPARATOR)
    return STEP_SEPARATOR.join(texts), tuple(steps)
