"""Giving a person another name, which may be someone's already."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from steprail.project import Project
from steprail.project.team import renaming
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout
from steprail.ui.widgets.plain_text import label


class RenameDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, names: Sequence[str]) -> None:
        super().__init__(parent, "Rename")
        self._people = project.people()
        self.old, self.new = QComboBox(), QLineEdit()
        self.old.addItems(names)
        self.new.setCompleter(QCompleter(names, self.new))
        self._effect = label(name="muted", wrap=True)
        self._effect.setMinimumHeight(40)
        self.add(form_layout(("Person", self.old), ("New name", self.new)), self._effect)
        self.add_buttons("Rename")
        self.setMinimumWidth(480)
        self.old.currentTextChanged.connect(self._explain)
        self.new.textChanged.connect(self._explain)
        self._explain()

    def _explain(self) -> None:
        old, new = self.old.currentText(), self.new.text().strip()
        joins = renaming.would_join(self._people, old, new)
        self.confirm.setEnabled(bool(new))
        self.confirm.setText("Join them" if joins else "Rename")
        self._effect.setText(
            f"{old} and {new} become one person. This cannot be undone, so a snapshot is taken."
            if joins
            else "Their labels and their pseudonym stay. Their laptop follows with its next top-up."
        )
