"""One step's card: its document and its geometry."""

from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFontMetrics

from steprail.domain.labels import Note, Reward
from steprail.domain.proofs import Breach, false_claims
from steprail.domain.questions import answering
from steprail.domain.settings import Settings
from steprail.domain.trace import Kind, joined
from steprail.domain.work import Sheet
from steprail.render.html import Rendered, render_source, render_step
from steprail.render.marks import Marks
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.notes import note_words, wrong_words
from steprail.ui.widgets.document import Document
from steprail.ui.widgets.formulas import Formulas

_CACHED_DOCUMENTS = 100
_CONTEXT_LINES = {Kind.SYSTEM: 3, Kind.OBSERVATION: 6}
_FOLDED_CHARS = 6000
"""A folded card lays out no more than this, however long its step."""
_CAPTIONS = {
    Kind.SYSTEM: "System",
    Kind.USER: "User",
    Kind.OBSERVATION: "Observation",
    Kind.TOOL_CALL: "Tool call",
    Kind.ANSWER: "Answer",
}


@lru_cache(maxsize=256)
def rendered(text: str, kind: Kind, as_source: bool, dark: bool, marks: Marks = ()) -> Rendered:
    return render_source(text, marks) if as_source else render_step(text, kind, dark, marks)


def starts_whole(sheet: Sheet, index: int) -> bool:
    """A step that has yet to be judged is not folded, so that one key can label a screenful."""
    step, label = sheet.steps[index], sheet.label(index)
    return step.graded and (not label or label.in_bulk) and step.end - step.start <= _FOLDED_CHARS


class Card(NamedTuple):
    """Rectangles are relative to the card's top."""

    document: Document
    frame: QRectF
    body: QRectF
    badge: QRectF
    buttons: dict[Reward, QRectF]
    footer: QRectF
    caption: str
    folded: bool
    footnote: str
    """What the footer says."""
    height: int


class Cards:
    """Lays cards out for one width, and keeps their documents."""

    def __init__(self, state: LabellingState, look: Look, formulas: Formulas) -> None:
        self._state, self._look, self._formulas = state, look, formulas
        self._documents: OrderedDict[tuple[str, Kind, bool, Marks, Marks], Document] = OrderedDict()
        self.fit(800, 1)

    def fit(self, width: int, ratio: float) -> None:
        px = self._look.px
        self._width, self._ratio = width, ratio
        self._left = px(14) + px(52)  # Far enough from the step's number not to continue it.
        # Where the steps have little room, the controls move above the text. So they do for code.
        self._stacked = width < px(680)
        self._whole_width = max(px(120), width - self._left - px(24))
        self._text_width = self._whole_width - (0 if self._stacked else px(204))
        self.line = QFontMetrics(self._look.reading_font).lineSpacing()
        self._documents.clear()

    def drop_stale(self) -> None:
        stale = [key for key, it in self._documents.items() if it.is_stale(self._formulas)]
        for key in stale:
            del self._documents[key]

    def estimate(self, characters: int) -> int:
        lines = 1 + characters * self.line * 0.42 // self._text_width
        if characters > _FOLDED_CHARS:
            lines = self._state.settings.clamp_lines or lines
        return int(lines * self.line) + self._look.px(28)

    def document(
        self,
        text: str,
        kind: Kind,
        as_source: bool = False,
        whole: bool = False,
        marks: Marks = (),
        wrong: Marks = (),
    ) -> Document:
        if not whole and self._state.settings.clamp_lines and kind is not Kind.TOOL_CALL:
            text = text[:_FOLDED_CHARS]
        key, look = (text, kind, as_source, marks, wrong), self._look
        if key not in self._documents:
            html = rendered(text, kind, as_source, look.dark, marks)
            wide = kind in (Kind.TOOL_CALL, Kind.OBSERVATION) or html.has_code_or_table
            width = self._whole_width if wide else self._text_width
            self._documents[key] = Document(
                html, self._formulas, look, look.reading_font, width, self._ratio
            )
            if wrong:
                wrong_words.draw(self._documents[key], text, wrong, look)
            if len(self._documents) > _CACHED_DOCUMENTS:
                self._documents.popitem(last=False)
        self._documents.move_to_end(key)
        return self._documents[key]

    def card(self, index: int, expanded: bool, as_source: bool, breaches: Sequence[Breach]) -> Card:
        state, px = self._state, self._look.px
        step = state.sheet.steps[index]
        trace = state.sheet.trace
        marks = joined([(it.start, it.end) for it in false_claims(state.sheet, index)])
        note = state.sheet.note(index)
        document = self.document(
            trace.text_of(step), step.kind, as_source, expanded, marks, note.spans
        )
        caption = _CAPTIONS.get(step.kind, "")
        if index and step.kind is Kind.ANSWER is state.sheet.steps[index - 1].kind:
            caption = ""
        speaker = " ".join(trace.speaker_of(step).split())
        caption = " · ".join(filter(None, (speaker, caption)))
        caption = f"{caption or 'Step'} · source" if as_source else caption
        width = document.textWidth()
        stacked = width == self._whole_width
        top = px(14) + (px(28) if stacked and step.graded else px(19) if caption else 0)
        full = max(self.line, round(document.size().height()))
        lines = state.settings.clamp_lines
        most = self.line * min(lines, _CONTEXT_LINES.get(step.kind, lines))
        too_long = full > most + 2 * self.line or step.end - step.start > _FOLDED_CHARS
        folded = bool(lines) and not expanded and too_long
        body = QRectF(self._left, top, width, min(most, full) if folded else full)
        notes = [
            *map(_breach_words, breaches),
            *note_words.marks(note, step.span, trace, state.sheet.steps),
            *_note_words(note, state.settings),
        ]
        if folded:
            notes.insert(0, "▾ Show all, with the false claim" if marks else "▾ Show all")
        footnote = " · ".join(notes)
        footer = QRectF(self._left, body.bottom(), width, px(22) if footnote else 0)
        height = int(footer.bottom()) + px(14)
        frame = QRectF(px(14), px(3), self._width - px(22), height - px(6))
        side, middle = px(24), px(14) + self.line / 2
        rewards = state.settings.rewards if step.graded else ()
        buttons = {
            reward: QRectF(
                frame.right() - px(8) - side * (len(rewards) - n), middle - side / 2, side, side
            )
            for n, reward in enumerate(rewards)
        }
        badge = QRectF(
            frame.right() - px(126) - side * len(rewards), middle - px(11), px(112), px(22)
        )
        return Card(
            document, frame, body, badge, buttons, footer, caption, folded, footnote, height
        )


def _breach_words(breach: Breach) -> str:
    earlier = "" if breach.earlier_step is None else f" (see step {breach.earlier_step + 1})"
    return f"Breaks “{' '.join(breach.rule.split())}”{earlier}"


def _note_words(note: Note, settings: Settings) -> list[str]:
    comment = " ".join(note.comment.split())
    rewritten = "rewritten" if note.rewrite else ""
    important = "important" if note.important else ""
    answers = [
        words if question.ready_made else f"{question.title}: {' '.join(words.split())}"
        for question, words in (answering.given(note, settings) if note != Note() else ())
    ]
    return [word for word in (*answers, rewritten, important, comment) if word]
