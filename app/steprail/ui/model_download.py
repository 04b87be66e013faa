"""A model's download, in a strip above the panes. Labelling goes on beneath it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton

from steprail.assist import models
from steprail.domain.errors import Cancelled, SteprailError
from steprail.ui.text import label


class ModelDownload(QFrame):
    def __init__(
        self, model: models.Listed, folder: Path | None, then: Callable[[Path], object]
    ) -> None:
        super().__init__()
        self.setObjectName("problem")
        self._title, self._then = model.title, then
        self.words = label(f"Getting {model.title}", wrap=True)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setObjectName("share")
        self._bar.setFixedWidth(240)
        self.button = QPushButton("Stop")
        self.button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.button.clicked.connect(self.dismiss)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 6, 14, 6)
        layout.setSpacing(14)
        for widget in (self.words, self._bar, self.button):
            layout.addWidget(widget, widget is self.words)
        # The thread shares only these with the widget, which may go before it does.
        self._stopped, self._result = stopped, result = threading.Event(), Future[Path]()
        self._told = told = [(0.0, "")]

        def tell(fraction: float, words: str) -> None:
            if stopped.is_set():
                raise Cancelled
            told[0] = fraction, words

        def download() -> None:
            try:
                result.set_result(models.get(model, folder, tell))
            except Exception as error:
                result.set_exception(error)

        self.destroyed.connect(lambda: stopped.set())
        threading.Thread(target=download, name="download", daemon=True).start()
        self._timer = QTimer(self, interval=200)
        self._timer.timeout.connect(self._look)
        self._timer.start()

    def dismiss(self) -> None:
        """What has arrived is kept for the next try."""
        self._stopped.set()
        self._timer.stop()
        self.hide()
        self.deleteLater()

    def _look(self) -> None:
        fraction, words = self._told[0]
        self._bar.setValue(int(fraction * 100))
        self.words.setText(f"Getting {self._title}{': ' * bool(words)}{words}")
        if not self._result.done():
            return
        if isinstance(error := self._result.exception(), SteprailError | OSError):
            self._timer.stop()
            self._bar.hide()
            self.words.setText(str(error))
            self.button.setText("Close")
        else:
            self.dismiss()
            self._then(self._result.result())
