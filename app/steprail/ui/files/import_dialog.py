"""The import dialog: the field mapping and the first traces' steps, before anything is written."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from steprail.domain.people import GOLD
from steprail.domain.settings import STRATEGIES, Settings
from steprail.project.importing.files import FORMATS, ImportOptions, Preview, ReadOptions, preview
from steprail.ui.background import Background
from steprail.ui.files.step_preview import StepPreview
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import form_layout, hbox, narrow_combo
from steprail.ui.widgets.plain_text import label

_ROLES = {"id": "Id", "problem": "Problem", "text": "Raw text", "steps": "List of steps"}


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, paths: Sequence[Path], settings: Settings) -> None:
        super().__init__(parent, "Import traces")
        self._path, self._settings, self._background = paths[0], settings, Background(self)
        self.format, self.strategy = narrow_combo(), narrow_combo()
        self.format.addItem("Detect", None)
        for name in FORMATS:
            self.format.addItem(name, name)
        self.strategy.addItems(STRATEGIES)
        self.strategy.setCurrentText(settings.strategy)
        self.keys = {role: narrow_combo() for role in _ROLES}
        self.encoding = QLineEdit(placeholderText="Detect")
        self.encoding.textChanged.connect(self._refresh)
        self.annotator = QLineEdit(placeholderText=ReadOptions.annotator)
        self.batch = QLineEdit(placeholderText="Each file's name" if paths[1:] else paths[0].name)
        self.gold = QCheckBox("These are gold: their labels are the answers")
        self.skip_bad = QCheckBox("Skip bad records and list them")
        self.notices, self.preview = label(name="muted", wrap=True), StepPreview()
        form = form_layout(("Format", self.format), ("Encoding", self.encoding))
        for role, title in _ROLES.items():
            self.keys[role].addItem("Detect", None)
            form.addRow(title, self.keys[role])
        self.keys["problem"].addItem("None", "")
        form.addRow("Cut raw text by", self.strategy)
        form.addRow("Its labels are by", self.annotator)
        form.addRow("Batch", self.batch)
        form.addRow(self.gold)
        form.addRow(self.skip_bad)
        form.addRow(self.notices)
        side = QWidget()
        side.setLayout(form)
        side.setFixedWidth(380)
        more = f" and {len(paths) - 1} more" if paths[1:] else ""
        self.add(label(paths[0].name + more, "heading"), (hbox(side, (self.preview, 1)), 1))
        self.add_buttons("Import")
        self.resize(1060, 600)
        for combo in (self.format, self.strategy, *self.keys.values()):
            combo.currentIndexChanged.connect(self._refresh)
        self.finished.connect(self._background.stop)
        self._listed = False
        self._refresh()

    def options(self) -> ImportOptions:
        keys = (combo.currentData() for combo in self.keys.values())
        annotator = self.annotator.text().strip() or (
            GOLD if self.gold.isChecked() else ReadOptions.annotator
        )
        format, encoding = self.format.currentData(), self.encoding.text().strip() or None
        read = ReadOptions(format, *keys, annotator=annotator, encoding=encoding)  # type: ignore[misc]
        return ImportOptions(
            read,
            self.strategy.currentText(),
            self.gold.isChecked(),
            self.skip_bad.isChecked(),
            batch=self.batch.text().strip() or None,
        )

    def _refresh(self) -> None:
        options = self.options()
        self.confirm.setEnabled(False)
        self._background.run(
            "preview", lambda: preview(self._path, self._settings, options), self._show
        )

    def _show(self, found: Preview) -> None:
        for role, combo in self.keys.items():
            detected = found.mapping.get(role) if combo.currentData() is None else None
            combo.setItemText(0, f"Detect: {detected}" if detected else "Detect")
            for key in () if self._listed else found.fields:
                combo.addItem(key, key)
        self._listed = self._listed or bool(found.fields)
        notices = found.notices[:4]
        if "labels" in found.mapping:
            notices.insert(0, f"Labels come from '{found.mapping['labels']}'.")
        self.notices.setText("\n\n".join(notices))
        self.preview.display(found.records)
        self.show_error(found.error)
        self.confirm.setEnabled(bool(found.records) or not found.error)
