"""The side pane: the suggestion and its reasons, the person's notes, and the trace's facts."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame, QVBoxLayout

from steprail.domain.labels import Suggestion
from steprail.render.html import Rendered, render_markdown
from steprail.ui.desk import Desk
from steprail.ui.formulas import Formulas
from steprail.ui.glyphs import describe
from steprail.ui.look import Look
from steprail.ui.rich_view import RichView
from steprail.ui.text import as_html

_HINTS = {
    "label.confirm": "Confirm the suggestion",
    "go.unverified": "Next unverified step",
    "note.tag": "Tag",
    "note.comment": "Comment",
    "help.keys": "All keys",
}


class DetailsPane(QFrame):
    def __init__(
        self, desk: Desk, look: Look, formulas: Formulas, key_of: Callable[[str], str]
    ) -> None:
        super().__init__()
        self._desk, self._look, self._key_of = desk, look, key_of
        self._showing_guidelines = False
        self.setObjectName("side")
        self.view = RichView("Details", look, formulas, small=True)
        self._hints = RichView("Keys", look, formulas, small=True)
        self._hints.rebuilt.connect(self._fit_hints)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 10, 8, 10)
        layout.addWidget(self.view, 1)
        layout.addWidget(self._hints)
        desk.changed.connect(self._refresh)
        desk.trace_opened.connect(self.refresh_hints)

    def toggle_guidelines(self) -> None:
        """They take this pane's place, so that labelling goes on beside them."""
        self._showing_guidelines = not self._showing_guidelines
        self._refresh()

    def refresh_hints(self) -> None:
        self._hints.display(self._keys)

    def _fit_hints(self) -> None:
        self._hints.setFixedHeight(int(self._hints.document().size().height()) + 4)

    def _refresh(self) -> None:
        self.view.display(self._guidelines if self._showing_guidelines else self._details)

    def _guidelines(self) -> Rendered:
        settings = self._desk.settings
        text = settings.guidelines or "This project has no guidelines yet. Add them in Settings."
        return render_markdown(
            f"### Guidelines\n\n{text}\n\n{settings.carried_error_rule}", self._look.dark
        )

    def _keys(self) -> Rendered:
        settings = self._desk.settings
        hints = {f"label.{r.name.lower()}": settings.name_of(r) for r in settings.rewards}
        if settings.first_error:
            hints |= {"label.correct": "Move on", "label.incorrect": "The first error is here"}
            hints["label.no_error"] = "No error in this trace"
        rows = "".join(
            f"<tr><td width={self._look.px(52)}><b>{as_html(self._key_of(action))}</b></td>"
            f"<td>{self._muted(words)}</td></tr>"
            for action, words in (hints | _HINTS).items()
        )
        return Rendered(f"<table cellspacing=2>{rows}</table>", ())

    def _details(self) -> Rendered:
        desk = self._desk
        if not desk.sheet.steps:
            return Rendered("", ())
        sheet, index = desk.sheet, desk.index
        note, review, suggestion = sheet.note(index), sheet.work.review, desk.suggestion(index)
        graded = sheet.steps[index].graded
        state = (
            describe(sheet.label(index), desk.settings) if graded else "Context: it takes no label"
        )
        parts = [self._section(f"Step {index + 1}", f"<b>{as_html(state)}</b>", first=True)]
        if suggestion:
            parts.append(self._section("Suggestion", self._suggestion(suggestion)))
        for title, text in {
            "Tags": ", ".join(note.tags),
            "Severity": note.severity,
            "Comment": note.comment,
            "Rewritten as": note.rewrite,
            "Verdict on the trace": "\n".join(
                filter(None, (review.verdict.capitalize(), review.comment))
            ),
            "This trace is": ": ".join(filter(None, (review.flag, review.reason))),
            "Reference answer": (sheet.trace.reference_answer or "")[:600],
        }.items():
            if text:
                parts.append(self._section(title, as_html(text)))
        if sheet.progress(desk.settings).finished:
            words = f"Press {self._key_of('go.unverified')} for the next unfinished one."
            parts.append(self._section("This trace is finished", as_html(words)))
        return Rendered("".join(parts), ())

    def _suggestion(self, suggestion: Suggestion) -> str:
        colour = self._look.of(suggestion.reward).name()
        name = as_html(self._desk.settings.name_of(suggestion.reward))
        sure = "" if suggestion.confidence is None else f" · {suggestion.confidence:.0%} confident"
        lines = [
            f'<b style="color:{colour}">{name}</b>{sure}',
            as_html(suggestion.reasoning)
            if suggestion.reasoning
            else self._muted("No reasoning yet."),
            as_html(suggestion.note),
            self._muted(" · ".join(filter(None, (suggestion.judge, suggestion.model)))),
        ]
        return '</p><p style="margin:5px 0 0 0">'.join(filter(None, lines))

    def _muted(self, text: str) -> str:
        return f'<span style="color:{self._look["muted"].name()}">{as_html(text)}</span>'

    def _section(self, title: str, body: str, first: bool = False) -> str:
        top = 0 if first else 16
        heading = f'<p style="margin:{top}px 0 3px 0">{self._muted(title)}</p>'
        return f'{heading}<p style="margin:0">{body}</p>'
