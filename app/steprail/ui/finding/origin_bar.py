"""Where did this come from? A list for the step in focus, from which to go and look."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from steprail.assist.finding.appearances import spans_in
from steprail.assist.finding.origins import Origin, origins
from steprail.domain.label_actions import Refused
from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.finding.bar import Bar, digit_of, hint
from steprail.ui.finding.origin_list import OriginList, row_of
from steprail.ui.finding.spotlight import Spotlight
from steprail.ui.labelling.screen import Screen
from steprail.ui.widgets.layouts import vbox
from steprail.ui.widgets.plain_text import label

_SHARE_OF_STEPS = 0.36
"""The most of the steps' height that the list takes."""


class OriginBar(Bar):
    """No key labels while it is open, since the focus may be on a step that is only looked at."""

    def __init__(self, screen: Screen, spotlight: Spotlight) -> None:
        self.list = OriginList(screen.look)
        super().__init__(screen, self.list)
        self._spotlight = spotlight
        self.asked_at = 0
        self._origins: list[Origin] = []
        self._put_views_back: Callable[[], None] = lambda: None
        self.title, self.keys = label(name="heading", wrap=True), hint()
        vbox(self.title, self.list, self.keys, on=self, margins=(14, 8, 14, 8)).setSpacing(4)
        self.list.currentRowChanged.connect(self._look_at)
        self._state.trace_opened.connect(self.finish)

    def start(self) -> None:
        index, trace, sources = self._state.index, self._state.sheet.trace, self._spotlight.sources
        listed, complete = origins(sources, index) if sources.steps else ([], True)
        if not listed:
            raise Refused("This step has no number or identifier to look up.")
        self._origins, self.asked_at = listed, index
        self._put_views_back = self._spotlight.bookmark()
        remarks = (
            f"Step {index + 1}: where did this come from?",
            "" if complete else "Only the first of many are listed.",
            "Images are not searched." if trace.images else "",
        )
        self.title.setText(" ".join(filter(None, remarks)))
        rows = [row_of(origin, trace, sources) for origin in listed]
        height = int(self._screen.steps.height() * _SHARE_OF_STEPS)
        self.list.display(rows, self._screen.problem.width(), height)
        self._write_keys()
        self.take_keyboard()

    def _write_keys(self) -> None:
        back = self._screen.key_of("find.origins") or "Esc"
        if self.list.currentRow() < 0:
            self.keys.setText(f"A number or Down goes there · {back} closes")
        else:
            self.keys.setText(f"{back} goes back to step {self.asked_at + 1} · Enter stays here")

    def _look_at(self, row: int) -> None:
        if row < 0:
            return
        origin = self._origins[row]
        self._spotlight.mark(partial(spans_in, origin.mention))
        if origin.place:
            self._spotlight.show(origin.place, self.asked_at)
        else:
            self._state.focus(self.asked_at)
        self._write_keys()

    def closed(self) -> None:
        self._spotlight.mark(None)

    def take_key(self, event: QKeyEvent) -> bool:
        key, row, count = event.key(), self.list.currentRow(), len(self._origins)
        if key == Qt.Key.Key_Escape or self.is_key_of("find.origins", event):
            if not event.isAutoRepeat():
                self.finish()
                self._state.focus(self.asked_at)
                self._put_views_back()
        elif key in ENTER and row >= 0:
            self.finish()
        elif key in (*ENTER, Qt.Key.Key_Down) or self.is_key_of("go.next", event):
            self.list.setCurrentRow((row + 1) % count)
        elif key == Qt.Key.Key_Up or self.is_key_of("go.previous", event):
            self.list.setCurrentRow((max(row, 0) - 1) % count)
        elif 0 < (number := int(digit_of(event) or 0)) <= count:
            self.list.setCurrentRow(number - 1)
        elif self.is_key_of("evidence.down", event):
            self._screen.reading.text.scroll_page(1)
        elif self.is_key_of("evidence.up", event):
            self._screen.reading.text.scroll_page(-1)
        else:  # The window takes such as Ctrl+F, and the list would take a letter as a search.
            return not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        return True
