"""From a path to a connection that can be trusted, or to a clear refusal."""

from contextlib import ExitStack, closing
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from steprail.domain.errors import InputError
from steprail.store.file import connecting
from steprail.store.file.connecting import StoreError, connect, explained, private_copy
from steprail.store.schema import layout_check
from steprail.store.schema.tables import REVISION
from steprail.system.lock import lock_path

SNAPSHOT_SUFFIX = ".snapshot"
_CANNOT_RECOVER_HERE = ("READONLY", "CANTOPEN", "IOERR_DELETE")


class Opened(NamedTuple):
    raw: Connection
    revision: str
    private: bool = False
    """The connection is to a temporary copy."""


def refuse_unfit(path: Path, write: bool, create: bool) -> None:
    if path.is_dir():
        raise InputError(path, None, "this is a folder, not a Steprail project.")
    if not path.exists() and not create:
        raise InputError(path, None, "no such project. `steprail import` creates one.")
    if path.exists() and not path.is_file():
        raise connecting.NotAProject(path)
    if write and path.suffix == SNAPSHOT_SUFFIX:
        raise InputError(path, None, "a snapshot is only read. `steprail restore` copies it.")


def in_place(path: Path, options: str = "mode=rw") -> Opened:
    connecting.refuse_odd_side_files(path)
    with ExitStack() as stack, explained(path):
        raw = stack.enter_context(closing(connect(path, options)))
        opened = Opened(raw, layout_check.revision(raw, path))
        stack.pop_all()
        return opened


def to_read(path: Path, untouched: bool) -> Opened:
    """A copy, if the file needs an upgrade, or a recovery that cannot or must not be made in it."""
    if untouched and _is_in_wal_mode(path):  # Reading it in place would leave files beside it.
        return _recovered(path)
    try:
        opened = in_place(path, "mode=ro" if untouched else "mode=rw")
    except StoreError as error:
        if any(name in error.code for name in _CANNOT_RECOVER_HERE):
            return _recovered(path)
        raise
    if opened.revision == REVISION:
        return opened
    with closing(opened.raw):
        return Opened(private_copy(opened.raw), opened.revision, private=True)


def _recovered(path: Path) -> Opened:
    connecting.refuse_odd_side_files(path)
    with connecting.recovered(path.resolve()) as copy, closing(connect(copy)) as raw:
        revision = layout_check.revision(raw, path)
        return Opened(private_copy(raw), revision, private=True)


def _is_in_wal_mode(path: Path) -> bool:
    if lock_path(path).exists():  # Closing a second handle would drop a writer's locks.
        return False
    with path.open("rb") as file:
        return file.read(20)[18:] == b"\2\2"
