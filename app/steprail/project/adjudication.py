"""The steps that people disagree on, and ruling on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from steprail.domain.labels import How, Label, Note, Reward
from steprail.domain.resolution import disputed, resolve, rulings_of, votes
from steprail.domain.rules import Refused
from steprail.domain.trace import Cut, Span, Trace
from steprail.domain.work import Event, Topic
from steprail.project.labelling import Action, Labeller
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.saver import Saver
from steprail.store import shortlists

Place = tuple[int, Span]
"""A trace's number and one of its steps."""


class Opinion(NamedTuple):
    name: str
    label: Label | None
    note: Note
    counts: bool
    """False for a label given in bulk, or by someone who is left out of exports."""


class Case(NamedTuple):
    trace: Trace
    steps: Cut
    position: int
    """Of the disputed step among `steps`."""
    opinions: list[Opinion]
    """Everyone else's, other people's rulings included."""
    ruling: Label | None
    comment: str
    standing: Reward | None
    """What a resolved export gives the step; None for a tie."""


def open_disputes(
    project: Project, ruled_too: bool = False, on_progress: OnProgress = quiet
) -> list[Place]:
    """Traces with a tie come first, since a tie leaves its step out of resolved exports."""
    numbers = sorted(project.paged(shortlists.with_differing_labels))
    found: list[tuple[bool, int, Span]] = []
    for done, number in enumerate(numbers):
        on_progress(done / len(numbers), f"{len(found):,} disputed steps")
        cast = votes(project.dossier(number), project.settings.excluded_annotators)
        results = {span: resolve(labels) for span, labels in cast.items()}
        settled = None not in results.values()
        for span, result in results.items():
            if not result or (disputed(cast[span]) and (ruled_too or not result.ruled)):
                found.append((settled, number, span))
    return [(number, span) for _, number, span in sorted(found)]


class Adjudicator:
    """One person ruling on a list of steps. Each ruling is an event, and nothing is replaced."""

    def __init__(
        self, project: Project, lead: str, places: Sequence[Place], saver: Saver | None = None
    ) -> None:
        self.places = places
        self._project = project
        self._labeller = Labeller(project, rulings_of(lead), saver)

    def case(self, at: int) -> Case:
        number, span = self.places[at]
        dossier, own = self._project.dossier(number), self._labeller.sheet(number).work
        dossier.works[self._labeller.annotator] = own
        cast = votes(dossier, self._project.settings.excluded_annotators).get(span, {})
        cuts = (dossier.trace.steps, *(work.cut or () for work in dossier.works.values()))
        steps = next(cut for cut in cuts if any(step.span == span for step in cut))
        opinions = [
            Opinion(name, work.labels.get(span), work.notes.get(span) or Note(), name in cast)
            for name, work in sorted(dossier.works.items())
            if work is not own and (span in work.labels or span in work.notes)
        ]
        result = resolve(cast)
        return Case(
            dossier.trace,
            steps,
            [step.span for step in steps].index(span),
            opinions,
            own.labels.get(span),
            own.notes.get(span, Note()).comment,
            result.reward if result else None,
        )

    def rule(self, at: int, reward: Reward | None, seconds: float | None = None) -> None:
        """None takes the ruling back."""
        settings = self._project.settings
        if reward is not None and reward not in settings.rewards:
            raise Refused("This project has no neutral label.")
        label = None
        if reward is not None:
            label = Label(reward, How.ADJUDICATED, None, seconds, settings.guidelines_version)
        self._do(at, Topic.LABEL, label)

    def explain(self, at: int, comment: str) -> None:
        number, span = self.places[at]
        old = self._labeller.sheet(number).work.notes.get(span, Note())
        if (new := replace(old, comment=comment)) != old:
            self._do(at, Topic.NOTE, new if new != Note() else None)

    def undo(self) -> int | None:
        """Returns the position of the step that changed."""
        action = self._labeller.undo()
        return action.step if action else None

    def redo(self) -> int | None:
        action = self._labeller.redo()
        return action.step if action else None

    def _do(self, at: int, topic: Topic, value: Label | Note | None) -> None:
        number, span = self.places[at]
        self._labeller.do(Action("ruling", number, at, [Event(topic, span, value)]))
