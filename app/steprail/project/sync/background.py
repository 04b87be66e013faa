"""Keeping the sync folder up to date while the expert works."""

import time
from collections.abc import Callable

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Job, Runner

_SYNC_PAUSE_SECONDS = 1.0
_SYNC_RETRY_SECONDS = 5.0
_CLOSING_SECONDS, _TRACES_A_SECOND = 60.0, 100
"""Far more than a sync needs: a network drive that has gone may never answer."""


class SyncJob(Job):
    """Brings the sync folder up to date a moment after each save, and once more on closing."""

    retry_seconds = 0

    def __init__(self, runner: Runner, project: Project, on_change: Callable[[], None]) -> None:
        super().__init__(runner)
        self.folder = project.local.get("sync_folder", "")
        self.error = ""
        self._project, self._on_change = project, on_change
        self._wanted, self._written = 1, 0
        self._pause = _SYNC_PAUSE_SECONDS
        self._due: float | None = None
        self._closing = False
        self._saving = False
        """Until word of the save arrives, which is a moment after the save itself."""
        self.start()

    @property
    def current(self) -> bool:
        return self._written == self._wanted and not self._saving

    def set_folder(self, folder: str) -> None:
        self._project.local.set(sync_folder=folder)
        self.folder, self.error = folder, ""
        self.touch()

    def touch(self) -> None:
        self._wanted += 1
        self.wake()
        self._on_change()

    def follow_saver(self, saving: bool) -> None:
        self._saving = saving
        if not saving:
            self.touch()

    def close(self) -> None:
        """The last sync. If it fails, `error` says why."""
        if self._saving:  # That word will not arrive now.
            self.follow_saver(saving=False)
        self._closing = True
        self.wake()
        try:
            traces = self._project.trace_count() if self.folder else 0
        except SteprailError:
            traces = 0
        if not self.join(_CLOSING_SECONDS + traces / _TRACES_A_SECOND):
            self.cancel()
            self.error = f"{self.folder} does not answer."

    def open_helper(self) -> HelperProcess:
        path = str(self._project.path.resolve())
        return HelperProcess("sync", "steprail.project.sync.folder:Syncer", path, background=True)

    def step(self) -> float | None:
        last, began = self._closing, time.monotonic()
        wanted = self._wanted
        if last:
            self.finish()
        if not self.folder or wanted == self._written:
            return None
        self._due = self._due or began + self._pause
        if began < self._due and not last:
            return self._due - began
        self._due = None
        self._project.local.settle()  # The helper reads there what may be synced.
        self.call("run", self.folder)
        self._written, self.error = wanted, ""
        # A large project must not keep a core busy all day.
        self._pause = max(_SYNC_PAUSE_SECONDS, 2 * (time.monotonic() - began))
        self.tell(self._on_change)
        return 0

    def troubled(self, words: str) -> None:
        if words:
            self.error, self._pause = words, _SYNC_RETRY_SECONDS
            self.tell(self._on_change)
