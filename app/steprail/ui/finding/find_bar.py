"""Finding words in the trace on screen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from steprail.assist.finding.search import LONGEST_QUERY, Matches, Query
from steprail.assist.finding.sources import Area, Sources
from steprail.domain.label_actions import Refused
from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.finding.bar import Bar, hint
from steprail.ui.finding.spotlight import Spotlight
from steprail.ui.labelling.screen import Screen
from steprail.ui.widgets.layouts import hbox, push_button, vbox
from steprail.ui.widgets.plain_text import clipped, label

_AREAS = {Area.PROBLEM: "the problem", Area.DOCUMENT: "the documents", Area.STEP: "the steps"}
_KEYS = "Enter: next · Shift+Enter: previous · Esc closes"


class FindBar(Bar):
    def __init__(self, screen: Screen, spotlight: Spotlight) -> None:
        self.field = QLineEdit(maxLength=LONGEST_QUERY)
        super().__init__(screen, self.field)
        self._spotlight = spotlight
        self.started_at = 0
        """The step from which the search set out. It stands beside a match that is in no step."""
        self._searched: tuple[str, Sources] | None = None
        self._matches: Matches | None = None
        self._at: int | None = None
        self._lit = self._moving = False
        self.field.setAccessibleName("Find in this trace")
        self.field.setPlaceholderText("In the steps, the problem and the documents")
        self.count, self.spread = label(), hint(_KEYS)
        buttons = (
            push_button("Previous", lambda: self.turn(-1), takes_keyboard=False),
            push_button("Next", lambda: self.turn(1), takes_keyboard=False),
        )
        self.spread.setIndent(14)  # "in step 2" must not run on into "1 in the documents".
        row = hbox(label("Find", "heading"), (self.field, 1), *buttons)
        vbox(row, hbox(self.count, (self.spread, 1)), on=self, margins=(14, 8, 14, 8))
        self.field.textEdited.connect(self._typed)
        self._state.moving.connect(self._moved_away)
        self._state.trace_opened.connect(self._trace_opened)

    def start(self) -> None:
        self.started_at, self._at = self._state.index, None
        self.take_keyboard()
        self.field.selectAll()
        self._light()
        self._write()

    def turn(self, direction: int) -> None:
        """With the bar closed, the highlights last until the expert moves on."""
        if not Query(self.field.text()):
            self.start()
            return
        matches = self._light()
        if not matches and self.isHidden():
            raise Refused(f"“{clipped(self.field.text(), 40)}” is not in this trace.")
        if matches and self._at is None:
            self.started_at = self._state.index
            self._go(matches, matches.first_from(self.started_at) - (direction < 0))
        elif matches and self._at is not None:
            self._go(matches, self._at + direction)
        if self.isHidden():
            self._state.said.emit(f"“{clipped(self.field.text(), 40)}”: {self.count.text()}.")

    def _typed(self) -> None:
        if matches := self._light():
            self._go(matches, matches.first_from(self.started_at))
        else:
            self._state.focus(self.started_at)
            self._write()

    def _light(self) -> Matches:
        searched, query = (self.field.text(), self._spotlight.sources), Query(self.field.text())
        if self._matches is None or searched != self._searched:
            self._searched, self._matches = searched, Matches(query, searched[1])
            self._at, self._lit = None, False
        if not self._lit:
            self._spotlight.mark(query.spans if query else None, self._matches.steps)
            self._lit = True
        return self._matches

    def _go(self, matches: Matches, at: int) -> None:
        self._at, self._moving = at % len(matches), True
        try:
            self._spotlight.show(matches[self._at], self.started_at)
        finally:
            self._moving = False
        self._write()

    def _write(self) -> None:
        matches = self._matches
        if not matches:
            self.count.setText("No match" if Query(self.field.text()) else "")
        elif self._at is None:
            self.count.setText(f"{len(matches):,} found")
        else:
            area, number, *_ = matches[self._at]
            where = (_AREAS[Area.PROBLEM], f"document {number + 1}", f"step {number + 1}")[area]
            self.count.setText(f"{self._at + 1:,} of {len(matches):,}, in {where}")
        counts = [f"{n:,} in {_AREAS[area]}" for area, n in matches.counts()] if matches else []
        self.spread.setText(" · ".join(counts) if len(counts) > 1 else _KEYS)

    def put_out(self) -> None:
        if self._lit:
            self._lit = False
            self._spotlight.mark(None)

    def closed(self) -> None:
        self.put_out()

    def _moved_away(self) -> None:
        if self.isHidden() and not self._moving:
            self._at = None
            self.put_out()

    def _trace_opened(self) -> None:
        if not self.isHidden():
            self.started_at = self._state.index
            self._light()
            self._write()

    def take_key(self, event: QKeyEvent) -> bool:
        key, shifted = event.key(), event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if key == Qt.Key.Key_Escape:
            self.finish()
        elif key in (*ENTER, Qt.Key.Key_F3):
            self.turn(-1 if shifted else 1)
        elif key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.turn(1 if key == Qt.Key.Key_Down else -1)
        else:
            return False
        return True
