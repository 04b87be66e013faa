"""The export dialog."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QSpinBox, QWidget

from steprail.domain.words import first_few
from steprail.project import Project
from steprail.project.exporting.files import FORMATS, ExportOptions
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout, push_button
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.scope_fields import ScopeFields

_EACH_ROW, _RESOLVED_ROW = 0, 1
_NO_EARLIER = "Choose earlier exports…"


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "Export")
        self.out, self._project = project.path, project
        self.part = ScopeFields(self, project)
        self.since: list[Path] = []
        self._since = push_button(_NO_EARLIER, self._choose_earlier)
        self.with_gold = QCheckBox("Include gold traces, marked as gold")
        self.internal = QCheckBox("Internal: real names and times, not for the client")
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
        form = self._form = form_layout(("Format", self.format), ("", self._summary))
        form.addRow("Labels by", self.annotator)
        self.part.add_to(form)
        form.addRow("Only new since", self._since)
        form.addRow("Neutral becomes", self.neutral)
        form.addRow("Keep", self.keep_share)
        form.addRow("Test split", self.test_share)
        form.addRow("Seed", self.seed)
        for box in (
            self.stop,
            self.without_accepted,
            self.unverified,
            self.with_gold,
            self.internal,
            self.card,
        ):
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
        if format_.lossless or self.annotator.currentData() is None:
            self.annotator.setCurrentIndex(_RESOLVED_ROW if format_.training else _EACH_ROW)
        for box, applies in (
            (self.stop, not format_.lossless),
            (self.without_accepted, not format_.lossless),
            (self.with_gold, not format_.lossless),
            (self.internal, not format_.lossless),
            (self.unverified, format_.marks_unverified and not format_.lossless),
        ):
            box.setEnabled(applies)
            box.setChecked(applies and box.isChecked())

    def _choose_earlier(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Earlier exports", str(self.out.parent))
        self.since = [Path(name) for name in names]
        chosen = first_few([path.name for path in self.since], 2)
        self._since.setText(chosen.replace("&", "&&") or _NO_EARLIER)

    def options(self) -> ExportOptions:
        scope = self.part.scope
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
            per_annotator=self.annotator.currentIndex() == _EACH_ROW,
            with_gold=self.with_gold.isChecked(),
            internal=self.internal.isChecked(),
            since=self.since,
            batch=scope.batches,
            where=scope.where,
            guidelines=scope.guidelines,
        )

    def accept(self) -> None:
        with self.showing_errors():
            self.part.check(self._project)
            name = self.format.currentText()
            start = self.out.with_name(f"{self.out.stem}-{name}.{FORMATS[name].suffix.lstrip('.')}")
            chosen, _ = QFileDialog.getSaveFileName(self, "Export to", str(start))
            if chosen:
                self.out = Path(chosen)
                super().accept()
