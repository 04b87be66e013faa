"""Following an erasure to wherever else this computer keeps the text."""

from pathlib import Path

from steprail.domain.errors import InputError, SteprailError
from steprail.project.project import Project
from steprail.store.file.database import Connection
from steprail.store.queries import properties
from steprail.store.recovery import logbook, snapshots
from steprail.store.team import decisions, erasure
from steprail.system.atomic import discard, remove, sweep
from steprail.system.preferences import Preferences

OUT_OF_REACH = (
    "Erasing cannot reach the files that were imported, exports, reports and earlier sync folders, "
    "pack files and copies of the project, backups, other traces with the same text, or what a "
    "drive keeps of deleted files. Delete those yourself. The project keeps each trace's id and a "
    "hash, so that it never comes back."
)


def begin(connection: Connection) -> None:
    """In the erasure's own transaction, so that a crash leaves word of what is still to do."""
    properties.put(connection, erasure.UNFINISHED, True)


def is_unfinished(project: Project) -> bool:
    return bool(project.query(properties.get, erasure.UNFINISHED))


def finish(project: Project) -> list[str]:
    """Outside any transaction. Returns what it could not reach."""
    erasures = project.query(decisions.every, decisions.DecisionKind.ERASURE)
    project.db.compact()
    missed = []
    folders = snapshots.folders_of(project.id)
    files = [it.path for folder in folders for it in snapshots.listed(folder)]
    for path in (*files, *snapshots.beside(project.path)):
        try:
            _erase_in_snapshot(path, erasures)
        except (SteprailError, OSError) as error:
            missed.append(f"The snapshot {path} still holds the text. {error}")
    for folder in folders:
        sweep(folder)
        discard(folder / snapshots.SYNC_CACHE)  # It has the tags of the erased labels.
        try:
            logbook.erase(folder, {it.subject for it in erasures})
        except (SteprailError, OSError) as error:
            missed.append(f"The logbook in {folder} still holds the text. {error}")
    behind = _sync(project)
    if not missed:
        with project.db.write() as connection:
            properties.remove(connection, erasure.UNFINISHED)
    current = project.local.get("sync_folder", "")
    earlier = set(Preferences.everywhere(project.id, "sync_folder")) - {current}
    return missed + behind + [f"The sync folder {it} may hold the text." for it in sorted(earlier)]


def _erase_in_snapshot(path: Path, erasures: list[decisions.Decision]) -> None:
    try:
        erasure.apply_to_snapshot(path, erasures)
    except InputError:  # It is damaged, so it could restore nothing but may still be read.
        remove(path)


def _sync(project: Project) -> list[str]:
    from steprail.project.sync.folder import sync_again

    if folder := project.local.get("sync_folder", ""):
        try:
            sync_again(project, Path(folder))
        except SteprailError as error:
            return [f"The sync folder holds the text until its next sync. {error}"]
    return []
