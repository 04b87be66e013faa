"""The sheet of keys, where any of them can be changed."""

from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from steprail.ui.actions.keyboard_layouts import as_printed, names_of
from steprail.ui.actions.keymap import Keymap
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.fitting import room_for
from steprail.ui.widgets.layouts import hbox, push_button
from steprail.ui.widgets.plain_text import label

_FIRST, _LAST = ("Label", "Step", "Go"), ("Model", "Team", "Project", "Help")
"""The menus that the sheet starts and ends with."""
_COLUMN_WIDTH = 400
_HINT = "To change a key, select its action and press Enter. Tab moves between the columns."


Groups = Mapping[str, Mapping[str, str]]
"""By menu, each action's id and title."""


def _shared_out(groups: Groups, count: int) -> list[Groups]:
    """Whole menus, in columns of about the same length."""
    columns: list[dict[str, Mapping[str, str]]] = [{} for _ in range(count)]
    total, placed = sum(map(len, groups.values())), 0
    for name in (*_FIRST, *(it for it in groups if it not in _FIRST + _LAST), *_LAST):
        middle = placed + len(groups[name]) // 2
        columns[middle * count // total][name] = groups[name]
        placed += len(groups[name])
    return [it for it in columns if it]


class KeysDialog(Dialog):
    is_work = True

    def __init__(self, parent: QWidget, groups: Groups, keymap: Keymap) -> None:
        super().__init__(parent, "Keys")
        self._keymap = keymap
        self.rows: dict[str, QTreeWidgetItem] = {}
        self._changing: str | None = None
        self.hint = label(_HINT, "muted")
        count = min(3, max(1, room_for(self).width() // _COLUMN_WIDTH))
        columns = [self._column(it) for it in _shared_out(groups, count)]
        roles = QDialogButtonBox.ButtonRole
        self.buttons.addButton(push_button("Restore the defaults", keymap.reset), roles.ResetRole)
        self.buttons.addButton("Close", roles.RejectRole).setAutoDefault(False)
        self.add((hbox(*columns), 1))
        self.add_footer(self.hint, self.buttons)
        self.resize(1240, 660)
        keymap.changed.connect(self._refresh)
        self._refresh()

    def _column(self, groups: Groups) -> QTreeWidget:
        tree = QTreeWidget(columnCount=2)
        tree.setObjectName("keys")
        tree.setHeaderHidden(True)
        tree.setIndentation(0)
        tree.setAccessibleName(f"Keys: {', '.join(groups)}")
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        bold = tree.font()
        bold.setBold(True)
        for name, actions in groups.items():
            heading = QTreeWidgetItem(tree, [name])
            heading.setFont(0, bold)
            heading.setForeground(0, self.palette().accent())
            for action, title in actions.items():
                self.rows[action] = QTreeWidgetItem(tree, [title])
                self.rows[action].setFont(1, bold)
                self.rows[action].setToolTip(0, title)
                self.rows[action].setData(0, Qt.ItemDataRole.UserRole, action)
        tree.itemActivated.connect(self._begin)
        tree.installEventFilter(self)
        return tree

    def _refresh(self) -> None:
        for action, row in self.rows.items():
            keys = self._keymap.shown(action, every=True)
            row.setText(1, "Press a key…" if action == self._changing else keys)

    def _begin(self, row: QTreeWidgetItem) -> None:
        self._changing = row.data(0, Qt.ItemDataRole.UserRole)
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not self._changing or event.type() != QEvent.Type.KeyPress:
            return False
        assert isinstance(event, QKeyEvent)
        if (names := names_of(event)) and not event.isAutoRepeat():
            action, self._changing, key = self._changing, None, names[-1]
            if event.key() != Qt.Key.Key_Escape:
                other, hint = self._keymap.owner(key), _HINT
                if other and other != action:
                    hint = f"{as_printed(key)} no longer does: {self.rows[other].text(0)}."
                self.hint.setText(hint)
                self._keymap.bind(action, key)
            self._refresh()
        return True
