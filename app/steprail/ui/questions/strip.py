"""The strip under the steps, which says at all times whether a digit labels or answers."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from steprail.ui.look import Look

_KNOWN_FACES = 200
_WRAPPED = int(Qt.TextFlag.TextWordWrap)
_LEFT = int(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)


class Chip(NamedTuple):
    key: str
    words: str
    ticked: bool = False


class Face(NamedTuple):
    """What the strip shows."""

    place: str = ""
    title: str = ""
    chips: Sequence[Chip] = ()
    hint: str = ""
    """Of its parts, between " · ", those that fit are shown."""
    asking: bool = False


class _Places(NamedTuple):
    title: QRect
    chips: list[QRect]
    height: int


class Strip(QWidget):
    """It is as high as the project's longest question needs, so that the steps never jump."""

    clicked = Signal(int)

    def __init__(self, look: Look) -> None:
        super().__init__()
        self._look = look
        self.face = Face()
        self._expected: Sequence[Face] = ()
        self._known_places: dict[tuple[object, ...], _Places] = {}
        self._bold = QFont()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        look.changed.connect(self._fit)
        self._fit()
        self.hide()

    def expect(self, faces: Sequence[Face]) -> None:
        self._expected = faces
        self._fit()

    def display(self, face: Face) -> None:
        if face != self.face:
            self.face = face
            chips = ", ".join(f"{it.key} {it.words}".strip() for it in face.chips)
            self.setAccessibleName(f"{face.place}. {face.title} {chips}")
            if face.asking and self._places(face).height > self.height():
                self._fit()
            self.update()

    def chip_places(self) -> list[QRect]:
        return self._places(self.face).chips

    def sizeHint(self) -> QSize:
        return QSize(0, self.height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for at, place in enumerate(self.chip_places()):
            if place.contains(event.position().toPoint()):
                self.clicked.emit(at)
                return

    def paintEvent(self, event: QPaintEvent) -> None:
        look, px, face = self._look, self._look.px, self.face
        places = self._places(face)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), look["selected" if face.asking else "panel"])
            edge = look["accent" if face.asking else "line"]
            painter.fillRect(0, 0, self.width(), px(2) if face.asking else 1, edge)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_top(painter)
            painter.setFont(self._bold)
            painter.setPen(look["text" if face.asking else "muted"])
            painter.drawText(places.title, _WRAPPED, face.title)
            for chip, place in zip(face.chips, places.chips, strict=True):
                if place.bottom() < self.height():
                    self._paint_chip(painter, chip, place)

    def _paint_top(self, painter: QPainter) -> None:
        look, px, face = self._look, self._look.px, self.face
        row = QRect(px(14), px(6), self.width() - px(28), px(16))
        painter.setFont(look.label_font)
        painter.setPen(look["accent" if face.asking else "muted"])
        painter.drawText(row, _LEFT, face.place)
        width_of, parts = painter.fontMetrics().horizontalAdvance, face.hint.split(" · ")
        while parts and width_of(f"{face.place}    {' · '.join(parts)}") > row.width():
            parts.pop()
        painter.setPen(look["muted"])
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        painter.drawText(row, int(right), " · ".join(parts))

    def _paint_chip(self, painter: QPainter, chip: Chip, place: QRect) -> None:
        look, px, asking = self._look, self._look.px, self.face.asking
        painter.setPen(look["accent" if chip.ticked else "line"])
        painter.setBrush(look["accent" if chip.ticked else "card" if asking else "panel"])
        painter.drawRoundedRect(place, px(5), px(5))
        inside = place.adjusted(px(9), 0, -px(7), 0)
        painter.setFont(self._bold)
        painter.setPen(look["on_fill" if chip.ticked else "accent"])
        painter.drawText(inside, _LEFT, chip.key)
        inside.setLeft(inside.left() + self._key_width(chip))
        painter.setFont(look.details_font)
        painter.setPen(look["on_fill" if chip.ticked else "text" if asking else "muted"])
        elide = Qt.TextElideMode.ElideRight
        painter.drawText(
            inside, _LEFT, painter.fontMetrics().elidedText(chip.words, elide, inside.width())
        )

    def _key_width(self, chip: Chip) -> int:
        gap = self._look.px(7) if chip.key and chip.words else 0
        return QFontMetrics(self._bold).horizontalAdvance(chip.key) + gap

    def _places(self, face: Face) -> _Places:
        """The same few questions come round at every step."""
        key = face.title, *face.chips
        if key not in self._known_places:
            if len(self._known_places) > _KNOWN_FACES:
                self._known_places.clear()
            self._known_places[key] = self._lay_out(face)
        return self._known_places[key]

    def _lay_out(self, face: Face) -> _Places:
        px = self._look.px
        left, width = px(14), max(px(200), self.width() - px(28))
        room = QRect(left, px(23), width, 0)
        title = QFontMetrics(self._bold).boundingRect(room, _WRAPPED, face.title or " ")
        title.setWidth(width)
        width_of = QFontMetrics(self._look.details_font).horizontalAdvance
        chips, x, y = [], left, title.bottom() + px(6)
        for chip in face.chips:
            wide = min(width, self._key_width(chip) + width_of(chip.words) + px(18))
            if x + wide > left + width:
                x, y = left, y + px(30)
            chips.append(QRect(x, y, wide, px(25)))
            x += wide + px(6)
        return _Places(title, chips, y + px(33))

    def _fit(self) -> None:
        self._bold = QFont(self._look.evidence_font)
        self._bold.setWeight(QFont.Weight.DemiBold)
        self._known_places.clear()
        faces = (*self._expected, self.face if self.face.asking else Face())
        self.setFixedHeight(max(self._places(it).height for it in faces))
        self.update()
