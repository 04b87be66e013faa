"""The labels and answers that people disagree on, and ruling on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from steprail.domain.judgement import Basis
from steprail.domain.label_actions import Refused, new_label
from steprail.domain.labels import Answer, How, Label, Note, Review, Reward
from steprail.domain.people import is_excluded, rulings_of
from steprail.domain.questions import Question
from steprail.domain.resolution import StepStanding, resolve, resolve_trace, votes
from steprail.domain.resolution.answers import AnswerStanding, answers_of, resolve_answers
from steprail.domain.trace import Cut, Span, Trace, overlap
from steprail.domain.work import WHOLE, Event, Sheet, Topic, TraceRecord
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.saver import Saver
from steprail.project.project import OnProgress, Project, quiet
from steprail.store.queries import notes, shortlists
from steprail.store.team import history

Place = tuple[int, Span]
"""A trace's number and one of its steps."""


class AnswerPlace(NamedTuple):
    number: int
    span: Span
    """WHOLE for a question on the trace."""
    question: Question


Dispute = Place | AnswerPlace


class Opinion(NamedTuple):
    name: str
    label: Label | None
    note: Note
    counts: bool
    """False for a label given in bulk or marked unsure, or by someone left out of exports."""
    span: Span
    """What the person's own step covers: the one in dispute, a part of it, or more."""
    answer: Answer | None = None
    """To the question in dispute."""


class AnswerCase(NamedTuple):
    question: Question
    ruling: Answer | None
    standing: Answer | None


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
    """What a resolved export gives the step; None if it leaves the step out."""
    asked: AnswerCase | None = None
    """Set where an answer is in dispute. For one on the trace, the position is its last step's."""


def open_disputes(
    project: Project, ruled_too: bool = False, on_progress: OnProgress = quiet
) -> list[Dispute]:
    """Traces with something that is left out until someone rules on it come first.

    Gold comes last: everyone labels it, so it has many disputes, and it is not delivered.
    """
    questions, excluded = project.questions(), project.settings.excluded_annotators
    recut = project.query(history.recut_traces)
    numbers = {*project.paged(shortlists.with_differing_labels), *recut}
    numbers.update(project.paged(shortlists.with_differing_notes) if questions else ())
    numbers = numbers.union(project.paged(notes.with_unsure_step)) - project.left_out()
    found: list[tuple[tuple[bool, bool], Dispute]] = []
    for number, record in project.read(sorted(numbers), on_progress):
        steps = resolve_trace(record, excluded).steps
        answers = _standings(record, questions, excluded, steps)
        settled = not any(it.unsettled for it in steps.values())
        settled = settled and all(it.answer is not None for it in answers)
        own: list[Dispute] = [
            (number, span)
            for span, it in steps.items()
            if it.unsettled or (ruled_too if it.ruled else it.disputed)
        ]
        own += (
            AnswerPlace(number, it.span, it.question)
            for it in answers
            if it.answer is None or (ruled_too if it.ruled else it.disputed)
        )
        rank = record.trace.gold, settled
        found += ((rank, it) for it in sorted(own, key=lambda it: (it[1] == WHOLE, it[1])))
    return [place for _, place in sorted(found, key=lambda it: it[0])]


def _standings(
    record: TraceRecord,
    questions: Sequence[Question],
    excluded: Sequence[str],
    steps: Mapping[Span, StepStanding],
) -> list[AnswerStanding]:
    return resolve_answers(record, questions, steps, excluded, {it.name for it in questions})


