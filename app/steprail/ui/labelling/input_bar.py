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
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from steprail.domain.errors import SteprailError
from steprail.domain.label_actions import Refused
from steprail.ui.actions.keyboard_layouts import ENTER, as_printed, names_of
from steprail.ui.widgets.layouts import hbox, vbox
from steprail.ui.widgets.plain_text import Hint, label
from steprail.ui.widgets.wrapping import set_wrapped_text

EDITOR_HEIGHT, _EDITOR_ABOVE_A_PREVIEW = 140, 96
_KEEP_AFTER_MS = 1500
_MOST_ROWS = 12
_MOST_OF_THE_WINDOW = 0.37
_BOUNDARY = re.compile(r"(?:[.!?;:]\s|[。！？；\n])\s*(?=\S)")


class Choice(NamedTuple):
    title: str
    run: Callable[[], None]
    detail: str = ""
    key: str = ""
    """In place of its number: a key that runs it or, in a list without numbers, what to type."""
    ticked: bool = False
    hidden: bool = False
    """It is listed only once typed words match it."""


def one_for_one(text: str) -> str:
    """Qt would fold \\r\\n into one character, and every offset after it would be wrong."""
    return text.replace("\r", " ")


def to_units(text: str, offset: int) -> int:
    """From code points to the UTF-16 units that Qt counts."""
    return len(text[:offset].encode("utf-16-le")) // 2


def from_units(text: str, position: int) -> int:
    return len(text.encode("utf-16-le")[: 2 * position].decode("utf-16-le", errors="ignore"))


