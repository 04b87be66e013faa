"""Where snapshots are kept, and which are dropped.

They are in the user's data folder, so they outlive a lost stick and never clutter a shared folder.
Each project at each path has a folder there. Its id is only ever hashed into the name.
"""

import glob
import hashlib
import json
import os
import re
import shutil
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.store.file.connecting import Damaged
from steprail.store.file.copies import OnStep, write_copy
from steprail.store.file.database import Database
from steprail.store.file.opening import SNAPSHOT_SUFFIX
from steprail.store.queries import properties
from steprail.system.atomic import WriteError, discard, remove_folder, sweep, write_text, writing
from steprail.system.paths import home

ROUTINE = "routine"
UNSAVED = "unsaved-*.json"
SYNC_CACHE = "sync.cache"
MOST = 12
MOST_BYTES = 2 << 30
KEPT_DAYS = 90
_SPARE_BYTES = 200 << 20
_ALWAYS_KEPT = 3
"""Of the newest, and also of the newest that were taken before a merge or an upgrade."""
_ABOUT = "project.json"
_NAME = re.compile(rf"([0-9]+)-([a-z]+){re.escape(SNAPSHOT_SUFFIX)}")
_FOLDER = re.compile(r"\w*-[0-9a-f]{12}-[0-9a-f]{12}")


class Snapshot(NamedTuple):
    number: int
    """Counts up, since laptop clocks are wrong."""
    reason: str
    path: Path
    size: int
    taken: datetime

    @property
    def when(self) -> str:
        return f"{self.taken:%Y-%m-%d %H:%M}"

    @property
    def megabytes(self) -> str:
        return f"{self.size / 2**20:,.1f} MB"

    def as_json(self) -> dict[str, object]:
        return {**self._asdict(), "path": str(self.path), "taken": self.taken.isoformat()}

    @property
    def occasion(self) -> str:
        return "while labelling" if self.reason == ROUTINE else f"before the {self.reason}"


def root() -> Path:
    return home() / "snapshots"


def folder_of(path: Path, project_id: str) -> Path:
    name = re.sub(r"\W+", "_", path.resolve().stem)[:40]
    return root() / f"{name}-{_hashed(path.resolve())}-{_hashed(project_id)}"


def find_folder(path: Path, project_id: str | None) -> Path | None:
    """For a file that may be gone, too damaged to give its id, or moved since it was last open."""
    if project_id and _keeps_work(exact := folder_of(path, project_id)):
        return exact
    pattern = f"*-{_hashed(path.resolve())}-*"
    if project_id:
        name = folder_of(path, project_id).name.partition("-")[0]
        pattern = f"{name}-*-{_hashed(project_id)}"
    return max(filter(_keeps_work, root().glob(pattern)), key=_last_used, default=None)


def _keeps_work(folder: Path) -> bool:
    """One that only a sync has used must not hide the snapshots in another."""
    return folder.is_dir() and [it.name for it in folder.glob("*")] != [SYNC_CACHE]


def is_for(folder: Path, path: Path) -> bool:
    return folder.name.split("-")[1] == _hashed(path.resolve())


def folders() -> list[Path]:
    """Most recently used first."""
    found = [it for it in root().glob("*") if _FOLDER.fullmatch(it.name) and it.is_dir()]
    return sorted(found, key=_last_used, reverse=True)


def folders_of(project_id: str) -> list[Path]:
    """At whatever paths the project, its copies and its packs have been opened."""
    return [it for it in folders() if it.name.endswith(_hashed(project_id))]


def beside(path: Path) -> list[Path]:
    """The snapshots that went next to the project for want of room."""
    return list(path.parent.glob(f"{glob.escape(path.stem)}.before-*{SNAPSHOT_SUFFIX}"))


def project_path(folder: Path) -> Path | None:
    found = _about(folder).get("path")
    return Path(found) if isinstance(found, str) else None


