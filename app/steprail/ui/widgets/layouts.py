"""Layouts and common controls, each made in one call."""

from collections.abc import Callable
from typing import Final, Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QComboBox, QFormLayout, QLayout, QPushButton, QWidget

STRETCH: Final = "stretch"
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | Literal["stretch"]
"""A number beside a part is its share of the spare room. STRETCH is empty room."""
Margins = tuple[int, int, int, int]
NO_MARGINS = 0, 0, 0, 0


def fill(box: QBoxLayout, *parts: Part) -> QBoxLayout:
    for part in parts:
        item, share = part if isinstance(part, tuple) else (part, 0)
        if isinstance(item, QWidget):
            box.addWidget(item, share)
        elif isinstance(item, QLayout):
            box.addLayout(item, share)
        else:
            box.addStretch()
    return box


def hbox(*parts: Part, on: QWidget | None = None, margins: Margins | None = None) -> QBoxLayout:
    return fill(_box(QBoxLayout.Direction.LeftToRight, on, margins), *parts)


def vbox(*parts: Part, on: QWidget | None = None, margins: Margins | None = None) -> QBoxLayout:
    return fill(_box(QBoxLayout.Direction.TopToBottom, on, margins), *parts)


def _box(way: QBoxLayout.Direction, on: QWidget | None, margins: Margins | None) -> QBoxLayout:
    box = QBoxLayout(way, on)
    if margins:
        box.setContentsMargins(*margins)
    return box


def form_layout(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    form = QFormLayout(verticalSpacing=10)
    for title, field in rows:
        form.addRow(title, field)
    return form


def panel(layout: QLayout, margins: Margins = NO_MARGINS) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    layout.setContentsMargins(*margins)
    return widget


def narrow_combo(characters: int = 0) -> QComboBox:
    """A long item does not widen it."""
    policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
    return QComboBox(sizeAdjustPolicy=policy, minimumContentsLength=characters)


def push_button(words: str, act: Callable[[], object], takes_keyboard: bool = True) -> QPushButton:
    """Never a dialog's default button."""
    button = QPushButton(words, autoDefault=False)
    button.clicked.connect(act)
    if not takes_keyboard:
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button
