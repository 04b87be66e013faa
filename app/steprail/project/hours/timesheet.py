"""The time that a window has counted, on its way to the file."""

import threading
from uuid import uuid4

from steprail.domain.errors import SteprailError
from steprail.domain.hours import Activity, Stint
from steprail.domain.people import person_of
from steprail.domain.work import Progress
from steprail.project.project import Project
from steprail.store.team import hours
from steprail.system.jobs import Job, Runner

_PATIENCE_SECONDS = 0.5


class Timesheet:
    """Only `save` touches the file, and it holds no lock while it does."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, threading.Lock()
        self._sitting = ""
        self._stints: dict[tuple[str, str, str], Stint] = {}
        self._unsaved: dict[tuple[str, ...], Stint] = {}
        self._labelled_before: dict[str, int] = {}
        self.new_sitting()

    @property
    def unsaved(self) -> bool:
        return bool(self._unsaved)

    def new_sitting(self) -> None:
        self._sitting, self._stints = uuid4().hex[-12:], {}

    def arrive(self, key: str, labelled: int) -> None:
        self._labelled_before.setdefault(key, labelled)

    def add(
        self, name: str, key: str, activity: Activity, seconds: float, now: Progress | None = None
    ) -> None:
        """Without `now`, the counts stay as they were."""
        name = person_of(name)
        before = 0 if activity is Activity.REVIEW else self._labelled_before.get(key, 0)
        fresh = Stint(name, self._sitting, key, activity.value, 0, 0, False, before)
        old = self._stints.get((name, key, activity), fresh)
        # At least one, so that of two versions the later is always the longer.
        new = old._replace(milliseconds=old.milliseconds + max(1, round(1000 * seconds)))
        if now:
            finished = now.finished and now.flag != "skipped"
            new = new._replace(labelled=now.labelled, finished=finished)
        self._stints[name, key, activity] = new
        with self._lock:
            self._unsaved[new[:4]] = new

    def save(self) -> None:
        """What fails is kept for next time. The saver raises the alarm about such a file."""
        with self._lock:
            waiting = dict(self._unsaved)
        if not waiting:
            return
        try:
            with self._project.db.write(_PATIENCE_SECONDS) as connection:
                hours.save(connection, waiting.values())
        except SteprailError:
            return
        with self._lock:
            self._unsaved = {at: it for at, it in self._unsaved.items() if it != waiting.get(at)}


class TimesheetJob(Job):
    def __init__(self, runner: Runner, timesheet: Timesheet) -> None:
        super().__init__(runner)
        self._timesheet = timesheet
        self.start()

    def step(self) -> None:
        self._timesheet.save()
