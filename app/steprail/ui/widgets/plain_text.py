"""Showing users' text as text. Qt would otherwise guess that some of it is HTML."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox, QWidget


class Markdown(str):
    """Text that the side pane typesets."""


def label(text: str = "", name: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(name)
    widget.setWordWrap(wrap)
    widget.setText(text)
    return widget


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def as_html(text: str) -> str:
    return escape(text).replace("\n", "<br>")


def tooltip(text: str) -> str:
    return f"<qt>{as_html(text)}</qt>"


def tell(parent: QWidget, title: str, text: str, details: str = "") -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setText(text)
    box.setDetailedText(details)
    box.setStandardButtons(QMessageBox.StandardButton.Ok)
    box.open()
    return box
