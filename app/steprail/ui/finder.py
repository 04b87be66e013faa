"""Opening the file that was double-clicked."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent

from steprail.project.project import SUFFIX
from steprail.ui.files.file_actions import take_files
from steprail.ui.window import Window


def open_soon(window: Window, path: Path) -> None:
    opening = (
        partial(window.open, path) if path.suffix == SUFFIX else partial(take_files, window, [path])
    )
    QTimer.singleShot(0, window, partial(window.attempt, opening))


class Finder(QObject):
    """macOS hands the file over as an event, where other systems give an argument."""

    def __init__(self, app: QCoreApplication, window: Window) -> None:
        super().__init__(window)
        self._window = window
        app.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return False
        open_soon(self._window, Path(event.file()))
        return True
