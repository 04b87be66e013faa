"""Looking after an open project: snapshots, labels that it lacks, and an interrupted erasure."""

import time
from collections.abc import Callable

from steprail.domain.errors import Cancelled, SteprailError
from steprail.project.batches import erasing
from steprail.project.project import Project
from steprail.project.recovery import putting_back, snapshots
from steprail.project.recovery.putting_back import Waiting
from steprail.system.atomic import WriteError
from steprail.system.jobs import Job, Runner

_LOOK_SECONDS = 60
"""How often to look whether a snapshot is due."""
_QUIET_SECONDS = 0.3


class Upkeep(Job):
    retry_seconds = _LOOK_SECONDS

    def __init__(
        self,
        runner: Runner,
        project: Project,
        on_waiting: Callable[[Waiting, Waiting | None], None],
        on_trouble: Callable[[str], None],
    ) -> None:
        """`on_waiting` is told once what waits for the project, at its path and at another."""
        super().__init__(runner, on_trouble)
        self._project, self._on_waiting = project, on_waiting
        self._due, self._traces, self._quiet_until = 0.0, 0, 0.0
        self._looked = False
        self.start()

    def give_way(self) -> None:
        """After a key, the disk is the label's."""
        self._quiet_until = time.monotonic() + _QUIET_SECONDS

    def step(self) -> float:
        try:
            self._look_after(self._project)
        except (WriteError, Cancelled):
            raise
        except SteprailError:
            pass  # The project itself is in trouble, which the saver reports.
        return _LOOK_SECONDS

    def _look_after(self, project: Project) -> None:
        if erasing.is_unfinished(project):
            erasing.finish(project)
        if not self._looked:
            here = putting_back.waiting_here(project)
            self.tell(self._on_waiting, here, putting_back.waiting_elsewhere(project))
            self._looked = True
        traces = project.trace_count()
        # The logbook holds labels but no traces, so new traces cannot wait their turn.
        if traces != self._traces or time.monotonic() >= self._due:
            seconds = snapshots.take_routine_snapshot(project, self._between_steps)
            self._due, self._traces = time.monotonic() + seconds, traces

    def _between_steps(self, _: float) -> None:
        self.rest(self._quiet_until - time.monotonic())
