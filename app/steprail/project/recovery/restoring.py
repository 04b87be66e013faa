"""Getting work back: from a snapshot, from a damaged file, or from a window that cannot save.

Each writes a new file. The present one, whatever its state, is never changed or removed.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any
from uuid import uuid4

from steprail.domain.errors import Cancelled, InputError, SteprailError
from steprail.domain.words import counted
from steprail.project.labelling.saver import Saver
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.project.recovery.snapshots import Snapshot, folder_for, snapshots_of
from steprail.store.file.connecting import explained
from steprail.store.file.copies import copying
from steprail.store.file.database import Connection, Database
from steprail.store.file.identity import RESTORED
from steprail.store.file.new_file import drafting
from steprail.store.queries import progress, properties
from steprail.store.recovery import logbook, snapshots
from steprail.system.atomic import WriteError, remove
from steprail.system.preferences import Preferences

_NO_SNAPSHOT = "this computer has no snapshot of it"


@dataclass
class Recovery:
    path: Path
    """The new project."""
    traces: int = 0
    labelled_steps: int = 0
    snapshot: int | None = None
    """The one that was used, by number."""
    traces_filled_in: int = 0
    changes_filled_in: int = 0
    """Labels, notes and the like that came from a snapshot or this computer's logbook."""
    unsaved_actions: int = 0
    left_waiting: int = 0
    """Unsaved actions on traces that the new file lacks."""
    traces_lost: int = 0
    changes_lost: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        steps = counted(self.labelled_steps, "labelled step")
        return f"Wrote {self.path}, with {counted(self.traces, 'trace')} and {steps}."

    def as_json(self) -> dict[str, Any]:
        found = asdict(self) | {"path": str(self.path)}
        return {name.replace("labelled", "labeled"): value for name, value in found.items()}


def free_name(path: Path, word: str, folder: Path | None = None) -> Path:
    folder = folder or path.parent
    endings = chain([""], (f"-{number}" for number in count(2)))
    paths = (folder / f"{path.stem}-{word}{ending}{SUFFIX}" for ending in endings)
    return next(it for it in paths if not it.exists())


def restore(
    path: Path, number: int | None = None, out: Path | None = None, on_progress: OnProgress = quiet
) -> Recovery:
    """A snapshot, by default the newest sound one, with all that was labelled here since."""
    report = Recovery(_new_file(path, out, "restored"))
    folder, known = folder_for(path), snapshots_of(path)
    chosen = [it for it in known if number in (None, it.number)]
    if not chosen:
        have = ", ".join(str(it.number) for it in known)
        cause = f"it has no snapshot {number}, only {have}" if known else _NO_SNAPSHOT
        raise InputError(path, None, f"{cause}.")
    present = _event_count(path)
    # While the present file is sound, what it has not received is left for its next opening.
    waiting = _from_snapshot(chosen, folder, [], report, on_progress, present is None)
    with closing(Database(report.path, write=True)) as db, db.write() as connection:
        properties.put(connection, RESTORED, uuid4().hex)
    _finish(path, report, waiting)
    if (newer := (present or 0) - (_event_count(report.path) or 0)) > 0:
        report.notices.append(
            f"{path.name} has {counted(newer, 'newer change')}, from imports, merges or another "
            "computer. Merge it into the new file if you want them."
        )
    if path.exists():
        report.notices.append(f"{path.name} was left as it is.")
    return report


def salvage(path: Path, out: Path | None = None, on_progress: OnProgress = quiet) -> Recovery:
    """What can be read of the file, with its gaps filled from the newest sound snapshot."""
    if not path.is_file():
        return restore(path, None, out, on_progress)
    report = Recovery(_new_file(path, out, "salvaged"))
    used = _from_pages(path, None, report, on_progress)
    _finish(path, report, used, sync=True)
    report.notices.append(f"{path.name} was left as it is.")
    return report


def copy(path: Path, out: Path, on_progress: OnProgress = quiet) -> Recovery:
    """A project that cannot be changed where it is, and the labels that wait for it."""
    report = Recovery(_new_file(path, out, "copy"))
    with Project(path) as project:
        waiting = logbook.unsaved_files(project.local_folder, project.db.origin.owner)
        _from_database(project.db, None, logbook.actions_in(waiting), report, on_progress)
    _finish(path, report, waiting, sync=True)
    return report


