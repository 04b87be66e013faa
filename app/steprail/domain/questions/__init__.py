"""A question that a project asks of a step or of a trace, beside the reward.

Read and write answers through their question. Each answer names the version that was asked, so one
that was given to another wording or scale never counts for this one.
"""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from steprail.domain.labels import Answer, Label, Note, Review
from steprail.domain.sequence_rules import CALL
from steprail.domain.trace import Kind, Step, Trace, digest

STEP, TRACE = PLACES = ("step", "trace")
READY_MADE = {"tags": STEP, "severity": STEP, "verdict": TRACE}
"""Every project has these. Their answers are the fields of a note or a review with these names."""

Said = TypeVar("Said", Note, Review)


class Form(StrEnum):
    CHOICE = "choice"
    SEVERAL = "several"
    SCALE = "scale"
    TEXT = "text"


class When(NamedTuple):
    """All that is set must hold: of the step or, for a question on the trace, of some step."""

    kinds: tuple[Kind, ...] = ()
    tools: tuple[str, ...] = ()
    """Names, in which `*` stands for any text."""
    incorrect: bool = False

    def holds(self, trace: Trace, step: Step, label: Label | None) -> bool:
        if self.incorrect and not (label and label.marks_an_error):
            return False
        if self.kinds and step.kind not in self.kinds:
            return False
        if not self.tools:
            return True
        call = CALL.match(trace.text, step.start, step.end) if step.kind is Kind.TOOL_CALL else None
        return bool(call and any(fnmatchcase(call[1].lower(), it.lower()) for it in self.tools))


@dataclass(frozen=True)
class Question:
    name: str
    on: str = STEP
    form: Form = Form.CHOICE
    choices: tuple[str, ...] = ()
    scale: tuple[int, int] = (0, 0)
    """The lowest and the highest point."""
    ends: tuple[str, ...] = ()
    """What those two mean."""
    prompt: str = ""
    required: bool = False
    when: When = When()  # noqa: RUF009
    retired: tuple[str, ...] = ()
    """Choices that are no longer offered, and that answers may still hold."""
    superseded: bool = False
    """Its name has since been given to another question."""

    @property
    def ready_made(self) -> bool:
        return self.name in READY_MADE

    @property
    def title(self) -> str:
        words = self.name.replace("_", " ")
        return words[:1].upper() + words[1:]

    @property
    def wording(self) -> str:
        return self.prompt or self.title

    @cached_property
    def version(self) -> str:
        """Of all that gives an answer its meaning. A choice is stored as its own words."""
        said = (" ".join(re.findall(r"[^\s.,;:?!]+", it)) for it in (self.prompt, *self.ends))
        return digest(self.on, self.form, str(self.scale), *map(str.casefold, said))[:6]

    @cached_property
    def versioned(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def key(self) -> str:
        """What reports and exports call it."""
        return self.versioned if self.superseded else self.name

    @property
    def options(self) -> tuple[str, ...] | range:
        """What is offered, in order."""
        return range(self.scale[0], self.scale[1] + 1) if self.form is Form.SCALE else self.choices

    def answer(self, said: Note | Review) -> Answer | None:
        """None if they have not answered this very question. With several, () is 'none of them'."""
        if self.ready_made:
            return getattr(said, self.name, None) or None
        value = said.answers.get(self.field_in(said))
        if value is None or isinstance(said, Note) != (self.on == STEP):
            return None
        return self._shaped(value)

    def field_in(self, said: Note | Review) -> str:
        """Where `answers` has its answer: under its name, unless another version's is there."""
        if self.versioned in said.answers:
            return self.versioned
        if self.name not in said.answers:
            return self.name
        version = said.asked.get(self.name)
        is_own = version == self.version if version else not self.superseded
        return self.name if is_own else self.versioned

    def answered(self, said: Said, value: Answer | None) -> Said:
        """A copy with this answer, or with none."""
        if self.ready_made:
            field: dict[str, Any] = {self.name: value or getattr(type(said)(), self.name)}
            return replace(said, **field)
        if self.form is Form.SEVERAL and isinstance(value, tuple):
            value = tuple(sorted(value))
        key, version = self.field_in(said), None if value is None else self.version
        return replace(
            said, answers=said.answers.having(key, value), asked=said.asked.having(key, version)
        )

    def checked(self, value: Answer) -> Answer:
        """An answer from a file, as it is stored. Raises ValueError with what was expected."""
        shaped = self._shaped(value)
        if self.form is Form.SCALE and shaped is None:
            raise ValueError(f"a whole number from {self.scale[0]} to {self.scale[1]}")
        if self.form is Form.TEXT and shaped is None:
            raise ValueError("text")
        picked = shaped if isinstance(shaped, tuple) else (shaped,)
        if shaped is None or (self.choices and not {*picked} <= {*self.choices, *self.retired}):
            how_many = "any" if self.form is Form.SEVERAL else "one"
            raise ValueError(f"{how_many} of {', '.join(self.choices)}")
        return shaped

    def checked_on(self, said: Note | Review) -> Answer:
        """As `checked`, of the answer that a note or a review holds."""
        if isinstance(said, Note) != (self.on == STEP):
            raise ValueError("on a step" if self.on == STEP else "on the whole trace")
        return self.checked(said.answers[self.field_in(said)])

    def _shaped(self, value: Answer) -> Answer | None:
        """A table gives a number as text, and one of several as itself."""
        if self.form is Form.SEVERAL:
            return tuple(sorted({*value})) if isinstance(value, tuple) else (str(value),)
        if isinstance(value, tuple):
            return None
        if self.form is not Form.SCALE:
            return str(value)
        if isinstance(value, str) and not re.fullmatch(r"-?[0-9]{1,9}", value):
            return None
        return int(value) if self.scale[0] <= int(value) <= self.scale[1] else None


def in_words(value: Answer) -> str:
    return (", ".join(value) or "none") if isinstance(value, tuple) else str(value)
