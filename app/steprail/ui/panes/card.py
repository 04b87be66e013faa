"""One step's card: its geometry and its painting."""

from collections import OrderedDict
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFontMetrics,
    QLinearGradient,
    QPainter,
    QPalette,
    QPen,
    QPixmap,
    QTextCursor,
)

from steprail.domain.labels import Note, Reward
from steprail.domain.trace import Kind
from steprail.render.html import Rendered, render_source, render_step
from steprail.ui.desk import Desk
from steprail.ui.document import Document
from steprail.ui.formulas import Formulas
from steprail.ui.glyphs import draw_badge, draw_glyph
from steprail.ui.look import Look

_CACHED_DOCUMENTS = 100
_TALLEST_PICTURE = 1500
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
def rendered(text: str, kind: Kind, as_source: bool, dark: bool) -> Rendered:
    return render_source(text) if as_source else render_step(text, kind, dark)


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
    height: int


class Cards:
    """Lays cards out for one width, and keeps their documents."""

    def __init__(self, desk: Desk, look: Look, formulas: Formulas) -> None:
        self._desk, self._look, self._formulas = desk, look, formulas
        self._documents: OrderedDict[tuple[str, Kind, bool], Document] = OrderedDict()
        self.fit(800, 1)

    def fit(self, width: int, ratio: float) -> None:
        px = self._look.px
        self._width, self._ratio = width, ratio
        self._left = px(14) + px(42)
        # When zoomed in a narrow window, the controls move above the text.
        self._stacked = width < px(600)
        self._text_width = max(px(120), width - self._left - px(24) - px(204) * (not self._stacked))
        self.line = QFontMetrics(self._look.reading_font).lineSpacing()
        self._documents.clear()
        self._pictures: dict[int, tuple[object, QPixmap]] = {}

    def drop_stale(self) -> bool:
        stale = [key for key, it in self._documents.items() if it.is_stale(self._formulas)]
        for key in stale:
            del self._documents[key]
        return bool(stale)

    def estimate(self, characters: int) -> int:
        lines = 1 + characters * self.line * 0.42 // self._text_width
        return int(
            min(lines, self._desk.settings.clamp_lines or lines) * self.line
        ) + self._look.px(28)

    def document(
        self, text: str, kind: Kind, as_source: bool = False, whole: bool = False
    ) -> Document:
        if not whole and self._desk.settings.clamp_lines and kind is not Kind.TOOL_CALL:
            text = text[:_FOLDED_CHARS]
        key, look = (text, kind, as_source), self._look
        if key not in self._documents:
            self._documents[key] = Document(
                rendered(text, kind, as_source, look.dark),
                *(self._formulas, look, look.reading_font, self._text_width, self._ratio),
            )
            if len(self._documents) > _CACHED_DOCUMENTS:
                self._documents.popitem(last=False)
        self._documents.move_to_end(key)
        return self._documents[key]

    def card(self, index: int, expanded: bool, as_source: bool) -> Card:
        desk, px = self._desk, self._look.px
        step = desk.sheet.steps[index]
        document = self.document(desk.sheet.trace.text_of(step), step.kind, as_source, expanded)
        caption = _CAPTIONS.get(step.kind, "")
        if index and step.kind is Kind.ANSWER is desk.sheet.steps[index - 1].kind:
            caption = ""
        caption = f"{caption or 'Step'} · source" if as_source else caption
        top = px(14) + (px(28) if self._stacked and step.graded else px(19) if caption else 0)
        full = max(self.line, round(document.size().height()))
        lines = desk.settings.clamp_lines
        most = self.line * min(lines, _CONTEXT_LINES.get(step.kind, lines))
        too_long = full > most + 2 * self.line or step.end - step.start > _FOLDED_CHARS
        folded = bool(lines) and not expanded and too_long
        body = QRectF(self._left, top, self._text_width, min(most, full) if folded else full)
        has_footer = folded or step.span in desk.sheet.work.notes
        footer = QRectF(self._left, body.bottom(), self._text_width, px(22) * has_footer)
        height = int(footer.bottom()) + px(14)
        frame = QRectF(px(14), px(3), self._width - px(22), height - px(6))
        side, middle = px(24), px(14) + self.line / 2
        rewards = desk.settings.rewards if step.graded else ()
        buttons = {
            reward: QRectF(
                frame.right() - px(8) - side * (len(rewards) - n), middle - side / 2, side, side
            )
            for n, reward in enumerate(rewards)
        }
        badge = QRectF(
            frame.right() - px(126) - side * len(rewards), middle - px(11), px(112), px(22)
        )
        return Card(document, frame, body, badge, buttons, footer, caption, folded, height)

    def paint(
        self,
        painter: QPainter,
        card: Card,
        index: int,
        hovered: bool,
        selection: tuple[int, int] | None,
    ) -> None:
        """A key changes two cards at most, so the others are copied from their pictures."""
        if card.height > _TALLEST_PICTURE:
            self._paint(painter, card, index, hovered, selection)
            return
        desk = self._desk
        value = desk.sheet.label(index) or desk.suggestion(index)
        state = card, value, desk.sheet.note(index), index == desk.index, hovered, selection
        if index not in self._pictures or self._pictures[index][0] != state:
            picture = QPixmap(QSize(self._width, card.height) * self._ratio)
            picture.setDevicePixelRatio(self._ratio)
            picture.fill(self._look["window"])
            with QPainter(picture) as own:
                self._paint(own, card, index, hovered, selection)
            self._pictures[index] = state, picture
        painter.drawPixmap(0, 0, self._pictures[index][1])

    def keep_pictures(self, indices: Container[int]) -> None:
        self._pictures = {i: picture for i, picture in self._pictures.items() if i in indices}

    def _paint(
        self,
        painter: QPainter,
        card: Card,
        index: int,
        hovered: bool,
        selection: tuple[int, int] | None,
    ) -> None:
        desk, look, px = self._desk, self._look, self._look.px
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        focused, graded = index == desk.index, bool(card.buttons)
        ground = look["card" if graded else "panel"]
        painter.setPen(
            QPen(look["accent"], 2) if focused else QPen(look["line" if graded else "panel"], 1)
        )
        painter.setBrush(ground)
        painter.drawRoundedRect(
            card.frame.adjusted(*(0,) * 4 if focused else (0.5, 0.5, -0.5, -0.5)), px(7), px(7)
        )
        painter.setFont(look.label_font)
        painter.setPen(look["accent" if focused else "muted"])
        first_line = QRectF(
            card.frame.left(), px(14), px(32), px(16) if card.caption else self.line
        )
        centred = Qt.AlignmentFlag.AlignVCenter
        painter.drawText(first_line, centred | Qt.AlignmentFlag.AlignRight, str(index + 1))
        painter.setPen(look["muted"])
        if card.caption:
            painter.drawText(
                QRectF(card.body.left(), px(14), px(200), px(16)), centred, card.caption
            )
        self._paint_text(painter, card, selection)
        if card.folded:
            fade = QLinearGradient(0, card.body.bottom() - self.line, 0, card.body.bottom())
            clear = QColor(ground)
            clear.setAlpha(0)
            fade.setStops([(0, clear), (1, ground)])
            painter.fillRect(card.body.adjusted(0, card.body.height() - self.line, 0, 0), fade)
        if card.footer.height():
            words = " · ".join(["▾ Show all"] * card.folded + _note_words(desk.sheet.note(index)))
            words = painter.fontMetrics().elidedText(
                words, Qt.TextElideMode.ElideRight, self._text_width
            )
            painter.setPen(look["accent"])
            painter.drawText(card.footer, Qt.AlignmentFlag.AlignBottom, words)
        if value := desk.sheet.label(index) or desk.suggestion(index):
            draw_badge(painter, card.badge, value, desk.settings, look)
        for reward, box in card.buttons.items():
            colour = look.of(reward) if focused or hovered else look["faint"]
            draw_glyph(painter, reward, box.center(), px(4.5), colour)

    def _paint_text(self, painter: QPainter, card: Card, selection: tuple[int, int] | None) -> None:
        context = QAbstractTextDocumentLayout.PaintContext()
        context.palette.setColor(QPalette.ColorRole.Text, self._look["text"])
        if selection:
            chosen = QAbstractTextDocumentLayout.Selection()
            chosen.cursor = QTextCursor(card.document)
            chosen.cursor.setPosition(selection[0])
            chosen.cursor.setPosition(selection[1], QTextCursor.MoveMode.KeepAnchor)
            chosen.format.setBackground(self._look["selected"])
            context.selections = [chosen]
        painter.save()
        painter.translate(card.body.topLeft())
        on_screen = painter.transform().inverted()[0].mapRect(QRectF(painter.window()))
        context.clip = QRectF(QPointF(), card.body.size()) & on_screen
        painter.setClipRect(context.clip)
        if not context.clip.isEmpty():
            card.document.documentLayout().draw(painter, context)
        painter.restore()


def _note_words(note: Note) -> list[str]:
    words = [
        *note.tags,
        note.severity,
        note.rewrite and "rewritten",
        " ".join(note.comment.split()),
    ]
    return [word for word in words if word]
