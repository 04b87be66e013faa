"""Putting back what this computer saved, when an older copy has taken the project's place."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.words import counted
from steprail.domain.work import Event, Topic, Work
from steprail.project.project import Project
from steprail.store.file.database import Connection
from steprail.store.file.identity import Origin
from steprail.store.queries import events, progress, traces
from steprail.store.recovery import logbook, snapshots
from steprail.store.recovery.logbook import Saved, Unsaved
from steprail.system import jobs
from steprail.system.atomic import remove

_PAGE = 100
_DECLINED = "labels declined"


@dataclass
class Waiting:
    """What one folder of this computer holds, and the project lacks."""

    folder: Path
    saved: list[Saved] = field(default_factory=list)
    homeless: int = 0
    """Saved changes on traces that the file lacks."""
    unsaved: list[Path] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len(self.saved) + len(logbook.actions_in(self.unsaved))

    @property
    def path(self) -> Path | None:
        return snapshots.project_path(self.folder)

    @property
    def token(self) -> str:
        """It changes when there is more."""
        last = self.saved[-1].uid.hex() if self.saved else ""
        return " ".join([self.folder.name, last, *(it.name for it in self.unsaved)])


class PutBack(NamedTuple):
    changes: int = 0
    """Labels, notes and the like that had been saved."""
    actions: int = 0
    """Those that an earlier window could not save."""


def _has_logbook(path: Path) -> bool:
    """Whether a window on this computer has saved anything at this path. No file is opened."""
    folders = (it for it in snapshots.folders() if snapshots.is_for(it, path))
    return any(logbook.newest(it) or logbook.unsaved_files(it) for it in folders)


def may_lack_labels(project: Project) -> bool:
    """Quick enough for every opening. The window looks at the whole logbook a moment later."""
    folder = project.local_folder
    if logbook.unsaved_files(folder, project.db.origin.owner):
        return True
    if not (newest := logbook.newest(folder)):
        return any(folder.glob("*.jsonl"))
    with project.db.read() as connection:
        return not logbook.is_stored(connection, newest)


def waiting_at(path: Path) -> Waiting | None:
    """For a file that is not open. None if it lacks nothing, or cannot be read."""
    if path.is_file() and _has_logbook(path):
        with suppress(SteprailError), Project(path) as project:
            return waiting_here(project) if may_lack_labels(project) else None
    return None


def waiting_here(project: Project) -> Waiting:
    found = _waiting_in(project, project.local_folder)
    found.unsaved = [it for it in found.unsaved if _is_own(project, it)]
    return found


def waiting_elsewhere(project: Project) -> Waiting | None:
    """In a file that is no longer there, as after a rename. The person must be asked."""
    declined = project.local.get(_DECLINED, list[str]())
    here = project.local_folder
    files = logbook.unsaved_files(here, project.db.origin.owner)
    before_restoring = Waiting(here, unsaved=[it for it in files if not _is_own(project, it)])
    if before_restoring.count and before_restoring.token not in declined:
        return before_restoring
    for folder in snapshots.folders_of(project.id):
        path = snapshots.project_path(folder)
        if folder != here and not (path and path.exists()):
            found = _waiting_in(project, folder)
            if found.count and found.token not in declined:
                return found
    return None


def decline(project: Project, waiting: Waiting) -> None:
    declined = project.local.get(_DECLINED, list[str]())
    project.local.set(**{_DECLINED: [*declined, waiting.token]})


def put_back(project: Project, waiting: Waiting) -> PutBack:
    """Putting back what had been saved can be undone."""
    if not waiting.saved and not waiting.unsaved:
        return PutBack()
    here, origin = project.local_folder, project.db.origin
    actions = logbook.actions_in(waiting.unsaved)
    with project.db.write() as connection:
        before, undoing = (
            logbook.last_event(connection),
            _undoing(connection, waiting.saved, origin),
        )
        changed = logbook.add_saved(connection, waiting.saved)
        restored = logbook.last_event(connection)
        # The events' numbers are those of the file that the window had, which may not be this one.
        after = min((logbook.read_unsaved(it)[0] for it in waiting.unsaved), default=0)
        placed = logbook.add_unsaved(connection, actions, None if changed else after)
        progress.refile(connection, [*changed, *placed])
        new = logbook.events_after(connection, before, origin)
        if changed:
            logbook.keep_unsaved(here / logbook.UNDO, restored, undoing)
    logbook.note_saved(here, new)
    if len(placed) == len(actions):
        for file in waiting.unsaved:
            remove(file)
    return PutBack(len(changed), len(placed))


def on_opening(project: Project) -> PutBack:
    return put_back(project, waiting_here(project)) if may_lack_labels(project) else PutBack()


def in_words(project: Project, done: PutBack) -> str:
    return (
        f"{project.path.name} was an older copy. It lacked {counted(done.changes, 'change')} "
        "(labels and notes) that this computer had saved in it, which it now has again. "
        "Any import, merge, erasure or setting that came after that copy must be made again."
    )


def undo(project: Project) -> None:
    """What has been labelled since stays. It is not logged, or it would undo a whole copy too."""
    file, origin = project.local_folder / logbook.UNDO, project.db.origin
    after, actions = logbook.read_unsaved(file)
    if not actions or actions[0].origin != origin:
        raise SteprailError("No labels were put back into this file.")
    with project.db.write() as connection:
        worked_on = {it.key for it in logbook.events_after(connection, after, origin)}
        for at, action in enumerate(actions):
            if action.key in worked_on:  # Later labels may be on the steps of a split.
                kept = [it for it in action.events if it.topic is not Topic.CUT]
                actions[at] = action._replace(events=kept)
        progress.refile(connection, logbook.add_unsaved(connection, actions, after))
    remove(file)


def _came_after_restoring(entry: Saved | Unsaved, origin: Origin) -> bool:
    """A file that `restore` made is as the person chose it. Only what came later is its own."""
    return not origin.restored or bool(entry.origin and entry.origin.restored == origin.restored)


def _is_own(project: Project, unsaved: Path) -> bool:
    return all(_came_after_restoring(it, project.db.origin) for it in logbook.actions_in([unsaved]))


def _waiting_in(project: Project, folder: Path) -> Waiting:
    origin = project.db.origin
    entries = (
        it for it in logbook.saved(folder, origin.owner) if _came_after_restoring(it, origin)
    )
    lacking: dict[bytes, Saved] = {}
    by_slot: dict[tuple[Any, ...], list[bytes]] = defaultdict(list)
    while page := list(islice(entries, _PAGE)):
        with project.db.read() as connection:
            stored = [logbook.is_stored(connection, it) for it in page]
        for entry, is_stored in zip(page, stored, strict=True):
            if is_stored:  # The person has since set that value again, in this file.
                for uid in by_slot.pop(entry.slot, ()):
                    lacking.pop(uid, None)
            else:
                lacking.setdefault(entry.uid, entry)
                by_slot[entry.slot].append(entry.uid)
        jobs.rest(0.0005)
    keys = {it.key for it in lacking.values()}
    with project.db.read() as connection:
        known, erased = traces.numbers_by_key(connection, keys), traces.erased(connection, keys)
    saved = [it for it in lacking.values() if it.key in known]
    homeless = sum(it.key not in known and it.key not in erased for it in lacking.values())
    return Waiting(folder, saved, homeless, logbook.unsaved_files(folder, origin.owner))


def _undoing(connection: Connection, entries: Sequence[Saved], origin: Origin) -> list[Unsaved]:
    """The actions that would set each of these values to what it is now."""
    numbers = traces.numbers_by_key(connection, {it.key for it in entries})
    works = events.works(connection, list(numbers.values()))
    actions: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for entry in {it.slot: it for it in entries}.values():
        work = works[numbers[entry.key]].get(entry.annotator) or Work()
        actions[entry.key, entry.annotator].append(work.apply(entry.event))
    return [Unsaved(key, annotator, undo, origin) for (key, annotator), undo in actions.items()]
