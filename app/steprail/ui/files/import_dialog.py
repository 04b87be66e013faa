"""The import dialog: a picker for each role, and the first traces as the expert will see them."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QTabWidget, QWidget

from steprail.domain.people import name_on_imported_labels
from steprail.domain.settings import STRATEGIES, Settings
from steprail.project.importing.files import FORMAT_WORDS, ROLES, ImportOptions, ReadOptions
from steprail.project.importing.preview import Preview, glance
from steprail.ui.background import Background
from steprail.ui.files.settings_dialog import CHOICE_WORDS
from steprail.ui.files.step_preview import StepPreview
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.fitting import ScrollingColumn
from steprail.ui.widgets.layouts import STRETCH, fill, form_layout, hbox, narrow_combo, vbox
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.window_words import in_window_words

_SHOWN_AS = {
    "id_key": ("id",),
    "problem_key": ("problem",),
    "options_key": ("choices",),
    "document_key": ("documents",),
    "image_key": ("images",),
    "source_key": ("text",),
    "thinking_key": ("thinking",),
    "steps_key": ("steps", "conversation"),
    "labels_key": ("labels",),
    "reference_key": ("reference answer",),
    "solution_key": ("reference solution",),
}
"""The roles in a file's mapping that each picker stands for."""
_NEVER_NONE = ("id_key", "source_key", "steps_key")
_MOST_NOTICES = 4


class ImportDialog(Dialog):
    def __init__(self, parent: QWidget, paths: Sequence[Path], settings: Settings) -> None:
        super().__init__(parent, "Import traces")
        self._path, self._settings, self._background = paths[0], settings, Background(self)
        self.keys = {option: narrow_combo() for option in ROLES}
        self.format, self.strategy = narrow_combo(), narrow_combo()
        self.encoding = QLineEdit(placeholderText="Detect")
        self.annotator = QLineEdit(placeholderText=name_on_imported_labels(gold=False))
        self.batch = QLineEdit(placeholderText="Each file's name" if paths[1:] else paths[0].name)
        self.gold = QCheckBox("Gold: their labels are the right answers")
        self.skip_bad = QCheckBox("Skip bad records and list them")
        self.update_old = QCheckBox("Update traces that the project has")
        self.notices, self.preview = label(name="caution", wrap=True), StepPreview()
        self.encoding.setToolTip("If the letters look wrong, name one such as windows-1250")
        self.notices.hide()
        self._add_choices()
        self.tabs = self._choices()
        about = label("What is read from the first traces", "muted")
        about.setContentsMargins(0, 7, 0, 7)
        right = vbox(about, self.notices, (self.preview, 1))
        more = f" and {len(paths) - 1} more" if paths[1:] else ""
        self.add(label(paths[0].name + more, "section", True), (hbox(self.tabs, (right, 1)), 1))
        self.add_buttons("Import")
        self.resize(1100, 600)
        self.gold.toggled.connect(
            lambda gold: self.annotator.setPlaceholderText(name_on_imported_labels(gold))
        )
        self.encoding.textChanged.connect(self._refresh)
        for combo in (self.format, self.strategy, *self.keys.values()):
            combo.currentIndexChanged.connect(self._refresh)
        self.finished.connect(self._background.stop)
        self._refresh()

    def _add_choices(self) -> None:
        self.format.addItem("Detect", None)
        for name, words in FORMAT_WORDS.items():
            self.format.addItem(words, name)
        for name in STRATEGIES:
            is_usual = name == self._settings.strategy
            self.strategy.addItem(CHOICE_WORDS[name], None if is_usual else name)
        self.strategy.setCurrentIndex(STRATEGIES.index(self._settings.strategy))
        for option, combo in self.keys.items():
            combo.addItem("Detect", None)
            if option not in _NEVER_NONE:
                combo.addItem("None", "")

    def _choices(self) -> QTabWidget:
        roles = form_layout(*((ROLES[option], combo) for option, combo in self.keys.items()))
        roles.addRow("Cut into steps by", self.strategy)
        more = form_layout(
            ("Format", self.format),
            ("Encoding", self.encoding),
            ("Batch", self.batch),
            ("Its labels are by", self.annotator),
        )
        for box in (self.gold, self.skip_bad, self.update_old):
            more.addRow(box)
        tabs = QTabWidget()
        tabs.setObjectName("pages")
        tabs.setFixedWidth(390)
        for title, form in (("&What each field holds", roles), ("&More options", more)):
            form.setVerticalSpacing(6)
            form.setContentsMargins(0, 4, 8, 0)
            page = ScrollingColumn()
            fill(page.column, form, STRETCH)
            tabs.addTab(page, title)
        return tabs

    def options(self) -> ImportOptions:
        annotator = self.annotator.text().strip() or self.annotator.placeholderText()
        encoding = self.encoding.text().strip() or None
        read = ReadOptions(
            self.format.currentData(), annotator=annotator, encoding=encoding, in_words=True
        )
        return ImportOptions(
            read.with_keys({option: it.currentData() for option, it in self.keys.items()}),
            self.strategy.currentData(),
            self.gold.isChecked(),
            self.skip_bad.isChecked(),
            batch=self.batch.text().strip() or None,
            update=self.update_old.isChecked(),
        )

    def _refresh(self) -> None:
        options = self.options()
        self.confirm.setEnabled(False)
        self._background.run(
            "preview", lambda: glance(self._path, self._settings, options), self._show
        )

    def _show(self, found: Preview) -> None:
        for option, combo in self.keys.items():
            if combo.currentData() is None:
                key = next(filter(None, map(found.mapping.get, _SHOWN_AS[option])), None)
                combo.setItemText(0, f"Found: {key}" if key else "None found")
                combo.setProperty("empty", not key)
            else:
                combo.setItemText(0, "Detect")
                combo.setProperty("empty", not combo.currentData())
            combo.style().polish(combo)
            for key in found.fields:
                if combo.findData(key) < 0:
                    combo.addItem(key, key)
        # With nothing to preview, what stops the import is a question, and takes its place.
        asked = [] if found.records else found.errors[:1]
        notices = [*asked, *found.notices[:_MOST_NOTICES]]
        self.notices.setText(in_window_words("\n\n".join(notices)))
        self.notices.setVisible(bool(notices))
        self.preview.display(found.records)
        self.preview.setPlaceholderText("Nothing to show yet." if asked else "")
        self.show_error("" if asked else "".join(found.errors[:1]))
        self.confirm.setEnabled(bool(found.records) or not found.errors)
