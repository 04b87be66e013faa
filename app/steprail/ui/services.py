"""The model and the sync, running in the background while the expert works."""

import threading
import time
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.ahead import Focus, ModelState, RunAhead
from steprail.system.worker import Worker, WorkerDied
from steprail.ui.desk import Desk

_SYNC_PAUSE_SECONDS = 1.0
_SYNC_RETRY_SECONDS = 5.0


class ModelService(QObject):
    changed = Signal()
    _saved = Signal(int, object)
    _reported = Signal(object, object)

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.state = ModelState("", running=False)
        self.run: RunAhead | None = None
        self.model: Path | None = None
        self.whole_queue = True
        self._desk = desk
        self._only: list[int] = []
        self._token = object()
        self._cut_unsaved = False
        self._saved.connect(desk.take_suggestions)
        self._reported.connect(self._report)
        desk.changed.connect(self._follow)
        desk.queue_changed.connect(self._follow)
        desk.trace_opened.connect(self._opened)
        desk.save_changed.connect(self._check_saved_cut)

    def start(self, model: Path, whole_queue: bool = True) -> None:
        """Judge the whole queue, or only the trace on screen."""
        self._only = [self._desk.number]
        if self.run and self.state.running and model == self.model:
            self.whole_queue = self.whole_queue or whole_queue
            self._follow()
            return
        self.stop()
        self.model, self.whole_queue = model, whole_queue
        token = self._token = object()
        desk = self._desk
        try:
            self.run = RunAhead(
                *(desk.project, desk.labeller.annotator, model, self._focus()),
                on_saved=self._saved.emit,
                on_state=lambda state: self._reported.emit(token, state),
            )
            self._report(token, ModelState("Loading the model…"))
        except SteprailError as error:
            self._report(token, ModelState(str(error), running=False, failed=True))

    def stop(self) -> None:
        self._token = object()  # Whatever the old run still reports is out of date.
        if self.run:
            self.run.stop()
            self.run = None
            self._report(self._token, ModelState("Model is paused", running=False))

    def _focus(self) -> Focus:
        desk = self._desk
        if self.whole_queue:
            return Focus(desk.queue, desk.number, desk.index)
        return Focus(self._only, self._only[0], desk.index if desk.number in self._only else 0)

    def _follow(self) -> None:
        if self.run:
            self.run.follow(self._focus())

    def _check_saved_cut(self) -> None:
        """The judge reads steps from the file, so it sees a split only once that is saved."""
        if self._cut_unsaved and not self._desk.saver.pending:
            self._opened()

    def _opened(self) -> None:
        self._cut_unsaved = bool(self._desk.saver.pending)
        if self.run:
            self.run.follow(self._focus(), recut=True)

    def _report(self, token: object, state: ModelState) -> None:
        if token is self._token and state != self.state:
            self.state = state
            self.changed.emit()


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
        self._closing = False
        self._worker: Worker | None = None
        self._thread = threading.Thread(target=self._run, name="sync", daemon=True)
        self._thread.start()

    @property
    def current(self) -> bool:
        return self._written == self._wanted

    def set_folder(self, folder: str) -> None:
        self._project.local.set(sync_folder=folder)
        self.folder, self.error = folder, ""
        self.touch()

    def touch(self) -> None:
        with self._state:
            self._wanted += 1
            self._state.notify()
        self.changed.emit()

    def close(self) -> None:
        with self._state:
            self._closing = True
            self._state.notify()
        self._thread.join()

    def _run(self) -> None:
        pause, last = _SYNC_PAUSE_SECONDS, False
        while not last:
            with self._state:
                self._state.wait_for(lambda: self._closing or (self.folder and not self.current))
                self._state.wait_for(lambda: self._closing, pause)
                wanted, last = self._wanted, self._closing
            if self.folder and not self.current:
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
