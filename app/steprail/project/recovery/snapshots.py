"""Copies of a project to go back to."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.project.project import Project
from steprail.store.recovery import logbook, snapshots
from steprail.store.recovery.snapshots import Snapshot as Snapshot
from steprail.system.atomic import remove_folder

_REST_SECONDS = 600
_BYTES_A_SECOND = 200_000
"""On average over a day, so that a large project does not keep the disk busy."""


def take_snapshot(project: Project, reason: str) -> Path:
    """`reason` is a word such as "merge". Call it outside any transaction.

    It raises if the project is damaged, or if there is no room for the snapshot anywhere.
    """
    return snapshots.take_before(project.db, reason)


def take_routine_snapshot(project: Project, on_step: Callable[[float], None]) -> float:
    """Unless nothing has changed since the last. Returns the seconds until the next is due."""
    project.db.confirm()
    project.db.verify()
    if not project.db.holds_our_work() or not project.trace_count():
        return _REST_SECONDS
    taken = snapshots.take_if_changed(project.db, on_step)
    return max(_REST_SECONDS, taken.stat().st_size / _BYTES_A_SECOND if taken else 0)


def folder_for(path: Path) -> Path | None:
    """Where this computer keeps the snapshots of a project that may be damaged or gone."""
    project_id = None
    with suppress(SteprailError), Project(path) as project:
        project_id = project.id
    # A file that replaced the project must not hide what was there before.
    return snapshots.find_folder(path, project_id) or snapshots.find_folder(path, None)


def snapshots_of(path: Path) -> list[Snapshot]:
    """Newest first."""
    folder = folder_for(path)
    return snapshots.listed(folder) if folder else []


def projects_with_snapshots() -> list[Path]:
    """Most recently used first. Some may be gone."""
    paths = (snapshots.project_path(it) for it in snapshots.folders() if snapshots.listed(it))
    return list(dict.fromkeys(filter(None, paths)))


def forget(path: Path) -> int:
    """Delete all that this computer keeps of the project. Returns the number of snapshots."""
    folders = [it for it in snapshots.folders() if snapshots.is_for(it, path)]
    if any(map(logbook.unsaved_files, folders)):
        raise SteprailError(
            f"{path}: some of its labels were never saved to it. Open it or restore it first."
        )
    count = sum(len(snapshots.listed(it)) for it in folders)
    for folder in folders:
        remove_folder(folder)
    return count
