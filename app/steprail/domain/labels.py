"""What people and judges say about a step."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from steprail.domain.judges import CRITIC, REFERENCE
from steprail.domain.trace import Span


class Reward(IntEnum):
    CORRECT = 1
    NEUTRAL = 0
    INCORRECT = -1


PER_STEP, FIRST_ERROR = MODES = ("per_step", "first_error")
JudgeSource = tuple[str, str, str]
"""A judge's name, the hash of its model and the version of its prompt."""


class How(StrEnum):
    TYPED = "typed"
    CONFIRMED = "confirmed"
    OVERRIDDEN = "overridden"
    ACCEPTED_ALL = "accepted_all"
    IMPLIED = "implied"
    ADJUDICATED = "adjudicated"
    IMPORTED = "imported"
    UNSEEN = "unseen"
    """Given by accepting the whole trace, to a step that had not been on screen."""


CHANCE = "chance"
"""The calibration of a model that is known to judge no better than chance."""
PROJECT = "project"
"""The calibration that the critic fits to the project's own labels."""
SIGHTS = ("documents", "guidelines", "reference_answer", "reference_solution", "labels")
"""What a judge may have been given, besides the problem and the steps."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A machine's opinion. Only `label_actions`, on a person's action, makes a label of one."""

    judge: str
    reward: Reward | None
    """None where the judge abstains. It still gives `p_incorrect`."""
    confidence: float | None = None
    p_incorrect: float | None = None
    reasoning: str | None = None
    model: str = ""
    model_hash: str = ""
    prompt_version: str = ""
    note: str = ""
    """What the reader should know about how it was made, such as steps that did not fit."""
    calibration: str = ""
    """The name of the fit that made probabilities of its scores, or CHANCE. Empty for none."""
    p_model: float | None = None
    """The model's own probability of an error, before calibration."""
    saw: tuple[str, ...] = ()
    """Some of SIGHTS."""

    @property
    def calibrated(self) -> bool:
        """Whether its confidence and its `p_incorrect` can be read as probabilities."""
        return self.calibration != CHANCE and (bool(self.calibration) or self.judge == CRITIC)

    @property
    def is_mark(self) -> bool:
        """It says that the trace's final answer is wrong, and that this is the likeliest step."""
        return self.judge == REFERENCE and self.reward is None

    @property
    def only_ranks(self) -> bool:
        """It abstains, and its score means something only beside the same judge's others."""
        return self.reward is None and not self.calibrated

    @property
    def saw_reference(self) -> bool:
        return "reference_answer" in self.saw or "reference_solution" in self.saw

    @property
    def may_know_labels(self) -> bool:
        """The trace was labelled before this model came, which may have been trained on it."""
        return "labels" in self.saw

    @property
    def source(self) -> JudgeSource:
        """A step holds one suggestion from each source."""
        return self.judge, self.model_hash, self.prompt_version


@dataclass(frozen=True, slots=True)
class Label:
    reward: Reward
    how: How
    shown: Suggestion | None = None
    """The suggestion that was on screen or, for an unseen step, the one that was taken."""
    seconds: float | None = None
    guidelines: str = ""
    """The version of the guidelines in force."""
    mode: str = ""
    """The one of MODES in force. Imported labels and those of format 0002 may not say."""
    on_review: bool = False
    """A ruling that a reviewer made by correcting a label. It gives way to any other ruling."""

    @property
    def in_bulk(self) -> bool:
        """It came from an action on the whole trace, not from a key pressed on this step."""
        return self.how in (How.ACCEPTED_ALL, How.IMPLIED, How.UNSEEN)

    @property
    def marks_an_error(self) -> bool:
        """It calls this very step incorrect, and does not just follow from an earlier error."""
        return self.reward is Reward.INCORRECT and self.how is not How.IMPLIED


FOLLOWS_FROM, CORRECTED_BY = LINK_KINDS = ("follows_from", "corrected_by")


class Link(NamedTuple):
    """To another step's text, not to its number, so that it holds however the trace is cut."""

    kind: str
    start: int
    end: int

    @property
    def span(self) -> Span:
        return self.start, self.end


Answer = str | int | tuple[str, ...]
"""A choice or text, a point of a scale, or several choices."""


class Answers(dict[str, Answer]):
    """By the name of the question. Never changed once it is made."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Answers":
        """From JSON values. None is no answer."""
        given = sorted((name, it) for name, it in values.items() if it is not None)
        return cls({name: tuple(it) if isinstance(it, list) else it for name, it in given})

    def having(self, name: str, value: Answer | None) -> "Answers":
        return Answers.of({**self, name: value})


NO_ANSWERS = Answers()


@dataclass(frozen=True, slots=True)
class Note:
    """What a person says about a step besides its reward."""

    tags: tuple[str, ...] = ()
    severity: str = ""
    comment: str = ""
    rewrite: str = ""
    important: bool = False
    """The person thinks that the final answer hangs on this step."""
    saw_values: bool = False
    """They set or cleared `important` after being shown what machines found about the trace."""
    spans: tuple[Span, ...] = ()
    """The wrong words, in code points from the step's start: in order, and apart."""
    links: tuple[Link, ...] = ()
    unsure: bool = False
    """They mean to come back. Until then the step is not done, and a label on it is no vote."""
    answers: Answers = NO_ANSWERS
    """To the project's own questions. Read them with `Question.answer`."""
    asked: Answers = NO_ANSWERS
    """The version of each question that was answered. An imported answer may have none."""


VERDICTS = ("pass", "fail", "unsure")
OUTCOMES = ("right", "wrong", "unsure")
FLAGS = ("flagged", "skipped")


@dataclass(frozen=True, slots=True)
class Review:
    """What a person says about a whole trace."""

    verdict: str = ""
    comment: str = ""
    flag: str = ""
    reason: str = ""
    outcome: str = ""
    """One of OUTCOMES: the person's word on the final answer, which overrules the comparison."""
    outcome_shown: str = ""
    """What the comparison on screen said of it, if anything."""
    answers: Answers = NO_ANSWERS
    asked: Answers = NO_ANSWERS

    @property
    def skipped(self) -> bool:
        return self.flag == "skipped"


def plain(value: Suggestion | Label | Note | Review) -> dict[str, Any]:
    """The fields that are set, as JSON values."""
    out: dict[str, Any] = {}
    for field in fields(value):
        item = getattr(value, field.name)
        if item != field.default:
            out[field.name] = plain(item) if isinstance(item, Suggestion) else item
    return out
