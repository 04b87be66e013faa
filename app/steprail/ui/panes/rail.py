"""The rail: every step's state at a glance, always in view."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from steprail.domain.labels import Label, Reward, Suggestion, best_suggestion
from steprail.ui.desk import Desk
from steprail.ui.glyphs import draw_glyph, draw_shell
from steprail.ui.look import Look

_WIDTH, _EDGE = 34, 12
_LARGEST_PITCH, _SMALLEST_DOT, _THINNEST_BAR = 24, 11, 3
_State = tuple[Reward, bool] | None
"""A step's reward and whether a person gave it."""

# Where several steps share a bar, it shows the one that most wants the expert's eye.
_URGENCY: dict[_State, int] = {
    (Reward.CORRECT, True): 0,
    (Reward.NEUTRAL, True): 1,
    (Reward.CORRECT, False): 2,
    (Reward.NEUTRAL, False): 3,
    None: 4,
    (Reward.INCORRECT, False): 5,
    (Reward.INCORRECT, True): 6,
}
_BAR_WIDTHS = {Reward.CORRECT: 12, Reward.NEUTRAL: 6, Reward.INCORRECT: 22}


class Rail(QWidget):
    """A dot a step while they fit. Past that, bars whose length carries the reward."""

    def __init__(self, desk: Desk, look: Look) -> None:
        super().__init__()
        self._desk, self._look = desk, look
        self.setFixedWidth(_WIDTH)
        self.setAccessibleName("Step rail")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        desk.changed.connect(self.update)

    @property
    def _pitch(self) -> float:
        return min(
            _LARGEST_PITCH, (self.height() - 2 * _EDGE) / max(1, len(self._desk.sheet.steps))
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._desk.sheet.steps or self._pitch <= 0:
            return
        with QPainter(self) as painter:
            if self._pitch >= _SMALLEST_DOT:
                self._paint_dots(painter)
            else:
                self._paint_bars(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            y = _EDGE + (self._desk.index + 0.5) * self._pitch
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(self._look["accent"])
            painter.drawPolygon([QPointF(3, y - 5), QPointF(10, y), QPointF(3, y + 5)])

    def _paint_dots(self, painter: QPainter) -> None:
        desk, look, pitch = self._desk, self._look, self._pitch
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, step in enumerate(desk.sheet.steps):
            centre, radius = QPointF(22, _EDGE + (index + 0.5) * pitch), min(8, pitch / 2 - 1.2)
            value: Label | Suggestion | None = desk.sheet.label(index) or desk.suggestion(index)
            if value:
                box = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
                draw_glyph(
                    painter,
                    value.reward,
                    centre,
                    radius * 0.42,
                    draw_shell(painter, box, value, look),
                )
            else:
                painter.setPen(QPen(look["muted"], 1) if step.graded else Qt.PenStyle.NoPen)
                painter.setBrush(look["card" if step.graded else "faint"])
                size = radius * (0.6 if step.graded else 0.35)
                painter.drawEllipse(centre, size, size)

    def _paint_bars(self, painter: QPainter) -> None:
        sheet, look, pitch = self._desk.sheet, self._look, self._pitch
        labels, suggestions = sheet.work.labels, sheet.suggestions
        row_height = max(pitch, _THINNEST_BAR)
        rows: dict[int, _State] = {}
        for index, step in enumerate(sheet.steps):
            state: _State = None
            if label := labels.get(span := step[:2]):
                state = label.reward, True
            elif found := suggestions.get(span):
                best = found[0] if len(found) == 1 else best_suggestion(found) or found[0]
                state = best.reward, False
            elif not step.graded:
                continue
            row = int((index + 0.5) * pitch / row_height)
            if row not in rows or _URGENCY[state] > _URGENCY[rows[row]]:
                rows[row] = state
        for row, state in rows.items():
            top, height = int(_EDGE + row * row_height), max(2, int(row_height) - 1)
            if state is None:
                painter.fillRect(11, top, 3, height, look["faint"])
            elif state[1]:
                painter.fillRect(11, top, _BAR_WIDTHS[state[0]], height, look.of(state[0]))
            else:
                for left in range(11, 11 + _BAR_WIDTHS[state[0]], 5):
                    painter.fillRect(left, top, 2, height, look.of(state[0]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._desk.focus(int((event.position().y() - _EDGE) / self._pitch))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
