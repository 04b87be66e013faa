"""Choosing a part of the project: the window's `--batch`, `--where` and `--guidelines`."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QFormLayout, QLineEdit, QWidget

from steprail.domain.scope import OLD, Scope
from steprail.domain.words import counted
from steprail.project import Project
from steprail.project.labelling import queue
from steprail.store.team.batches import Batch
from steprail.ui.widgets.layouts import narrow_combo


class ScopeChoices(NamedTuple):
    batches: Sequence[Batch]
    fields: Sequence[str]
    guidelines: Sequence[str]

    @classmethod
    def read(cls, project: Project) -> "ScopeChoices":
        return cls(project.batches(), queue.meta_keys(project), list(project.guidelines()))


class ScopeFields(QObject):
    changed = Signal()

    def __init__(
        self,
        parent: QWidget,
        project: Project,
        chosen: Scope | None = None,
        choices: ScopeChoices | None = None,
    ) -> None:
        """Without `choices`, it reads them from the file."""
        super().__init__(parent)
        chosen, choices = chosen or Scope(), choices or ScopeChoices.read(project)
        self.batch, self.guidelines = narrow_combo(16), QComboBox()
        self.batch.setAccessibleName("Batch")
        self.batch.addItem("All batches", [])
        for it in choices.batches:
            size = counted(it.traces, "trace") if it.traces else "no traces in the job"
            self.batch.addItem(f"{it.name} ({size})", [it.name])
        if self.batch.findData(list(chosen.batches)) < 0:
            self.batch.addItem(", ".join(chosen.batches), list(chosen.batches))
        self.batch.setCurrentIndex(max(0, self.batch.findData(list(chosen.batches))))
        self._fields = choices.fields
        self.where = QLineEdit("; ".join(chosen.where), placeholderText="field=value; field=value")
        self.where.setAccessibleName("Where")
        self.where.setCompleter(QCompleter([f"{name}=" for name in self._fields], self.where))
        self.guidelines.addItem("Any version", "")
        self.guidelines.addItem("An older version", OLD)
        for version in choices.guidelines:
            current = version == project.settings.guidelines_version
            self.guidelines.addItem(f"{version} (current)" if current else version, version)
        self.guidelines.setCurrentIndex(max(0, self.guidelines.findData(chosen.guidelines)))
        for signal in (
            self.batch.currentIndexChanged,
            self.guidelines.currentIndexChanged,
            self.where.editingFinished,
        ):
            signal.connect(lambda *_: self.changed.emit())

    def add_to(self, form: QFormLayout, with_guidelines: bool = True) -> None:
        """A field with nothing to choose from is hidden."""
        for title, field, applies in (
            ("Batch", self.batch, self.batch.count() > 1),
            ("Where", self.where, bool(self._fields)),
            ("Guidelines", self.guidelines, with_guidelines and self.guidelines.count() > 3),
        ):
            form.addRow(title, field)
            form.setRowVisible(field, applies)

    @property
    def scope(self) -> Scope:
        where = [it.strip() for it in self.where.text().split(";") if it.strip()]
        return Scope.of(self.batch.currentData(), where, self.guidelines.currentData())

    def check(self, project: Project) -> None:
        """Raises if what was typed names no field."""
        project.narrowed(Scope(where=self.scope.where))
