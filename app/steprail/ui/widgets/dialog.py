"""What the dialogs share."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from steprail.domain.errors import SteprailError
from steprail.ui.widgets.layouts import Part, fill
from steprail.ui.widgets.plain_text import label


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(18, 16, 18, 14)
        self.body.setSpacing(10)
        self.error = label(name="error", wrap=True)
        self.buttons = QDialogButtonBox()
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def add(self, *parts: Part) -> None:
        fill(self.body, *parts)

    def add_buttons(self, verb: str) -> None:
        self.confirm = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.add(self.error, self.buttons)
        self.confirm.setDefault(True)
        self.show_error("")

    def show_error(self, words: str) -> None:
        self.error.setText(words)
        self.error.setVisible(bool(words))

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """An error ends the block, and is shown above the buttons."""
        try:
            yield
        except SteprailError as error:
            self.show_error(str(error))

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        if parent := self.parentWidget():
            parent.activateWindow()
        self.setParent(None)  # It now lives only as long as its caller needs it.
        return accepted
