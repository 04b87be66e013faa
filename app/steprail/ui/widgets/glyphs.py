"""The shapes that carry a reward, and the badge around them."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from steprail.domain.judges import judge_named
from steprail.domain.labels import Label, Reward, Suggestion
from steprail.domain.settings import Settings
from steprail.ui.look import Look

_STROKES = {
    Reward.CORRECT: ((-1, 0.1, -0.3, 0.8), (-0.3, 0.8, 1, -0.75)),
    Reward.NEUTRAL: ((-0.9, 0, 0.9, 0),),
    Reward.INCORRECT: ((-0.8, -0.8, 0.8, 0.8), (-0.8, 0.8, 0.8, -0.8)),
}


def draw_glyph(
    painter: QPainter, reward: Reward, at: QPointF, radius: float, colour: QColor
) -> None:
    painter.setPen(QPen(colour, radius * 0.42, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    painter.drawLines(
        [QLineF(*(v * radius for v in line)).translated(at) for line in _STROKES[reward]]
    )


def draw_shell(painter: QPainter, box: QRectF, value: Label | Suggestion, look: Look) -> QColor:
    """Solid for a person's label, paler for one given in bulk, dashed for a suggestion.

    Returns the colour for what goes inside.
    """
    colour = ink = look.of(value.reward)
    pen, fill = QPen(colour, 1.2), QColor(colour)
    if isinstance(value, Suggestion):
        pen.setDashPattern([3, 2.2])
        fill.setAlpha(0)
    elif value.in_bulk:
        fill.setAlpha(40)
    else:
        ink = look["on_fill"]
    painter.setPen(pen)
    painter.setBrush(fill)
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    return ink


def badge_words(value: Label | Suggestion, settings: Settings) -> str:
    name = settings.name_of(value.reward)
    if isinstance(value, Label):
        return name
    return proof_words(value).capitalize() or f"AI: {name}"


def proof_words(suggestion: Suggestion) -> str:
    """What was proved, where the suggestion is no model's opinion."""
    return judge_named(suggestion.judge).proves if suggestion.reward is Reward.INCORRECT else ""


def draw_badge(
    painter: QPainter, box: QRectF, value: Label | Suggestion, settings: Settings, look: Look
) -> None:
    ink, height = draw_shell(painter, box, value, look), box.height()
    centre = QPointF(box.left() + height * 0.6, box.center().y())
    draw_glyph(painter, value.reward, centre, height * 0.18, ink)
    room = box.adjusted(height * 1.05, 0, -height * 0.25, 0)
    words = painter.fontMetrics().elidedText(
        badge_words(value, settings), Qt.TextElideMode.ElideRight, int(room.width())
    )
    painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, words)


def describe(value: Label | Suggestion | None, settings: Settings) -> str:
    """The badge in words, for tooltips and screen readers."""
    if value is None:
        return "Not labelled"
    name = settings.name_of(value.reward)
    if isinstance(value, Label):
        return f"{name}, {value.how.replace('_', ' ')}"
    sure = "" if value.confidence is None else f", {value.confidence:.0%} confident"
    sure = f", {proof}" if (proof := proof_words(value)) else sure
    return "\n".join(filter(None, (f"Suggested: {name}{sure}", value.reasoning, value.note)))
