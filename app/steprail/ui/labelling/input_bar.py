"""The panel under the steps that asks for a choice, some text, or a place to split.

It is part of the window and not a dialog, so it has the keyboard from the very next key: nothing
typed for it can reach the labels, and nothing is dropped while a window opens.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import (
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from steprail.domain.errors import SteprailError
from steprail.ui.actions.keyboard_layouts import digit_of
from steprail.ui.widgets.layouts import hbox, vbox
from steprail.ui.widgets.plain_text import label

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_KEEP_AFTER_MS = 1500
_BOUNDARY = re.compile(r"(?:[.!?;:]\s|[。！？；\n])\s*(?=\S)")


class Choice(NamedTuple):
    title: str
    run: Callable[[], None]
    detail: str = ""


class InputBar(QFrame):
    closed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("prompt")
        self.title, self._help = label(name="heading"), label(name="muted")
        self.query, self.choices, self.editor = QLineEdit(), QTreeWidget(), QPlainTextEdit()
        self.choices.setColumnCount(2)
        self.choices.setHeaderHidden(True)
        self.choices.setRootIsDecorated(False)
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.setColumnWidth(0, 380)
        self.choices.setAccessibleName("Choices")
        self.editor.setCursorWidth(2)
        self.editor.setFixedHeight(140)
        heading = hbox(self.title, (self._help, 1))
        vbox(heading, self.query, self.choices, self.editor, on=self, margins=(14, 8, 14, 10))
        self._offered: Sequence[Choice] = ()
        self._listed: list[Choice] = []
        self._numbered = False
        self._keep: Callable[[str], None] | None = None
        self._split: Callable[[int], None] | None = None
        self._text = ""
        self._help.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._help.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._pause = QTimer(self, singleShot=True, interval=_KEEP_AFTER_MS)
        self._pause.timeout.connect(self._keep_text)
        self.editor.textChanged.connect(lambda: self._pause.isActive() or self._pause.start())
        self.query.installEventFilter(self)
        self.editor.installEventFilter(self)
        self.query.textChanged.connect(self._list)
        self.editor.cursorPositionChanged.connect(self._shade_first_half)
        self.choices.itemClicked.connect(self._choose)
        self.hide()

    def choose(
        self, title: str, choices: Sequence[Choice], numbered: bool = True, at: int = 0
    ) -> None:
        hint = "A number, or type and Enter" if numbered else "Type, then Enter"
        self._open(title, f"{hint} · Esc closes", self.query)
        self._offered, self._numbered = choices, numbered
        self.query.clear()
        self._list()
        self._highlight(at)
        self.choices.setFixedHeight(min(len(choices), 12) * self.choices.sizeHintForRow(0) + 14)

    def write(self, title: str, text: str, keep: Callable[[str], None]) -> None:
        """The text is kept every moment while it is typed, and by whatever closes it."""
        self._open(title, "Enter or Esc keeps it · Shift+Enter for a new line", self.editor)
        self._keep = keep
        self.editor.setReadOnly(False)
        self.editor.setPlainText(text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)

    def pick_place(self, title: str, text: str, split: Callable[[int], None]) -> None:
        self._open(
            title, "Tab to the next sentence, or arrows · Enter splits · Esc closes", self.editor
        )
        # Qt would fold \r\n into one character, and every offset after it would be wrong.
        self._split, self._text = split, text.replace("\r", " ")
        self.editor.setPlainText(self._text)
        self.editor.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.editor.setTextInteractionFlags(
            flags.TextSelectableByKeyboard | flags.TextSelectableByMouse
        )
        self._jump(forward=True)

    def finish(self) -> None:
        self._keep_text()
        self._keep = self._split = None
        if not self.isHidden():
            self.closed.emit()
            self.hide()

    def _keep_text(self) -> None:
        if self._keep and self.editor.document().isModified():
            self._keep(self.editor.toPlainText().strip())

    def _open(self, title: str, hint: str, field: QWidget) -> None:
        self.finish()
        self.title.setText(title)
        self._help.setText(hint)
        field.setAccessibleName(title)
        self.editor.setVisible(field is self.editor)
        self.query.setVisible(field is self.query)
        self.choices.setVisible(field is self.query)
        self.editor.setExtraSelections([])
        self.show()
        self.setFocusProxy(field)
        self.setFocus()

    def _list(self) -> None:
        words = self.query.text().casefold().split()
        self._listed = [c for c in self._offered if all(w in c.title.casefold() for w in words)]
        self.choices.clear()
        for number, choice in enumerate(self._listed, 1):
            lead = ""
            if self._numbered and not words:
                lead = f"{number if number < 10 else ' '}   "
            self.choices.addTopLevelItem(QTreeWidgetItem([lead + choice.title, choice.detail]))
        self._highlight(0)

    def _highlight(self, row: int) -> None:
        if self._listed and (item := self.choices.topLevelItem(row % len(self._listed))):
            self.choices.setCurrentItem(item)

    def _choose(self) -> None:
        if self._listed:
            self._act(self._listed[self.choices.currentIndex().row()].run)

    def _act(self, action: Callable[[], None]) -> None:
        self.finish()
        try:
            action()
        except SteprailError as error:
            self.failed.emit(str(error))

    @property
    def _offset(self) -> int:
        """The cursor in code points. Qt counts UTF-16 units."""
        units = self._text.encode("utf-16-le")[: 2 * self.editor.textCursor().position()]
        return len(units.decode("utf-16-le", errors="ignore"))

    def _shade_first_half(self) -> None:
        half = QTextEdit.ExtraSelection()
        half.cursor = self.editor.textCursor()
        half.cursor.clearSelection()
        half.cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        half.format.setBackground(self.palette().highlight())
        self.editor.setExtraSelections([half] if self._split else [])

    def _jump(self, forward: bool) -> None:
        here, places = self._offset, [match.end() for match in _BOUNDARY.finditer(self._text)]
        ahead = (
            [p for p in places if p > here] if forward else [p for p in places[::-1] if p < here]
        )
        if ahead:
            cursor = self.editor.textCursor()
            cursor.setPosition(len(self._text[: ahead[0]].encode("utf-16-le")) // 2)
            self.editor.setTextCursor(cursor)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        key, shifted = event.key(), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        tab = key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        if key == Qt.Key.Key_Escape:
            self.finish()
        elif watched is self.query:
            return self._key_in_list(event) or tab
        elif (split := self._split) and key in _ENTER:
            offset = self._offset
            self._act(lambda: split(offset))
        elif self._split and tab:
            self._jump(forward=key == Qt.Key.Key_Tab)
        elif key in _ENTER and shifted:
            self.editor.insertPlainText("\n")
        elif key in _ENTER:
            self.finish()
        else:
            return False
        return True

    def _key_in_list(self, event: QKeyEvent) -> bool:
        key, number = event.key(), digit_of(event)
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            by = 1 if key == Qt.Key.Key_Down else -1
            self._highlight(self.choices.currentIndex().row() + by)
        elif key in _ENTER:
            self._choose()
        elif self._numbered and not self.query.text() and 0 < number <= len(self._listed):
            self._act(self._listed[number - 1].run)
        else:
            return False
        return True