class InputBar(QFrame):
    opened = Signal()
    closed = Signal()
    failed = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("prompt")
        self.title, self._help = label(name="heading"), Hint()
        self.query, self.choices, self.editor = QLineEdit(), QTreeWidget(), QPlainTextEdit()
        self.choices.setColumnCount(3)
        self.choices.setHeaderHidden(True)
        self.choices.setRootIsDecorated(False)
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.setUniformRowHeights(True)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.choices.header().setMinimumSectionSize(0)
        self.choices.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.choices.setAccessibleName("Choices")
        self.editor.setCursorWidth(2)
        heading = hbox(self.title, (self._help, 1))
        parts = heading, self.query, self.choices, self.editor
        self._column = vbox(*parts, on=self, margins=(14, 8, 14, 10))
        self._guest: QWidget | None = None
        self._first_row: int | None = 0
        self._offered: Sequence[Choice] = ()
        self._listed: list[Choice] = []
        self._numbered = False
        self._keep: Callable[[str], None] | None = None
        self._split: Callable[[int], None] | None = None
        self._text = ""
        self._onward: Callable[[], None] | None = None
        self._back: Callable[[], None] | None = None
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
        self, title: str, choices: Sequence[Choice], numbered: bool = True, at: int | None = 0
    ) -> None:
        """`at` is the row that Enter takes until something is typed. With None, Enter closes."""
        hint = "A number, or type and Enter" if numbered else "Type, then Enter"
        if not numbered and choices and choices[0].key:
            hint = "Its number or words, then Enter"
        self._open(title, f"{hint} · {'Enter' if at is None else 'Esc'} closes", self.query)
        self._offered, self._numbered, self._first_row = choices, numbered, at
        self.query.clear()
        self._list()
        rows = max(1, min(len(self._listed), _MOST_ROWS))
        self._set_height(self.choices, rows * self.choices.sizeHintForRow(0) + 14)
        self._column.activate()  # Or the list would scroll by the size that it last had.
        self._highlight(at)

    def ask(self, title: str, hint: str, field: QWidget, holder: QWidget | None = None) -> None:
        """With a field that is made for this one question, and calls `act` with the answer.

        Where the field is part of a `holder`, Enter only closes.
        """
        self._open(title, hint, field, holder or field)
        field.installEventFilter(self)

    def write(
        self, title: str, text: str, keep: Callable[[str], None], below: QWidget | None = None
    ) -> None:
        """The text is kept every moment while it is typed, and by whatever closes it."""
        self._open(title, "Enter or Esc keeps it · Shift+Enter for a new line", self.editor, below)
        self._keep = keep
        self.editor.setReadOnly(False)
        set_wrapped_text(self.editor, text)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)

    def pick_place(self, title: str, text: str, split: Callable[[int], None]) -> None:
        self._open(
            title, "Tab to the next sentence, or arrows · Enter splits · Esc closes", self.editor
        )
        self._split, self._text = split, one_for_one(text)
        set_wrapped_text(self.editor, self._text)
        self.editor.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.editor.setTextInteractionFlags(
            flags.TextSelectableByKeyboard | flags.TextSelectableByMouse
        )
        self._jump(forward=True)

    def in_turn(self, hint: str, onward: Callable[[], None], back: Callable[[], None]) -> None:
        """What is open is one of a series: Enter leads on, and Backspace in an empty field back."""
        self._help.say(hint)
        self._onward, self._back = onward, back

    def finish(self) -> None:
        self._keep_text()
        self._keep = self._split = self._onward = self._back = None
        if not self.isHidden():
            self.closed.emit()
            self.hide()
        if self._guest:
            self.setFocusProxy(self.query)
            self._guest.hide()
            self._guest.deleteLater()
            self._guest = None

    def act(self, action: Callable[[], None]) -> None:
        self.finish()
        try:
            action()
        except SteprailError as error:
            self.failed.emit(str(error))

    def _keep_text(self) -> None:
        if self._keep and self.editor.document().isModified():
            try:
                self._keep(self.editor.toPlainText().strip())
            except Refused as refusal:
                self.failed.emit(str(refusal))

    def _set_height(self, field: QWidget, wanted: int) -> None:
        field.setFixedHeight(min(wanted, int(self.window().height() * _MOST_OF_THE_WINDOW)))

    def _open(self, title: str, hint: str, field: QWidget, guest: QWidget | None = None) -> None:
        self.finish()
        if guest:
            self._guest = guest
            self._column.addWidget(guest)
            guest.show()
        self._set_height(self.editor, _EDITOR_ABOVE_A_PREVIEW if guest else EDITOR_HEIGHT)
        self.title.setText(title)
        self._help.say(hint)
        field.setAccessibleName(title)
        self.editor.setVisible(field is self.editor)
        self.query.setVisible(field is self.query)
        self.choices.setVisible(field is self.query)
        self.editor.setExtraSelections([])
        self.opened.emit()
        self.show()
        self.setFocusProxy(field)
        self.setFocus()

    def _list(self) -> None:
        typed = self.query.text().casefold().strip()
        words = typed.split()
        found = [
            it
            for it in self._offered
            if (words or not it.hidden) and all(word in it.title.casefold() for word in words)
        ]
        named = [it for it in self._offered if typed and typed in (it.key, it.title.casefold())]
        self._listed = named + [it for it in found if it not in named]
        if self._numbered and not words:
            numbers = iter("123456789")
            self._listed = [it._replace(key=it.key or next(numbers, "")) for it in self._listed]
        self.choices.clear()
        self.choices.addTopLevelItems([self._item(it) for it in self._listed])
        self._fit_columns()
        self._highlight(0 if words else self._first_row)

    def _item(self, choice: Choice) -> QTreeWidgetItem:
        title = f"{choice.title}  ✓" if choice.ticked else choice.title
        item = QTreeWidgetItem([as_printed(choice.key), title, choice.detail])
        if choice.ticked:
            font = self.choices.font()
            font.setBold(True)
            item.setFont(1, font)
        return item

    def _fit_columns(self) -> None:
        """Titles take what they need, with room for a tick, so that the details never jump."""
        detailed = any(it.detail for it in self._offered)
        self.choices.setColumnHidden(2, not detailed)
        if detailed:
            width_of = self.choices.fontMetrics().horizontalAdvance
            widest = max((width_of(it.title) for it in self._listed), default=0)
            self.choices.setColumnWidth(1, min(widest + 56, 380))

    def _highlight(self, row: int | None) -> None:
        if row is None or not self._listed:
            return
        if item := self.choices.topLevelItem(row % len(self._listed)):
            self.choices.setCurrentItem(item)
            self.choices.scrollToItem(item)

    def _choose(self) -> None:
        row = self.choices.currentIndex().row()
        if row >= 0:
            self.act(self._listed[row].run)
        elif self._listed or not self.query.text():
            self.act(self._onward or self.finish)

    @property
    def _offset(self) -> int:
        return from_units(self._text, self.editor.textCursor().position())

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
            cursor.setPosition(to_units(self._text, ahead[0]))
            self.editor.setTextCursor(cursor)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        key, shifted = event.key(), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        tab = key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        if key == Qt.Key.Key_Escape:
            self.finish()
        elif self._back and key == Qt.Key.Key_Backspace and self._is_empty(watched):
            if not event.isAutoRepeat():
                self.act(self._back)
        elif watched is self._guest:
            return False
        elif watched is self.query:
            return self._key_in_list(event) or tab
        elif (split := self._split) and key in ENTER:
            offset = self._offset
            self.act(lambda: split(offset))
        elif self._split and tab:
            self._jump(forward=key == Qt.Key.Key_Tab)
        elif key in ENTER and shifted:
            self.editor.insertPlainText("\n")
        elif key in ENTER:
            self.act(self._onward or self.finish)
        else:
            return False
        return True

    def _is_empty(self, field: QObject) -> bool:
        return not (self.query.text() if field is self.query else self.editor.toPlainText())

    def _key_in_list(self, event: QKeyEvent) -> bool:
        key, row = event.key(), self.choices.currentIndex().row()
        names = names_of(event)
        keyed = [it for it in self._listed if it.key in names]
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self._highlight(row + 1 if key == Qt.Key.Key_Down else max(row, 0) - 1)
        elif key in ENTER:
            self._choose()
        elif self._numbered and keyed:
            self.act(keyed[0].run)
        else:
            return False
        return True
