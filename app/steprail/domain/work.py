"""A person's work on a trace, and the events that change it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from steprail.domain.labels import How, Label, Note, Review, Reward, Suggestion, best_suggestion
from steprail.domain.settings import Settings
from steprail.domain.trace import Cut, Span, Trace

WHOLE: Span = (-1, -1)
"""The span of what concerns the whole trace."""


class Topic(StrEnum):
    LABEL = "label"
    NOTE = "note"
    REVIEW = "review"
    CUT = "cut"


class Event(NamedTuple):
    """Sets one value of a person's work; None clears it. The latest event for a value wins."""

    topic: Topic
    span: Span
    value: Label | Note | Review | Cut | None


@dataclass(slots=True)
class Work:
    labels: dict[Span, Label] = field(default_factory=dict)
    notes: dict[Span, Note] = field(default_factory=dict)
    review: Review = field(default_factory=Review)
    cut: Cut | None = None
    """The person's own steps, once they have split or merged any."""

    def apply(self, event: Event) -> Event:
        """Apply the event and return the one that would undo it."""
        topic, span, value = event
        before: Label | Note | Review | Cut | None
        if topic is Topic.LABEL:
            before = self.labels.pop(span, None)
            if isinstance(value, Label):
                self.labels[span] = value
        elif topic is Topic.NOTE:
            before = self.notes.pop(span, None)
            if isinstance(value, Note):
                self.notes[span] = value
        elif topic is Topic.REVIEW:
            before = self.review if self.review != Review() else None
            self.review = value if isinstance(value, Review) else Review()
        else:
            before, self.cut = self.cut, value if isinstance(value, tuple) else None
        return Event(topic, span, before)

    def events(self) -> list[Event]:
        """The events that build this work from nothing."""
        events = [Event(Topic.CUT, WHOLE, self.cut)] if self.cut else []
        events += [Event(Topic.LABEL, span, label) for span, label in self.labels.items()]
        events += [Event(Topic.NOTE, span, note) for span, note in self.notes.items()]
        if self.review != Review():
            events.append(Event(Topic.REVIEW, WHOLE, self.review))
        return events


Suggestions = dict[Span, list[Suggestion]]
"""Each step's suggestions, oldest first."""


class Progress(NamedTuple):
    labelled: int
    total: int
    finished: bool
    flag: str


@dataclass(slots=True)
class Dossier:
    """A trace with everything that was said about it: what is imported and exported."""

    trace: Trace
    works: dict[str, Work] = field(default_factory=dict)
    suggestions: Suggestions = field(default_factory=dict)

    def sheet(self, annotator: str) -> "Sheet":
        return Sheet(self.trace, self.works.get(annotator) or Work(), self.suggestions)


@dataclass(slots=True)
class Sheet:
    """A trace as one person sees it: their own work and the machine's suggestions."""

    trace: Trace
    work: Work
    suggestions: Suggestions
    blind: bool = False
    """The person is shown nothing that a machine thinks of this trace."""

    @property
    def steps(self) -> Cut:
        return self.work.cut or self.trace.steps

    def label(self, index: int) -> Label | None:
        return self.work.labels.get(self.steps[index].span)

    def note(self, index: int) -> Note:
        return self.work.notes.get(self.steps[index].span) or Note()

    def suggestion(self, index: int) -> Suggestion | None:
        step = self.steps[index]
        if self.blind or not step.graded:
            return None
        return best_suggestion(self.suggestions.get(step.span, ()))

    def add_suggestions(self, new: Iterable[tuple[Span, Suggestion]]) -> None:
        for span, suggestion in new:
            others = [s for s in self.suggestions.get(span, ()) if s.source != suggestion.source]
            self.suggestions[span] = [*others, suggestion]

    def graded(self) -> list[int]:
        return [index for index, step in enumerate(self.steps) if step.graded]

    def first_error(self) -> int | None:
        labels = self.work.labels
        for index, step in enumerate(self.steps):
            label = labels.get(step[:2])
            if label and label.reward is Reward.INCORRECT:
                return index
        return None

    def evidence(self) -> Iterator[tuple[Span, Label]]:
        """The labels that show a person's judgement of that very step, in order."""
        after_error = False
        for step in () if self.work.review.skipped else self.steps:
            label = self.work.labels.get(step[:2])
            if label is None:
                continue
            if label.how is not How.ACCEPTED_ALL and not (label.how is How.IMPLIED and after_error):
                yield step.span, label
            after_error = after_error or label.reward is Reward.INCORRECT

    def unverified(self, settings: Settings) -> list[int]:
        """The steps that still want a label. In first-error mode none after the error does."""
        labels = self.work.labels
        steps = self.steps[: self.first_error()] if settings.first_error else self.steps
        return [i for i, step in enumerate(steps) if step[:2] not in labels and step.graded]

    def progress(self, settings: Settings) -> Progress:
        labels = self.work.labels
        graded = [step[:2] for step in self.steps if step.graded]
        labelled = sum(span in labels for span in graded)
        waiting = self.unverified(settings)
        if labelled and not settings.require_verification:
            waiting = [i for i in waiting if self.steps[i].span not in self.suggestions]
        review = self.work.review
        return Progress(labelled, len(graded), review.skipped or not waiting, review.flag)
