"""Writing a person's actions to disk, in order, without making them wait."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from steprail.domain.work import Event, Progress
from steprail.project.project import Project
from steprail.store import events, queue

_RETRY_SECONDS = 1.0


class Edit(NamedTuple):
    trace: int
    annotator: str
    events: Sequence[Event]
    progress: Progress


def commit(project: Project, edits: Sequence[Edit]) -> None:
    with project.db.write() as connection:
        for edit in edits:
            events.append(connection, edit.trace, edit.annotator, edit.events)
        queue.save_progress(connection, ((e.annotator, e.trace, e.progress) for e in edits))


class Saver:
    """An edit stays pending until it is committed. A failed write is tried again, not dropped."""

    def __init__(self, project: Project, on_change: Callable[[], None]) -> None:
        self.error = ""
        self._project, self._on_change = project, on_change
        self._pending: list[Edit] = []
        self._state = threading.Condition()
        self._stopping = False
        self._attempts = 0
        self._thread = threading.Thread(target=self._run, name="saver", daemon=True)
        self._thread.start()

    @property
    def pending(self) -> list[Edit]:
        with self._state:
            return list(self._pending)

    def submit(self, edit: Edit) -> None:
        with self._state:
            self._pending.append(edit)
            self._state.notify_all()

    def flush(self) -> bool:
        """Wait until everything is on disk, or a fresh attempt has failed."""
        with self._state:
            failed_twice = self._attempts + 2
            self._state.notify_all()
            self._state.wait_for(
                lambda: not self._pending or (self.error and self._attempts >= failed_twice)
            )
            return not self._pending

    def stop(self) -> None:
        with self._state:
            self._stopping = True
            self._state.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._state:
                if self.error and not self._stopping:
                    self._state.wait(_RETRY_SECONDS)
                self._state.wait_for(lambda: self._pending or self._stopping)
                if self._stopping:
                    return
                edits = list(self._pending)
            error = ""
            try:
                commit(self._project, edits)
            except (
                Exception
            ) as failure:  # Whatever it is, the edits must be kept and shown unsaved.
                error = str(failure) or type(failure).__name__
            with self._state:
                if not error:
                    del self._pending[: len(edits)]
                self.error = error
                self._attempts += 1
                self._state.notify_all()
            self._on_change()
