"""Long work behind a progress dialog that can cancel it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialogButtonBox, QProgressBar, QWidget

from steprail.domain.errors import Cancelled
from steprail.project.project import OnProgress
from steprail.system.worker import Worker
from steprail.ui.dialogs.base import Dialog
from steprail.ui.text import label

T = TypeVar("T")
_WITHOUT_A_DIALOG_SECONDS = 0.1


class ProgressDialog(Dialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent, title)
        self.setMinimumWidth(420)
        self._bar, self._words = QProgressBar(textVisible=False), label(name="muted")
        self._told, self._cancelled = (0.0, ""), False
        self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        for widget in (label(title, "heading"), self._bar, self._words, self.buttons):
            self.body.addWidget(widget)

    def tell(self, fraction: float, words: str) -> None:
        """Called from the working thread."""
        if self._cancelled:
            raise Cancelled
        self._told = fraction, words

    def reject(self) -> None:
        """It stays up until the work has really stopped."""
        self._cancelled = True

    def watch(self, future: Future[Any]) -> None:
        def look() -> None:
            fraction, words = self._told
            self._bar.setRange(0, 1000 if fraction else 0)
            self._bar.setValue(int(fraction * 1000))
            self._words.setText("Cancelling…" if self._cancelled else words)
            if future.done():
                timer.stop()
                self.accept()

        timer = QTimer(self, interval=50)
        timer.timeout.connect(look)
        timer.start()
        self.ask()


def with_progress(parent: QWidget, title: str, work: Callable[[OnProgress], T]) -> T | None:
    """The work's result, or None if it was cancelled."""
    dialog = ProgressDialog(parent, title)
    with ThreadPoolExecutor(1, "progress") as pool:
        future = pool.submit(work, dialog.tell)
        if wait([future], _WITHOUT_A_DIALOG_SECONDS).done:
            dialog.deleteLater()
        else:
            dialog.watch(future)
    try:
        return future.result()
    except Cancelled:
        return None


def in_process(
    parent: QWidget, title: str, factory: str, *args: Any, name: str = "download"
) -> Any:
    """For work that reports no progress, and can be cancelled only by ending its process."""

    def work(tell: OnProgress) -> Any:
        with closing(Worker(name, factory, *args)) as worker, ThreadPoolExecutor(1) as pool:
            future = pool.submit(worker.call, "run")
            try:
                while not wait([future], 0.1).done:
                    tell(0, "")
            finally:
                worker.kill()
            return future.result()

    return with_progress(parent, title, work)
