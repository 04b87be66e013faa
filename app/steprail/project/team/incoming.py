"""Opening a file that came from someone else, and refusing it unless all of it can be trusted."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.settings import Settings
from steprail.project.project import Project
from steprail.project.team import packs
from steprail.store.file.connecting import Damaged
from steprail.store.file.database import Connection, Database
from steprail.store.queries import properties, traces
from steprail.store.team import decisions, trials, union
from steprail.store.validation import integrity
from steprail.system.helper_process import HelperProcess
from steprail.system.lock import lock_path

EVENTS_FOR_A_HELPER = 100_000
_FOREIGN = (
    "this file belongs to another project, so nothing was merged. To bring its work in anyway, "
    "export it in the steprail format and import that."
)


@dataclass
class IncomingFile:
    """A pack or a copy of this project, open for reading."""

    db: Database
    stamp: packs.Stamp | None
    last: union.LastRows
    """Rows past these were not checked: the file may be open in a window."""
    is_trial: bool = False
    """A qualification or practice pack that has come back to the lead."""
    only_erases: bool = False
    """A file of the job, as a qualification or practice pack takes it in."""

    @property
    def path(self) -> Path:
        return self.db.path

    @property
    def owner(self) -> str | None:
        return self.stamp.annotator if self.stamp else None

    @property
    def round(self) -> int:
        return self.stamp.round if self.stamp else 0

    def settings(self) -> Settings:
        with self.db.read() as connection:
            stored = properties.get(connection, "settings", {})
        try:
            return Settings.from_stored(stored)
        except SteprailError as error:
            raise InputError(self.path, "settings", str(error)) from error


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        if error.path != path:
            raise
        raise InputError(
            path,
            None,
            f"the file is damaged, or another program changed it ({error.finding}). Ask for a new "
            "copy, or save what can be read with `steprail restore --salvage`.",
        ) from None
    except union.Altered:
        cause = "one of its labels differs from the same label in another file, so one is damaged."
        raise InputError(path, None, cause) from None


@contextmanager
def opened(project: Project, path: Path) -> Iterator[IncomingFile]:
    with unvetted(project, path) as source:
        _vet(source.db, source.last)
        yield source


@contextmanager
def unvetted(project: Project, path: Path) -> Iterator[IncomingFile]:
    """The file itself is never written to, even to upgrade it."""
    with blamed_on(path):
        db = Database(path, write=False, untouched=True)
    with closing(db):
        with blamed_on(path), db.read() as connection:
            only_erases = _erases_in_our_trial(project, connection)
            is_trial = not only_erases and properties.get(connection, "project_id") != project.id
            if is_trial:
                _refuse_unless_our_trial(project, path, trials.purpose(connection))
            last, stamp = union.marks(connection), packs.stamp(connection)
            if properties.get(connection, "pack") is not None and not stamp:
                raise Damaged(path, "it does not say whose pack it is")
        yield IncomingFile(db, stamp, last, is_trial, only_erases)


def _erases_in_our_trial(project: Project, theirs: Connection) -> bool:
    ours = project.query(trials.purpose)
    if not ours or properties.get(theirs, "project_id") != ours.job:
        return False
    keys = decisions.erased_keys(theirs)
    return bool(project.query(traces.numbers_by_key, keys) or project.query(traces.erased, keys))


def _refuse_unless_our_trial(project: Project, path: Path, theirs: trials.Purpose | None) -> None:
    if kind := packs.trial_kind(project):
        cause = f"{project.path.name} is a {kind} pack, which takes in no other. Open this one."
    elif not theirs:
        cause = _FOREIGN
    elif theirs.job != project.id:
        cause = f"this {theirs.kind} pack belongs to another project, so nothing was merged."
    elif packs.owner(project):
        cause = f"a {theirs.kind} pack merges only into the lead's project. Open it by itself."
    else:
        return
    raise InputError(path, None, cause)


@contextmanager
def vetted(sources: Sequence[IncomingFile]) -> Iterator[Iterator[IncomingFile]]:
    """Gives each file once it has passed. Large ones are checked ahead, on another core."""
    if len(sources) < 2 or sum(it.last.events for it in sources) < EVENTS_FOR_A_HELPER:
        for source in sources:
            _vet(source.db, source.last)
        yield iter(sources)
        return

    def passed(source: IncomingFile) -> IncomingFile:
        helper.call("vet", source.path, source.last)
        return source

    with (
        closing(HelperProcess("check", f"{__name__}:Inspector")) as helper,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            yield pool.map(passed, sources)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            helper.interrupt()


class Inspector:
    """The helper process's side."""

    def vet(self, path: Path, last: union.LastRows) -> None:
        with blamed_on(path), closing(Database(path, write=False, untouched=True)) as db:
            _vet(db, last)


def _vet(db: Database, last: union.LastRows) -> None:
    with blamed_on(db.path), db.read() as connection:
        integrity.check_incoming(connection, db.path, last.events)


def may_replace(project: Project, path: Path, annotator: str | None) -> bool:
    """Whether the file is that person's, and holds no event, trace or round that we lack."""
    if path.is_symlink() or path.samefile(project.path) or lock_path(path).exists():
        return False
    try:
        with opened(project, path) as other:
            owner = other.owner and project.people().name_of(other.owner)
            return not other.is_trial and owner == annotator and _holds_all_of(project, other)
    except SteprailError:
        return False


def _holds_all_of(project: Project, other: IncomingFile) -> bool:
    with other.db.read() as theirs:
        keys = union.keys(theirs)
    with project.db.read() as ours:
        erased = decisions.erased_keys(ours)
        kept = {number for key, number in keys.items() if key not in erased}
        if not keys.keys() - erased <= union.keys(ours).keys():
            return False
        if other.round > packs.last_round(ours):
            return False
    for rows in union.pages(other.db, "events", other.last.events):
        with project.db.read() as ours:
            if not union.holds_events(ours, [row for row in rows if row[3] in kept]):
                return False
    return True
