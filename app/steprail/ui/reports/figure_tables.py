"""Tables and heat maps whose cells can lead to the steps behind them."""

from PySide6.QtCore import QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from steprail.domain.figures import Grid, Link, Table, apart
from steprail.render.report_plot import DEEPEST_SHADE
from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.look import Look
from steprail.ui.widgets.plain_text import tooltip

_WIDEST_COLUMN, _NARROWEST_WRAPPED = 460, 150
_PADDING = 12
"""Beside a cell's words: the style sheet's, and Qt's own."""
_Align = Qt.AlignmentFlag


class _Cells(QTableWidget):
    """As tall as its rows, so that only the page scrolls. Tab leaves it; Enter follows a link."""

    followed = Signal(object, str)
    """A link, and a title for its steps."""
    moved = Signal()

    def __init__(self, rows: int, columns: int, look: Look) -> None:
        super().__init__(rows, columns)
        self.links: dict[tuple[int, int], tuple[Link, str]] = {}
        self.setObjectName("figures")
        self.setItemDelegate(_Painter(self, look))
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            header.setSectionsClickable(False)
        self.cellClicked.connect(self._follow)
        self.cellEntered.connect(self._point)
        self.currentCellChanged.connect(self.moved)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER, Qt.Key.Key_Space):
            self._follow(self.currentRow(), self.currentColumn())
        elif event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            event.ignore()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.currentRow() < 0:
            self.setCurrentCell(*min(self.links, default=(0, 0)))
        super().focusInEvent(event)
        self.moved.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _fit(self) -> None:
        across = self.horizontalHeader()
        scrolls = across.length() > self.viewport().width()
        bar = self.horizontalScrollBar().sizeHint().height() if scrolls else 0
        self.setFixedHeight(across.sizeHint().height() + self.verticalHeader().length() + bar + 1)

    def _follow(self, row: int, column: int) -> None:
        if found := self.links.get((row, column)):
            self.followed.emit(*found)

    def _point(self, row: int, column: int) -> None:
        shapes = Qt.CursorShape
        linked = (row, column) in self.links
        self.viewport().setCursor(shapes.PointingHandCursor if linked else shapes.ArrowCursor)


class TableView(_Cells):
    def __init__(self, table: Table, look: Look) -> None:
        super().__init__(len(table.rows), len(table.columns), look)
        self.setAccessibleName(", ".join(table.columns))
        self.setShowGrid(False)
        self.setProperty("ruled", True)
        self.verticalHeader().hide()
        numeric = table.numeric

        def item(column: int, words: str) -> QTableWidgetItem:
            made = QTableWidgetItem(words)
            side = _Align.AlignRight if column in numeric else _Align.AlignLeft
            made.setTextAlignment(side | _Align.AlignVCenter)
            return made

        for column, title in enumerate(table.columns):
            self.setHorizontalHeaderItem(column, item(column, title))
        for row, cells in enumerate(table.rows):
            link = table.links[row] if table.links else ()
            for column, words in enumerate(cells):
                self.setItem(row, column, made := item(column, words))
                if link:
                    self.links[row, column] = link, cells[0]
                    if not column:
                        made.setForeground(look["accent"])

    def _fit(self) -> None:
        """The widest columns wrap before the table scrolls."""
        header, columns = self.horizontalHeader(), range(self.columnCount())
        titles = [header.sectionSizeHint(column) for column in columns]
        wanted = [self.sizeHintForColumn(column) for column in columns]
        for most in range(_WIDEST_COLUMN, _NARROWEST_WRAPPED - 1, -10):
            widths = [max(title, min(it, most)) for title, it in zip(titles, wanted, strict=True)]
            if sum(widths) <= self.viewport().width():
                break
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
        self.resizeRowsToContents()
        super()._fit()

    def sizeHintForColumn(self, column: int) -> int:
        items = (self.item(row, column) for row in range(self.rowCount()))
        advance = self.fontMetrics().horizontalAdvance
        return max((advance(item.text()) + 2 * _PADDING + 4 for item in items if item), default=0)


class GridView(_Cells):
    def __init__(self, grid: Grid, look: Look) -> None:
        super().__init__(len(grid.rows), len(grid.columns), look)
        self.setAccessibleName(grid.corner or "Heat map")
        self.setHorizontalHeaderLabels(list(grid.columns))
        self.setVerticalHeaderLabels(list(grid.rows))
        self.verticalHeader().setMaximumWidth(240)
        self.setCornerButtonEnabled(False)
        crowded = len(grid.columns) > 10 and max(map(len, grid.columns)) < 4
        self.horizontalHeader().setMinimumSectionSize(40 if crowded else 76)
        self.verticalHeader().setDefaultSectionSize(26 if crowded else 36)
        for row, cells in enumerate(grid.cells):
            for column, cell in enumerate(cells):
                item = QTableWidgetItem(cell.words)
                shade = QColor(look["incorrect" if cell.adverse else "accent"])
                shade.setAlphaF(DEEPEST_SHADE * min(1, max(0, cell.shade)))
                item.setBackground(shade)
                item.setTextAlignment(_Align.AlignCenter)
                if cell.hint:
                    item.setToolTip(tooltip(cell.hint))
                    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, cell.hint)
                if cell.link:
                    words = cell.hint.partition("\n")[0] or cell.words
                    self.links[row, column] = cell.link, words
                self.setItem(row, column, item)
        if crowded:
            width = self.fontMetrics().horizontalAdvance("-0.00") + 10
            self.horizontalHeader().setDefaultSectionSize(width)
        else:
            self.resizeColumnsToContents()

    def sizeHint(self) -> QSize:
        width = self.verticalHeader().sizeHint().width() + self.horizontalHeader().length() + 2
        return QSize(width, self.height())


class _Painter(QStyledItemDelegate):
    """Greys intervals. A frame shows the keyboard's place and leaves the cell's shade as it is."""

    def __init__(self, view: QTableWidget, look: Look) -> None:
        super().__init__(view)
        self._view, self._look = view, look

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:  # type: ignore[override]
        super().paint(painter, option, index)
        box, (value, interval) = self._view.visualRect(index), self._parts(index)
        painter.save()
        if interval:
            left = _PADDING + self._view.fontMetrics().horizontalAdvance(f"{value} ")
            painter.setPen(self._look["muted"])
            painter.drawText(box.adjusted(left, 0, 0, -1), _Align.AlignVCenter, interval)
        if self._view.hasFocus() and index == self._view.currentIndex():
            painter.setPen(QPen(self._look["text"], 2))
            painter.drawRect(box.adjusted(1, 1, -1, -1))
        painter.restore()

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex) -> None:  # type: ignore[override]
        super().initStyleOption(option, index)
        value, interval = self._parts(index)
        if interval:
            option.text = value

    def _parts(self, index: QModelIndex) -> tuple[str, str]:
        """Words that wrap, and those of a heat map, stay in one piece."""
        words, room = index.data() or "", self._view.columnWidth(index.column()) - 2 * _PADDING
        fits = self._view.fontMetrics().horizontalAdvance(words) <= room
        return apart(words) if fits and isinstance(self._view, TableView) else (words, "")

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:  # type: ignore[override]
        return super().sizeHint(option, index) + QSize(12, 8)
