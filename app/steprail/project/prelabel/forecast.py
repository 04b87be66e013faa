"""How long pre-labelling will take: the work that is left, at the model's pace on this machine."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from steprail.domain.labels import JudgeSource
from steprail.domain.words import counted, duration
from steprail.domain.work import Sheet
from steprail.project.project import Project
from steprail.store.queries import suggestions
from steprail.store.schema.bulk import in_pages
from steprail.system.atomic import WriteError
from steprail.system.cores import model_threads
from steprail.system.preferences import Preferences

_QUESTION = 40
"""What a step's question costs, in characters of its text."""
_ENOUGH_SECONDS, _REMEMBERED_SECONDS = 3.0, 120.0
_SLOW_SECONDS, _SAVE_SECONDS, _RECOUNT_SECONDS = 0.5, 30, 60
_PAGE = 200


class Task(StrEnum):
    VERDICTS = "verdicts"
    REASONS = "reasons"
    DELIBERATION = "deliberation"


class Load(NamedTuple):
    steps: int = 0
    size: float = 0
    """Verdicts cost by the character that is read, and the other tasks by the step."""


class Forecast:
    def __init__(
        self,
        project: Project,
        quick: JudgeSource,
        reasons: bool,
        deliberate: JudgeSource | None = None,
        cascade: bool = False,
        background: bool = False,
    ) -> None:
        """How many steps a cascade will deliberate on cannot be known, so that is left out."""
        tasks = {Task.VERDICTS: quick, Task.REASONS: quick} if reasons else {Task.VERDICTS: quick}
        if deliberate and not cascade:
            tasks = {Task.DELIBERATION: deliberate}
        self._project, self._tasks, self._cascade = project, tasks, cascade
        self._left = dict.fromkeys(tasks, Load())
        self._stored = Preferences(f"pace on {model_threads(background)} threads")
        self._paces = {task: self._remembered(task) for task in tasks}
        """The seconds that were spent, and the size of what they did."""
        self._saved_at = time.monotonic()
        self._counted = -1, -math.inf
        """The queue's length, and when that was."""
        self._told: list[Task] = []

    def count(self, numbers: Sequence[int], limit: int | None = None, person: str = "") -> None:
        """Of at most `limit` traces that need work, and none that this person has finished."""
        loads = list(islice(self._loads(numbers, person), limit))
        for task in self._tasks:
            own = [it[task] for it in loads]
            self._left[task] = Load(sum(it.steps for it in own), sum(it.size for it in own))

    def follow(self, queue: Sequence[int], person: str) -> None:
        """Counts a queue that is new, though seldom: that reads every trace."""
        now = time.monotonic()
        length, when = self._counted
        if len(queue) != length and now - when > _RECOUNT_SECONDS:
            self._counted = len(queue), now
            self.count(queue, person=person)

    def timed(self, task: Task, sheet: Sheet, indices: Iterable[int]) -> Iterator[int]:
        """Times what the caller does with each step.

        Verdicts come in batches: a slow one, and then several that it has paid for. So the pace
        takes a batch in only when the next begins.
        """
        if task not in self._tasks:
            yield from indices
            return
        characters = len(sheet.trace.problem) + len(sheet.trace.text)
        each = _step_size(task, characters, len(sheet.graded()))
        seconds = size = 0.0
        for index in indices:
            start = time.monotonic()
            yield index
            if (took := time.monotonic() - start) > _SLOW_SECONDS:
                self._learn(task, seconds, size)
                seconds = size = 0
            seconds, size = seconds + took, size + each
            left = self._left[task]
            self._left[task] = Load(max(0, left.steps - 1), max(0, left.size - each))
        self._learn(task, seconds, size)

    def seconds(self, task: Task) -> float | None:
        """None until the pace is known."""
        spent, size = self._paces[task]
        if not self._left[task].steps:
            return 0
        return self._left[task].size * spent / size if spent >= _ENOUGH_SECONDS else None

    def to_go(self, *tasks: Task) -> str:
        """To end a line of progress. For all the tasks, unless some are named."""
        times = [self.seconds(task) for task in tasks or self._tasks]
        if not (known := sum(filter(None, times))):
            return ""
        return f", {'over' if None in times or self._cascade else 'about'} {duration(known)} to go"

    def news(self) -> str:
        """How long the batch will take, each time that the pace of one more task is known."""
        times = {task: self.seconds(task) for task in self._tasks if self._left[task].steps}
        known = {task: seconds for task, seconds in times.items() if seconds}
        if all(task in self._told for task in known):
            return ""
        self._told += known
        steps = counted(max(self._left[task].steps for task in known), "step")
        work = " and ".join(known).capitalize()
        words = f"{work} for {steps} will take about {duration(sum(known.values()))}."
        if self._cascade:
            return f"{words} Deliberation comes on top."
        if known.keys() == {Task.VERDICTS, Task.REASONS}:
            return f"{words} With --no-reasons it would be {duration(known[Task.VERDICTS])}."
        if Task.REASONS in times and Task.REASONS not in known:
            return f"{words} Reasons come on top, and cost far more; --no-reasons leaves them out."
        return words

    def remember(self) -> None:
        """Only so much that the next run's own pace soon counts for more."""
        paces = {}
        for task, (spent, size) in self._paces.items():
            if spent:
                share = min(1, _REMEMBERED_SECONDS / spent)
                paces[self._key(task)] = [spent * share, size * share]
        self._saved_at = time.monotonic()
        with suppress(WriteError):
            self._stored.set(**paces)

    def _loads(self, numbers: Sequence[int], person: str) -> Iterator[dict[Task, Load]]:
        for page in in_pages(numbers, _PAGE):
            found = {
                source: self._project.query(suggestions.coverage, page, source, person)
                for source in set(self._tasks.values())
            }
            for number in page:
                loads = {}
                for task, source in self._tasks.items():
                    trace = found[source].get(number, suggestions.Coverage())
                    done = trace.explained if task is Task.REASONS else trace.judged
                    steps = max(0, trace.steps - done)
                    loads[task] = Load(
                        steps, steps * _step_size(task, trace.characters, trace.steps)
                    )
                if any(it.steps for it in loads.values()):
                    yield loads

    def _learn(self, task: Task, seconds: float, size: float) -> None:
        spent, done = self._paces[task]
        self._paces[task] = spent + seconds, done + size
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.remember()

    def _key(self, task: Task) -> str:
        return " ".join((task, *self._tasks[task]))

    def _remembered(self, task: Task) -> tuple[float, float]:
        match self._stored.get(self._key(task), list[object]()):
            case [float(spent), float(size)] if spent > 0 and size > 0:
                return spent, size
        return 0.0, 0.0


def _step_size(task: Task, characters: int, steps: int) -> float:
    return characters / max(1, steps) + _QUESTION if task is Task.VERDICTS else 1
