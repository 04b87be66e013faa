"""The side pane: the suggestion and its reasons, the person's notes, and the keys."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from steprail.domain.labels import Suggestion
from steprail.domain.questions import answering
from steprail.render import suggestion_words
from steprail.render.html import Rendered, join, render_markdown
from steprail.render.question import render_reference
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.notes import note_words
from steprail.ui.widgets.formulas import Formulas
from steprail.ui.widgets.glyphs import describe, opinion_words, proof_words
from steprail.ui.widgets.layouts import vbox
from steprail.ui.widgets.plain_text import Markdown, as_html
from steprail.ui.widgets.rich_view import RichView

_HINTS = {
    "label.confirm": "Confirm the suggestion",
    "go.unverified": "Next unverified step",
    "go.back": "Back to the last label",
    "find.origins": "Where did this come from?",
    "note.unsure": "Unsure, come back",
    "note.tag": "Tag",
    "note.comment": "Comment",
    "help.keys": "All keys",
}
_REVIEW_HINTS = {
    "team.review_sample": "Sample",
    "team.review_suspects": "Likely wrong",
    "team.hand_in": "Hand in",
}
_OUTCOME_HINTS = {
    "label.correct": "The answer is right",
    "label.neutral": "Unsure",
    "label.incorrect": "The answer is wrong",
    "label.confirm": "Confirm the comparison",
    "help.keys": "All keys",
}
_ROOM_FOR_KEYS, _ROOM_FOR_TABLE = 180, 480

Section = Callable[[], Iterable[tuple[str, str]]]
"""Gives titles, each with its plain text."""


class SidePane(QFrame):
    def __init__(
        self, state: LabellingState, look: Look, formulas: Formulas, key_of: Callable[[str], str]
    ) -> None:
        super().__init__()
        self._state, self._look, self._key_of = state, look, key_of
        self.sections: list[Section] = []
        """What the services say about the step in focus, below its suggestion."""
        self.caveat: Callable[[Suggestion], str] = lambda _: ""
        """How far a suggestion's judge is proven on this project."""
        self._steps_hidden = self._compact = self._cramped = False
        self.setObjectName("side")
        self.view = RichView("Details", look, formulas, small=True)
        self._hints = RichView("Keys", look, formulas, small=True)
        self._hints.rebuilt.connect(self._fit_hints)
        keeping_its_room = self._hints.sizePolicy()
        keeping_its_room.setRetainSizeWhenHidden(True)
        self._hints.setSizePolicy(keeping_its_room)
        vbox((self.view, 1), self._hints, on=self, margins=(14, 10, 8, 10))
        state.settled.connect(self.refresh)
        state.trace_opened.connect(self.refresh)
        state.trace_opened.connect(self.refresh_hints)

    def hide_steps(self, hidden: bool) -> None:
        """In the outcome view nothing here may give the steps away."""
        self._steps_hidden = hidden
        self.refresh()
        self.refresh_hints()

    def set_compact(self, compact: bool) -> None:
        """Below the reading pane, the keys run on as one paragraph."""
        self._compact = compact
        self.refresh()
        self.refresh_hints()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low pane, the keys leave the room to what is said of the step."""
        needed = _ROOM_FOR_KEYS if self._compact else _ROOM_FOR_TABLE
        if self._cramped != (self.height() < needed):
            self._cramped = not self._cramped
            self.refresh_hints()

    def refresh_hints(self) -> None:
        self._hints.display(self._keys)

    def _fit_hints(self) -> None:
        self._hints.setFixedHeight(int(self._hints.document().size().height()) + 4)

    def refresh(self) -> None:
        self.view.display(self._details)

    def hide_keys(self, hidden: bool) -> None:
        """While a question is up the digits do not label, and it names its own keys."""
        self._hints.setHidden(hidden)

    def _keys(self) -> Rendered:
        settings = self._state.settings
        hints = {f"label.{r.name.lower()}": settings.name_of(r) for r in settings.rewards}
        if settings.first_error:
            hints |= {"label.correct": "Move on", "label.incorrect": "The first error is here"}
        hints["label.no_error"] = "No error so far"
        hints = _OUTCOME_HINTS if self._steps_hidden and self._state.number else hints | _HINTS
        others: dict[str, str] = {}
        if self._state.labeller.refusal:
            others = {self._key_of(action): words for action, words in _REVIEW_HINTS.items()}
        if self._compact and not others:
            return self._keys_in_a_paragraph(hints)
        if self._compact:
            return _paragraph(others.items())
        if self._cramped:
            hints = {name: it for name, it in hints.items() if name.startswith(("label.", "help."))}
        pairs = others.items() or [(self._key_of(action), it) for action, it in hints.items()]
        rows = "".join(
            f'<tr><td class="bare" style="white-space:nowrap">'
            f"<b>{as_html(key)}</b>"
            f'</td><td class="bare muted">{as_html(words)}</td></tr>'
            for key, words in pairs
        )
        return Rendered(f"<table>{rows}</table>", ())

    def _keys_in_a_paragraph(self, hints: dict[str, str]) -> Rendered:
        trace = self._state.sheet.trace
        own = {"evidence.down": "Read on"} if trace.documents or not trace.images else {}
        own |= {"evidence.zoom_in": "Enlarge"} if trace.images else {}
        own |= {"evidence.solution": "Reference solution"} if trace.reference_solution else {}
        kept = {name: it for name, it in hints.items() if name.startswith("label.")}
        if self._cramped:
            own, kept = {}, {name: it for name, it in kept.items() if name != "label.confirm"}
        hints = kept | own | {"help.keys": hints["help.keys"]}
        return _paragraph((self._key_of(action), words) for action, words in hints.items())

    def _details(self) -> Rendered:
        return join(self._parts() if self._state.sheet.steps and not self._steps_hidden else ())

    def _parts(self) -> Iterator[Rendered | str]:
        state, dark = self._state, self._look.dark
        sheet, index = state.sheet, state.index
        note, review = sheet.note(index), sheet.work.review
        status = describe(sheet.label(index), state.settings)
        status = status if sheet.steps[index].graded else "Context: it takes no label"
        gap = " &nbsp;" if self._compact else "<br>"
        yield f'<p><span class="muted">Step {index + 1}</span>{gap}<b>{as_html(status)}</b></p>'
        if suggestion := state.suggestion(index):
            yield from self._suggestion(suggestion)
        elif sheet.blind:
            yield _line("This trace shows no suggestions, on purpose.", "gap muted")
        elif silent := suggestion_words.why_silent(sheet, index):
            yield _line(silent, "gap muted")
        marks = note_words.marks(
            note, sheet.steps[index].span, sheet.trace, sheet.steps, whole=True
        )
        yield from (_line(words, "gap") for words in marks)
        for question, words in answering.given(note, state.settings):
            yield from (_title(question.wording), _line(words))
        for title, text in (
            ("Comment", note.comment),
            ("Rewritten as", note.rewrite),
            ("Your grade of the final answer", review.outcome.capitalize()),
            ("Comment on the trace", review.comment),
            ("This trace is", ": ".join(filter(None, (review.flag, review.reason)))),
        ):
            if text:
                yield _title(title)
                yield _markdown(text, dark)
        for question, words in answering.given(review, state.settings):
            title = question.wording if question.ready_made else f"Trace: {question.wording}"
            yield from (_title(title), _line(words.capitalize() if question.ready_made else words))
        for section in self.sections:
            for title, words in section():
                yield _title(title)
                yield _markdown(words, dark) if isinstance(words, Markdown) else _line(words)
        if reference := sheet.trace.reference_answer:
            yield _title("Reference answer")
            yield _reference(reference, dark)
        if sheet.trace.reference_solution and not self._compact:
            yield _line(
                f"Press {self._key_of('evidence.solution')} for the reference solution.",
                "gap muted",
            )
        if state.progress.finished:
            yield _title("This trace is finished")
            yield _line(f"Press {self._key_of('go.unverified')} for the next unfinished one.")

    def _suggestion(self, suggestion: Suggestion) -> Iterator[Rendered | str]:
        colour = self._look.of(suggestion.reward).name()
        name, sure = map(as_html, opinion_words(suggestion, self._state.settings))
        sure = sure and f" · {sure}"
        yield _title("The judge abstains" if suggestion.reward is None else "Suggestion")
        yield f'<p style="margin-bottom:5px"><b style="color:{colour}">{name}</b>{sure}</p>'
        if suggestion.only_ranks and not suggestion.is_mark:
            yield f'<p style="margin-bottom:5px">{as_html(suggestion_words.RANKED)}</p>'
        if caveat := self.caveat(suggestion):
            yield f'<p style="margin-bottom:5px"><i>{as_html(caveat)}</i></p>'
        if proof_words(suggestion):  # It quotes the trace and the rules, and is no Markdown.
            yield _line(suggestion.reasoning or "")
            return
        if suggestion.reasoning or not suggestion.only_ranks:
            yield _markdown(suggestion.reasoning or "*No reasoning yet.*", self._look.dark)
        if suggestion.note:
            yield _line(suggestion.note, "gap")
        yield _line(suggestion_words.source(suggestion), "gap muted")
        if saw := suggestion_words.what_it_saw(suggestion):
            yield _line(saw, "muted")


_markdown = lru_cache(maxsize=16)(render_markdown)
_reference = lru_cache(maxsize=4)(render_reference)


def _paragraph(keys: Iterable[tuple[str, str]]) -> Rendered:
    pairs = (
        f"<b>{as_html(key.replace('Right', '→'))}</b>&nbsp;"
        f'<span class="muted">{as_html(words).replace(" ", "&nbsp;")}</span>'
        for key, words in keys
    )
    return Rendered(f"<p>{'    '.join(pairs)}</p>", ())


def _line(text: str, classes: str = "") -> str:
    return f'<p class="{classes}">{as_html(text)}</p>'


def _title(text: str) -> str:
    return f'<p class="muted" style="margin:10px 0 2px 0">{as_html(text)}</p>'
