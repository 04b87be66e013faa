"""Scoring a person against the answer key, and which of their attempts counts."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from steprail.domain.carrying import carry
from steprail.domain.errors import SteprailError
from steprail.domain.judgement import Basis
from steprail.domain.labels import Reward
from steprail.domain.resolution import resolve_trace
from steprail.domain.trace import Span
from steprail.domain.work import Given, Sheet, TraceRecord

PASS_MARK = 0.8


class Answer(NamedTuple):
    reward: Reward
    author: str
    """The name whose note on the step gives the reasons."""


Key = dict[Span, Answer]


class Score(NamedTuple):
    errors: int = 0
    errors_found: int = 0
    sound: int = 0
    """Steps that the key calls correct or neutral."""
    sound_passed: int = 0

    @property
    def value(self) -> float:
        """The harmonic mean of the two shares, which is 0 for one label on every step."""
        found = self.errors_found / (self.errors or 1)
        passed = self.sound_passed / (self.sound or 1)
        return 2 * found * passed / (found + passed or 1)


class Attempt(NamedTuple):
    """A qualification or practice pack as it came back once."""

    history: str
    """Grows with each event, so that an earlier copy's is the start of a later one's."""
    finished: int
    traces: int
    pass_mark: float
    score: Score

    @property
    def complete(self) -> bool:
        return self.finished == self.traces

    @property
    def passed(self) -> bool:
        return self.complete and round(self.score.value, 9) >= self.pass_mark

    def follows(self, other: "Attempt") -> bool:
        """Whether it is the same file, with more work done in it."""
        return self.history != other.history and self.history.startswith(other.history)


def check_pass_mark(mark: float) -> None:
    if not 0 < mark <= 1:
        raise SteprailError(
            f"The pass mark is a share above 0 and at most 1, such as {PASS_MARK}, not {mark:g}."
        )


def key_of(record: TraceRecord, first_error: bool) -> Key:
    """A gold trace's answers, with the lead's rulings. What a team says of it is no answer."""
    key = {}
    for span, step in resolve_trace(record).steps.items():
        vote, author = step.winner, step.author
        answers = step.ruled or author == record.key_holder
        if vote and author and answers and vote.basis is Basis.JUDGED:
            key[span] = Answer(vote.label.reward, author)
            if first_error and vote.label.reward is Reward.INCORRECT:
                break
    return key


def agrees(answer: Reward, given: Given | None) -> bool:
    """A step that was left out, never on screen or only implied after an error is a miss."""
    if given is None or given.basis is not Basis.JUDGED:
        return False
    return (answer is Reward.INCORRECT) == (given.label.reward is Reward.INCORRECT)


def votes_of(sheet: Sheet) -> dict[Span, Given]:
    """On the project's steps. A skip sets them aside."""
    return {} if sheet.work.review.skipped else carry(sheet, {}).votes


def score(marked: Iterable[tuple[Key, dict[Span, Given]]]) -> Score:
    errors: list[bool] = []
    sound: list[bool] = []
    for key, votes in marked:
        for span, answer in key.items():
            group = errors if answer.reward is Reward.INCORRECT else sound
            group.append(agrees(answer.reward, votes.get(span)))
    return Score(len(errors), sum(errors), len(sound), sum(sound))


def that_counts(attempts: Collection[Attempt]) -> Attempt | None:
    """The first complete attempt, else the furthest. The order of arrival plays no part.

    Copies of a pack that were completed apart are each a first attempt, and the lowest counts.
    """
    complete = [it for it in attempts if it.complete]
    if firsts := [it for it in complete if not any(map(it.follows, complete))]:
        return min(firsts, key=lambda it: (it.passed, it.score.value, it))
    return max(attempts, key=lambda it: (it.finished, -it.traces, it), default=None)
