"""One writer a project. The system holds the lock, so a crash releases it.

The `filelock` package does this too, but takes over a tenth of the launch time to import.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steprail.domain.errors import InputError, SteprailError

_PLAIN = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
_NO_LOCKS_HERE = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
_TURN_SECONDS = 20


class NotWritable(SteprailError):
    """The project can be read where it is, but not changed."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}.")
        self.path = path


class AlreadyOpen(SteprailError):
    """The project has a writer."""


def lock_path(project: Path) -> Path:
    real = project.resolve()
    return real.parent / f"{real.name}.lock"


def refuse_odd_file(path: Path) -> None:
    """A link in place of a side file would have us write wherever its maker chose."""
    with suppress(OSError):  # One look only, since a journal comes and goes with each commit.
        if not stat.S_ISREG(path.lstat().st_mode):
            raise InputError(path, None, "this is not an ordinary file. Remove it, and try again.")


class WriterLock:
    def __init__(self, project: Path) -> None:
        self._path = lock_path(project)
        while True:
            try:
                refuse_odd_file(self._path)
                self._descriptor = self._open()
            except OSError as error:
                cause = f"cannot write in its folder: {error.strerror}"
                raise NotWritable(project, cause) from error
            if not try_lock(self._descriptor, where_unsupported=True):
                os.close(self._descriptor)
                raise AlreadyOpen(
                    f"{project} is already open in another Steprail window or command. "
                    "Close that one first."
                )
            # The last holder may have removed the file between our opening and locking it.
            if self.held:
                return
            os.close(self._descriptor)

    def _open(self) -> int:
        try:
            return os.open(self._path, os.O_RDWR | os.O_CREAT | _PLAIN, 0o666)
        except PermissionError:
            if not self._path.exists():
                raise
            return os.open(self._path, os.O_RDONLY | _PLAIN)  # Another user's crash left it.

    @property
    def held(self) -> bool:
        """False once the lock's file was removed, or its drive was taken away."""
        with suppress(OSError):
            return os.path.samestat(os.fstat(self._descriptor), self._path.stat())
        return False

    def release(self) -> None:
        held = self.held
        if sys.platform == "win32":  # An open file cannot be removed there.
            with suppress(OSError):
                os.close(self._descriptor)
        if held:
            with suppress(OSError):
                self._path.unlink()
        if sys.platform != "win32":
            with suppress(OSError):
                os.close(self._descriptor)


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """One thread or process at a time changes this small file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(lock_path(path), os.O_RDWR | os.O_CREAT | _PLAIN, 0o666)
    try:
        deadline = time.monotonic() + _TURN_SECONDS
        while not try_lock(descriptor, where_unsupported=True):
            if time.monotonic() > deadline:
                raise SteprailError(f"{path}: another Steprail window or command is stuck on it.")
            time.sleep(0.002)
        yield
    finally:
        os.close(descriptor)


def try_lock(descriptor: int, where_unsupported: bool = False) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            # It locks the byte at the file's position, so all must ask from the same one.
            position = os.lseek(descriptor, 0, os.SEEK_CUR)
            os.lseek(descriptor, 0, os.SEEK_SET)
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            finally:
                os.lseek(descriptor, position, os.SEEK_SET)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return where_unsupported and error.errno in _NO_LOCKS_HERE
    return True
