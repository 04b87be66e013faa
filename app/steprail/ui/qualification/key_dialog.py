"""A finished practice trace: the key and its reasons beside the person's own labels."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractSlider

from steprail.domain import qualification
from steprail.domain.labels import Reward
from steprail.domain.trace import Span, Step
from steprail.domain.words import first_few
from steprail.domain.work import Sheet
from steprail.project.qualification.practice_key import PracticeKey
from steprail.render.html import Rendered, join, render_markdown, render_step
from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.labelling.screen import Screen
from steprail.ui.team.reward_words import reward_html
from steprail.ui.widgets.dialog import Dialog
from steprail.ui.widgets.layouts import hbox, push_button
from steprail.ui.widgets.plain_text import as_html, label
from steprail.ui.widgets.rich_view import RichView

_SLIDE = QAbstractSlider.SliderAction
_SCROLLING: dict[int, QAbstractSlider.SliderAction] = {
    Qt.Key.Key_Down: _SLIDE.SliderSingleStepAdd,
    Qt.Key.Key_J: _SLIDE.SliderSingleStepAdd,
    Qt.Key.Key_Up: _SLIDE.SliderSingleStepSub,
    Qt.Key.Key_K: _SLIDE.SliderSingleStepSub,
    Qt.Key.Key_PageDown: _SLIDE.SliderPageStepAdd,
    Qt.Key.Key_PageUp: _SLIDE.SliderPageStepSub,
    Qt.Key.Key_Home: _SLIDE.SliderToMinimum,
    Qt.Key.Key_End: _SLIDE.SliderToMaximum,
}
_CLOSING = *ENTER, Qt.Key.Key_Escape
_CELL = '<td width="{}%" valign="top" style="padding:6px 10px"{}>'
_WIDTHS = 4, 46, 14, 36


class KeyDialog(Dialog):
    is_work = True

    def __init__(self, screen: Screen, sheet: Sheet, key: PracticeKey) -> None:
        super().__init__(screen.window(), "The key")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._trace, self._key, self._look = sheet.trace, key, screen.look
        self._settings, self._votes = screen.state.settings, qualification.votes_of(sheet)
        self._compared = self._steps_compared()
        self.heading = label(self._summary(), "heading", wrap=True)
        self.view = RichView("The key", screen.look, screen.formulas)
        self.add(self.heading, (self.view, 1))
        hint = label("Up, Down, PgUp and PgDown scroll.", "muted")
        go_on = push_button("Go on  (Enter)", self.accept, takes_keyboard=False)
        self.add_footer(hbox((hint, 1), go_on))
        self.resize(screen.window().size() * 0.88)
        self.view.display(lambda: join(self._page()))
        self.finished.connect(screen.window().activateWindow)
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if slide := _SCROLLING.get(event.key()):
            self.view.verticalScrollBar().triggerAction(slide)
        elif event.key() in _CLOSING and not event.isAutoRepeat():
            self.accept()

    def _steps_compared(self) -> dict[Span, bool]:
        """Whether the person agrees, on each step that a qualification would score."""
        found = {}
        for span, answer in self._key.steps.items():
            found[span] = qualification.agrees(answer.reward, self._votes.get(span))
            if self._settings.first_error and answer.reward is Reward.INCORRECT:
                break
        return found

    def _summary(self) -> str:
        steps = enumerate(self._trace.steps, 1)
        missed = [str(n) for n, step in steps if self._compared.get(step.span) is False]
        if not missed:
            return "You and the key agree on where the errors are."
        noun = "steps" if len(missed) > 1 else "step"
        return f"You and the key differ on {noun} {first_few(missed, 12)}."

    def _page(self) -> Iterator[Rendered | str]:
        yield render_markdown(self._trace.problem, self._look.dark)
        yield '<table width="100%" cellspacing="0" style="margin-top:10px"><tr>'
        for width, title in zip(_WIDTHS, ("", "Step", "You", "The key"), strict=True):
            yield f'{_CELL.format(width, "")}<p class="muted">{title}</p></td>'
        yield "</tr>"
        for number, step in enumerate(self._trace.steps, 1):
            yield from self._row(number, step)
        yield "</table>"
        for title, text in (
            ("On the whole trace", self._key.comment),
            ("Reference answer", self._key.reference_answer),
            ("Reference solution", self._key.reference_solution),
        ):
            yield from self._titled(title, text)

    def _row(self, number: int, step: Step) -> Iterator[Rendered | str]:
        answer, vote = self._key.steps.get(step.span), self._votes.get(step.span)
        differs = self._compared.get(step.span) is False
        shade = f' bgcolor="{self._look["warning"].name()}"' if differs else ""
        cells = [_CELL.format(width, shade) for width in _WIDTHS]
        marks = answer.wrong_words if answer else ()
        yield f'<tr>{cells[0]}<p class="muted">{number}</p></td>{cells[1]}'
        yield render_step(self._trace.text_of(step), step.kind, self._look.dark, marks)
        yield f"</td>{cells[2]}{self._reward(vote.label.reward) if vote else ''}</td>{cells[3]}"
        if answer:
            yield self._reward(answer.reward)
            yield f'<p class="gap muted">{as_html(answer.tags)}</p>' if answer.tags else ""
            yield render_markdown(answer.comment, self._look.dark) if answer.comment else ""
            yield from self._titled("Rewritten as", answer.rewrite)
        elif step.graded:
            yield '<p class="muted">No answer</p>'
        yield "</td></tr>"

    def _reward(self, reward: Reward) -> str:
        return f"<p>{reward_html(reward, self._settings, self._look)}</p>"

    def _titled(self, title: str, text: str) -> Iterator[Rendered | str]:
        if text:
            yield f'<p class="gap muted">{title}</p>'
            yield render_markdown(text, self._look.dark)
