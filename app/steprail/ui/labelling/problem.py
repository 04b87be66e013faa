"""The problem, pinned above the steps."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from steprail.render.html import render_markdown
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.widgets.formulas import Formulas
from steprail.ui.widgets.layouts import vbox
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.rich_view import RichView


class ProblemPane(QFrame):
    def __init__(self, state: LabellingState, look: Look, formulas: Formulas) -> None:
        super().__init__()
        self._state, self._look = state, look
        self._expanded = False
        self.setObjectName("problem")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.heading = label(name="muted")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
        self.view = RichView("Problem", look, formulas)
        vbox(self.heading, self.view, on=self, margins=(20, 10, 10, 10)).setSpacing(4)
        state.trace_opened.connect(self._open)
        self.view.rebuilt.connect(self._fit)

    def toggle_expanded(self) -> None:
        self._expanded = not self._expanded
        self._fit()

    def _open(self) -> None:
        trace = self._state.sheet.trace
        self._expanded = False
        self.heading.setText(f"Problem  ·  {' '.join(trace.id.split())[:90]}")
        self.view.display(
            lambda: render_markdown(trace.problem or "*None given.*", self._look.dark)
        )
        self._fit()

    def _fit(self) -> None:
        most = self.window().height() * (0.6 if self._expanded else 0.22)
        self.view.setFixedHeight(int(min(self.view.document().size().height() + 4, most)))
