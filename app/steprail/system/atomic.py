"""Writing a file so that it is either the old one or the whole new one."""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.system.lock import try_lock

_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.part", re.DOTALL)
_NAME_CHARS = 50


class WriteError(SteprailError):
    def __init__(self, target: Path, cause: object) -> None:
        super().__init__(f"{target}: cannot be written: {cause}.")


@contextmanager
def replacing(target: Path, make_folder: bool = True) -> Iterator[Path]:
    """Yield the path of an empty file to write to; on success it takes the target's place.

    Where the system allows, that file is in no folder until it is whole, so a kill leaves nothing.
    Its path is then good only for opening: not for renaming, and not for SQLite, whose files
    `store.file.copies` writes.
    """
    try:
        if target.exists() and not target.is_file():
            raise WriteError(target, "it is not an ordinary file")
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            unnamed = _open_unnamed(target.parent, stack)
            draft = unnamed or stack.enter_context(scratch(target))
            yield draft
            _sync(draft)
            if unnamed and not target.is_symlink() and _link(unnamed, target):
                sweep(target.parent, target.name)
            elif unnamed:
                _replace_by_unnamed(target, unnamed)
            else:
                _let_go(draft)
                draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise WriteError(target, error.strerror or error) from error


def write_text(target: Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def is_unnamed(draft: Path) -> bool:
    return draft.is_relative_to("/proc")


_held: dict[Path, int] = {}


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """An empty hidden file, removed afterwards. If we are killed, the next one here removes it."""
    sweep(beside.parent, beside.name)
    path = _draft_name(beside)
    _held[path] = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        if sys.platform != "win32":  # There, being open is enough to keep a sweep off.
            try_lock(_held[path])
        yield path
    finally:
        if path in _held:
            os.close(_held.pop(path))
        with suppress(OSError):
            path.unlink()


def sweep(folder: Path, name: str | None = None) -> None:
    """Remove the drafts that dead processes left, of one file or of all. Live ones are locked."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            found = _DRAFT.fullmatch(entry.name)
            if found and (name is None or found[1] == name[:_NAME_CHARS]):
                with suppress(OSError):
                    if entry.is_file(follow_symlinks=False):
                        _remove_unless_held(Path(entry.path))


def _remove_unless_held(draft: Path) -> None:
    if sys.platform == "win32":
        draft.unlink()
    else:
        with draft.open("rb") as file:
            if try_lock(file.fileno()):
                draft.unlink()


def _let_go(draft: Path) -> None:
    if sys.platform == "win32":  # An open file cannot be renamed there.
        os.close(_held.pop(draft))


def _draft_name(target: Path) -> Path:
    return target.parent / f".{target.name[:_NAME_CHARS]}.{secrets.token_hex(4)}.part"


def _open_unnamed(folder: Path, stack: ExitStack) -> Path | None:
    """Linux has these on its own file systems, but not on a FAT stick or most network drives."""
    if sys.platform == "linux":
        with suppress(OSError):
            descriptor = os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
            stack.callback(os.close, descriptor)
            try_lock(descriptor)
            path = Path("/proc", str(Path("/proc/self").readlink()), "fd", str(descriptor))
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return path
    return None


def _link(unnamed: Path, name: Path) -> bool:
    """False if the name is taken, or the system refuses."""
    folder = os.open(unnamed.parent, os.O_RDONLY)
    try:
        os.link(unnamed.name, name, src_dir_fd=folder, follow_symlinks=True)
    except OSError:
        return False
    finally:
        os.close(folder)
    return True


def _replace_by_unnamed(target: Path, unnamed: Path) -> None:
    """A link cannot replace a file, so the whole draft has a hidden name for an instant."""
    sweep(target.parent, target.name)
    whole = _draft_name(target)
    try:
        if not _link(unnamed, whole):
            shutil.copyfile(unnamed, whole)
            _sync(whole)
        whole.replace(target)
    finally:
        with suppress(OSError):
            whole.unlink()


def _sync(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot do this.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
