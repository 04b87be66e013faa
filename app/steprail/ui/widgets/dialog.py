"""What the dialogs share."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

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

    def add_buttons(self, verb: str) -> None:
        self.confirm = self.buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.body.addWidget(self.error)
        self.body.addWidget(self.buttons)
        self.confirm.setDefault(True)
        self.show_error("")

    def show_error(self, words: str) -> None:
        self.error.setText(words)
        self.error.setVisible(bool(words))

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        if parent := self.parentWidget():
            parent.activateWindow()
        self.setParent(None)  # It now lives only as long as its caller needs it.
        return accepted
