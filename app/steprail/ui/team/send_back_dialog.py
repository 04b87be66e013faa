"""Choosing whom a trace goes back to, and why."""

from collections.abc import Sequence

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from steprail.ui.widgets.check_list import Ticks
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.plain_text import label


class SendBackDialog(Dialog):
    def __init__(
        self, parent: QWidget, what: str, people: Sequence[str], everyone: bool = False
    ) -> None:
        super().__init__(parent, "Send back")
        self.people = Ticks("To whom", people, people if everyone or len(people) == 1 else ())
        self.comment = QPlainTextEdit(tabChangesFocus=True)
        self.comment.setAccessibleName("Comment")
        self.comment.setFixedHeight(110)
        self.add(label(f"Send {what[:60]} back to", "heading"), self.people)
        self.add(label("What should they look at again?", "heading"), self.comment)
        self.add(label("They see your comment, and nobody's labels but their own.", "muted"))
        self.add_buttons("Send back")
        self.setMinimumWidth(480)
        (self.comment if self.people.chosen else self.people).setFocus()

    def accept(self) -> None:
        if not self.people.chosen:
            self.show_error("Tick at least one name.")
        elif not self.comment.toPlainText().strip():
            self.show_error("Write a comment, so that they know what to look at.")
        else:
            super().accept()
