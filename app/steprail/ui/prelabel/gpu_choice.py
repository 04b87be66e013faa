"""The setting that turns the GPU off, and what its trial found."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QWidget

from steprail.assist.llama import gpu_trials
from steprail.ui.widgets.layouts import hbox, push_button, vbox
from steprail.ui.widgets.plain_text import label, tooltip


class GpuChoice(QWidget):
    """Nothing changes until `save`."""

    def __init__(self) -> None:
        super().__init__()
        self._model: Path | None = None
        self._afresh = False
        self.allowed = QCheckBox("Use this computer's graphics chip (GPU) where it is faster")
        self.allowed.setChecked(gpu_trials.allowed())
        self.allowed.toggled.connect(self._refresh)
        self.found = label(name="muted", wrap=True)
        self.again = push_button("Try again", self._try_again)
        words = vbox(self.allowed, self.found)
        words.setSpacing(2)
        hbox((words, 1), self.again, on=self, margins=(0, 8, 0, 0))

    def show_for(self, model: Path | None) -> None:
        self._model = model
        self._refresh()

    def save(self) -> None:
        gpu_trials.allow(self.allowed.isChecked())
        if self._afresh:
            gpu_trials.forget()

    def _try_again(self) -> None:
        self._afresh = True
        self._refresh()

    def _refresh(self) -> None:
        on = self.allowed.isChecked()
        status = gpu_trials.status(self._model, on=on)
        if on and self._afresh:
            status = gpu_trials.Status("Once you choose Use, the GPU gets another trial.")
        self.found.setText(status.words)
        self.found.setToolTip(tooltip(status.failure) if status.failure else "")
        self.again.setVisible(on and not self._afresh and gpu_trials.anything_known())
