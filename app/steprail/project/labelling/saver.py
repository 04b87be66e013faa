"""Writing a person's actions to disk, in order, without making them wait."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.work import Event, Progress
from steprail.project.project import OnProgress, Project, quiet
from steprail.store.file.connecting import BUSY_SECONDS, Replaced
from steprail.store.queries import events, progress, queue, traces
from steprail.store.recovery import logbook, snapshots
from steprail.system import support_log
from steprail.system.jobs import Job, Runner

_RETRY_SECONDS = 1.0
"""Also how often an idle saver looks whether the file is still there."""
_CHECK_AFTER_SECONDS = 0.3
_LATE_SECONDS = 1.0
_PAINT_SECONDS = 0.03
"""After a key, the interpreter is the window's."""
_PATIENCE_SECONDS = 2.0
"""With another program that holds the file, before the alarm."""


class Edit(NamedTuple):
    trace: int
    annotator: str
    events: Sequence[Event]
    progress: Progress
    key: str
    """The trace's, since a file that is gone cannot be asked for it."""


def commit(
    project: Project, edits: Sequence[Edit], patience: float = BUSY_SECONDS
) -> list[logbook.Saved]:
    """Returns the events as they were stored."""
    db = project.db
    with db.write(patience) as connection:
        before = logbook.last_event(connection)
        if db.arrivals:  # Another copy may number its traces otherwise, and hold more labels.
            numbers = traces.numbers_by_key(connection, {it.key for it in edits})
            if any(it.key not in numbers for it in edits):
                raise Replaced(project.path)
            edits = [it._replace(trace=numbers[it.key]) for it in edits]
        for edit in edits:
            events.append(connection, edit.trace, edit.annotator, edit.events)
        queue.save_progress(connection, ((e.annotator, e.trace, e.progress) for e in edits))
        if db.arrivals:
            progress.refile(connection, [it.trace for it in edits])
        return logbook.events_after(connection, before, db.origin)


class Saver:
    """An edit stays pending until it is committed. A failed write is tried again, not dropped.

    Edits that are late, for whatever reason, are also put aside in this computer's data folder,
    where the next window finds them if this one dies.
    """

    def __init__(self, project: Project, on_change: Callable[[], None]) -> None:
        self.error = ""
        self._project, self._on_change = project, on_change
        self._folder = project.local_folder
        self._aside = self._folder / snapshots.UNSAVED.replace("*", str(time.time_ns()))
        self._put_aside: list[Edit] = []
        self._pending: list[Edit] = []
        self._submitted: list[float] = []
        self._state, self._aside_lock = threading.Condition(), threading.Lock()
        self._stopping = False
        self._attempts = 0
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()
        self._job = _LateWatch(self._look_for_late)

    @property
    def pending(self) -> list[Edit]:
        with self._state:
            return list(self._pending)

    @property
    def late(self) -> bool:
        with self._state:
            return bool(self._submitted) and time.monotonic() - self._submitted[0] >= _LATE_SECONDS

    @property
    def kept_aside(self) -> bool:
        """Whether all that is pending would outlive this process."""
        return self.pending == self._put_aside

    def submit(self, edit: Edit) -> None:
        with self._state:
            self._pending.append(edit)
            self._submitted.append(time.monotonic())
            self._state.notify_all()
        self._job.wake()

    def flush(self, on_progress: OnProgress = quiet) -> bool:
        """Wait until everything is on disk, or a fresh attempt has failed."""
        with self._state:
            failed_twice = self._attempts + 2
            while self._pending and not (self.error and self._attempts >= failed_twice):
                if self._stopping:
                    break
                on_progress(0, self.error)
                self._state.notify_all()
                self._state.wait(0.1)
            return not self._pending

    def put_aside(self) -> bool:
        """Returns `kept_aside`."""
        with self._aside_lock, suppress(SteprailError, OSError):
            if (edits := self.pending) != self._put_aside:
                logbook.keep_unsaved(self._aside, self._project.db.last_event, self._named(edits))
                self._put_aside = edits
        return self.kept_aside

    def others_among(self, files: Iterable[Path]) -> bool:
        """Whether any of these files of unsaved actions is an earlier window's."""
        return any(file != self._aside for file in files)

    def stop(self) -> None:
        with self._state:
            self._stopping = True
            self._state.notify_all()
        self._job.stop()
        self.put_aside()  # The last attempt may take longer than the system lets us live.
        self._thread.join()
        self.put_aside()

    def unsaved(self) -> list[logbook.Unsaved]:
        return self._named(self.pending)

    def hand_over(self) -> None:
        """What is pending is now in another file, or was given up. Nothing more is saved."""
        self.stop()
        self._pending, self._submitted, self.error = [], [], ""
        self.put_aside()

    def _run(self) -> None:
        if not self._project.db.verified:
            with self._state:  # The first step gets to the screen first.
                self._state.wait_for(lambda: self._pending or self._stopping, _CHECK_AFTER_SECONDS)
            with suppress(SteprailError):  # The next attempt meets it again.
                self._project.db.verify()
        while True:
            with self._state:
                if not self._stopping and (self.error or not self._pending):
                    self._state.wait(_RETRY_SECONDS)
                if self._stopping:
                    break
                edits = list(self._pending)
            error = self._attempt(edits)
            if not error:
                with self._state:
                    del self._pending[: len(edits)], self._submitted[: len(edits)]
            if error or self._put_aside:
                self.put_aside()
            with self._state:
                changed = bool(edits) or error != self.error
                self.error = error
                self._attempts += 1
                self._state.notify_all()
            if changed:
                self._on_change()

    def _attempt(self, edits: Sequence[Edit]) -> str:
        try:
            if edits:
                logbook.note_saved(self._folder, commit(self._project, edits, _PATIENCE_SECONDS))
            else:
                self._project.db.confirm()
        except Exception as failure:  # Whatever it is, the edits must be kept and shown unsaved.
            if not self.error:
                support_log.record(failure)
            if isinstance(failure, SteprailError):
                return str(failure)
            return f"{self._project.path}: saving failed ({type(failure).__name__})."
        return ""

    def _look_for_late(self) -> float | None:
        """The saver's own thread may be stuck in the disk, or in a large project's first check."""
        late = self.late
        if late or self.error or self._put_aside or not self._project.db.verified:
            self.put_aside()
        if late:
            self._on_change()
        return _LATE_SECONDS / 4 if self._pending or self._put_aside else None

    def _named(self, edits: Sequence[Edit]) -> list[logbook.Unsaved]:
        origin = self._project.db.origin
        return [logbook.Unsaved(it.key, it.annotator, it.events, origin) for it in edits]


class _LateWatch(Job):
    def __init__(self, look: Callable[[], float | None]) -> None:
        super().__init__(Runner())
        self._look = look
        self.start()

    def step(self) -> float | None:
        self.rest(_PAINT_SECONDS)
        return self._look()
