"""The reviewer's queue: adjudication's screen, with one person's label to accept or not."""

from collections.abc import Iterator

from steprail.domain.audit.findings import ACCEPTED
from steprail.domain.labels import Note, Review
from steprail.domain.questions import in_words
from steprail.project.audit.auditor import Auditor
from steprail.project.team.adjudication import Case, Opinion
from steprail.render.html import Rendered
from steprail.ui.team.adjudication_dialog import AdjudicationDialog
from steprail.ui.widgets.plain_text import as_html
from steprail.ui.window import Window

_SEND_BACK = "trace.flag"


class AuditDialog(AdjudicationDialog):
    def __init__(self, window: Window, auditor: Auditor, first: Case, title: str) -> None:
        self.auditor = auditor
        super().__init__(window, auditor, first, title)
        self._keys[_SEND_BACK] = self._send_back
        key = self._keymap.shown("note.comment")
        self.comment.setPlaceholderText(f"Comment ({key}), which they read if you send it back")
        self.comment.setAccessibleName("Comment on the label")
        self.step.setAccessibleName("Step under review")

    def _button_words(self) -> dict[str, str]:
        buttons = super()._button_words()
        del buttons["label.confirm"]
        back, skip = buttons.pop("go.previous"), buttons.pop("go.next")
        first = {"label.confirm": "Accept"}
        return first | buttons | {_SEND_BACK: "Send back", "go.previous": back, "go.next": skip}

    def _send_back(self) -> None:
        self.auditor.send_back(self.at)
        self._state.save_changed.emit()
        self._move(1)

    def _standing(self, case: Case) -> str:
        name = self._state.settings.name_of
        if not (found := self.auditor.finding(self.at)):
            return f"Your ruling: {name(case.ruling.reward)}" if case.ruling else "Not reviewed"
        if found.correction is not None:
            return f"You corrected it to {name(found.correction)}"
        return "You accepted it" if found.decision == ACCEPTED else "You sent it back"

    def _opinion(self, opinion: Opinion) -> Iterator[Rendered | str]:
        yield from super()._opinion(opinion)
        item = self.auditor.items[self.at]
        for asked, words in self._answers(item.note):
            yield f'<p class="gap"><span class="muted">{as_html(asked)}</span>  '
            yield f"{as_html(words)}</p>"
        whole = item.review
        said = [
            f"{asked} {words}" if asked.endswith("?") else f"{asked}: {words}"
            for asked, words in self._answers(whole)
        ]
        said += [whole.verdict and f"Verdict: {whole.verdict}", whole.comment]
        said += [whole.outcome and f"Final answer: {whole.outcome}"]
        if words := " · ".join(filter(None, said)):
            yield f'<p class="gap"><span class="muted">Of the trace</span>  {as_html(words)}</p>'
        if item.why:
            yield f'<p class="gap"><b>Why it is here</b>  {as_html(item.why)}</p>'

    def _answers(self, said: Note | Review) -> Iterator[tuple[str, str]]:
        """An answer stands beside a question's words only if it was given to those words."""
        questions = self._state.settings.questions
        wording = {it.field_in(said): it.wording for it in questions}
        for field, answer in said.answers.items():
            name = field.partition("@")[0]
            yield wording.get(field, f"{name} (not as it is asked now)"), in_words(answer)
