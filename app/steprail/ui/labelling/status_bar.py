"""The status bar: progress, pace, and whether the work is saved, synced and judged."""

from statistics import mean

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QStatusBar

from steprail.domain.words import counted
from steprail.project.labelling import queue
from steprail.project.sync.background import SyncJob
from steprail.ui.background import Background
from steprail.ui.labelling.state import LabellingState
from steprail.ui.prelabel.service import ModelService
from steprail.ui.widgets.plain_text import label, tooltip
from steprail.ui.widgets.window_words import in_window_words

_LABELS_FOR_A_PACE = 5
_GAP = 6


class StatusBar(QStatusBar):
    def __init__(
        self, state: LabellingState, model: ModelService, sync: SyncJob, background: Background
    ) -> None:
        super().__init__()
        self._state, self._model, self._sync, self._background = state, model, sync, background
        self.setSizeGripEnabled(False)
        self._late = self._warning = False
        self.progress = self._field("Progress", "heading")
        self.message = self._field("Message", "", stretch=1)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.pace = self._field("Pace", "muted")
        self.judging = self._field("Model", "muted")
        self.synced = self._field("Sync", "muted")
        self.saved = self._field("Saving", "muted")
        # Fixed sizes, so that a label's changing text does not lay the window out again.
        for field, width in ((self.progress, 170), (self.saved, 96), (self.synced, 92)):
            field.setFixedSize(width, 22)
        for field in (self.pace, self.judging):
            field.setMinimumWidth(1)  # Long words must not widen the window.
        name = self._field("Annotator", "muted")
        name.setText(state.labeller.annotator[:24])
        state.queue_changed.connect(lambda: name.setText(state.labeller.annotator[:24]))
        self._fade = QTimer(self, singleShot=True, interval=6000)
        self._fade.timeout.connect(lambda: self.say(""))
        self._counting = QTimer(self, singleShot=True, interval=2000)
        self._counting.timeout.connect(self._count)
        state.said.connect(self.say)
        state.recorded.connect(self._drop_outdated)
        background.failed.connect(self._warn)
        state.changed.connect(self._show_progress)
        for signal in (state.save_changed, model.changed):
            signal.connect(self.show_state)
        self.show_state()

    def _field(self, name: str, style: str, stretch: int = 0) -> QLabel:
        field = label(name=style)
        field.setAccessibleDescription(name)
        self.addPermanentWidget(field, stretch)
        return field

    def say(self, words: str) -> None:
        self._warning = False
        if not (words or self.message.text()):
            return
        words = in_window_words(words)
        self.message.setText(words)
        self.message.setToolTip(words and tooltip(words))
        self._share_room()
        if words:
            self._fade.start()

    def _warn(self, words: str) -> None:
        self.say(words)
        self._warning = True

    def _drop_outdated(self) -> None:
        """A count of the steps that are left does not outlast the next label. A warning does."""
        if self.message.text() and not self._warning:
            self.say("")

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_room()

    def _share_room(self) -> None:
        """A message comes first, then the pace, then the model. None is cut off for a later one."""
        sharing = self.message, self.pace, self.judging
        others = (it for it in self.findChildren(QLabel) if it not in sharing and not it.isHidden())
        room = self.width() - sum(max(it.minimumWidth(), _width(it)) + _GAP for it in others)
        room -= _width(self.message) + _GAP
        for field in sharing[1:]:
            room -= _width(field) + _GAP
            field.setHidden(room < 0)

    def _show_progress(self) -> None:
        if self._state.labeller.refusal:  # In a review pack nothing is to be labelled.
            return
        done, total = self._state.progress.labelled, self._state.progress.total
        self.progress.setText(f"{done:,} of {total:,} verified" if self._state.number else "")
        if not self._counting.isActive():
            self._counting.start()

    def show_state(self) -> None:
        saver, sync, model = self._state.saver, self._sync, self._model.status
        pending = bool(saver.pending)
        if saver.error:
            self.saved.setText("NOT SAVED")
        elif pending:
            self.saved.setText("Save is late" if saver.late else "Saving…")
        else:
            self.saved.setText("Saved")
        late = pending and saver.late and saver.kept_aside
        if late and not (self._late or saver.error):
            self._warn("The file is slow to save. This computer keeps your labels meanwhile.")
        self._late = late
        if sync.error:
            synced = "Sync failed"
        else:
            synced = "Synced" if sync.current and not pending else "Syncing…"
        self.synced.setText(synced if sync.folder else "")
        self.synced.setToolTip(tooltip(sync.error or sync.folder))
        judging = "Model stopped" if model.failed else model.words
        if judging != self.judging.text() or self.synced.isHidden() == bool(sync.folder):
            self.synced.setVisible(bool(sync.folder))
            self.judging.setText(judging)
            self._share_room()

    def _count(self) -> None:
        project, name = self._state.project, self._state.labeller.annotator
        self._background.run("totals", lambda: queue.totals(project, name), self._show_pace)

    def _show_pace(self, left: tuple[int, int]) -> None:
        traces, steps = left
        words = f"{counted(traces, 'trace')} left"
        if len(self._state.stopwatch.recent) >= _LABELS_FOR_A_PACE and steps:
            seconds = mean(self._state.stopwatch.recent)
            minutes = max(1, round(steps * seconds / 60))
            time_left = f"{minutes} min" if minutes < 90 else f"{round(minutes / 60):,} h"
            words += f", about {time_left} at {seconds:.1f} s a step"
        self.pace.setText(words)
        self._share_room()


def _width(field: QLabel) -> int:
    return field.sizeHint().width()
