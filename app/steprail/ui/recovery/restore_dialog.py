"""Choosing a snapshot, of the open project or of one that is gone."""

from pathlib import Path

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from steprail.project.recovery import snapshots
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import narrow_combo
from steprail.ui.widgets.plain_text import label

_ABOUT = (
    "Restoring writes a new file and changes nothing else. It holds the snapshot and all that was "
    "labelled in this computer's window since; later imports and merges stay out."
)


class RestoreDialog(Dialog):
    def __init__(self, parent: QWidget, current: Path | None) -> None:
        super().__init__(parent, "Restore a snapshot")
        first = [current.resolve()] if current else []
        self._paths = list(dict.fromkeys([*first, *snapshots.projects_with_snapshots()]))
        self._known: list[snapshots.Snapshot] = []
        self.projects = narrow_combo(40)
        self.projects.setAccessibleName("Project")
        for path in self._paths:
            name = path.stem if path.exists() else f"{path.stem} (missing)"
            self.projects.addItem(f"{name} · {path.parent}")
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setAccessibleName("Snapshots")
        self.list.setHeaderLabels(["Snapshot", "Taken", "Occasion", "Size"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.add(self.projects, self.list, label(_ABOUT, "muted", wrap=True))
        self.add_buttons("Restore as a new file…")
        self.resize(640, 420)
        self.projects.currentIndexChanged.connect(self._fill)
        self._fill()
        self.list.setFocus()

    @property
    def path(self) -> Path:
        return self._paths[self.projects.currentIndex()]

    @property
    def number(self) -> int:
        return self._known[self.list.currentIndex().row()].number

    def _fill(self) -> None:
        self.list.clear()
        self._known = known = snapshots.snapshots_of(self.path) if self._paths else []
        rows = [[str(it.number), it.when, it.occasion, it.megabytes] for it in known]
        items = [QTreeWidgetItem(self.list, row) for row in rows]
        if items:
            self.list.setCurrentItem(items[0])
        self.confirm.setEnabled(bool(items))
        self.show_error("" if items else "This computer has no snapshot yet.")
