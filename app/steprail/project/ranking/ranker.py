"""One person ranking: which sets of answers are ready for it, and the action that records it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from steprail.domain.ranking.order import Ranking, answer_id, as_shown, in_sets
from steprail.domain.work import WHOLE, Event, Progress, Sheet, Topic
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.project import Project
from steprail.project.ranking import problems
from steprail.store.queries import queue, rankings


@dataclass
class Sets:
    """The problems that have several answers, and how far one person has come with each."""

    of: dict[int, Sequence[int]] = field(default_factory=dict)
    """By a trace's number, all the traces that are ranked with it."""
    progress: dict[int, Progress] = field(default_factory=dict)
    rankings: dict[int, Ranking | None] = field(default_factory=dict)

    @classmethod
    def read(cls, project: Project, annotator: str) -> "Sets":
        several = problems.with_several_answers(project).values()
        sets = {number: it for found in several for it in in_sets(found) for number in it}
        if not sets:
            return cls()
        progress = dict(project.paged(partial(queue.of, annotator)))
        return cls(sets, progress, dict(project.paged(partial(rankings.of, annotator))))

    def to_grade(self, number: int, passed_over: Collection[int] = ()) -> list[int]:
        found = self.of.get(number, ())
        return [it for it in found if not self._finished(it) and it not in passed_over]

    def graded(self, number: int) -> list[int]:
        """A trace that the person skipped is not theirs to rank."""
        found = self.of.get(number, ())
        return [it for it in found if self._finished(it) and self.progress[it].flag != "skipped"]

    def awaits_ranking(self, number: int, passed_over: Collection[int] = ()) -> bool:
        """Also once it has been ranked, if the problem has since gained an answer."""
        graded = self.graded(number)
        if len(graded) < 2 or self.to_grade(number, passed_over):
            return False
        return not all(map(self.rankings.get, graded))

    def _finished(self, number: int) -> bool:
        return number in self.progress and self.progress[number].finished


class Ranker:
    """One set of answers before a person."""

    def __init__(self, labeller: Labeller, numbers: Sequence[int]) -> None:
        self._labeller = labeller
        self._sheets = {number: labeller.sheet(number) for number in numbers}
        self._ids = {number: answer_id(sheet.trace) for number, sheet in self._sheets.items()}
        self._earlier = [it.work.ranking for it in self._sheets.values() if it.work.ranking]
        seed = labeller.project.settings.seed
        self._shown = as_shown(self._ids.values(), seed, labeller.annotator)
        first = {answer: number for number, answer in reversed(self._ids.items())}
        self.answers: list[tuple[int, Sheet]] = [
            (first[it], self._sheets[first[it]]) for it in self._shown
        ]
        """In the order in which to show them."""

    def places(self) -> list[int | None]:
        """Those of the person's last ranking, for each of the `answers`."""
        last = max(self._earlier, key=lambda it: (it.revision, it.order), default=None)
        return [last.places.get(answer) if last else None for answer in self._shown]

    def rank(self, places: Mapping[int, int]) -> bool:
        """By an answer's position. With none, the ranking is taken back. Says if it changed."""
        by_id = {self._shown[at]: place for at, place in places.items()}
        ranking = Ranking.of(by_id, self._earlier) if by_id else None
        if all(_order(it.work.ranking) == _order(ranking) for it in self._sheets.values()):
            return False
        events = [Event(Topic.RANKING, WHOLE, ranking)]
        *others, last = self._sheets
        on_others = [(number, events) for number in others]
        self._labeller.do(UndoEntry("ranking", last, 0, events, others=on_others))
        return True


def _order(ranking: Ranking | None) -> tuple[tuple[str, ...], ...]:
    return ranking.order if ranking else ()
