"""A model's download or conversion, in a strip above the panes. Labelling goes on beneath it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from steprail.domain.errors import SteprailError
from steprail.domain.progress import OnProgress
from steprail.system.jobs import Errand
from steprail.ui.widgets.layouts import hbox, push_button
from steprail.ui.widgets.plain_text import label


class ModelDownload(QFrame):
    def __init__(
        self, title: str, work: Callable[[OnProgress], Any], then: Callable[[Any], object]
    ) -> None:
        """`then` takes what the work returns."""
        super().__init__()
        self.setObjectName("problem")
        self._title, self._then = title, then
        self.words = label(title, wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setObjectName("share")
        self._bar.setFixedWidth(240)
        self.button = push_button("Stop", self.dismiss, takes_keyboard=False)
        layout = hbox((self.words, 1), self._bar, self.button, on=self, margins=(14, 6, 14, 6))
        layout.setSpacing(14)
        self._download = download = Errand(work)
        self.destroyed.connect(lambda: download.cancel())
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def dismiss(self) -> None:
        """What has arrived is kept for the next try."""
        self._download.cancel()
        self._timer.stop()
        self.hide()
        self.deleteLater()

    def _look(self) -> None:
        fraction, words = self._download.progress
        self._bar.setValue(int(fraction * 100))
        self.words.setText(f"{self._title}: {words}".removesuffix(": "))
        if not self._download.join(0):
            return
        self._timer.stop()
        self._bar.hide()
        self.button.setText("Close")
        try:
            result = self._download.result()
        except (SteprailError, OSError) as error:
            self.words.setText(str(error))
        else:
            self.dismiss()
            self._then(result)
