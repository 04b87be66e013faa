"""Choosing what the sync folder holds."""

from PySide6.QtWidgets import QCheckBox, QWidget

from steprail.project import Project
from steprail.project.sync import folder as syncing
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.scope_fields import ScopeFields


class SyncDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "What is synced")
        self._project, now = project, syncing.remembered(project)
        self.part = ScopeFields(self, project, now.scope)
        self.with_gold = QCheckBox("Include gold traces, marked as gold")
        self.internal = QCheckBox("Internal: real names, pace and gold scores, not for the client")
        form = form_layout()
        self.part.add_to(form)
        for box, ticked in ((self.with_gold, now.with_gold), (self.internal, now.internal)):
            box.setChecked(ticked)
            form.addRow(box)
        self.add(label("Held-back and withdrawn traces are never synced.", "muted"), form)
        self.add_buttons("Save")
        self.setMinimumWidth(520)

    def options(self) -> syncing.SyncOptions:
        gold, internal = self.with_gold.isChecked(), self.internal.isChecked()
        return syncing.SyncOptions(self.part.scope, gold, internal)

    def accept(self) -> None:
        with self.showing_errors():
            self.part.check(self._project)
            super().accept()
