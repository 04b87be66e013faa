"""The queue, with its search box and filter."""

from bisect import bisect_left

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QTableView,
    QVBoxLayout,
)

from steprail.project import queue
from steprail.ui.desk import Desk
from steprail.ui.look import Look
from steprail.ui.panes.queue_list import ROW_HEIGHT, QueueModel, QueueRow
from steprail.ui.tasks import Tasks
from steprail.ui.text import label, tooltip


class QueuePane(QFrame):
    left = Signal()
    """The keyboard goes back to the steps."""

    def __init__(self, desk: Desk, look: Look, tasks: Tasks) -> None:
        super().__init__()
        self._desk, self._tasks = desk, tasks
        self.setObjectName("side")
        self.search = QLineEdit(placeholderText="Search, or field=value", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the queue")
        self.search.setToolTip(
            tooltip('Words, "a phrase", or a field of meta such as generator=Llama')
        )
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter = QComboBox()
        self.filter.addItems(list(queue.Show))
        self.filter.setAccessibleName("Filter the queue")
        self.filter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._count = label(name="muted")
        self.model = QueueModel(desk)
        # A table, because QListView visits every row to lay itself out.
        self._rows = rows = QTableView(showGrid=False)
        rows.setObjectName("queue")
        rows.setAccessibleName("Queue")
        rows.setItemDelegate(QueueRow(self.model, desk, look))
        rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        rows.setSelectionMode(QTableView.SelectionMode.NoSelection)
        rows.horizontalHeader().hide()
        rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        rows.verticalHeader().hide()
        rows.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        rows.setModel(self.model)
        filters = QHBoxLayout()
        filters.addWidget(self.filter, 1)
        filters.addWidget(self._count)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 6, 0)
        layout.addWidget(self.search)
        layout.addLayout(filters)
        layout.addWidget(rows)
        self._typing = QTimer(self, singleShot=True, interval=120)
        self._typing.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.filter.currentIndexChanged.connect(lambda: self.refresh())
        rows.clicked.connect(self._open)
        desk.trace_opened.connect(self._show_open_trace)
        desk.queue_changed.connect(self._show_open_trace)
        desk.changed.connect(self.model.note_progress)
        desk.recorded.connect(self.model.note_progress)
        desk.settled.connect(lambda: rows.update(self._row_of_open_trace()))

    def start_search(self) -> None:
        self._tasks.run("fields", lambda: queue.meta_keys(self._desk.project), self._offer_fields)
        self.search.setFocus()
        self.search.selectAll()

    def refresh(self) -> None:
        self._typing.stop()
        project, name, terms = self._desk.project, self._desk.labeller.annotator, self._terms()
        self._tasks.run("queue", lambda: queue.select(project, name, *terms), self._desk.set_queue)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box passes up."""
        desk, key = self._desk, event.key()
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # At once, since the very next key may be a label for the first result.
            self._typing.stop()
            desk.set_queue(queue.select(desk.project, desk.labeller.annotator, *self._terms()))
            if not desk.queue:
                desk.said.emit("No trace matches. Esc shows them all again.")
                return
            if not self._row_of_open_trace().isValid():
                desk.go(desk.queue[0])
            self.left.emit()
        elif key == Qt.Key.Key_Escape:
            self.search.clear()
            self.refresh()
            self.left.emit()
        elif key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            desk.turn(1 if key == Qt.Key.Key_Down else -1)
        else:
            event.ignore()

    def _terms(self) -> tuple[str, queue.Show]:
        return self.search.text(), queue.Show(self.filter.currentText())

    def _offer_fields(self, keys: list[str]) -> None:
        if keys:
            self._desk.said.emit(f"Filter with field=value: {', '.join(keys[:20])}")

    def _open(self, index: QModelIndex) -> None:
        self._desk.go(self._desk.queue[index.row()])
        self.left.emit()

    def _row_of_open_trace(self) -> QModelIndex:
        numbers = self._desk.queue
        row = bisect_left(numbers, self._desk.number)
        found = row < len(numbers) and numbers[row] == self._desk.number
        return self.model.index(row) if found else QModelIndex()

    def _show_open_trace(self) -> None:
        self._count.setText(f"{len(self._desk.queue):,}" if self._desk.queue else "None")
        self._rows.scrollTo(self._row_of_open_trace())
        self._rows.viewport().update()
