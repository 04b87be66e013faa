"""An open project: its settings, and reading it a page at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.resolution import holds_rulings
from steprail.domain.settings import SPECS, Settings
from steprail.domain.work import Dossier
from steprail.store import dossiers, events, properties, queue, suggestions, traces
from steprail.store.database import Connection, Database
from steprail.system.preferences import Preferences

SUFFIX = ".steprail"

OnProgress = Callable[[float, str], None]
"""Told the fraction done and a few words. It may raise Cancelled to stop the work."""

T = TypeVar("T")
_PAGE = 50


def quiet(fraction: float, words: str) -> None:
    """An OnProgress that shows nothing."""


class Project:
    """Any number of readers may have a project open, and one writer."""

    def __init__(self, path: Path | str, *, write: bool = False, create: bool = False) -> None:
        self.path = Path(path)
        self.db = Database(self.path, write=write or create, create=create)
        try:
            self.reload()
        except BaseException:
            self.db.close()
            raise

    def reload(self) -> None:
        with self.db.read() as connection:
            self.id: str = properties.get(connection, "project_id")
            stored = properties.get(connection, "settings", {})
        try:
            self.settings = Settings().updated({k: v for k, v in stored.items() if k in SPECS})
        except SteprailError as error:
            raise InputError(self.path, "settings", str(error)) from error

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """A project that was created for work that then failed is not left behind."""
        abandoned = failure is not None and self.db.created and not self.trace_count()
        self.close()
        if abandoned:
            with suppress(OSError):  # The failure may be the drive's.
                self.path.unlink()

    @property
    def local(self) -> Preferences:
        """What this machine remembers about the project, such as its sync folder."""
        return Preferences.of_project(self.path, self.id)

    def configure(self, changes: Mapping[str, Any]) -> None:
        old, new = self.settings, self.settings.updated(changes)
        with self.db.write() as connection:
            stored = properties.get(connection, "settings", {})
            properties.put(connection, "settings", {**stored, **new.as_json()})
            # Labels name the version that they were made under, so each one's text is kept.
            version = f"guidelines {new.guidelines_version}"
            properties.put(connection, version, [new.guidelines, new.carried_error_rule])
            if (old.mode, old.require_verification) != (new.mode, new.require_verification):
                for page in self._pages(worked_on=True):
                    update_progress(connection, page, new)
        self.settings = new

    def trace_count(self) -> int:
        with self.db.read() as connection:
            return traces.count(connection)

    def dossier(self, number: int, annotator: str | None = None) -> Dossier:
        """The trace with this number, from 1. With `annotator`, nobody else's work is in it."""
        with self.db.read() as connection:
            return dossiers.load(connection, [number], annotator)[number]

    def dossiers(
        self, worked_on: bool = False, on_progress: OnProgress = quiet
    ) -> Iterator[Dossier]:
        """Every trace in import order, or only those that someone has worked on."""
        return (dossier for _, dossier in self.numbered(worked_on, on_progress))

    def numbered(
        self, worked_on: bool = False, on_progress: OnProgress = quiet
    ) -> Iterator[tuple[int, Dossier]]:
        """As `dossiers`, each with its number."""
        total = self.trace_count()
        for page in self._pages(worked_on):
            yield from page.items()
            on_progress(min(1, max(page) / max(total, 1)), f"trace {max(page):,} of {total:,}")

    def _pages(self, worked_on: bool) -> Iterator[dict[int, Dossier]]:
        last = 0
        while True:
            with self.db.read() as connection:
                numbers = (
                    events.touched_traces(connection, last, _PAGE)
                    if worked_on
                    else range(last + 1, last + 1 + _PAGE)
                )
                page = dossiers.load(connection, numbers)
            if not page:
                return
            yield page
            last = max(page)

    def ranges(self, size: int = 1000) -> Iterator[tuple[int, int]]:
        """First and last trace numbers, in pages short enough not to hold up a commit."""
        return ((first, first + size - 1) for first in range(1, self.trace_count() + 1, size))

    def paged(self, read: Callable[[Connection, int, int], Iterable[T]]) -> Iterator[T]:
        """What `read` finds in each of the `ranges`."""
        for first, last in self.ranges():
            with self.db.read() as connection:
                found = list(read(connection, first, last))
            yield from found

    def annotators(self) -> list[str]:
        with self.db.read() as connection:
            return [name for name in queue.annotators(connection) if not holds_rulings(name)]

    def status(self) -> dict[str, Any]:
        """The JSON of `steprail status`."""
        labelled = suggested = 0
        for first, last in self.ranges():
            with self.db.read() as connection:
                labelled += events.count_labelled_steps(connection, first, last)
                suggested += suggestions.count_steps(connection, first, last)
        with self.db.read() as connection:
            return {
                "traces": traces.count(connection),
                "steps": traces.graded_steps(connection),
                "labeled_steps": labelled,
                "suggested_steps": suggested,
                "annotators": self.annotators(),
            }

    def agreement(self, on_progress: OnProgress = quiet) -> dict[str, Any]:
        """The JSON of `steprail agreement`."""
        from steprail.project.agreement import measure  # It brings NumPy along.

        return measure(self, None, on_progress)


def update_progress(
    connection: Connection, page: Mapping[int, Dossier], settings: Settings
) -> None:
    queue.save_progress(
        connection,
        (
            (name, number, dossier.sheet(name).progress(settings))
            for number, dossier in page.items()
            for name in dossier.works
        ),
    )
