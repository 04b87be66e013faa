"""A question above the panes. It never takes the keyboard, so labelling goes on beneath it."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from steprail.ui.widgets.plain_text import label


class Offer(QFrame):
    """Any answer closes it."""

    def __init__(self, words: str, answers: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.setObjectName("problem")
        self.setAccessibleName(words)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 6, 14, 6)
        layout.addWidget(label(words, wrap=True), 1)
        for title, act in answers.items():
            button = QPushButton(title)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(self.dismiss)
            button.clicked.connect(lambda _=False, act=act: act())
            layout.addWidget(button)

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()
