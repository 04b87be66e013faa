"""A trace and its steps."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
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


class Part(NamedTuple):
    """One thought, reply, call or result of a conversation, before it is cut into steps."""

    start: int
    end: int
    kind: Kind
    turn: int | None = None
    """Which item of the file's list it came from, from 0. None if it stood beside the list."""
    speaker: str = ""
    """The agent's or the person's name, where the file gives one."""


TOOLS = "Tools"
"""The title of the document that holds an agent's tool definitions."""
LOST = "[This document was lost when the project file was damaged.]"
"""What salvage puts in place of a document's text that it could not find."""
TOOL_FIELDS = ("tools", "functions", "tool_definitions")


class Document(NamedTuple):
    """Something that the model was given to read, such as a passage or a contract."""

    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    name: str
    media_type: str = ""
    sha256: str = ""
    """Of its bytes, in hex. Empty where the file gave only an address, which is then its name."""
    data: bytes | None = field(default=None, compare=False, repr=False)
    """Held only on the way into a file or out of one."""


@dataclass(frozen=True)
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
    reference_solution: str | None = None
    documents: tuple[Document, ...] = ()
    images: tuple[Image, ...] = ()
    parts: tuple[Part, ...] = ()
    """Empty for raw text, and for a plain list of steps."""
    first_problem: str | None = None
    """The problem as it was first imported, if an update has since added to it."""

    @cached_property
    def key(self) -> str:
        """The trace's identity, the same on every laptop. It is asked for several times a key."""
        return digest(self.id, self.imported_problem, self.text)

    @property
    def imported_problem(self) -> str:
        return self.problem if self.first_problem is None else self.first_problem

    @property
    def problem_key(self) -> str:
        """The same for all traces with these words, documents and images, whatever the spacing."""
        words = "".join(self.problem.split())
        documents = ["".join(document.text.split()) for document in self.documents]
        images = [image.sha256 or image.name for image in self.images]
        return digest(words if words or images else self.id, *documents, *images)

    @property
    def tools(self) -> str:
        """The definitions of the model's tools. A trace from format 0002 has them in `meta`."""
        own = (document.text for document in self.documents if document.title == TOOLS)
        found = next(own, None) or next(filter(None, map(self.meta.get, TOOL_FIELDS)), "")
        return found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)

    def part_of(self, step: Step | Span) -> Part | None:
        """The one in which the step starts."""
        at = bisect_right(self.parts, step[0], key=lambda part: part.start)
        return self.parts[at - 1] if at else None

    def speaker_of(self, step: Step | Span) -> str:
        """Who wrote the start of the step, where the file names them."""
        part = self.part_of(step)
        return part.speaker if part else ""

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


def trimmed(text: str, words: Span) -> Span:
    """Without the spaces at either end. If it holds nothing else, it has no length."""
    start, end = words
    inside = text[start:end]
    start += len(inside) - len(inside.lstrip())
    return start, start + len(inside.strip())


def joined(spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with those that touch made one."""
    apart: list[Span] = []
    for start, end in sorted(spans):
        if apart and start <= apart[-1][1]:
            apart[-1] = apart[-1][0], max(end, apart[-1][1])
        else:
            apart.append((start, end))
    return tuple(apart)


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