def listed(folder: Path) -> list[Snapshot]:
    """Newest first."""
    found = []
    for path in folder.glob(f"*{SNAPSHOT_SUFFIX}"):
        with suppress(OSError):
            if name := _NAME.fullmatch(path.name):
                facts = path.stat()
                taken = datetime.fromtimestamp(facts.st_mtime)
                found.append(Snapshot(int(name[1]), name[2], path, facts.st_size, taken))
    return sorted(found, reverse=True)


def take_before(db: Database, reason: str) -> Path:
    """A snapshot that the next change depends on. If need be, it goes beside the project."""
    nearby = db.path.with_name(f"{db.path.stem}.before-{reason}{SNAPSHOT_SUFFIX}")
    sweep(nearby.parent, nearby.name)
    try:
        return take(db, reason)
    except WriteError:
        write_copy(db, nearby)
        return nearby


def take_if_changed(db: Database, on_step: OnStep) -> Path | None:
    folder = _folder_for(db)
    if listed(folder) and _about(folder).get("state") == _state(db.path):
        with suppress(OSError):
            os.utime(folder)
        return None
    return take(db, ROUTINE, on_step)


def take(db: Database, reason: str, on_step: OnStep = lambda _: None) -> Path:
    folder, state = _folder_for(db), _state(db.path)
    number = max((it.number for it in listed(folder)), default=0) + 1
    word = re.sub("[^a-z]", "", reason.lower()) or ROUTINE
    target = folder / f"{number:04}-{word}{SNAPSHOT_SUFFIX}"
    _forget_the_unused(folder)
    with writing(folder):
        make_folder(folder)
        sweep(folder)
        # The project may be on this disk too, and its labels come first.
        if shutil.disk_usage(folder).free < state[0] + min(_SPARE_BYTES, 4 * state[0]):
            raise WriteError(folder, "the disk is nearly full")
    try:
        write_copy(db, target, on_step)
    except Damaged:
        db.verify(again=True)  # If it is the project that is damaged, writing ends here.
        raise
    with suppress(SteprailError):
        write_text(folder / _ABOUT, json.dumps({"path": str(db.path.resolve()), "state": state}))
    for old in surplus(listed(folder)):
        discard(old.path)
    return target


def make_folder(folder: Path) -> None:
    """Other users of the computer cannot read it, whatever the project's own folder allows."""
    root().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)


def surplus(snapshots: list[Snapshot]) -> list[Snapshot]:
    """Which of these, newest first, to drop so that the rest grow sparser with age."""
    kept = list(snapshots)
    while len(kept) > MOST or (len(kept) > 2 and sum(it.size for it in kept) > MOST_BYTES):
        special = [it for it in kept if it.reason != ROUTINE][:_ALWAYS_KEPT]

        def worth(at: int, special: list[Snapshot] = special) -> tuple[bool, bool, float]:
            older = kept[at + 1].number if at + 1 < len(kept) else 0
            gap_left = (kept[at - 1].number - older) / (kept[0].number - kept[at].number + 1)
            return kept[at] in special, at < _ALWAYS_KEPT, gap_left

        del kept[min(range(1, len(kept)), key=worth)]
    return [it for it in snapshots if it not in kept]


def _forget_the_unused(in_use: Path) -> None:
    for folder in folders():
        old = time.time() - _last_used(folder) > KEPT_DAYS * 86400
        if old and folder != in_use and not any(folder.glob(UNSAVED)):
            with suppress(OSError):
                remove_folder(folder)


def _folder_for(db: Database) -> Path:
    with db.read() as connection:
        return folder_of(db.path, properties.get(connection, "project_id"))


def _state(path: Path) -> list[int]:
    try:
        facts = path.stat()
    except OSError as error:
        raise SteprailError(f"{path}: cannot be read: {error.strerror}.") from error
    return [facts.st_size, facts.st_mtime_ns]


def _about(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / _ABOUT).read_bytes()))
    return {}


def _last_used(folder: Path) -> float:
    with suppress(OSError):
        return folder.stat().st_mtime
    return 0


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(str(value)).encode()).hexdigest()[:12]