def save_elsewhere(
    project: Project, saver: Saver, out: Path, on_progress: OnProgress = quiet
) -> Recovery:
    """The open project with all that the saver still holds, even if its file is gone."""
    db, path = project.db, project.path
    report = Recovery(_new_file(path, out, "copy"))
    folder, actions = project.local_folder, saver.unsaved()
    copied = False
    if not db.damage and db.holds_our_work():
        try:
            _from_database(db, folder, actions, report, on_progress)
            copied = True
        except (Cancelled, WriteError):
            raise
        except SteprailError:
            with suppress(SteprailError):
                db.verify(again=True)
    if not copied and db.damage and path.is_file():
        _from_pages(path, (folder, actions), report, on_progress)
    elif not copied:
        if not (known := snapshots.listed(folder)):
            raise SteprailError(
                f"{path} cannot be read, and {_NO_SNAPSHOT}. Put its drive back: your labels "
                "are kept, and will be saved to it."
            )
        _from_snapshot(known, folder, actions, report, on_progress)
    _finish(path, report, [], sync=True)
    if not report.left_waiting:
        saver.hand_over()
    return report


def _new_file(path: Path, out: Path | None, word: str) -> Path:
    if out and (out.exists() or out.is_symlink()):
        raise SteprailError(f"{out} exists already, and is never replaced. Choose a new name.")
    if not out and not path.parent.is_dir():
        return free_name(path, word, Path.cwd())
    return out or free_name(path, word)


def _from_database(
    db: Database,
    folder: Path | None,
    actions: Sequence[logbook.Unsaved],
    report: Recovery,
    on_progress: OnProgress,
) -> None:
    with copying(db, report.path, _stage(on_progress, 0, 1, "copying")) as connection:
        connection.execute("BEGIN")
        logged = logbook.add_saved(
            connection, logbook.saved(folder, db.origin.owner) if folder else ()
        )
        report.changes_filled_in = len(logged)
        progress.refile(connection, [*logged, *_add_unsaved(connection, actions, report)])


def _from_snapshot(
    candidates: Sequence[Snapshot],
    folder: Path | None,
    actions: Sequence[logbook.Unsaved],
    report: Recovery,
    on_progress: OnProgress,
    with_waiting: bool = False,
) -> list[Path]:
    """Returns the files of unsaved actions that were used."""
    waiting: list[Path] = []
    for snapshot in candidates:
        try:
            with closing(_opened(snapshot)) as db:
                owner = db.origin.owner
                if not all(logbook.is_for(it, owner) for it in actions):
                    raise InputError(snapshot.path, None, "this is another person's pack.")
                if folder and with_waiting:
                    waiting = logbook.unsaved_files(folder, owner)
                every = [*actions, *logbook.actions_in(waiting)]
                _from_database(db, folder, every, report, on_progress)
        except InputError:
            if snapshot is candidates[-1]:
                raise
            report.notices.append(f"Snapshot {snapshot.number} is damaged, and was passed over.")
        else:
            since = counted(report.changes_filled_in, "later change")
            more = f", with the {since} made on this computer" if report.changes_filled_in else ""
            report.snapshot = snapshot.number
            report.notices.append(f"It is snapshot {snapshot.number}, of {snapshot.when}{more}.")
            break
    return waiting


