"""Writing a file so that it is either the old one or the whole new one.

Every rename, removal and flush to the disk goes through here. Windows refuses to move or remove a
file that any program has open: a virus scanner or a sync tool for a moment, Excel for hours.
"""

import errno
import os
import re
import secrets
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from steprail.domain.errors import SteprailError
from steprail.system.lock import try_lock

T = TypeVar("T")
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.part", re.DOTALL)
_NAME_CHARS = 50
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
"""Seconds between tries at a file that is held."""

_this_thread = threading.local()
_open_scratches: dict[Path, int] = {}


class Held(PermissionError):
    def __init__(self, path: Path) -> None:
        cause = "it is open in another program, such as Excel. Close it there"
        super().__init__(errno.EACCES, cause, str(path))


class WriteError(SteprailError):
    def __init__(self, target: Path, cause: str | OSError) -> None:
        if isinstance(cause, Held):
            target = Path(cause.filename)
        words = cause if isinstance(cause, str) else cause.strerror or cause
        super().__init__(f"{target}: cannot be written: {words}.")


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turns the system's errors into a WriteError."""
    try:
        yield
    except OSError as error:
        raise WriteError(target, error) from error


# Replacing


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield the path of an empty file to write to; on success it takes the target's place.

    Where the system allows, that file is in no folder until it is whole, so a kill leaves nothing.
    Its path is then good only for opening: not for renaming, and not for SQLite, whose files
    `store.file.copies` writes.
    """
    with replacing_together([target]) as drafts:
        yield drafts[target]


@contextmanager
def replacing_together(
    targets: Sequence[Path], make_folder: bool = True
) -> Iterator[dict[Path, Path]]:
    """As `replacing`, for files of one folder, in their order. An error leaves all as they were."""
    with ExitStack() as stack:
        drafts = {}
        for target in targets:
            with writing(target):
                drafts[target] = stack.enter_context(_draft_of(target, make_folder))
        _refuse_held(targets)  # Before the work, which would be wasted.
        with writing(targets[0]):
            yield drafts
        for target, draft in drafts.items():
            with writing(target):
                flush_file(draft)
        _refuse_held(targets)
        _put_in_place(drafts)
    flush_folder(targets[0].parent)


def write_text(target: Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def _draft_of(target: Path, make_folder: bool) -> Iterator[Path]:
    if target.exists() and not target.is_file():
        raise WriteError(target, "it is not an ordinary file")
    if make_folder:
        target.parent.mkdir(parents=True, exist_ok=True)
    sweep(target.parent, target.name)
    with ExitStack() as stack:
        yield _open_unnamed(target.parent, stack) or stack.enter_context(scratch(target))


def _refuse_held(targets: Sequence[Path]) -> None:
    """Renaming a file to its own name changes nothing, and is refused like any other rename."""
    if len(targets) == 1:  # It cannot get out of step with another.
        return
    for target in targets:
        with writing(target), suppress(FileNotFoundError):
            rename(target, target)


def _put_in_place(drafts: Mapping[Path, Path]) -> None:
    """Each old file keeps a hidden name until the last new one is in place."""
    *earlier, last = drafts
    with ExitStack() as tidying, ExitStack() as undoing:
        for target in earlier:
            old = _draft_name(target)
            tidying.callback(discard, old)
            with writing(target):
                if os.path.lexists(target):
                    _keep_as(target, old)
                undoing.callback(_put_back, old, target)
                _replace(target, drafts[target])
        with writing(last):
            _replace(last, drafts[last])
        undoing.pop_all()


def _keep_as(target: Path, old: Path) -> None:
    try:
        os.link(target, old)
    except OSError:  # On a FAT stick a file has one name only.
        rename(target, old)


def _put_back(old: Path, target: Path) -> None:
    with suppress(OSError):  # The error that led here is the one to tell.
        if os.path.lexists(old):
            rename(old, target)
        else:
            remove(target)


def _replace(target: Path, draft: Path) -> None:
    if not is_unnamed(draft):
        if sys.platform == "win32":  # An open file cannot be renamed there.
            os.close(_open_scratches.pop(draft))
        rename(draft, target)
    elif not _link(draft, target):
        # A link cannot replace a file, so the whole draft has a hidden name for an instant.
        whole = _draft_name(target)
        try:
            if not _link(draft, whole):
                shutil.copyfile(draft, whole)
                flush_file(whole)
            rename(whole, target)
        finally:
            discard(whole)


# Drafts


def is_unnamed(draft: Path) -> bool:
    return draft.is_relative_to("/proc")


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """An empty hidden file, removed afterwards. If we are killed, the next `sweep` removes it."""
    path = _draft_name(beside)
    _open_scratches[path] = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        if sys.platform != "win32":  # There, being open is enough to keep a sweep off.
            try_lock(_open_scratches[path])
        yield path
    finally:
        if path in _open_scratches:
            os.close(_open_scratches.pop(path))
        discard(path)


@contextmanager
def scratch_folder(prefix: str = "steprail-", inside: Path | None = None) -> Iterator[Path]:
    """By default among the system's temporary files. Failing to remove it fails no work."""
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=inside))
    try:
        yield folder
    finally:
        with suppress(OSError):
            remove_folder(folder)


