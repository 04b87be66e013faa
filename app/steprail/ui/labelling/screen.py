"""The labelling screen of one open project: its panes, and what a feature's service may ask."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QStackedWidget, QVBoxLayout, QWidget

from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.prelabel import model_choice
from steprail.project.sync.background import SyncJob
from steprail.ui.background import Background
from steprail.ui.evidence.pane import ReadingPane
from steprail.ui.labelling.input_bar import InputBar
from steprail.ui.labelling.outcome import OutcomePane
from steprail.ui.labelling.panes import Panes
from steprail.ui.labelling.problem import ProblemPane
from steprail.ui.labelling.queue_pane import QueuePane
from steprail.ui.labelling.rail import Rail, RailMark, Shape
from steprail.ui.labelling.read_ahead import ReadAhead
from steprail.ui.labelling.reminder import reminder
from steprail.ui.labelling.side_pane import SidePane
from steprail.ui.labelling.state import LabellingState
from steprail.ui.labelling.status_bar import StatusBar
from steprail.ui.labelling.step_list import StepList
from steprail.ui.look import Look
from steprail.ui.prelabel.service import ModelService
from steprail.ui.widgets.formulas import Formulas
from steprail.ui.widgets.offer import Offer
from steprail.ui.widgets.plain_text import label
from steprail.ui.widgets.progress import with_progress
from steprail.ui.widgets.window_words import in_window_words

_LOW_WINDOW = 600
_STEP_AND_PROMPT = 440


class _Service(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


class Screen(QWidget):
    def __init__(
        self, project: Project, annotator: str, look: Look, key_of: Callable[[str], str]
    ) -> None:
        super().__init__()
        self.look, self.key_of = look, key_of
        self.state = state = LabellingState(project, annotator, self)
        self.background = Background(self)
        runner = self.background.runner
        self.formulas, self.model = Formulas(self, runner), ModelService(state, runner)
        self.sync = SyncJob(runner, project, self._synced)
        self.queue = QueuePane(state, look, self.background)
        self.problem = ProblemPane(state, look, self.formulas)
        self.rail = Rail(state, look)
        self.steps = StepList(state, look, self.formulas, key_of)
        self.details = SidePane(state, look, self.formulas, key_of)
        self.reading = self.new_reading_pane()
        self.details.sections.append(self.model.section)
        self.model.answered.connect(self.details.refresh)
        self.prompt = InputBar()
        self.status = StatusBar(state, self.model, self.sync, self.background)
        self.alarm, self.banner = label(name="alarm", wrap=True), label(name="banner", wrap=True)
        self.reminder = reminder(state)
        self._read_ahead = ReadAhead(state, self.steps, self.formulas, look)
        self.outcome = OutcomePane(state, look, self.formulas, key_of)
        self._remembering = QTimer(self, singleShot=True, interval=3000)
        self.is_open = True
        self.starter_seen = False
        self._notices: dict[str, str] = {}
        self._assemble()
        self._services: Sequence[_Service] = ()
        for signal in (self.queue.left, self.prompt.closed):
            signal.connect(self.setFocus)
        self.prompt.opened.connect(self._make_room_for_prompt)
        self.prompt.closed.connect(self._show_problem)
        self.steps.scrolling.editing = self.prompt.isVisible
        self.rail.marks.append(RailMark(Shape.RULE, "accent", lambda: self.steps.outline.turns))
        self.steps.outline.changed.connect(self.rail.refresh)
        self.prompt.failed.connect(state.said)
        state.moving.connect(self.prompt.finish)
        state.trace_opened.connect(self._show_problem)
        state.trace_opened.connect(lambda: self.reading.show_trace(state.number, state.sheet.trace))
        state.settled.connect(self._follow_images)
        self.reading.toggled.connect(self.panes.set_reading)
        self.reading.toggled.connect(self.details.set_compact)
        self.reading.said.connect(state.said)
        self.outcome.toggled.connect(self._show_outcome)
        state.save_changed.connect(self._saved)
        for signal in (state.changed, self.model.changed):
            signal.connect(self._show_banners)
        self._remembering.timeout.connect(
            lambda: self.background.run("place", state.remember_place)
        )
        state.changed.connect(lambda: self._remembering.start())
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.steps)

    def _assemble(self) -> None:
        reading = QWidget()
        self.beside_steps = across = QHBoxLayout(reading)
        across.addWidget(self.rail)
        across.addWidget(self.steps)
        self._pages = QStackedWidget()
        self._pages.addWidget(reading)
        self._pages.addWidget(self.outcome)
        middle = QWidget()
        self._middle = down = QVBoxLayout(middle)
        for widget in (self.problem, self._pages, self.prompt):
            down.addWidget(widget, widget is self._pages)
        side = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        side.addWidget(self.reading)
        side.addWidget(self.details)
        side.setSizes([6600, 3400])
        self.panes = Panes(self.queue, middle, side, self.background)
        self._whole = whole = QVBoxLayout(self)
        for part in (self.alarm, self.banner, self.panes, self.reminder, self.status):
            whole.addWidget(part, part is self.panes)
        for layout in (across, down, whole):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)

    def new_reading_pane(self) -> ReadingPane:
        """The screen has one, and so has each dialog that shows a trace."""
        return ReadingPane(
            self.state.project, self.background, self.look, self.formulas, self.key_of
        )

    def start_search(self) -> None:
        self.panes.show_queue(True)
        self.queue.start_search()

    def _show_problem(self) -> None:
        self.problem.setVisible(bool(self.state.number))

    def _make_room_for_prompt(self) -> None:
        """The problem gives way where it, the step and a list of choices cannot all be seen."""
        low = self.window().height() < _LOW_WINDOW
        if low or self.panes.height() - self.problem.height() < self.look.px(_STEP_AND_PROMPT):
            self.problem.hide()

    def _follow_images(self) -> None:
        if self.state.sheet.steps:
            self.reading.follow(self.state.sheet.steps[self.state.index])

    @property
    def steps_visible(self) -> bool:
        return self._pages.currentIndex() == 0

    def start_services(self, with_model: bool = True) -> None:
        if self.is_open and not self.queue.model.frozen:
            for service in self._services:
                service.start()
            if with_model:
                self.model.resume()

    def notify(self, subject: str, words: str) -> None:
        """Put a line in the banner above the panes; no words take it away."""
        if self._notices.get(subject, "") != words:
            self._notices[subject] = words
            self._show_banners()

    def show_above(self, strip: QWidget) -> None:
        self._whole.insertWidget(self._whole.indexOf(self.banner) + 1, strip)

    def show_below_steps(self, strip: QWidget) -> None:
        self._middle.addWidget(strip)

    def offer(self, words: str, answers: Mapping[str, Callable[[], object]]) -> None:
        self.show_above(Offer(words, answers))

    def flush(self) -> bool:
        """Whether every label is now in the file. A long wait shows, and can be cancelled."""
        saver = self.state.saver
        return not saver.pending or bool(with_progress(self, "Saving", saver.flush))

    def _stop_services(self) -> None:
        self.model.stop()
        for service in self._services:
            service.stop()

    def selected_text(self) -> str:
        views = (
            self.steps,
            self.problem.view,
            self.problem.question,
            self.reading.text,
            self.details.view,
            self.outcome,
        )
        return next(filter(None, (view.selected_text() for view in views)), "")

    def copy(self) -> None:
        sheet, selected = self.state.sheet, self.selected_text()
        QGuiApplication.clipboard().setText(
            selected or sheet.trace.text_of(sheet.steps[self.state.index])
        )
        self.state.said.emit("Copied the selection." if selected else "Copied the step's source.")

    @contextmanager
    def changing_project(self) -> Iterator[None]:
        """For a write that may take long: everything else stops reading, and then reads afresh."""
        self.prompt.finish()
        if not self.flush():
            raise SteprailError(f"Some labels are not saved yet. {self.state.saver.error}")
        self._stop_services()
        self._read_ahead.pause(True)
        self.queue.model.frozen = True
        try:
            yield
        finally:
            self.queue.model.frozen = False
            self._read_ahead.pause(False)
            self.state.reload()
            self.queue.refresh()
            self.sync.touch()
            self.start_services()

    def shut_down(self, sync: bool = True) -> None:
        """Stop the services, bring the sync folder up to date, and close the project."""
        self.is_open = False
        self._read_ahead.pause(True)
        self._remembering.stop()
        self.queue.model.frozen = True
        self.state.project.db.stop_checking()  # A service may be waiting for it to end.
        self._stop_services()
        self.state.saver.stop()
        self.state.reading.drop()
        if sync:
            self.sync.close()
        self.background.stop()
        with suppress(SteprailError):  # Losing one's place is no reason to stay open.
            self.state.remember_place()
        self.state.blockSignals(True)
        self.state.project.close()

    def _show_outcome(self, shown: bool) -> None:
        self._pages.setCurrentIndex(shown)
        self.details.hide_steps(shown)
        self.reminder.setVisible(not shown)
        self.setFocusProxy(None if shown else self.steps)  # type: ignore[arg-type]
        self.setFocus()

    def _synced(self) -> None:
        self.status.show_state()
        self._show_banners()

    def _saved(self) -> None:
        if self.is_open:
            self.sync.follow_saver(bool(self.state.saver.pending))
        self._show_banners()

    def _show_banners(self) -> None:
        state, status = self.state, self.model.status
        unsaved = state.saver.error and (
            f"NOT SAVED: {state.saver.error} Your labels are kept. "
            f"{self.key_of('project.elsewhere')} saves them in another place."
        )
        shown = state.suggestion(state.index) if state.sheet.steps else None
        names = (self.model.model.name if self.model.model else "", shown.model if shown else "")
        # Once up, the notice stays: the steps must not jump as suggestions come and go.
        self.starter_seen = self.starter_seen or any(map(model_choice.is_starter, names))
        notices = (
            status.failed
            and f"{status.words} Labelling goes on; {self.key_of('model.queue')} starts it again.",
            self.sync.error and f"The sync folder is behind, and will catch up. {self.sync.error}",
            self.starter_seen and f"{model_choice.STARTER_WARNING} {model_choice.BETTER_MODELS}",
            *self._notices.values(),
        )
        for banner, text in (
            (self.alarm, unsaved),
            (self.banner, "\n".join(n for n in notices if n)),
        ):
            banner.setText(text and in_window_words(text))
            banner.setVisible(bool(text))
