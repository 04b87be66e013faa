"""A problem's answers side by side, with the person's own labels, to be put in order by keys."""

from collections.abc import Callable, Iterator
from functools import partial
from string import ascii_uppercase

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from steprail.domain.trace import Kind
from steprail.domain.words import counted
from steprail.domain.work import Sheet
from steprail.formats.writers.turns import problem_turn
from steprail.project.ranking.ranker import Ranker
from steprail.render.html import Rendered, join, render_step
from steprail.ui.actions.keyboard_layouts import names_of
from steprail.ui.evidence.beside import beside_reading_pane, problem_and_reference
from steprail.ui.evidence.evidence_actions import ON_PANE
from steprail.ui.team.reward_words import reward_html
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import hbox, push_button, vbox
from steprail.ui.widgets.plain_text import as_html, label
from steprail.ui.widgets.rich_view import RichView
from steprail.ui.window import Window

_SIDE_BY_SIDE = 3
_TELLING = ("view.meta", "evidence.verdicts", "evidence.other")
"""These pages could say which model wrote an answer."""


class _Column(QFrame):
    def __init__(self, view: RichView) -> None:
        super().__init__()
        self.view, self.title, self.facts = view, label(name="heading"), label(name="muted")
        vbox(hbox((self.title, 1), self.facts), (view, 1), on=self, margins=(11, 8, 8, 8))

    def set_focused(self, focused: bool) -> None:
        self.setObjectName("focusedAnswer" if focused else "answer")
        self.style().unpolish(self)
        self.style().polish(self)