def sweep(folder: Path, name: str | None = None) -> None:
    """Remove the drafts that dead processes left, of one file or of all. Live ones are locked."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            found = _DRAFT.fullmatch(entry.name)
            if found and (name is None or found[1] == name[:_NAME_CHARS]):
                with suppress(OSError):
                    if entry.is_file(follow_symlinks=False):
                        _remove_unless_live(Path(entry.path))


def _remove_unless_live(draft: Path) -> None:
    if sys.platform == "win32":
        draft.unlink()
    else:
        with draft.open("rb") as file:
            if try_lock(file.fileno()):
                draft.unlink()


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


# Files that another program holds


def never_wait_on_this_thread() -> None:
    """For the window's: a file that is held raises Held at once."""
    _this_thread.hurried = True


def may_wait() -> bool:
    return not getattr(_this_thread, "hurried", False)


def read(path: Path) -> bytes:
    """For a file that others replace: on Windows it cannot be opened at that instant."""
    return _patiently(path.read_bytes, path, path)


def rename(source: Path, target: Path) -> Path:
    """Replaces any file at the target, and returns the target."""
    return _patiently(lambda: source.replace(target), source, target)


def remove(path: Path) -> None:
    """The file need not be there."""
    _patiently(lambda: path.unlink(missing_ok=True), path, path)


def remove_folder(folder: Path) -> None:
    """With all that it holds. It need not be there."""
    if folder.exists():
        _patiently(lambda: shutil.rmtree(folder), folder, folder)


def discard(path: Path) -> None:
    """Remove a file that does no harm if it stays."""
    with suppress(OSError):
        remove(path)


def _patiently(act: Callable[[], T], source: Path, target: Path) -> T:
    pauses = list(_PAUSES) if may_wait() else []
    while True:
        try:
            return act()
        except OSError as error:
            if not _is_a_hold(error, target):
                raise
            if not pauses:
                raise Held(target if target.exists() else source) from error
        time.sleep(pauses.pop(0))


def _is_a_hold(error: OSError, target: Path) -> bool:
    if sys.platform == "win32":
        # It gives the same error for a file that is marked read-only.
        read_only = target.exists() and not os.access(target, os.W_OK)
        return isinstance(error, PermissionError) and not read_only
    return error.errno == errno.EBUSY  # On a Windows share.


# Reaching the disk


def flush(descriptor: int) -> None:
    """On macOS `fsync` leaves the bytes in the drive's own cache, which a power cut empties."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # A network drive has only `fsync`.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_file(path: Path) -> None:
    with path.open("rb+") as written:
        flush(written.fileno())


def flush_folder(folder: Path) -> None:
    """The names in it, after a rename."""
    with suppress(OSError):  # Windows and some network drives cannot do this.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)
