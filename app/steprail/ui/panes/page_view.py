"""A page of findings in the window."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QGridLayout, QProgressBar, QScrollArea, QVBoxLayout, QWidget

from steprail.domain.figures import Bars, Block, Excerpt, Grid, Page, Plot, Table, Text
from steprail.render import report_plot
from steprail.ui.look import Look
from steprail.ui.panes.figure_tables import GridView, TableView
from steprail.ui.text import label

_STYLES = {"plain": "", "heading": "section", "note": "muted", "warning": "caution"}


class PageView(QScrollArea):
    followed = Signal(object, str)
    """A link, and a title for its steps."""
    pointed = Signal(str)
    """What the cell that has the keyboard leads to, or more about it."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        self.page: Page | None = None
        self.tables: list[TableView | GridView] = []
        self._look = look
        self.setObjectName("page")
        self.setWidgetResizable(True)

    def display(self, page: Page) -> None:
        """The keyboard and the scroll bar keep their places when a page is read again."""
        held = [
            (n, it.currentRow(), it.currentColumn())
            for n, it in enumerate(self.tables)
            if it.hasFocus()
        ]
        scrolled = self.verticalScrollBar().value()
        if held:
            self.setFocus()
        self.page, self.tables = page, []
        self.setAccessibleName(page.title)
        body = QWidget(objectName="page_body")
        column = QVBoxLayout(body)
        column.setContentsMargins(22, 16, 22, 22)
        column.setSpacing(10)
        for index, block in enumerate(page.blocks):
            if index and isinstance(block, Text) and block.style == "heading":
                column.addSpacing(14)
            column.addWidget(self._widget(block))
        column.addStretch()
        if old := self.takeWidget():
            old.setParent(self)  # Its table may be the one whose signal led here.
            old.deleteLater()
        self.setWidget(body)
        for before, after in zip([self, *self.tables], self.tables, strict=False):
            QWidget.setTabOrder(before, after)
        for number, row, cell in held:
            if number < len(self.tables):
                self.tables[number].setCurrentCell(row, cell)
                self.tables[number].setFocus()
        self.verticalScrollBar().setValue(scrolled)

    def _widget(self, block: Block) -> QWidget:
        match block:
            case Text(words, style):
                text = label(words, _STYLES[style], wrap=True)
                text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                return text
            case Table():
                return self._watched(TableView(block, self._look))
            case Grid(corner):
                grid = self._watched(GridView(block, self._look))
                return _stacked(label(corner, "muted"), grid) if corner else grid
            case Plot():
                return PlotView(block, self._look)
            case Bars():
                return _bars(block)
            case Excerpt(title, context, text_, remarks):
                parts = (
                    (title, "heading"),
                    (context, "muted"),
                    (text_, ""),
                    ("\n".join(remarks), ""),
                )
                return _stacked(*(label(*part, wrap=True) for part in parts))

    def _watched(self, table: TableView | GridView) -> QWidget:
        self.tables.append(table)
        table.followed.connect(self.followed)
        table.moved.connect(lambda: self._moved(table))
        return table

    def _moved(self, table: TableView | GridView) -> None:
        item, body = table.currentItem(), self.widget()
        if item and body and table.hasFocus():
            centre = table.viewport().mapTo(body, table.visualItemRect(item).center())
            self.ensureVisible(0, centre.y(), 0, 60)
            hint = item.data(Qt.ItemDataRole.AccessibleDescriptionRole) or ""
            linked = (item.row(), item.column()) in table.links
            self.pointed.emit(
                "   ".join([*hint.splitlines(), "Enter shows the steps." * linked]).strip()
            )


class PlotView(QWidget):
    def __init__(self, plot: Plot, look: Look) -> None:
        super().__init__()
        theme = {name: look[name].name() for name in report_plot.COLOURS}
        source = report_plot.svg(plot, theme, self.fontInfo().family())
        self.picture = QSvgRenderer(source.encode(), self)
        self.setAccessibleName(report_plot.description(plot))
        self.setFixedSize(report_plot.WIDTH, report_plot.height(plot))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.picture.render(painter, QRectF(self.rect()))


def _stacked(*parts: QWidget) -> QWidget:
    whole = QWidget()
    column = QVBoxLayout(whole)
    column.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        column.addWidget(part)
    return whole


def _bars(block: Bars) -> QWidget:
    whole = QWidget()
    rows = QGridLayout(whole)
    rows.setContentsMargins(0, 0, 0, 0)
    rows.setSpacing(10)
    for column, width in ((0, 240), (2, 190)):
        rows.setColumnMinimumWidth(column, width)
    rows.setColumnStretch(1, 1)
    for row, it in enumerate(block.bars):
        bar = QProgressBar(maximum=1000, textVisible=False, objectName="share")
        bar.setValue(round(it.share * 1000))
        bar.setAccessibleName(it.name)
        for column, part in enumerate((label(it.name, wrap=True), bar, label(it.words))):
            rows.addWidget(part, row, column)
    return whole