class Adjudicator:
    """One person ruling on a list of steps. Each ruling is an event, and nothing is replaced."""

    def __init__(
        self, project: Project, lead: str, places: Sequence[Dispute], saver: Saver | None = None
    ) -> None:
        self.places = places
        self._project = project
        self._labeller = Labeller(project, rulings_of(lead), saver)
        self.on_change: Callable[[int, Sheet], None] = lambda number, sheet: None
        """Told each trace on which their rulings have just changed, with those rulings."""

    def case(self, at: int) -> Case:
        place = self.places[at]
        number, span = place[0], place[1]
        record, own = self._project.record(number), self._labeller.sheet(number).work
        record.works[self._labeller.annotator] = own
        excluded = self._project.settings.excluded_annotators
        if isinstance(place, AnswerPlace):
            return self._answer_case(record, span, place.question)
        cuts = (record.trace.steps, *(work.cut or () for work in record.works.values()))
        steps = next(cut for cut in cuts if any(step.span == span for step in cut))
        if steps is record.trace.steps:
            standing = resolve_trace(record, excluded).steps.get(span, StepStanding()).reward
        else:
            standing = resolve(votes(record, excluded).get(span, {}))
        others = sorted(record.works.keys() - {self._labeller.annotator})
        return Case(
            record.trace,
            steps,
            [step.span for step in steps].index(span),
            [it for name in others for it in self._opinions(record, name, span)],
            own.labels.get(span),
            own.notes.get(span, Note()).comment,
            standing,
        )

    def _answer_case(self, record: TraceRecord, span: Span, question: Question) -> Case:
        excluded, steps = self._project.settings.excluded_annotators, record.trace.steps
        labels = resolve_trace(record, excluded).steps
        standings = {it.span: it for it in _standings(record, [question], excluded, labels)}
        standing = standings.get(span) or AnswerStanding(question, span, {}, None)
        own, opinions = record.works[self._labeller.annotator], []
        for name in sorted(record.works.keys() - {self._labeller.annotator}):
            work, answer = (
                record.works[name],
                dict(answers_of(record.sheet(name), question)).get(span),
            )
            if answer is not None:
                note = Note(comment=work.review.comment) if span == WHOLE else work.notes.get(span)
                label, counts = work.labels.get(span), name in standing.votes
                opinions.append(Opinion(name, label, note or Note(), counts, span, answer))
        said = own.review if span == WHOLE else own.notes.get(span, Note())
        position = len(steps) - 1 if span == WHOLE else [it.span for it in steps].index(span)
        asked = AnswerCase(question, question.answer(said), standing.answer)
        return Case(record.trace, steps, position, opinions, None, said.comment, None, asked)

    def _opinions(self, record: TraceRecord, name: str, disputed: Span) -> Iterator[Opinion]:
        sheet = record.sheet(name)
        labels, noted = sheet.work.labels, sheet.work.notes
        unjudged = {it.span for it in sheet.given() if it.basis is not Basis.JUDGED}
        unjudged |= sheet.unsure_spans()
        heard = not is_excluded(name, self._project.settings.excluded_annotators)
        for span in sorted({*labels, *noted}):
            if overlap(span, disputed):
                counts = heard and span not in unjudged
                yield Opinion(name, labels.get(span), noted.get(span) or Note(), counts, span)

    def rule(self, at: int, reward: Reward | None, seconds: float | None = None) -> None:
        """None takes the ruling back."""
        settings = self._project.settings
        if reward not in (None, *settings.rewards):
            raise Refused("This project has no neutral label.")
        label = None
        if reward is not None:
            label = new_label(settings, reward, How.ADJUDICATED, None, seconds)
        self._do(at, Topic.LABEL, label)

    def answer(self, at: int, question: Question, answer: Answer | None) -> None:
        """None takes the ruling back."""
        if answer == () and question.ready_made:
            raise Refused("Choose at least one tag.")
        self._change(at, lambda said: question.answered(said, answer))

    def explain(self, at: int, comment: str) -> None:
        self._change(at, lambda said: replace(said, comment=comment))

    def _change(self, at: int, change: Callable[[Any], Note | Review]) -> None:
        number, span = self.places[at][0], self.places[at][1]
        work = self._labeller.sheet(number).work
        old = work.review if span == WHOLE else work.notes.get(span, Note())
        if (new := change(old)) != old:
            topic = Topic.REVIEW if span == WHOLE else Topic.NOTE
            self._do(at, topic, new if new != type(old)() else None)

    def undo(self) -> int | None:
        """Returns the position of the step that changed."""
        return self._changed(self._labeller.undo())

    def redo(self) -> int | None:
        return self._changed(self._labeller.redo())

    def _do(self, at: int, topic: Topic, value: Label | Note | Review | None) -> None:
        self._record("ruling", at, [Event(topic, self.places[at][1], value)])

    def _record(self, name: str, at: int, events: Sequence[Event]) -> None:
        action = UndoEntry(name, self.places[at][0], at, events)
        self._labeller.do(action)
        self._changed(action)

    def _changed(self, action: UndoEntry | None) -> int | None:
        if action is None:
            return None
        self.on_change(action.trace, self._labeller.sheet(action.trace))
        return action.step
