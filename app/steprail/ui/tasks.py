"""Short queries that run off the window's thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from steprail.domain.errors import SteprailError

T = TypeVar("T")


class Tasks(QObject):
    """A new task replaces an unfinished one of the same name."""

    failed = Signal(str)
    _finished = Signal(str, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(1, "tasks")
        self._latest: dict[str, Future[Any]] = {}
        self._stopped = False
        self._finished.connect(self._deliver)

    def run(
        self, name: str, work: Callable[[], T], then: Callable[[T], None] | None = None
    ) -> None:
        if self._stopped:
            return
        if earlier := self._latest.pop(name, None):
            earlier.cancel()
        future = self._latest[name] = self._pool.submit(work)
        future.add_done_callback(lambda done: self._finished.emit(name, done, then))

    def stop(self) -> None:
        self._stopped = True
        self._latest.clear()
        self._pool.shutdown(cancel_futures=True)

    def _deliver(self, name: str, future: Future[Any], then: Callable[[Any], None] | None) -> None:
        if self._latest.get(name) is not future:
            return
        del self._latest[name]
        try:
            result = future.result()
        except SteprailError as error:
            self.failed.emit(str(error))
        else:
            if then:
                then(result)
