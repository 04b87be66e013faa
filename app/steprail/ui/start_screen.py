"""The start screen, with recent projects."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QHBoxLayout, QLabel, QListWidget, QListWidgetItem, QWidget

from steprail.system.jobs import Errand
from steprail.system.paths import bundled
from steprail.system.preferences import Preferences
from steprail.ui.widgets.layouts import hbox, panel, push_button, vbox
from steprail.ui.widgets.plain_text import label

_MOST_RECENT, _MOST_IN_VIEW = 8, 6
_LOOK_MS = 20
_BUTTONS = {
    "project.open": "Open a project…",
    "project.import": "Import traces…",
    "project.new": "New project…",
    "help.tour": "Take the tour",
}


def app_icon() -> QIcon:
    return QIcon(str(bundled("resources", "icons", "steprail.svg")))


def recent_projects() -> list[str]:
    stored: list[object] = Preferences().get("recent", [])
    return [path for path in stored if isinstance(path, str)]


def remember_project(path: Path) -> None:
    recent = dict.fromkeys([str(path.resolve()), *recent_projects()])
    Preferences().set(recent=list(recent)[:_MOST_RECENT])


def _is_there(path: Path) -> bool:
    """`Path.exists` raises for a folder that may not be read, and for most network errors."""
    with suppress(OSError, ValueError):
        path.stat()
        return True
    return False


def _look_for(path: str) -> Errand[bool]:
    """An unreachable share answers after a minute or never, so nothing waits for this errand."""
    return Errand(lambda _: _is_there(Path(path)))


class StartScreen(QWidget):
    """Each recent project is listed as soon as it is found to be there."""

    requested = Signal(str)
    chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(app_icon().pixmap(56, 56))
        hint = label(
            "Drop a project or a file of traces here, or take the five-minute tour.",
            "muted",
        )
        buttons = [
            push_button(title, partial(self.requested.emit, action))
            for action, title in _BUTTONS.items()
        ]
        column = QWidget()
        column.setFixedWidth(600)
        layout = vbox(icon, label("Steprail", "title"), hint, hbox(*buttons), on=column)
        layout.setSpacing(12)
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent projects")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.itemActivated.connect(self._open)
        section = vbox(label("Recent projects", "heading"), self.recent)
        section.setSpacing(12)
        self._section = panel(section, margins=(0, 12, 0, 0))
        self._section.hide()
        layout.addWidget(self._section)
        QHBoxLayout(self).addWidget(column, alignment=Qt.AlignmentFlag.AlignCenter)
        self._searches = {path: _look_for(path) for path in recent_projects()}
        self._found: list[str] = []
        self._looking = QTimer(self, interval=_LOOK_MS)
        self._looking.timeout.connect(self._look)
        self._looking.start()

    def _look(self) -> None:
        ended = {path: search for path, search in self._searches.items() if search.join(0)}
        found = [path for path, search in ended.items() if search.result()]
        for row, path in enumerate(found):
            if path not in self._found:
                self._list(row, Path(path))
        self._found = found
        if len(ended) == len(self._searches):
            self._looking.stop()

    def _list(self, row: int, path: Path) -> None:
        """The newest is the current one, until the person has moved down to another."""
        item = QListWidgetItem(f"{path.stem}\n{path.parent}")
        item.setData(Qt.ItemDataRole.UserRole, str(path))
        at_top = self.recent.currentRow() <= 0
        self.recent.insertItem(row, item)
        if at_top:
            self.recent.setCurrentRow(0)
        rows = min(self.recent.count(), _MOST_IN_VIEW)
        self.recent.setFixedHeight(rows * self.recent.sizeHintForRow(0) + 14)
        self._section.show()
        if self.window().focusWidget() in (self, None):
            self.recent.setFocus()

    def _open(self, item: QListWidgetItem) -> None:
        self.chosen.emit(Path(item.data(Qt.ItemDataRole.UserRole)))
