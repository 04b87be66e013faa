"""A short list of names to tick."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

_MOST_ROWS = 4


class Ticks(QListWidget):
    def __init__(self, title: str, names: Sequence[str], ticked: Collection[str] = ()) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for name in names:
            state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(name, self).setCheckState(state)
        self.ensurePolished()
        rows = len(names) if len(names) <= _MOST_ROWS else _MOST_ROWS + 0.5
        self.setFixedHeight(int(rows * max(self.sizeHintForRow(0), 0)) + 14)

    @property
    def chosen(self) -> list[str]:
        items = (self.item(row) for row in range(self.count()))
        return [it.text() for it in items if it.checkState() is Qt.CheckState.Checked]
