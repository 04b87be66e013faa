"""The judge working in the background, ahead of the expert."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from steprail.assist.judge import Judge
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.domain.order import row_after
from steprail.domain.words import counted
from steprail.domain.work import Sheet
from steprail.project.prelabel import Found, Prelabeller
from steprail.project.project import Project

_NEAR = 3
"""How many traces past the one on screen get their verdicts before any gets its reasons."""
_BREATH_SECONDS = 0.004
"""Passing over traces that are done must leave the interpreter to the window."""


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
                    self._on_state(ModelState("Model is up to date"))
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
        if self._judge_first([focus.trace], focus):
            return True
        here = self._sheet(focus.trace)
        wanting = self._prelabeller.unexplained(here)
        if focus.step in wanting and not here.label(focus.step):
            self._prelabeller.explain(focus.trace, here, [focus.step])
            return True
        if self._judge_first(islice(self._coming(focus), _NEAR), focus):
            return True
        flagged = [i for i in wanting if (s := here.suggestion(i)) and s.reward is Reward.INCORRECT]
        if coming := [index for index in flagged if index > focus.step]:
            self._prelabeller.explain(focus.trace, here, coming[:1])
            return True
        return self._judge_first(self._coming(focus), focus) or self._explain_first(focus)

    def _judge_first(self, numbers: Iterable[int], focus: Focus) -> bool:
        """Judge the first of these that needs it. A finished trace waits until it is opened."""
        for ahead, number, sheet in self._unchecked(numbers, self._judged):
            wanting = self._prelabeller.unjudged(sheet)
            on_screen = number == focus.trace
            if wanting and (on_screen or not sheet.progress(self._project.settings).finished):
                lead = f"{counted(ahead, 'trace')} ahead"
                self._on_state(
                    ModelState(f"Model is {'judging this trace' if on_screen else lead}")
                )
                self._prelabeller.judge(number, sheet, self._until_needed(number, wanting))
                return True
        return self._moved.is_set()

    def _explain_first(self, focus: Focus) -> bool:
        numbers = chain([focus.trace], self._coming(focus))
        for _, number, sheet in self._unchecked(numbers, self._explained):
            if wanting := self._prelabeller.unexplained(sheet):
                self._explained.discard(number)
                self._on_state(ModelState("Model has judged the queue, and is adding reasons"))
                self._prelabeller.explain(number, sheet, wanting[:1])
                return True
        return self._moved.is_set()

    def _unchecked(
        self, numbers: Iterable[int], checked: set[int]
    ) -> Iterator[tuple[int, int, Sheet]]:
        """Each trace not yet in `checked`, with its position, until the expert moves."""
        for position, number in enumerate(numbers):
            if number not in checked:
                # Marked before it is read, so that a split made meanwhile takes the mark away.
                checked.add(number)
                yield position, number, self._sheet(number)
                if self._moved.wait(_BREATH_SECONDS):
                    return

    def _until_needed(self, number: int, indices: Iterable[int]) -> Iterator[int]:
        """Stops early when the trace on screen wants the model."""
        for index in indices:
            if self._focus.trace not in self._judged:
                self._judged.discard(number)
                return
            yield index

    @staticmethod
    def _coming(focus: Focus) -> Iterator[int]:
        queue = focus.queue
        at = row_after(queue, focus.trace)
        return (queue[i] for i in chain(range(at, len(queue)), range(at)))

    def _sheet(self, number: int) -> Sheet:
        return self._project.dossier(number, self._annotator).sheet(self._annotator)
