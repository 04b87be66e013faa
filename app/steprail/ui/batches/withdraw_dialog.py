"""Choosing traces to withdraw, to erase or to put back."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QMessageBox, QWidget

from steprail.domain.errors import SteprailError
from steprail.domain.trace import Trace
from steprail.domain.words import counted
from steprail.project import Project
from steprail.project.batches import erasing, withdrawing
from steprail.project.project import OnProgress
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.scope_fields import ScopeFields

_WITHDRAW, _PUT_BACK, _ERASE = "Withdraw", "Put back", "Erase"
_EFFECTS = {
    _WITHDRAW: "They leave the queue, the figures and every delivery, and can be put back. A "
    "whole batch goes with all that its import added.",
    _PUT_BACK: "They return to the job, with their labels.",
    _ERASE: "Their text, labels and notes are removed for good, from the project, this computer's "
    "snapshots, the sync folder and each pack that merges a top-up.",
}


def may_erase(parent: QWidget, count: int) -> bool:
    """Enter answers no."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Erase", "", parent=parent)
    box.setText(f"Erase {counted(count, 'trace')} for good? This cannot be undone.")
    box.setInformativeText(erasing.OUT_OF_REACH)
    erase = box.addButton("&Erase", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.exec()
    parent.activateWindow()
    return box.clickedButton() is erase


class WithdrawDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project, number: int, trace: Trace) -> None:
        super().__init__(parent, "Withdraw, erase or put back")
        self._project, self._choice = project, withdrawing.ChosenTraces([number])
        self.action, self.which = QComboBox(), QComboBox()
        self.action.addItems(list(_EFFECTS))
        self.action.setCurrentText(_PUT_BACK if trace.withdrawn or not number else _WITHDRAW)
        if number:
            self.which.addItem(f"The trace on screen: {trace.id[:40]}", number)
        self.which.addItem("A batch, or those with a field's value", 0)
        self.part, self._effect = ScopeFields(self, project), label(name="muted", wrap=True)
        self._effect.setMinimumHeight(40)
        self.part.batch.setItemText(0, "Any")
        self._form = form_layout(("Do", self.action), ("Traces", self.which))
        self.part.add_to(self._form, with_guidelines=False)
        self.add(self._form, self._effect)
        self.add_buttons(_WITHDRAW)
        self.setMinimumWidth(560)
        for combo in (self.action, self.which):
            combo.currentIndexChanged.connect(self._explain)
        self._explain()

    @property
    def verb(self) -> str:
        return self.action.currentText()

    def work(self) -> Callable[[OnProgress], withdrawing.WithdrawalReport]:
        project, choice = self._project, self._choice
        if self.verb == _ERASE:
            return partial(withdrawing.erase, project, choice)
        act = withdrawing.withdraw if self.verb == _WITHDRAW else withdrawing.put_back
        return lambda _: act(project, choice)

    def _explain(self) -> None:
        self._effect.setText(_EFFECTS[self.verb])
        self.confirm.setText("Erase…" if self.verb == _ERASE else self.verb)
        for field in (self.part.batch, self.part.where):
            self._form.setRowVisible(field, not self.which.currentData())
        self.adjustSize()

    def accept(self) -> None:
        with self.showing_errors():
            if number := self.which.currentData():
                self._choice = withdrawing.ChosenTraces([number])
            elif not self.part.scope:
                raise SteprailError("Choose a batch, or type a field and its value.")
            else:
                self._choice = withdrawing.choose(self._project, (), self.part.scope)
            if self.verb != _ERASE or may_erase(self, len(self._choice.numbers)):
                super().accept()
