"""Keeping the sync folder up to date while the expert works."""

import threading
import time

from PySide6.QtCore import QObject, Signal

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.system.worker import Worker, WorkerDied

_SYNC_PAUSE_SECONDS = 1.0
_SYNC_RETRY_SECONDS = 5.0
_CLOSING_SECONDS, _TRACES_A_SECOND = 60.0, 100
"""Far more than a sync needs: a network drive that has gone may never answer."""


class SyncService(QObject):
    """Rewrites the sync folder a moment after each save, and once more on closing."""

    changed = Signal()

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.folder = project.local.get("sync_folder", "")
        self.error = ""
        self._project = project
        self._wanted, self._written = 1, 0
        self._state = threading.Condition()
        self._closing = self._abandoned = False
        self._saving = False
        """Until word of the save arrives, which is a moment after the save itself."""
        self._worker: Worker | None = None
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()

    @property
    def current(self) -> bool:
        return not (self._behind or self._saving)

    @property
    def _behind(self) -> bool:
        return self._written != self._wanted

    def set_folder(self, folder: str) -> None:
        self._project.local.set(sync_folder=folder)
        self.folder, self.error = folder, ""
        self.touch()

    def touch(self) -> None:
        with self._state:
            self._wanted += 1
            self._state.notify()
        self.changed.emit()

    def follow_saver(self, saving: bool) -> None:
        self._saving = saving
        if not saving:
            self.touch()

    def close(self) -> None:
        if self._saving:  # That word will not arrive now.
            self.follow_saver(saving=False)
        with self._state:
            self._closing = True
            self._state.notify()
        self._thread.join(_CLOSING_SECONDS + self._traces() / _TRACES_A_SECOND)
        if self._thread.is_alive():
            self._abandoned = True
            if worker := self._worker:
                worker.kill()
            self._thread.join(_SYNC_RETRY_SECONDS)
            self.error = f"{self.folder} does not answer."

    def _traces(self) -> int:
        try:
            return self._project.trace_count()
        except SteprailError:
            return 0

    def _run(self) -> None:
        pause, last = _SYNC_PAUSE_SECONDS, False
        while not last:
            with self._state:
                self._state.wait_for(lambda: self._closing or (self.folder and self._behind))
                self._state.wait_for(lambda: self._closing, pause)
                wanted, last = self._wanted, self._closing
            if self.folder and self._behind and not self._abandoned:
                began = time.monotonic()
                self._write(wanted)
                # A large project must not keep a core busy all day.
                rest = _SYNC_RETRY_SECONDS if self.error else _SYNC_PAUSE_SECONDS
                pause = max(rest, 2 * (time.monotonic() - began))
                self.changed.emit()
        if self._worker:
            self._worker.close()

    def _write(self, wanted: int) -> None:
        path = str(self._project.path.resolve())
        self._worker = self._worker or Worker(
            "sync", "steprail.project.syncing:Syncer", path, background=True
        )
        try:
            self._worker.call("run", self.folder)
            self._written, self.error = wanted, ""
        except SteprailError as error:
            self.error = str(error)
            if isinstance(error, WorkerDied):
                self._worker.close()
                self._worker = None
