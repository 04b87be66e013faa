"""The window's side of `system.jobs`: what a job tells arrives on the window's thread."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from steprail.system.jobs import Job, Runner

T = TypeVar("T")
_Task = tuple[Callable[[], Any], Callable[[Any], object] | None]


class Background(QObject):
    """The jobs of one project or dialog, and its short tasks."""

    failed = Signal(str)
    """A task did."""
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.runner = Runner(self._posted.emit)
        self._stopped = False
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._tasks = _Tasks(self.runner, self._report)

    @property
    def idle(self) -> bool:
        """Whether every task has been answered."""
        return not self._tasks.latest

    def run(
        self, name: str, work: Callable[[], T], then: Callable[[T], object] | None = None
    ) -> None:
        """A task replaces an unfinished one of the same name."""
        self._tasks.add(name, (work, then))

    def stop(self) -> None:
        self._stopped = True
        self.runner.stop()

    def _report(self, trouble: str) -> None:
        if trouble:
            self.failed.emit(trouble)

    def _deliver(self, act: Callable[[], object]) -> None:
        if not self._stopped:
            act()


class _Tasks(Job):
    retry_seconds = 0

    def __init__(self, runner: Runner, on_trouble: Callable[[str], object]) -> None:
        super().__init__(runner, on_trouble)
        self.latest: dict[str, _Task] = {}
        self._waiting: dict[str, _Task] = {}
        self._lock = threading.Lock()
        self.start()

    def add(self, name: str, task: _Task) -> None:
        with self._lock:
            self._waiting.pop(name, None)
            self._waiting[name] = self.latest[name] = task
        self.wake()

    def step(self) -> float | None:
        with self._lock:
            if (name := next(iter(self._waiting), None)) is None:
                return None
            task = self._waiting.pop(name)
        work, then = task
        try:
            self.tell(self._answer, name, task, then, work())
        except BaseException:
            self.tell(self._answer, name, task, None, None)
            raise
        return 0

    def _answer(
        self, name: str, task: _Task, then: Callable[[Any], object] | None, result: Any
    ) -> None:
        if self.latest.get(name) is task:
            del self.latest[name]
            if then:
                then(result)