class RankingDialog(Dialog):
    """A digit gives the answer in focus its place. It shows no id, speaker or field of a trace."""

    is_work = True

    def __init__(self, window: Window, ranker: Ranker) -> None:
        super().__init__(window, "Rank the answers")
        self._look, self._keymap, self._settings = window.look, window.keymap, window.state.settings
        self._sheets = [sheet for _, sheet in ranker.answers]
        self.places = {at: place for at, place in enumerate(ranker.places()) if place}
        """By an answer's position."""
        self._had_ranking = bool(self.places)
        self.at = next((at for at in range(len(self._sheets)) if at not in self.places), 0)
        self._first = 0
        view = partial(RichView, look=self._look, formulas=window.workspace.formulas)
        self.problem, self.order = view("Problem"), label(name="heading")
        self.columns = [_Column(view("Answer", small=True)) for _ in self._sheets[:_SIDE_BY_SIDE]]
        self.reading = window.workspace.new_reading_pane()
        self.reading.said.connect(self.show_error)
        self._keys: dict[str, Callable[[], object]] = {
            **{id: partial(run, self.reading) for id, run in ON_PANE.items() if id not in _TELLING},
            "label.confirm": self.accept,
            "label.clear": self._clear,
            "go.next": partial(self._move, 1),
            "go.previous": partial(self._move, -1),
            "go.down": partial(self._scroll, 1),
            "go.up": partial(self._scroll, -1),
            "view.read_on": self.problem.page,
        }
        self._assemble()
        trace, key = self._sheets[0].trace, self._keymap.shown("evidence.solution")
        self.problem.display(lambda: join(problem_and_reference(trace, key, self._look.dark)))
        self.reading.show_trace(ranker.answers[0][0], trace)
        self.resize(window.size() * 0.94)
        self._move(0)
        self.setFocus()

    def _assemble(self) -> None:
        key, count = self._keymap.shown, len(self._sheets)
        hint = (
            f"1 to {count} gives a place: 1 is the best, and equals share one.  "
            f"{key('go.next')} {key('go.previous')} move · {key('go.down')} reads on · "
            f"{key('label.clear')} clears"
        )
        self.problem.rebuilt.connect(self.problem.shrink_to_text)
        column = vbox((self.problem, 1), (hbox(*((it, 1) for it in self.columns)), 3))
        self.add(self.order, (beside_reading_pane(column, self.reading), 1))
        save = push_button(f"Save  ({key('label.confirm')})", self.accept, takes_keyboard=False)
        cancel = push_button("Cancel  (Esc)", self.reject, takes_keyboard=False)
        self.add_footer(self.error, hbox((label(hint, "muted", wrap=True), 1), save, cancel))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        digit = next((int(it) for it in names_of(event) if it.isdecimal()), None)
        action = self._keymap.action_for(event) or ""
        sideways = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if event.key() == Qt.Key.Key_Escape:
            self.reject()
        elif sideways and not action:
            self._move(sideways)
        elif event.isAutoRepeat() and not action.startswith("go."):
            return
        elif digit is not None:
            self._place(digit)
        elif action in self._keys:
            self._keys[action]()

    def accept(self) -> None:
        waiting = [at for at in range(len(self._sheets)) if at not in self.places]
        if waiting and (self.places or not self._had_ranking):
            self._move(waiting[0] - self.at)
            self.show_error(f"Answer {ascii_uppercase[self.at]} has no place yet.")
        else:
            super().accept()

    def _place(self, place: int) -> None:
        if 1 <= place <= len(self._sheets):
            self.places[self.at] = place
            self._move(1)
        else:
            self.show_error(f"The places are 1 to {len(self._sheets)}.")

    def _clear(self) -> None:
        """On an answer with no place, it goes back to the one before."""
        if self.at not in self.places:
            self._move(-1)
        self.places.pop(self.at, None)
        self._move(0)

    def _scroll(self, pages: int) -> None:
        bar = self.columns[self.at - self._first].view.verticalScrollBar()
        bar.setValue(bar.value() + pages * bar.pageStep() * 4 // 5)

    def _move(self, by: int) -> None:
        self.at = max(0, min(self.at + by, len(self._sheets) - 1))
        first = max(min(self._first, self.at), self.at - len(self.columns) + 1)
        turned, self._first = first != self._first, first
        for at, column in enumerate(self.columns, first):
            sheet, place = self._sheets[at], self.places.get(at)
            if turned or not column.title.text():
                column.view.display(partial(self._rendered, sheet))
            column.title.setText(
                f"Answer {ascii_uppercase[at]}" + (f" · place {place}" if place else "")
            )
            errors = sum(it.label.marks_an_error for it in sheet.given())
            column.facts.setText(counted(errors, "error") if errors else "No error")
            column.set_focused(at == self.at)
        self.order.setText(self._order_in_words())
        self.show_error("")

    def _order_in_words(self) -> str:
        letters = ascii_uppercase[: len(self._sheets)]
        order = "  >  ".join(
            " = ".join(letters[at] for at in sorted(self.places) if self.places[at] == place)
            for place in sorted(set(self.places.values()))
        )
        waiting = ", ".join(it for at, it in enumerate(letters) if at not in self.places)
        parts = order and f"From the best:  {order}", waiting and f"Still to place:  {waiting}"
        return "      ".join(filter(None, parts))

    def _rendered(self, sheet: Sheet) -> Rendered:
        return join(self._steps(sheet))

    def _steps(self, sheet: Sheet) -> Iterator[Rendered | str]:
        trace, asked = sheet.trace, problem_turn(sheet.trace, sheet.steps)
        for index, step in enumerate(sheet.steps):
            if step == asked:
                continue
            kind = "" if step.kind is Kind.REASONING else f" · {step.kind.replace('_', ' ')}"
            yield f'<p class="gap muted">Step {index + 1}{kind}'
            if given := sheet.label(index):
                yield f" · {reward_html(given.reward, self._settings, self._look)}"
            yield "</p>"
            note = sheet.note(index)
            yield render_step(trace.text_of(step), step.kind, self._look.dark, note.spans)
            if said := " · ".join(filter(None, (*note.tags, note.severity, note.comment))):
                yield f'<p class="muted"><i>{as_html(said)}</i></p>'
