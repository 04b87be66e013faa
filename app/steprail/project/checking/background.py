"""The checker and the rules working in the background, ahead of the expert."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from steprail.domain.proofs import Proofs
from steprail.domain.trace import Cut
from steprail.domain.work import TraceRecord
from steprail.project.checking import check_project
from steprail.project.project import Project
from steprail.project.team import packs
from steprail.store.queries import records
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Job, Runner

_PAGE = 10
_BREATH_SECONDS = 0.15
"""Between pages, so that the file and the interpreter are mostly the window's."""
_QUIET_SECONDS = 0.5


class CheckerFocus(NamedTuple):
    trace: int = 0
    cut: Cut = ()
    """The steps on screen, which may not be saved yet."""
    coming: Sequence[int] = ()


class CheckerJob(Job):
    """The trace on screen, then those that come next, then the rest of the project, once."""

    def __init__(
        self,
        runner: Runner,
        project: Project,
        on_proved: Callable[[int, Sequence[Cut], Proofs], None],
        on_trouble: Callable[[str], None],
    ) -> None:
        super().__init__(runner, on_trouble)
        self._project, self._on_proved = project, on_proved
        self._place = self._served = CheckerFocus()
        self._sweep_from = 0.0
        self._done: set[int] = set()
        self._rescored: deque[int] = deque()
        self.start()

    def follow(self, place: CheckerFocus) -> None:
        self._place = place
        self.wake()

    def revisit(self, number: int) -> None:
        """A model has scored steps of this trace, and its mark may have to follow."""
        self._rescored.append(number)
        self.wake()

    def give_way(self) -> None:
        """The expert is pressing keys, and the rest of the project can wait."""
        self._sweep_from = time.monotonic() + _QUIET_SECONDS

    def open_helper(self) -> HelperProcess:
        factory = "steprail.project.checking.reference_judge:CheckerWithReference"
        rules, in_pack = self._project.settings.rules, bool(packs.owner(self._project))
        return HelperProcess("checker's process", factory, rules, in_pack, background=True)

    def step(self) -> float | None:
        place = self._place
        if place.trace and place[:2] != self._served[:2]:
            self._prove([place.trace])
            self._served = place
        elif coming := [it for it in place.coming if it not in self._done]:
            self._prove(coming)
        elif self._rescored:
            self._move_marks()
        elif time.monotonic() >= self._sweep_from:
            last = check_project.checked_through(self._project)
            if last >= self._project.trace_count():
                return None
            self._prove(range(last + 1, last + 1 + _PAGE), sweeping=True)
        return _BREATH_SECONDS

    def _move_marks(self) -> None:
        numbers: set[int] = set()
        while self._rescored and len(numbers) < _PAGE:
            numbers.add(self._rescored.popleft())
        page = self._project.query(records.load, numbers)
        if movable := [number for number, it in page.items() if _mark_may_move(it)]:
            self._prove(movable)

    def _prove(self, numbers: Sequence[int], sweeping: bool = False) -> None:
        place = self._place
        with self._project.db.read() as connection:
            page = records.load(connection, numbers)
        cuts = {
            number: [it.trace.steps, *check_project.own_cuts(it)] for number, it in page.items()
        }
        if place.trace in cuts:
            cuts[place.trace].append(place.cut)
        asked = [(it.trace, cuts[number], check_project.heard(it)) for number, it in page.items()]
        found = dict(zip(page, self.call("check_each", asked), strict=True))
        check_project.save(self._project, page, found, through=max(page) if sweeping else 0)
        if not sweeping:
            self._done.update(numbers)
        for number, proved in found.items():
            self.tell(self._on_proved, number, cuts[number], proved)


def _mark_may_move(record: TraceRecord) -> bool:
    """Not while a model is part of the way through the trace, which saves twice a second."""
    graded = [step.span for step in record.trace.steps if step.graded]
    return all(span in record.suggestions for span in graded) and check_project.has_mark(record)
