"""The queue, with its search box and filter."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QHeaderView, QLineEdit, QTableView

from steprail.domain.errors import SteprailError
from steprail.domain.queue_order import row_of
from steprail.project.labelling import queue
from steprail.store.file.connecting import Busy
from steprail.ui.actions.keyboard_layouts import ENTER
from steprail.ui.background import Background
from steprail.ui.labelling.queue_list import ROW_HEIGHT, QueueModel, QueueRow
from steprail.ui.labelling.state import LabellingState
from steprail.ui.look import Look
from steprail.ui.widgets.layouts import hbox, vbox
from steprail.ui.widgets.plain_text import label, tooltip

_PLACEHOLDERS = {queue.Show.MY_COMMENTS: "Search my comments", queue.Show.MY_TAGS: "Search my tags"}
_USUAL_PLACEHOLDER = "Search, or field=value"


class QueuePane(QFrame):
    left = Signal()
    """The keyboard goes back to the steps."""

    def __init__(self, state: LabellingState, look: Look, background: Background) -> None:
        super().__init__()
        self._state, self._background = state, background
        self.setObjectName("side")
        self.search = QLineEdit(placeholderText=_USUAL_PLACEHOLDER, clearButtonEnabled=True)
        self.search.setAccessibleName("Search the queue")
        self.search.setToolTip(
            tooltip('Words, "a phrase", or a field and its value, such as generator=Llama')
        )
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter = QComboBox()
        self.filter.addItems(list(queue.Show))
        self.filter.setAccessibleName("Filter the queue")
        self.filter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.filter.setMaxVisibleItems(len(queue.Show))
        self._shown = queue.Show.ALL
        self._count = label(name="muted")
        self.model = QueueModel(state)
        # A table, because QListView visits every row to lay itself out.
        self._rows = rows = QTableView(showGrid=False)
        rows.setObjectName("queue")
        rows.setAccessibleName("Queue")
        rows.setItemDelegate(QueueRow(self.model, state, look))
        rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        rows.setSelectionMode(QTableView.SelectionMode.NoSelection)
        rows.horizontalHeader().hide()
        rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        rows.verticalHeader().hide()
        rows.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        rows.setModel(self.model)
        filters = hbox((self.filter, 1), self._count)
        vbox(self.search, filters, rows, on=self, margins=(8, 8, 6, 0))
        self._typing = QTimer(self, singleShot=True, interval=120)
        self._typing.timeout.connect(self.refresh)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.filter.currentIndexChanged.connect(self._filter_chosen)
        self.model.retry.timeout.connect(rows.viewport().update)
        rows.clicked.connect(self._open)
        state.trace_opened.connect(self._show_open_trace)
        state.queue_changed.connect(self._show_open_trace)
        rows.verticalScrollBar().rangeChanged.connect(self._keep_in_view)
        state.changed.connect(self.model.note_progress)
        state.recorded.connect(self.model.note_progress)
        state.settled.connect(lambda: rows.update(self._row_of_open_trace()))

    def start_search(self) -> None:
        if self._shown not in queue.SEARCHES_NOTES:
            fields = partial(queue.meta_keys, self._state.project)
            self._background.run("fields", fields, self._offer_fields)
        self.search.setFocus()
        self.search.selectAll()

    def review(self, show: queue.Show, words: str = "") -> None:
        """Narrow the queue to some of the person's own work, and go to the first of it."""
        with QSignalBlocker(self.filter):
            self.filter.setCurrentText(show)
        self._take_filter()
        self.search.setText(words)
        self._start_search()

    def refresh(self) -> None:
        self._typing.stop()
        self._background.run("queue", self._selection(), self._state.set_queue)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Keys that the search box passes up."""
        state, key = self._state, event.key()
        if key in ENTER:
            self.left.emit()
            self._start_search()
        elif key == Qt.Key.Key_Escape:
            self.search.clear()
            if self._shown in queue.SEARCHES_NOTES:
                self.filter.setCurrentText(queue.Show.ALL)
            self.refresh()
            self.left.emit()
        elif key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            state.turn(1 if key == Qt.Key.Key_Down else -1)
        else:
            event.ignore()

    def showEvent(self, event: QShowEvent) -> None:
        self._keep_in_view()

    def carry_over(self, search: str, show: str) -> None:
        """The search and the filter that were in force before the project was opened again."""
        if search or show != queue.Show.ALL:
            with QSignalBlocker(self.filter):
                self.filter.setCurrentText(show)
            self._take_filter()
            self.search.setText(search)
            self._typing.stop()
            self._state.set_queue(self._selection()())

    def _start_search(self) -> None:
        """The very next key may be a label for the first result, so keys wait until it is there."""
        self._typing.stop()
        select, answers = self._selection(), list[Sequence[int] | SteprailError]()

        def search() -> None:
            try:
                answers.append(select())
            except SteprailError as error:
                answers.append(error)

        def answer() -> Sequence[int]:
            if not answers:
                raise Busy
            if isinstance(answers[0], SteprailError):
                raise answers[0]
            return answers[0]

        self._background.run("queue", list)  # An earlier search must not arrive after this one.
        self._background.run("search", search)
        self._state.reading.when_free(answer, self._start_on)

    def _start_on(self, numbers: Sequence[int]) -> None:
        state = self._state
        if state.sought and not numbers and self._shown not in queue.SEARCHES_NOTES:
            state.said.emit(f"{self._shown}: there are none.")
            self.filter.setCurrentText(queue.Show.ALL)
            return
        state.set_queue(numbers)
        if state.sought and numbers:
            state.visit(numbers[0])
        elif not numbers:
            state.said.emit("No trace matches. Esc shows them all again.")
            self.search.setFocus()
        elif not self._row_of_open_trace().isValid():
            state.visit(numbers[0])

    def _take_filter(self) -> None:
        """Words that were meant for notes are no search of the traces, nor the other way round."""
        before, self._shown = self._shown, queue.Show(self.filter.currentText())
        if before != self._shown and {before, self._shown} & set(queue.SEARCHES_NOTES):
            self.search.clear()
        self.search.setPlaceholderText(_PLACEHOLDERS.get(self._shown, _USUAL_PLACEHOLDER))

    def _filter_chosen(self) -> None:
        state = self._state
        self._take_filter()
        if self.filter.currentText() != queue.Show.DOUBT:
            self.refresh()
            return
        place = state.number, state.index

        def start_at_the_top(numbers: Sequence[int]) -> None:
            state.set_queue(numbers)
            if numbers and place == (state.number, state.index):  # Unless labelling has gone on.
                state.visit(numbers[0])

        self._background.run("queue", self._selection(), start_at_the_top)

    def _selection(self) -> Callable[[], Sequence[int]]:
        """The search as it stands now, to be run later."""
        state, words, show = self._state, self.search.text(), self._shown
        state.sought = queue.sought(words, show)

        def select() -> Sequence[int]:
            if show in queue.OWN_WORK:
                state.saver.flush()  # What was typed a moment ago is found too.
            return queue.select(state.project, state.labeller.annotator, words, show)

        return select

    def _offer_fields(self, keys: list[str]) -> None:
        if keys:
            self._state.said.emit(f"Filter with field=value: {', '.join(keys[:20])}")

    def _open(self, index: QModelIndex) -> None:
        self._state.visit(self._state.queue[index.row()])
        self.left.emit()

    def _row_of_open_trace(self) -> QModelIndex:
        row = row_of(self._state.queue, self._state.number)
        return QModelIndex() if row is None else self.model.index(row)

    def _show_open_trace(self) -> None:
        self._count.setText(f"{len(self._state.queue):,}" if self._state.queue else "None")
        self._keep_in_view()
        self._rows.viewport().update()

    def _keep_in_view(self) -> None:
        """With the next trace too, where there is room."""
        if (here := self._row_of_open_trace()).isValid():
            self._rows.scrollTo(here.siblingAtRow(here.row() + 1))
            self._rows.scrollTo(here)
