"""A panel under the steps that keeps the keyboard while the focus moves, as `InputBar` does not."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QLabel, QSizePolicy, QWidget

from steprail.ui.actions.keyboard_layouts import names_of
from steprail.ui.labelling.screen import Screen
from steprail.ui.widgets.plain_text import label

_AWAY_FOR_A_MOMENT = (
    Qt.FocusReason.ActiveWindowFocusReason,
    Qt.FocusReason.PopupFocusReason,
    Qt.FocusReason.MenuBarFocusReason,
)


class Bar(QFrame):
    """It is on screen only while it has the keyboard, so what is typed for it never labels."""

    def __init__(self, screen: Screen, field: QWidget) -> None:
        super().__init__()
        self._screen, self._state = screen, screen.state
        self.setObjectName("prompt")
        self.setFocusProxy(field)
        field.installEventFilter(self)
        screen.show_below_steps(self)
        self.hide()

    def take_keyboard(self) -> None:
        self.show()
        self.setFocus()
        if (parent := self.parentWidget()) and (layout := parent.layout()):
            layout.activate()  # The steps must know their height before one is scrolled to.

    def finish(self) -> None:
        if not self.isHidden():
            self._screen.setFocus()
            self._put_away()

    def closed(self) -> None:
        """For a subclass to clear up."""

    def take_key(self, event: QKeyEvent) -> bool:
        raise NotImplementedError

    def is_key_of(self, action: str, event: QKeyEvent) -> bool:
        return self._screen.key_of(action).lower() in map(str.lower, names_of(event))

    def _put_away(self) -> None:
        if not self.isHidden():
            self.hide()
            self.closed()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() not in _AWAY_FOR_A_MOMENT:
                self._put_away()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            return self.take_key(event) or event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab)
        return False


def digit_of(event: QKeyEvent) -> str:
    """The digit that a key stands for, if any: on AZERTY, without Shift too."""
    return next(filter(str.isdecimal, names_of(event)), "")


def hint(words: str = "") -> QLabel:
    """It gives way when the panel is narrow."""
    widget = label(words, "muted")
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return widget