def _from_pages(
    path: Path,
    session: tuple[Path, Sequence[logbook.Unsaved]] | None,
    report: Recovery,
    on_progress: OnProgress,
) -> list[Path]:
    """`session` is an open window's folder and actions. Returns the files of unsaved ones used."""
    from steprail.store.recovery.salvage import gathering

    with gathering() as heap:
        with explained(path):
            heap.add_file(path, _stage(on_progress, 0, 0.4, "reading the file"))
        project_id = json.loads(heap.property("project_id") or "null")
        folder = session[0] if session else snapshots.find_folder(path, project_id)
        folder = folder or snapshots.find_folder(path, None)
        for snapshot in snapshots.listed(folder) if folder else ():
            with suppress(InputError), closing(_opened(snapshot)) as db, explained(path):
                db.verify()
                if _may_fill_in(db, project_id) and heap.agrees_with(db):
                    heap.add_snapshot(db, _stage(on_progress, 0.4, 0.6, "reading a snapshot"))
                    report.snapshot = snapshot.number
                    break
        match json.loads(heap.property("pack") or "null"):
            case [str(name), _]:
                owner: str | None = name
            case _:  # A lead's project, or a pack that no longer says whose it is.
                owner = None
        waiting = logbook.unsaved_files(folder, owner) if folder and not session else []
        with drafting(report.path) as connection:
            heap.add_logged(logbook.saved(folder, owner) if folder else ())
            connection.execute("BEGIN")
            counts = heap.build(connection, _stage(on_progress, 0.6, 1, "writing"))
            found, events = counts["traces"], counts["events"]
            if not found.kept:
                raise InputError(path, None, f"no trace can be read from it, and {_NO_SNAPSHOT}.")
            _mend_settings(connection, report)
            _add_unsaved(connection, session[1] if session else logbook.actions_in(waiting), report)
            progress.refile(connection, range(1, found.kept + 1))
    report.traces_filled_in, report.changes_filled_in = found.filled_in, events.filled_in
    report.traces_lost, report.changes_lost = found.lost, events.lost
    if found.filled_in or events.filled_in:
        filled = _both(found.filled_in, events.filled_in)
        report.notices.append(f"This computer's snapshots and logbook filled in {filled}.")
    report.notices.append(
        f"Lost: at least {_both(found.lost, events.lost)}."
        if found.lost or events.lost
        else "No trace or label is known to be lost."
    )
    for kind in ("document", "image"):
        if lost := counts[f"{kind}s"].lost:
            report.notices.append(
                f"Lost: {counted(lost, kind)}. The traces say so, and stay out of training "
                "files until you merge a copy of the project that is whole."
            )
    return waiting


def _both(trace_count: int, changes: int) -> str:
    return f"{counted(trace_count, 'trace')} and {counted(changes, 'change')} (labels and notes)"


def _may_fill_in(snapshot: Database, project_id: str | None) -> bool:
    with snapshot.read() as connection:
        return project_id in (None, properties.get(connection, "project_id"))


def _mend_settings(connection: Connection, report: Recovery) -> None:
    stored = properties.get(connection, "settings")
    try:
        properties.settings(connection)
    except SteprailError:
        properties.put(connection, "settings", {})
        stored = None
    if stored is None:
        report.notices.append("It has the default settings, since no others could be read.")


def _opened(snapshot: Snapshot) -> Database:
    return Database(snapshot.path, write=False, untouched=True)


def _add_unsaved(
    connection: Connection, actions: Sequence[logbook.Unsaved], report: Recovery
) -> list[int]:
    placed = logbook.add_unsaved(connection, actions)
    report.unsaved_actions, report.left_waiting = len(placed), len(actions) - len(placed)
    return placed


def _event_count(path: Path) -> int | None:
    """None unless the file is a sound project."""
    with suppress(SteprailError), Project(path) as project, project.db.read() as connection:
        project.db.verify()
        return logbook.last_event(connection)
    return None


def _finish(path: Path, report: Recovery, used: Iterable[Path], sync: bool = False) -> None:
    """The new file gets the old one's model and other choices; with `sync`, its sync folder."""
    with Project(report.path) as new:
        status = new.status()
        report.traces, report.labelled_steps = status["traces"], status["labeled_steps"]
        old = Preferences.of_project(path, new.id).all()
        with suppress(SteprailError):
            new.local.set(**{k: v for k, v in old.items() if sync or not k.startswith("sync_")})
    if report.unsaved_actions:
        report.notices.append(f"It holds {counted(report.unsaved_actions, 'unsaved action')}.")
    if report.left_waiting:
        report.notices.append(
            f"It lacks the traces for {counted(report.left_waiting, 'unsaved action')}, "
            f"which this computer keeps for {path.name}."
        )
    else:
        for file in used:
            remove(file)


def _stage(
    on_progress: OnProgress, start: float, end: float, words: str
) -> Callable[[float], None]:
    return lambda fraction: on_progress(start + fraction * (end - start), words)
