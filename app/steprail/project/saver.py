"""Writing a person's actions to disk, in order, without making them wait."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.work import Event, Progress
from steprail.project.project import Project
from steprail.store import events, logbook, queue, snapshots
from steprail.system import support_log

_RETRY_SECONDS = 1.0
"""Also how often an idle saver looks whether the file is still there."""
_CHECK_AFTER_SECONDS = 0.3


class Edit(NamedTuple):
    trace: int
    annotator: str
    events: Sequence[Event]
    progress: Progress
    key: str
    """The trace's, since a file that is gone cannot be asked for it."""


def commit(project: Project, edits: Sequence[Edit]) -> list[logbook.Keyed]:
    """Returns the events as they were stored."""
    with project.db.write() as connection:
        before = logbook.last_event(connection)
        for edit in edits:
            events.append(connection, edit.trace, edit.annotator, edit.events)
        queue.save_progress(connection, ((e.annotator, e.trace, e.progress) for e in edits))
        return logbook.events_after(connection, before)


class Saver:
    """An edit stays pending until it is committed. A failed write is tried again, not dropped.

    While edits wait, for a mended disk or for a large project's check, they are also put aside in
    this computer's data folder, where the next window finds them if this one dies.
    """

    def __init__(self, project: Project, on_change: Callable[[], None]) -> None:
        self.error = ""
        self._project, self._on_change = project, on_change
        self._folder = snapshots.folder_of(project.path, project.id)
        self._aside = self._folder / snapshots.UNSAVED.replace("*", str(time.time_ns()))
        self._put_aside: list[Edit] = []
        self._pending: list[Edit] = []
        self._state = threading.Condition()
        self._stopping = False
        self._checking = not project.db.verified
        self._attempts = 0
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()

    @property
    def pending(self) -> list[Edit]:
        with self._state:
            return list(self._pending)

    @property
    def kept_aside(self) -> bool:
        """Whether all that is pending would outlive this process."""
        return self.pending == self._put_aside

    def submit(self, edit: Edit) -> None:
        with self._state:
            self._pending.append(edit)
            self._state.notify_all()

    def flush(self) -> bool:
        """Wait until everything is on disk, or a fresh attempt has failed."""
        with self._state:
            failed_twice = self._attempts + 2
            while self._pending and not (self.error and self._attempts >= failed_twice):
                if self._stopping:
                    break
                self._state.notify_all()
                self._state.wait()
            return not self._pending

    def stop(self) -> None:
        with self._state:
            self._stopping = True
            self._state.notify_all()
        self._thread.join()

    def unsaved(self) -> list[logbook.Unsaved]:
        return _unsaved(self.pending)

    def hand_over(self) -> None:
        """What is pending is now in another file, or was given up. Nothing more is saved."""
        self.stop()
        self._pending.clear()
        self.error = ""
        self._set_aside([])

    def _run(self) -> None:
        if self._checking:
            self._hold_until_checked()
        while True:
            with self._state:
                if not self._stopping and (self.error or not self._pending):
                    self._state.wait(_RETRY_SECONDS)
                if self._stopping:
                    break
                edits = list(self._pending)
            error = self._attempt(edits)
            self._set_aside(self.pending if error else [])
            with self._state:
                if not error:
                    del self._pending[: len(edits)]
                changed = bool(edits) or error != self.error
                self.error = error
                self._attempts += 1
                self._state.notify_all()
            if changed:
                self._on_change()
        self._set_aside(self.pending)

    def _attempt(self, edits: Sequence[Edit]) -> str:
        try:
            if edits:
                logbook.note_saved(self._folder, commit(self._project, edits))
            else:
                self._project.db.confirm()
        except Exception as failure:  # Whatever it is, the edits must be kept and shown unsaved.
            if not self.error:
                support_log.record(failure)
            if isinstance(failure, SteprailError):
                return str(failure)
            return f"{self._project.path}: saving failed ({type(failure).__name__})."
        return ""

    def _hold_until_checked(self) -> None:
        def check() -> None:
            try:
                with suppress(SteprailError):  # The next attempt meets it again.
                    self._project.db.verify()
            finally:
                with self._state:
                    self._checking = False
                    self._state.notify_all()

        with self._state:  # The first step gets to the screen first.
            self._state.wait_for(lambda: self._pending or self._stopping, _CHECK_AFTER_SECONDS)
        threading.Thread(target=check, name="check", daemon=True).start()
        while self._checking and not self._stopping:
            self._set_aside(edits := self.pending)
            with self._state:
                if self._checking and not self._stopping and self._pending == edits:
                    self._state.wait()

    def _set_aside(self, edits: list[Edit]) -> None:
        if edits == self._put_aside:
            return
        with suppress(SteprailError, OSError):
            if edits:
                logbook.keep_unsaved(self._aside, self._project.db.last_event, _unsaved(edits))
            else:
                self._aside.unlink(missing_ok=True)
            self._put_aside = edits


def _unsaved(edits: Sequence[Edit]) -> list[logbook.Unsaved]:
    return [logbook.Unsaved(edit.key, edit.annotator, edit.events) for edit in edits]
