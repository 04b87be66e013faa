"""The judge working in the background, ahead of the expert."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from steprail.assist.judge import Judge
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.domain.work import Sheet
from steprail.project.prelabel import Found, Prelabeller
from steprail.project.project import Project

_NEAR = 3
"""How many traces past the one on screen get their verdicts before any gets its reasons."""


class Focus(NamedTuple):
    queue: Sequence[int]
    trace: int
    step: int


class ModelState(NamedTuple):
    words: str
    running: bool = True
    failed: bool = False


class RunAhead:
    """In order of need: verdicts for the trace on screen, the reason for the step in focus,
    verdicts for the next few traces, reasons for flagged steps, then the rest of the queue.
    """

    def __init__(
        self,
        project: Project,
        annotator: str,
        model: Path,
        focus: Focus,
        on_saved: Callable[[int, Found], None],
        on_state: Callable[[ModelState], None],
    ) -> None:
        self.judge = Judge(model, project.settings, background=True)
        self._project, self._annotator, self._on_state = project, annotator, on_state
        self._prelabeller = Prelabeller(project, self.judge, on_saved)
        self._focus = focus
        self._moved = threading.Event()
        self._stopping = False
        self._judged: set[int] = set()
        self._explained: set[int] = set()
        self._thread = threading.Thread(target=self._run, name="judge", daemon=True)
        self._thread.start()

    def follow(self, focus: Focus, recut: bool = False) -> None:
        if recut:
            self._judged.discard(focus.trace)
            self._explained.discard(focus.trace)
        if recut or focus[1:] != self._focus[1:] or focus.queue is not self._focus.queue:
            self._focus = focus
            self._moved.set()

    def stop(self) -> None:
        """Cancels at once. What has been judged is saved."""
        self._stopping = True
        self._moved.set()
        self.judge.worker.kill()
        self._thread.join()

    def _run(self) -> None:
        try:
            self._on_state(ModelState("Loading the model…"))
            self.judge.load()
            while not self._stopping:
                self._moved.clear()
                if not self._work(self._focus):
                    self._on_state(ModelState("Model has judged the whole queue"))
                    self._moved.wait()
        except SteprailError as error:
            if not self._stopping:
                self._on_state(ModelState(str(error), running=False, failed=True))
        finally:
            self.judge.worker.close()

    def _work(self, focus: Focus) -> bool:
        """Do the most urgent piece of work; False if there is none."""
        if not focus.trace:
            return False
        if focus.trace not in self._judged:
            self._on_state(ModelState("Model is judging this trace"))
            return self._judge(focus.trace, focus)
        here = self._sheet(focus.trace)
        wanting = self._prelabeller.unexplained(here)
        if focus.step in wanting and not here.label(focus.step):
            self._prelabeller.explain(focus.trace, here, [focus.step])
            return True
        if self._judge_next(islice(self._coming(focus), _NEAR), focus):
            return True
        flagged = [i for i in wanting if (s := here.suggestion(i)) and s.reward is Reward.INCORRECT]
        if coming := [index for index in flagged if index > focus.step]:
            self._prelabeller.explain(focus.trace, here, coming[:1])
            return True
        if self._judge_next(self._coming(focus), focus):
            return True
        for number in chain([focus.trace], self._coming(focus)):
            if number not in self._explained:
                self._on_state(ModelState("Model has judged the queue, and is adding reasons"))
                sheet = self._sheet(number)
                wanting = self._prelabeller.unexplained(sheet)
                self._prelabeller.explain(number, sheet, wanting[:1])
                self._explained.update([] if wanting else [number])
                return True
        return False

    def _judge_next(self, numbers: Iterable[int], focus: Focus) -> bool:
        for ahead, number in enumerate(numbers):
            if number not in self._judged:
                self._on_state(ModelState(f"Model is {ahead:,} trace{'s' * (ahead != 1)} ahead"))
                return self._judge(number, focus)
        return False

    def _judge(self, number: int, focus: Focus) -> bool:
        sheet = self._sheet(number)
        finished = number != focus.trace and sheet.progress(self._project.settings).finished
        # Marked first, so that a split made meanwhile can take the mark away again.
        self._judged.add(number)

        def until_needed_elsewhere() -> Iterator[int]:
            for index in () if finished else self._prelabeller.unjudged(sheet):
                if self._focus.trace not in self._judged:
                    self._judged.discard(number)
                    return
                yield index

        self._prelabeller.judge(number, sheet, until_needed_elsewhere())
        return True

    @staticmethod
    def _coming(focus: Focus) -> Iterator[int]:
        queue = focus.queue
        at = bisect_left(queue, focus.trace + 1)
        return (queue[i] for i in chain(range(at, len(queue)), range(at)))

    def _sheet(self, number: int) -> Sheet:
        return self._project.dossier(number, self._annotator).sheet(self._annotator)
