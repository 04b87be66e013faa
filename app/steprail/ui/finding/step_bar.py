"""Going to a step by its number."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.finding.bar import Bar, digit_of, hint
from steprail.ui.labelling.screen import Screen
from steprail.ui.widgets.layouts import hbox
from steprail.ui.widgets.plain_text import label


class StepBar(Bar):
    def __init__(self, screen: Screen) -> None:
        self.field = QLineEdit(maxLength=7)
        super().__init__(screen, self.field)
        self.left: int | None = None
        """The step that the last jump left, to which an empty field goes back."""
        self.field.setAccessibleName("Go to step")
        self.field.setFixedWidth(80)
        self.words = hint()
        title = label("Go to step", "heading")
        hbox(title, self.field, (self.words, 1), on=self, margins=(14, 8, 14, 8))
        self._state.trace_opened.connect(self._forget)

    def start(self) -> None:
        back = "" if self.left is None else f" · Enter alone: back to {self.left + 1}"
        self.words.setText(f"of {len(self._state.sheet.steps):,}{back}")
        self.field.clear()
        self.take_keyboard()

    def _forget(self) -> None:
        self.left = None

    def _go(self) -> None:
        typed, count = self.field.text().strip(), len(self._state.sheet.steps)
        if typed and not (typed.isdecimal() and 1 <= int(typed) <= count):
            self.words.setText(f"Type a number from 1 to {count:,}.")
            self.field.selectAll()
            return
        index = int(typed) - 1 if typed else self.left
        self.finish()
        if index is not None and index != self._state.index:
            self.left = self._state.index
            self._state.focus(index)

    def take_key(self, event: QKeyEvent) -> bool:
        if event.key() == Qt.Key.Key_Escape:
            self.finish()
        elif event.key() in ENTER:
            self._go()
        elif digit := digit_of(event):
            self.field.insert(digit)
        else:
            return False
        return True
