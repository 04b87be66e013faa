"""What the window does with an error that nothing expected."""

import os
import sys
import threading
import traceback
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox

from steprail.domain.errors import SteprailError
from steprail.system import support_log
from steprail.ui.window import Window

_WORDS = (
    "Steprail met an error that it did not expect. Your labels are not affected, and you can go "
    "on.\n\nIf it keeps happening, Help > Check this computer saves a report for support. "
    "The report holds no trace text."
)


class ErrorDialog(QObject):
    """One dialog for each place in the code, since a failing repaint fails again at once."""

    _caught = Signal(str, str)

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._seen: set[str] = set()
        self._box: QMessageBox | None = None
        self._caught.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self._catch
        threading.excepthook = lambda it: self._catch(it.exc_type, it.exc_value, it.exc_traceback)

    def _catch(
        self, kind: type[BaseException], error: BaseException | None, stack: TracebackType | None
    ) -> None:
        if error is None or isinstance(error, SystemExit):
            return
        if os.environ.get("STEPRAIL_DEBUG"):
            sys.__excepthook__(kind, error, stack)
        if (where := support_log.describe(error)) not in self._seen:
            self._seen.add(where)
            support_log.record(error)
            self._caught.emit(str(error) if isinstance(error, SteprailError) else "", where)
        # A failed repaint's frames hold its QPainter, and Qt crashes if that outlives the repaint.
        for cause in support_log.causes(error):
            traceback.clear_frames(cause.__traceback__)

    def _show(self, words: str, where: str) -> None:
        if words and self._window.opened:
            self._window.state.said.emit(words)
        elif not (self._box and self._box.isVisible()):
            self._box = box = self._box or QMessageBox(self._window)
            # It never takes the keyboard: a labelling key that is on its way must not be lost.
            box.setWindowModality(Qt.WindowModality.NonModal)
            box.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setWindowTitle("Unexpected error")
            box.setText(words or _WORDS)
            box.setDetailedText(where)
            box.setStandardButtons(QMessageBox.StandardButton.Ok)
            box.show()
