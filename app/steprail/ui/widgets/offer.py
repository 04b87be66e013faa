"""A question above the panes. It never takes the keyboard, so labelling goes on beneath it."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QFrame, QWidget

from steprail.ui.widgets.layouts import hbox, push_button
from steprail.ui.widgets.plain_text import label


class Offer(QFrame):
    """Any answer closes it."""

    def __init__(self, words: str, answers: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.setObjectName("problem")
        self.setAccessibleName(words)
        layout = hbox((label(words, wrap=True), 1), on=self, margins=(14, 6, 14, 6))
        for title, act in answers.items():
            button = push_button(title, self.dismiss, takes_keyboard=False)
            button.clicked.connect(lambda _=False, act=act: act())
            layout.addWidget(button)

    def dismiss(self) -> None:
        self.hide()
        self.deleteLater()


def dismiss_offer(inside: QWidget, words: str) -> None:
    """For when its question was answered another way."""
    for offer in inside.findChildren(Offer):
        if offer.accessibleName() == words:
            offer.dismiss()
