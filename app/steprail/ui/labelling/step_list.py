"""The column of step cards. Only those in view are ever laid out."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QPointF, QRectF, QRegularExpression, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from steprail.domain.proofs import Breach, breaches_by_step
from steprail.domain.trace import Span
from steprail.ui.labelling.card import Card, Cards, starts_whole
from steprail.ui.labelling.card_painter import CardPainter
from steprail.ui.labelling.column import MARGIN
from steprail.ui.labelling.outline import Outline
from steprail.ui.labelling.scrolling import Scrolling
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.widgets.document import Document
from steprail.ui.widgets.formulas import Formulas
from steprail.ui.widgets.glyphs import describe
from steprail.ui.widgets.plain_text import tooltip

_WORD = QRegularExpression(
    r"\w+(?:[.,'’]\w+)*|\x{FFFC}", QRegularExpression.PatternOption.UseUnicodePropertiesOption
)
"""A number such as 5,250.75 is one word, and so is a formula."""


def _word_at(document: QTextDocument, position: int) -> tuple[int, int]:
    block = document.findBlock(position)
    words = _WORD.globalMatch(block.text())
    while words.hasNext():
        word = words.next()
        start, end = block.position() + word.capturedStart(), block.position() + word.capturedEnd()
        if start <= position <= end:
            return start, end
    return position, position


class StepList(QAbstractScrollArea):
    requested = Signal(str)
    """A click asked for the action with this id."""
    painted = Signal()

    def __init__(
        self, state: LabellingState, look: Look, formulas: Formulas, key_of: Callable[[str], str]
    ) -> None:
        super().__init__()
        self._key_of = key_of
        self.cards = Cards(state, look, formulas)
        self.outline = Outline(state, self)
        self._painter = CardPainter(state, look, self.outline)
        self._state, self._look, self._formulas = state, look, formulas
        self._laid_out: dict[int, Card] = {}
        self._breaches: dict[int, list[Breach]] = {}
        self.scrolling = Scrolling(state, self.card, self.viewport().height)
        self._column = self.scrolling.column
        state.last_in_view = self.scrolling.last_in_view
        self._focus = -1
        self._whole: dict[Span, bool] = {}
        """Whether a step is unfolded. It stays as it was first drawn, so that nothing jumps."""
        self._as_source: set[Span] = set()
        self._hovered = -1
        self._selection: tuple[int, int, int] | None = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.verticalScrollBar().actionTriggered.connect(self._scrolled_by_bar)
        self._number = 0
        state.trace_opened.connect(self._open)
        state.changed.connect(self._follow)
        state.turned.connect(self.scrolling.turn)
        self.outline.changed.connect(self.viewport().update)
        state.recorded.connect(self._take_note)
        look.changed.connect(self._refit)
        formulas.arrived.connect(self._take_formulas)

    def card(self, index: int) -> Card:
        if index not in self._laid_out:
            span = self._state.sheet.steps[index].span
            whole = self._whole.setdefault(span, starts_whole(self._state.sheet, index))
            breaches = self._breaches.get(index, ())
            self._laid_out[index] = self.cards.card(index, whole, span in self._as_source, breaches)
        return self._laid_out[index]

    def in_view(self) -> Iterator[tuple[int, int]]:
        """The index and the top of each card on screen."""
        return self._column.in_view()

    def prepare(self, index: int) -> None:
        if index < len(self._column.heights):
            self._painter.prepare(self.card(index), index)

    def below_view(self) -> int:
        return max((index for index, _ in self.in_view()), default=-1) + 1

    def show_findings(self) -> None:
        """The trace's checks or breaches are new."""
        self._breaches = breaches_by_step(self._state.sheet)
        self._relayout()

    def toggle_expanded(self) -> None:
        span = self._state.sheet.steps[self._state.index].span
        self._whole[span] = not self._whole[span]
        self._show_focus_afresh()

    def toggle_source(self) -> None:
        self._as_source ^= {self._state.sheet.steps[self._state.index].span}
        self._show_focus_afresh()

    def scroll_page(self, direction: int) -> None:
        self.scrolling.page(direction)
        self.viewport().update()

    def show_part(self, part_of: Callable[[Document], QRectF]) -> None:
        """Unfold the step in focus, and scroll to a part of its text."""
        index, height = self._state.index, self.viewport().height()
        if self.card(index).folded:
            self.toggle_expanded()
        self.scrolling.arrange()
        card = self.card(index)
        part = part_of(card.document).translated(0, card.body.top())
        if (
            not 0
            <= dict(self.in_view()).get(index, height) + part.top()
            <= height - 3 * part.height()
        ):
            self._column.first, self._column.offset = index, int(part.top()) - height // 3
            self.scrolling.following = False
        self.viewport().update()

    def selected_text(self) -> str:
        if not self._selection:
            return ""
        index, *ends = self._selection
        return self.card(index).document.copy(min(ends), max(ends))

    def take_selection(self) -> tuple[int, int] | None:
        """The positions that are selected on the card in focus. They then no longer are."""
        selection, self._selection = self._selection, None
        if not selection or selection[0] != self._state.index:
            return None
        return min(selection[1:]), max(selection[1:])

    def _show_focus_afresh(self) -> None:
        self.scrolling.following, self._selection = True, None
        self._relayout()

    def _open(self) -> None:
        steps, column = self._state.sheet.steps, self._column
        column.heights = [self.cards.estimate(step.end - step.start) for step in steps]
        if self._number != self._state.number or column.first >= len(steps):
            self._number = self._state.number
            column.put_at_top(0)
            self._whole.clear()
            self._as_source.clear()
        self._focus, self._selection = -1, None
        self.scrolling.coverage.clear()
        self._painter.reset(self.viewport().width(), self.devicePixelRatio())
        self.show_findings()

    def _follow(self) -> None:
        state = self._state
        sheet, index = state.sheet, state.index
        if sheet.steps and index != self._focus:
            self.scrolling.onward = 0 <= self._focus < index
            self._focus, self.scrolling.following, self._selection = index, True, None
            if not self._whole.get(sheet.steps[index].span):
                self._whole[sheet.steps[index].span] = True
                self._laid_out.pop(index, None)
        if sheet.steps:
            status = describe(sheet.label(index) or state.suggestion(index), state.settings)
            self.setAccessibleName(f"Step {index + 1} of {len(sheet.steps)}. {status}")
            self.setAccessibleDescription(sheet.trace.text_of(sheet.steps[index])[:2000])
            QAccessible.updateAccessibility(QAccessibleEvent(self, QAccessible.Event.NameChanged))
        self.viewport().update()

    def _take_note(self) -> None:
        for index in self._state.selected or [self._state.index]:
            self._laid_out.pop(index, None)  # A note changes the card's footer.

    def _refit(self) -> None:
        self.cards.fit(self.viewport().width(), self.devicePixelRatio())
        self._painter.reset(self.viewport().width(), self.devicePixelRatio())
        self._selection = None
        self._relayout()

    def _relayout(self) -> None:
        self._laid_out.clear()
        self.viewport().update()

    def _take_formulas(self) -> None:
        self.cards.drop_stale()
        if any(card.document.is_stale(self._formulas) for card in self._laid_out.values()):
            self._selection = None
            self._relayout()

    def _place_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        if not bar.isSliderDown():
            bar.setRange(0, max(0, sum(self._column.heights) + 2 * MARGIN - height))
            bar.setEnabled(bar.maximum() > 0)
            bar.setPageStep(height)
            bar.setSingleStep(self.cards.line)
            bar.setValue(self._column.position)

    def _scrolled_by_bar(self) -> None:
        self.scrolling.jump_to(self.verticalScrollBar().sliderPosition())
        self.viewport().update()

    def _at(self, point: QPointF) -> tuple[int, Card, QPointF] | None:
        for index, top in self.in_view():
            if top <= point.y() < top + self.card(index).height:
                return index, self.card(index), point - QPointF(0, top)
        return None

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The bar follows the anchor, not the other way round."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # The window has the one table of keys.

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._refit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        pixels = event.pixelDelta().y() or event.angleDelta().y() * self.cards.line // 40
        self.scrolling.scroll(-pixels)
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.scrolling.arrange()
        self._place_bar()
        shown, first = list(self.in_view()), self._column.first
        with QPainter(self.viewport()) as painter:
            area, ground = self.viewport().rect(), self._look["window"]
            end = shown[-1][1] + self.card(shown[-1][0]).height if shown else 0
            painter.fillRect(0, 0, area.width(), max(0, -self._column.offset), ground)
            painter.fillRect(0, end, area.width(), max(0, area.height() - end), ground)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, top in shown:
                selection = self._selection
                chosen = selection[1:] if selection and selection[0] == index else None
                painter.translate(0, top)
                self._painter.paint(
                    painter, self.card(index), index, index == self._hovered, chosen
                )
                painter.translate(0, -top)
            tops = dict(shown)
            for action, index in self.scrolling.jump_targets().items():
                if index != self._state.index and len(key := self._key_of(action)) == 1:
                    self._painter.paint_key(painter, tops[index], key)
            if shown and self._column.hidden_below(self._state.index) > self.cards.line:
                self._painter.paint_more_below(painter, area)
        self.scrolling.note_shown()
        self._laid_out = {i: it for i, it in self._laid_out.items() if -8 < i - first < 40}
        waiting = (formula for card in self._laid_out.values() for formula in card.document.waiting)
        self._formulas.request(waiting, urgent=True)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not (hit := self._at(event.position())):
            return
        index, card, point = hit
        self._state.focus(index)
        self._selection = None
        pressed = [reward for reward, box in card.buttons.items() if box.contains(point)]
        if pressed:
            self.requested.emit(f"label.{pressed[0].name.lower()}")
        elif card.buttons and card.badge.contains(point):
            self.requested.emit("label.confirm")
        elif card.folded and card.footer.contains(point):
            if self.card(index).folded:  # Taking the focus has unfolded any other.
                self.toggle_expanded()
        else:
            position = self._position(card, point)
            self._selection = index, position, position
        self.scrolling.following = False  # Nothing may move from under the pointer.
        self.viewport().update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Selects a word. On a control it does nothing: the first click has acted."""
        if (hit := self._at(event.position())) and hit[1].body.contains(hit[2]):
            index, card, point = hit
            self._selection = index, *_word_at(card.document, self._position(card, point))
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        hit = self._at(event.position())
        if self._selection and event.buttons() & Qt.MouseButton.LeftButton:
            index, anchor, _ = self._selection
            if (top := dict(self.in_view()).get(index)) is not None:
                point = event.position() - QPointF(0, top)
                self._selection = index, anchor, self._position(self.card(index), point)
        elif self._hovered == (hit[0] if hit else -1):
            return
        self._hovered = hit[0] if hit else -1
        self.viewport().update()

    @staticmethod
    def _position(card: Card, point: QPointF) -> int:
        layout = card.document.documentLayout()
        return max(0, layout.hitTest(point - card.body.topLeft(), Qt.HitTestAccuracy.FuzzyHit))

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._refit()
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        words = self.tip_at(QPointF(event.pos()))
        QToolTip.showText(event.globalPos(), tooltip(words) if words else "", self)
        return True

    def tip_at(self, position: QPointF) -> str:
        if not (hit := self._at(position)):
            return ""
        (index, card, point), state = hit, self._state
        for reward, box in card.buttons.items():
            if box.contains(point):
                return state.settings.name_of(reward)
        if not card.badge.contains(point):
            return ""
        values = state.sheet.label(index), state.suggestion(index)
        return "\n".join(describe(value, state.settings) for value in values if value)
