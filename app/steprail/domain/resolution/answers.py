"""One answer to each question out of several people's, as for labels: ruling, gold, then votes."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from steprail.domain.labels import Answer, Reward
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.questions import STEP, Form, Question
from steprail.domain.resolution import StepStanding, most_chosen
from steprail.domain.trace import Span, overlap
from steprail.domain.work import WHOLE, Sheet, TraceRecord

BETWEEN_TEXTS = "\n\n"


class AnswerStanding(NamedTuple):
    """Where one question stands, on one of the project's steps or on the trace."""

    question: Question
    span: Span
    votes: dict[str, Answer]
    """Those that count, and rulings."""
    answer: Answer | None
    """None until someone rules on it."""

    @property
    def ruled(self) -> bool:
        return any(map(holds_rulings, self.votes))

    @property
    def disputed(self) -> bool:
        """People differ, whether or not there has been a ruling since. Texts are all kept."""
        given = (it for name, it in self.votes.items() if not holds_rulings(name))
        own = {frozenset(choices_in(it)) for it in given}
        return len(own) > 1 and self.question.form is not Form.TEXT


def resolve_answers(
    record: TraceRecord,
    questions: Sequence[Question],
    steps: Mapping[Span, StepStanding],
    without: Collection[str] = (),
    in_turn: Collection[str] = (),
) -> list[AnswerStanding]:
    """In the order of the steps, and then the trace's. `steps` are the resolved labels.

    Tags and severity that nobody is asked for `in_turn` never wait for a ruling: in a tie, those of
    the winning label's author hold.
    """
    sheets = {
        name: record.sheet(name)
        for name, work in sorted(record.works.items())
        if not is_excluded(name, without) and (not work.review.skipped or name in record.released)
    }
    found = []
    for question in questions:
        for span, votes in _votes(question, sheets).items():
            label = steps.get(span) or StepStanding()
            if span != WHOLE and (question.when.incorrect or question.ready_made):
                votes = _behind_the_label(question, votes, label)
            if not votes:
                continue
            rulings = [it for name, it in votes.items() if holds_rulings(name)]
            key = [it for name, it in votes.items() if name == record.key_holder]
            answer = combined(question, rulings or key or list(votes.values()))
            if answer is None and question.ready_made and question.name not in in_turn:
                answer = (
                    None if span == WHOLE else votes.get(label.author or "", min(votes.items())[1])
                )
            found.append(AnswerStanding(question, span, votes, answer))
    return sorted(found, key=lambda it: (it.span == WHOLE, it.span))


def combined(question: Question, given: Sequence[Answer]) -> Answer | None:
    """None for a tie: of two choices, on any one of several, or between two points of a scale."""
    if len(set(given)) == 1:
        return given[0]
    if question.form is Form.TEXT:
        return BETWEEN_TEXTS.join(sorted(set(map(str, given))))
    if question.form is Form.SCALE:
        middle = median(it for it in given if isinstance(it, int))
        return int(middle) if middle == int(middle) else None
    if question.form is Form.SEVERAL:
        counts = Counter(choice for it in given for choice in choices_in(it))
        if any(2 * count == len(given) for count in counts.values()):
            return None
        return tuple(sorted(choice for choice, count in counts.items() if 2 * count > len(given)))
    return most_chosen(given)


def choices_in(answer: Answer) -> tuple[str, ...]:
    return answer if isinstance(answer, tuple) else (str(answer),)


def _behind_the_label(
    question: Question, votes: Mapping[str, Answer], label: StepStanding
) -> dict[str, Answer]:
    """What describes a fault counts only from those whose label won, and only if one has."""
    if label.unsettled or (question.when.incorrect and label.reward is not Reward.INCORRECT):
        return {}
    winners = {name for name, it in label.votes.items() if it.label.reward is label.reward}
    return {name: it for name, it in votes.items() if name in winners or holds_rulings(name)}


def _votes(question: Question, sheets: Mapping[str, Sheet]) -> dict[Span, dict[str, Answer]]:
    found: dict[Span, dict[str, Answer]] = {}
    for name, sheet in sheets.items():
        for span, answer in answers_of(sheet, question):
            found.setdefault(span, {})[name] = answer
    return found


def answers_of(sheet: Sheet, question: Question) -> Iterator[tuple[Span, Answer]]:
    """One person's, carried onto the project's steps. An unsure step has none."""
    if question.on != STEP:
        if (answer := question.answer(sheet.work.review)) is not None:
            yield WHOLE, answer
        return
    notes = ((span, it) for span, it in sheet.work.notes.items() if not it.unsure)
    given = {span: it for span, note in notes if (it := question.answer(note)) is not None}
    if not given:
        return
    own = [step.span for step in sheet.steps if step.span in given] if sheet.work.cut else []
    for step in (it for it in sheet.trace.steps if it.graded):
        if not sheet.work.cut:
            answer = given.get(step.span)
        else:
            answer = _of_parts(question, [given[span] for span in own if overlap(span, step)])
        if answer is not None:
            yield step.span, answer


def _of_parts(question: Question, parts: Sequence[Answer]) -> Answer | None:
    """A step that the person split has all its parts' choices or texts, or what they share."""
    if len(set(parts)) < 2:
        return next(iter(parts), None)
    if question.form is Form.SEVERAL:
        return tuple(dict.fromkeys(choice for it in parts for choice in choices_in(it)))
    if question.form is Form.TEXT:
        return BETWEEN_TEXTS.join(map(str, parts))
    if question.name == "severity":
        return max(parts, key=lambda it: it in question.choices and question.choices.index(str(it)))
    return None
