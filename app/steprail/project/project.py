"""An open project: its settings, and reading it a page at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.people import People, holds_rulings
from steprail.domain.progress import OnProgress as OnProgress
from steprail.domain.progress import quiet as quiet
from steprail.domain.questions import Question
from steprail.domain.questions.history import ever_asked
from steprail.domain.scope import Scope
from steprail.domain.settings import Settings
from steprail.domain.trace import Trace
from steprail.domain.work import TraceRecord
from steprail.project.questions.changes import check_questions
from steprail.store.file.database import Connection, Database
from steprail.store.queries import (
    events,
    materials,
    progress,
    properties,
    queue,
    records,
    scopes,
    suggestions,
    traces,
)
from steprail.store.recovery import snapshots
from steprail.store.schema.bulk import in_pages
from steprail.store.schema.tables import ERASED
from steprail.store.team import batches, people
from steprail.store.team.batches import Batch
from steprail.system.atomic import discard
from steprail.system.preferences import Preferences

SUFFIX = ".steprail"

P = ParamSpec("P")
T = TypeVar("T")
_PAGE, _SHORT_PAGE = 50, 500


class Project:
    """Any number of readers may have a project open, and one writer."""

    def __init__(self, path: Path | str, *, write: bool = False, create: bool = False) -> None:
        self.path = Path(path)
        self.scope = Scope()
        self._in_scope: set[int] | None = None
        # The snapshot's check of its copy is one of the file.
        snapshot = partial(snapshots.take_before, reason="upgrade")
        self.db = Database(self.path, write=write or create, create=create, before_upgrade=snapshot)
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
            self.settings = self._with_names(Settings.from_stored(stored))
        except SteprailError as error:
            raise InputError(self.path, "settings", str(error)) from error

    def _with_names(self, settings: Settings) -> Settings:
        if not settings.excluded_annotators:
            return settings
        names = map(self.people().name_of, settings.excluded_annotators)
        return replace(settings, excluded_annotators=tuple(dict.fromkeys(names)))

    def query(
        self, read: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """One of the store's reads. It must not be a generator, which would outlast its turn."""
        with self.db.read() as connection:
            return read(connection, *args, **kwargs)

    def people(self) -> People:
        return self.query(people.load)

    def narrowed(self, scope: Scope) -> "Project":
        """The same open project, in which only the traces that the scope names are read."""
        if not scope:
            return self
        part = copy(self)
        part.scope, part._in_scope = scope, scopes.numbers(self.db, scope, self.settings)
        return part

    def whole(self) -> "Project":
        """The same open project, however it was narrowed."""
        whole = copy(self)
        whole.scope, whole._in_scope = Scope(), None
        return whole

    def without(self, numbers: Iterable[int]) -> "Project":
        part = copy(self)
        part._in_scope = set(self.numbers(with_withdrawn=True)).difference(numbers)
        return part

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """A project that was created for work that then failed is not left behind."""
        abandoned = failure is not None and self.db.created and not self.trace_count()
        self.close()
        if abandoned:
            discard(self.path)  # The failure may be the drive's.

    @property
    def local(self) -> Preferences:
        """What this machine remembers about the project, such as its sync folder."""
        return Preferences.of_project(self.path, self.id)

    @property
    def local_folder(self) -> Path:
        """Where this machine keeps the project's snapshots, logbook and sync cache."""
        return snapshots.folder_of(self.path, self.id)

    def configure(self, changes: Mapping[str, Any]) -> None:
        old, new = self.settings, self._with_names(self.settings.updated(changes))
        with self.db.write() as connection:
            if not properties.get(connection, "pack"):  # A top-up is never refused.
                check_questions(connection, old.questions, new.questions)
            stored = properties.get(connection, "settings", {})
            properties.put(connection, "settings", {**stored, **new.as_json()})
            for it in (old, new):
                version, rule = it.guidelines_version, it.carried_error_rule
                properties.keep_guidelines(connection, version, it.guidelines, rule)
                properties.keep_questions(connection, it.questions, own=True)
            if old.progress_rule != new.progress_rule:
                progress.refresh(connection, range(1, self.trace_count() + 1), new)
        self.settings = new

    def trace_count(self) -> int:
        """The highest number. Withdrawn and erased traces have one too."""
        return self.query(traces.count)

    def left_out(self, withdrawn_too: bool = True) -> set[int]:
        """The traces that are outside the scope, or erased, or withdrawn."""
        removed = self.query(traces.removed)
        found = {number for number, how in removed.items() if withdrawn_too or how == ERASED}
        return found | self.outside_scope()

    def outside_scope(self) -> set[int]:
        if self._in_scope is None:
            return set()
        return set(range(1, self.trace_count() + 1)) - self._in_scope

    def numbers(self, with_withdrawn: bool = False) -> Sequence[int]:
        """Of the traces in the job, in import order."""
        every, left_out = range(1, self.trace_count() + 1), self.left_out(not with_withdrawn)
        return [number for number in every if number not in left_out] if left_out else every

    def number_of(self, key: str) -> int | None:
        return self.query(traces.numbers_by_key, [key]).get(key)

    def listed(self, numbers: Sequence[int]) -> Iterator[traces.Listing]:
        for page in in_pages(numbers, _SHORT_PAGE):
            yield from self.query(traces.listed, page)

    def guidelines(self) -> dict[str, tuple[str, str]]:
        """By version: the text, and the rule for steps that build on an error."""
        known = self.query(properties.guidelines)
        for it in (Settings(), self.settings):  # A project that was never set up has stored none.
            known.setdefault(it.guidelines_version, (it.guidelines, it.carried_error_rule))
        return known

    def questions(self) -> list[Question]:
        """All that answers may have been given to: those asked today first."""
        return ever_asked(self.settings.in_turn(), self.query(properties.questions))

    def batches(self) -> list[Batch]:
        return self.query(batches.every)

    def trace(self, number: int) -> Trace:
        with self.db.read() as connection:
            return traces.load(connection, [number])[number]

    def image(self, sha256: str) -> bytes | None:
        """None if the project does not hold it, or its bytes have been damaged."""
        return self.query(materials.image, sha256)

    def record(self, number: int, annotator: str | None = None) -> TraceRecord:
        """The trace with this number, from 1. With `annotator`, nobody else's work is in it."""
        with self.db.read() as connection:
            return records.load(connection, [number], annotator)[number]

    def records(
        self, worked_on: bool = False, on_progress: OnProgress = quiet
    ) -> Iterator[TraceRecord]:
        """Every trace of the job in import order, or only those that someone has worked on."""
        return (record for _, record in self.numbered(worked_on, on_progress))

    def numbered(
        self, worked_on: bool = False, on_progress: OnProgress = quiet, with_withdrawn: bool = False
    ) -> Iterator[tuple[int, TraceRecord]]:
        """As `records`, each with its number."""
        numbers = self.numbers(with_withdrawn)
        if worked_on:
            touched = set(self.paged(events.touched_traces))
            numbers = [number for number in numbers if number in touched]
        return self.read(numbers, on_progress)

    def read(
        self, numbers: Sequence[int], on_progress: OnProgress = quiet
    ) -> Iterator[tuple[int, TraceRecord]]:
        done = 0
        for page in in_pages(numbers, _PAGE):
            yield from self.query(records.load, page).items()
            done += len(page)
            on_progress(done / len(numbers), f"trace {done:,} of {len(numbers):,}")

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
        """Those who have a label on a trace of the job."""
        names = self.query(queue.annotators, self.left_out())
        return [name for name in names if not holds_rulings(name)]

    def status(self) -> dict[str, Any]:
        """The counts of `steprail status`."""
        numbers = self.numbers()
        steps = labelled = suggested = 0
        for page in in_pages(numbers, _SHORT_PAGE):
            with self.db.read() as connection:
                steps += sum(it.steps for it in traces.listed(connection, page))
                labelled += events.count_labelled_steps(connection, page)
                suggested += suggestions.count_steps(connection, page)
        return {
            "traces": len(numbers),
            "steps": steps,
            "labeled_steps": labelled,
            "suggested_steps": suggested,
            "annotators": self.annotators(),
        }
