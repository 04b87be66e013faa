"""The export dialog."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QSpinBox, QWidget

from steprail.project import Project
from steprail.project.exporting import FORMATS, ExportOptions
from steprail.ui.dialogs.base import Dialog
from steprail.ui.text import label

_RESOLVED_ROW = 1


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "Export")
        self.out = project.path
        self.format, self.annotator, self.neutral = QComboBox(), QComboBox(), QComboBox()
        self.format.addItems(list(FORMATS))
        self.annotator.addItem("Everyone, a record each", None)
        self.annotator.addItem("Everyone, resolved: the ruling, else the majority", None)
        for name in project.annotators():
            if name not in project.settings.excluded_annotators:
                self.annotator.addItem(name, name)
        self.keep_share = QSpinBox(minimum=1, maximum=100, value=50, suffix="% of each group")
        self.test_share = QSpinBox(maximum=90, suffix="% of problems")
        self.test_share.setSpecialValueText("None")
        self.seed = QSpinBox(maximum=999_999)
        self.stop = QCheckBox("Stop at each trace's first error")
        self.without_accepted = QCheckBox("Leave out labels that were accepted in bulk")
        self.unverified = QCheckBox("Include suggestions, marked as unverified")
        self.card = QCheckBox("Write a data card beside it")
        self._summary = label(name="muted", wrap=True)
        form = self._form = QFormLayout()
        form.setVerticalSpacing(10)
        form.addRow("Format", self.format)
        form.addRow("", self._summary)
        form.addRow("Labels by", self.annotator)
        form.addRow("Neutral becomes", self.neutral)
        form.addRow("Keep", self.keep_share)
        form.addRow("Test split", self.test_share)
        form.addRow("Seed", self.seed)
        for box in (self.stop, self.without_accepted, self.unverified, self.card):
            form.addRow("", box)
        self.body.addLayout(form)
        self.add_buttons("Export…")
        self.setMinimumWidth(580)
        self.format.currentTextChanged.connect(self._offer_what_applies)
        self._offer_what_applies(self.format.currentText())

    def _offer_what_applies(self, name: str) -> None:
        format_ = FORMATS[name]
        self._summary.setText(format_.summary)
        self._form.setRowVisible(self.keep_share, format_.by_group)
        self.neutral.clear()
        self.neutral.addItems(format_.neutral_choices)
        self.annotator.setEnabled(not format_.lossless)
        if format_.lossless:
            self.annotator.setCurrentIndex(0)
        for box, applies in (
            (self.stop, not format_.lossless),
            (self.without_accepted, not format_.lossless),
            (self.unverified, format_.marks_unverified and not format_.lossless),
        ):
            box.setEnabled(applies)
            box.setChecked(applies and box.isChecked())

    def options(self) -> ExportOptions:
        return ExportOptions(
            self.format.currentText(),
            include_unverified=self.unverified.isChecked(),
            annotator=self.annotator.currentData(),
            neutral=self.neutral.currentText() if self.neutral.currentIndex() else None,
            stop_at_first_error=self.stop.isChecked(),
            without_accepted_all=self.without_accepted.isChecked(),
            test_share=self.test_share.value() / 100,
            seed=self.seed.value(),
            card=self.card.isChecked(),
            resolved=self.annotator.currentIndex() == _RESOLVED_ROW,
            keep_share=self.keep_share.value() / 100,
        )

    def accept(self) -> None:
        name = self.format.currentText()
        start = self.out.with_name(f"{self.out.stem}-{name}.{FORMATS[name].suffix.lstrip('.')}")
        chosen, _ = QFileDialog.getSaveFileName(self, "Export to", str(start))
        if chosen:
            self.out = Path(chosen)
            super().accept()
