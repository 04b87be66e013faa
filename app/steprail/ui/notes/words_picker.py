"""Selecting some of a step's words from the keyboard."""

import re
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from steprail.domain.trace import Span
from steprail.ui.actions.keyboard_layouts import ENTER, held_with
from steprail.ui.labelling.input_bar import EDITOR_HEIGHT, from_units, one_for_one, to_units
from steprail.ui.look import Look
from steprail.ui.notes.wrong_words import mark_format
from steprail.ui.widgets.wrapping import set_wrapped_text

HINT = "Type them, or ← → and Shift · Tab: next · Enter marks or unmarks"
_WORD = re.compile(r"\d+(?:[.,]\d+)*|\\?[^\W\d\u2e80-\ud7ff]+|\S")
_SENTENCE = re.compile(r"\S.*?(?:[.!?;](?=\s)|[。！？；]|$)", re.M)


class WordsPicker(QPlainTextEdit):
    """It shows the source, so that a single number inside a formula can be picked."""

    picked = Signal(int, int)
    """In code points."""

    def __init__(self, text: str, marked: Sequence[Span], look: Look) -> None:
        super().__init__()
        self._text, self._typed = one_for_one(text), ""
        self._words = [it.span() for it in _WORD.finditer(self._text)]
        set_wrapped_text(self, self._text)
        self.setReadOnly(True)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByKeyboard | flags.TextSelectableByMouse)
        self.setFixedHeight(EDITOR_HEIGHT)
        self.setFont(look.reading_font)
        marks = [QTextEdit.ExtraSelection() for _ in marked]
        for mark, span in zip(marks, marked, strict=True):
            mark.cursor, mark.format = self._cursor(span), mark_format(look)
        self.setExtraSelections(marks)
        self._select(next(iter(marked or self._words), None))

    @property
    def selection(self) -> Span:
        cursor = self.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        return from_units(self._text, start), from_units(self._text, end)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return False  # Tab is one of its keys.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, held = event.key(), held_with(event)
        shifted = held == Qt.KeyboardModifier.ShiftModifier
        if key in ENTER:
            self.picked.emit(*self.selection)
        elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
            places = self._found() if self._typed else _SENTENCE.finditer(self._text)
            self._go_round([it.span() for it in places], forward=key == Qt.Key.Key_Tab)
        elif key in (Qt.Key.Key_Left, Qt.Key.Key_Right) and (shifted or not held):
            self._typed = ""
            (self._extend if shifted else self._move)(key == Qt.Key.Key_Right)
        elif key == Qt.Key.Key_Backspace:
            self._find(self._typed[:-1])
        elif event.text().isprintable() and event.text() and not _is_chord(held):
            self._find(self._typed + event.text())
        else:
            self._typed = self._typed if key == Qt.Key.Key_Shift else ""
            super().keyPressEvent(event)

    def _found(self) -> list[re.Match[str]]:
        return list(re.finditer(re.escape(self._typed), self._text, re.IGNORECASE))

    def _find(self, typed: str) -> None:
        """Words that are not there select nothing, so that Enter cannot mark others instead."""
        start = self.selection[0] if self._typed else 0
        self._typed = typed
        places = [it.span() for it in self._found()] if typed else self._words
        later = (it for it in places if it[0] >= start)
        self._select(next(later, places[0] if places else (start, start)))

    def _go_round(self, places: Sequence[Span], forward: bool) -> None:
        here = self.selection
        if places and forward:
            self._select(next((it for it in places if it > here), places[0]))
        elif places:
            self._select(next((it for it in reversed(places) if it < here), places[-1]))

    def _move(self, forward: bool) -> None:
        start, end = self.selection
        if forward:
            self._select(next((it for it in self._words if it[1] > end), None))
        else:
            self._select(next((it for it in reversed(self._words) if it[0] < start), None))

    def _extend(self, forward: bool) -> None:
        """To the left it gives words back and then, from a single word, takes the one before."""
        start, end = self.selection
        if forward:
            end = next((last for _, last in self._words if last > end), end)
        elif shorter := [last for _, last in self._words if start < last < end]:
            end = shorter[-1]
        else:
            start = next((first for first, _ in reversed(self._words) if first < start), start)
        self._select((start, end))

    def _select(self, span: Span | None) -> None:
        if span:
            self.setTextCursor(self._cursor(span))

    def _cursor(self, span: Span) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(to_units(self._text, span[0]))
        cursor.setPosition(to_units(self._text, span[1]), QTextCursor.MoveMode.KeepAnchor)
        return cursor


def _is_chord(held: Qt.KeyboardModifier) -> bool:
    """Ctrl with Alt is AltGr, which types a character."""
    control, alt = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier
    return held & (control | alt) in (control, alt)
