"""Reading the project on the window's thread, without ever waiting for the file."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.store.file.connecting import Busy

T = TypeVar("T")
RETRY_MS = 5
_GIVE_UP_SECONDS = 10


class PatientReads(QObject):
    """A read that meets a commit is tried again until it works. Keys wait their turn meanwhile."""

    put_off = Signal()
    done = Signal()
    failed = Signal(str)

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self._project = project
        self._wanted: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._since = 0.0
        self._timer = QTimer(self, singleShot=True, interval=RETRY_MS)
        self._timer.timeout.connect(self._try_again)

    @property
    def waiting(self) -> bool:
        return bool(self._wanted)

    def when_free(self, read: Callable[[], T], then: Callable[[T], object]) -> None:
        """Nearly always at once. It takes the place of a read that still waits."""
        self._since = time.monotonic()
        if not self._try(read, then):
            self.put_off.emit()

    def drop(self) -> None:
        self._wanted = None

    def _try(self, read: Callable[[], T], then: Callable[[T], object]) -> bool:
        self._wanted = None
        try:
            with self._project.db.without_waiting():
                found = read()
        except Busy:
            self._wanted = read, then
            self._timer.start()
            return False
        then(found)
        return True

    def _try_again(self) -> None:
        try:
            if self._wanted and time.monotonic() - self._since > _GIVE_UP_SECONDS:
                self.drop()
                raise SteprailError(f"{self._project.path}: the file does not answer.")
            if not self._wanted or self._try(*self._wanted):
                self.done.emit()
        except SteprailError as error:
            self.failed.emit(str(error))
