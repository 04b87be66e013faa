"""Snapshots while the expert works, and taking up what an earlier window could not save."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from steprail.domain.errors import Cancelled, SteprailError
from steprail.domain.words import counted
from steprail.project import erasing, snapshots
from steprail.system.atomic import WriteError
from steprail.ui.service import Service

if TYPE_CHECKING:
    from steprail.ui.workspace import Workspace

_LOOK_SECONDS = 60
"""How often to look whether a snapshot is due."""
_HUSH_SECONDS = 0.3


class CareService(Service):
    _tried = Signal(str)

    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._due, self._traces = 0.0, 0
        self._hush_until = 0.0
        for signal in (self.desk.moving, self.desk.recorded):
            signal.connect(self._hush)
        self._tried.connect(lambda words: work.notify("snapshots", words))
        # Now, before any key: the older actions must come first, and be on screen.
        if snapshots.has_unsaved(self.desk.project):
            self._take_up_unsaved()

    def start(self) -> None:
        if not self._thread:
            self._stopping.clear()
            self._thread = threading.Thread(target=self._run, name="snapshots", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._thread = None

    def _take_up_unsaved(self) -> None:
        from steprail.project.recovery import take_up_unsaved

        waiting = "Labels that an earlier window could not save still wait on this computer."
        try:
            count = take_up_unsaved(self.desk.project)
        except SteprailError as error:
            self.work.notify("unsaved", f"{waiting} {error}")
            return
        if snapshots.has_unsaved(self.desk.project):
            self.work.notify("unsaved", f"{waiting} This file lacks their traces.")
        else:
            self.desk.said.emit(f"Saved {counted(count, 'action')} left by the last window.")

    def _run(self) -> None:
        project, rest = self.desk.project, 0.0
        while not self._stopping.wait(rest):
            try:
                if erasing.is_unfinished(project):  # An earlier one was interrupted.
                    erasing.finish(project)
                traces = project.trace_count()
                # The logbook holds labels but no traces, so new traces cannot wait their turn.
                if traces != self._traces or time.monotonic() >= self._due:
                    seconds = snapshots.take_routine_snapshot(project, self._go_on)
                    self._due, self._traces = time.monotonic() + seconds, traces
                    self._tried.emit("")
            except WriteError as error:
                self._tried.emit(f"No snapshot could be taken, but labels are saved. {error}")
            except SteprailError:
                pass  # Stopped; or the project itself is in trouble, which the saver reports.
            rest = _LOOK_SECONDS

    def _hush(self) -> None:
        self._hush_until = time.monotonic() + _HUSH_SECONDS

    def _go_on(self, _: float) -> None:
        """Called between a snapshot's small steps. After a key, the disk is the label's."""
        if self._stopping.wait(max(0, self._hush_until - time.monotonic())):
            raise Cancelled
