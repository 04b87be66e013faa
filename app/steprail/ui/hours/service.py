"""Counting the time between a person's inputs, while their work is in front."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from steprail.domain.audit.actions import count_reviewed
from steprail.domain.hours import ActiveClock, Activity
from steprail.domain.work import Progress, Sheet
from steprail.project.hours.timesheet import Timesheet, TimesheetJob
from steprail.project.team import packs
from steprail.ui.labelling.screen import Screen
from steprail.ui.labelling.service import Service
from steprail.ui.widgets.dialog import Dialog

_TICK_MS = 2000
_INPUTS = frozenset(
    (
        QEvent.Type.KeyPress,
        QEvent.Type.InputMethod,
        QEvent.Type.MouseButtonPress,
        QEvent.Type.MouseButtonRelease,
        QEvent.Type.Wheel,
        QEvent.Type.TouchUpdate,
    )
)


class HoursService(Service):
    """It watches the window in front and the widget with the keyboard.

    A filter on the whole application would run Python for every event of every widget.
    """

    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.now = time.monotonic
        self.timesheet, self._clock = Timesheet(self.state.project), ActiveClock()
        self.activity = packs.activity(self.state.project)
        self._job = TimesheetJob(self.runner, self.timesheet)
        self._front: QWidget | None = None
        self._watched: list[QObject] = []
        self._paused = self._has_acted = False
        self._ticking = QTimer(self, interval=_TICK_MS)
        self._ticking.timeout.connect(self.tick)
        self._ticking.start()
        self.state.trace_opened.connect(self._arrive)
        self.state.recorded.connect(self._note_progress)
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._look)
            application.applicationStateChanged.connect(self._look)

    def stop(self) -> None:
        """It goes on through a merge or an import, and ends only with the project."""
        if not self.screen.is_open:
            self._pause(True)
            self._ticking.stop()
            self._job.stop()
            self.timesheet.save()

    @contextmanager
    def handing_in(self) -> Iterator[None]:
        """The time that follows belongs to the next hand-in."""
        self._pause(True)
        try:
            yield
        finally:
            self.timesheet.new_sitting()
            self._pause(False)

    def note_review(self, own: Sheet) -> None:
        """`own` has the person's findings and rulings on a trace."""
        count, name = count_reviewed(own.work), self.state.labeller.annotator
        now = Progress(labelled=count, total=count, finished=False, flag="")
        self.timesheet.add(name, own.trace.key, Activity.REVIEW, 0, now)

    def tick(self) -> None:
        self._look()
        self._clock.tick(self.now())
        # On a slow disk, a second writer would keep the next trace from being read ahead.
        if self.timesheet.unsaved and not self.state.saver.pending:
            self._job.wake()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUTS:
            self._has_acted = True
            self._count(self._clock.input(self.now()))
        return False

    def _pause(self, paused: bool) -> None:
        self._paused = paused
        self._look()

    def _look(self, *_: object) -> None:
        if isinstance(self._front, Dialog):
            # This may be the last reference to a dialog that has closed. Qt crashes if one is
            # deleted while the focus is leaving it.
            held = [self._front, *self._watched]
            QTimer.singleShot(0, self, lambda: held.clear())
        front = None if self._paused else self._work_in_front()
        if front is not self._front:
            self._count(self._clock.set_in_front(self.now(), front is not None))
            self._front = front
            self._job.wake()
        wanted = (front.windowHandle(), front.focusWidget()) if front else ()
        watched: list[QObject] = [it for it in wanted if it]
        if watched != self._watched:
            for old in filter(isValid, self._watched):
                old.removeEventFilter(self)
            for new in watched:
                new.installEventFilter(self)
            self._watched = watched

    def _work_in_front(self) -> QWidget | None:
        active, window = QApplication.activeWindow(), self.screen.window()
        above = active
        while isinstance(above, Dialog) and (parent := above.parentWidget()):
            above = parent.window()
        is_work = active is window or (isinstance(active, Dialog) and active.is_work)
        return active if is_work and above is window else None

    def _count(self, seconds: float) -> None:
        """A file that is only opened and closed again stays as it was."""
        if not (seconds and self._has_acted):
            return
        if isinstance(self._front, Dialog) and (key := self._front.reviewing):
            self.timesheet.add(self.state.labeller.annotator, key, Activity.REVIEW, seconds)
        elif self.state.number:
            self._add(seconds)

    def _add(self, seconds: float) -> None:
        state = self.state
        name, key = state.labeller.annotator, state.sheet.trace.key
        if self.activity is Activity.REVIEW:
            self.timesheet.add(name, key, self.activity, seconds)
        else:
            self.timesheet.add(name, key, self.activity, seconds, state.progress)

    def _arrive(self) -> None:
        if self.state.number:
            self.timesheet.arrive(self.state.sheet.trace.key, self.state.progress.labelled)

    def _note_progress(self) -> None:
        self._has_acted = True
        self._add(self._clock.input(self.now()))
