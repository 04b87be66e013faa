"""A form for settings, built from their declarations, and the dialog that holds them all."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from steprail.domain.settings import QUESTIONS, SPECS, Settings
from steprail.domain.settings.values import RewardLabels, Spec
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.fitting import ScrollingColumn
from steprail.ui.widgets.layouts import hbox, panel
from steprail.ui.widgets.plain_text import label

_Field = tuple[QWidget, Callable[[], Any]]
CHOICE_WORDS = {
    "per_step": "Label every step",
    "first_error": "Mark only the first error",
    "auto": "Its own structure",
    "numbered": "Numbered steps",
    "markers": "Markers",
    "blank_line": "Paragraphs",
    "sentence": "Sentences",
    "llm": "The model's choice",
    "own": "The trace's own answer",
    "reference": "The reference answer",
}


class SettingsForm(QWidget):
    edited = Signal()

    def __init__(self, settings: Settings, group: str) -> None:
        super().__init__()
        self.widgets: dict[str, QWidget] = {}
        self._readers: dict[str, Callable[[], Any]] = {}
        layout = QFormLayout(self, verticalSpacing=3, horizontalSpacing=16)
        for key, spec in SPECS.items():
            if spec.group == group:
                self.widgets[key], self._readers[key] = self._field(getattr(settings, key), spec)
                self.widgets[key].setAccessibleName(spec.title)
                hint = label(spec.help, "muted", wrap=True)
                hint.setContentsMargins(0, 0, 0, 9)
                layout.addRow(spec.title, self.widgets[key])
                layout.addRow("", hint)
        self._before = {key: read() for key, read in self._readers.items()}

    def changes(self) -> dict[str, Any]:
        return {
            key: now for key, read in self._readers.items() if (now := read()) != self._before[key]
        }

    def _field(self, value: Any, spec: Spec) -> _Field:
        if isinstance(value, bool):
            check = QCheckBox()
            check.setChecked(value)
            check.toggled.connect(self.edited)
            return check, check.isChecked
        if isinstance(value, int):
            spin = QSpinBox(minimum=spec.limits[0], maximum=spec.limits[1])
            spin.setValue(value)
            spin.setMaximumWidth(140)
            spin.valueChanged.connect(self.edited)
            return spin, spin.value
        if isinstance(value, RewardLabels):
            names = [QLineEdit(name) for name in value]
            return panel(hbox(*names)), lambda: [name.text().strip() for name in names]
        if isinstance(value, tuple) and spec.choices:
            boxes = {it: QCheckBox(it.capitalize()) for it in spec.choices}
            for choice, box in boxes.items():
                box.setChecked(choice in value)
            return panel(hbox(*boxes.values())), lambda: [
                choice for choice, box in boxes.items() if box.isChecked()
            ]
        if spec.choices:
            combo = QComboBox()
            for choice in spec.choices:
                combo.addItem(CHOICE_WORDS.get(choice, choice.capitalize()), choice)
            combo.setCurrentIndex(combo.findData(value))
            combo.currentIndexChanged.connect(self.edited)
            return combo, combo.currentData
        if spec.one_line:
            line = QLineEdit(value)
            return line, line.text
        editor = QPlainTextEdit(tabChangesFocus=True)
        editor.setPlainText(value if isinstance(value, str) else "\n".join(value))
        editor.textChanged.connect(self.edited)
        if isinstance(value, str):
            return editor, editor.toPlainText
        editor.setPlaceholderText("One a line")
        editor.setMaximumHeight(120)
        return editor, lambda: [
            line.strip() for line in editor.toPlainText().split("\n") if line.strip()
        ]


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, settings: Settings) -> None:
        super().__init__(parent, "Project settings")
        self._settings = settings
        groups = dict.fromkeys(spec.group for spec in SPECS.values() if spec.group != QUESTIONS)
        self.forms = {group: SettingsForm(settings, group) for group in groups}
        tabs = QTabWidget()
        tabs.setObjectName("pages")
        for group, form in self.forms.items():
            page = ScrollingColumn()
            page.column.addWidget(form)
            tabs.addTab(page, group)
        self.body.addWidget(tabs)
        self.add_buttons("Save")
        self.resize(720, 560)

    def changes(self) -> dict[str, Any]:
        return {key: value for form in self.forms.values() for key, value in form.changes().items()}

    def accept(self) -> None:
        with self.showing_errors():
            self._settings.updated(self.changes())
            super().accept()
