"""One writer a project. The system holds the lock, so a crash releases it.

The `filelock` package does this too, but takes over a tenth of the launch time to import.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

from steprail.domain.errors import SteprailError


class WriterLock:
    def __init__(self, project: Path) -> None:
        real = project.resolve()
        self._path = real.parent / f"{real.name}.lock"
        while True:
            try:
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
            except OSError as error:
                raise SteprailError(
                    f"{project}: cannot write in its folder: {error.strerror}."
                ) from error
            if not _try_lock(self._descriptor):
                os.close(self._descriptor)
                raise SteprailError(
                    f"{project} is already open in another Steprail window or command. "
                    "Close that one first."
                )
            # The last holder may have removed the file between our opening and locking it.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(self._descriptor), self._path.stat()):
                    return
            os.close(self._descriptor)

    def release(self) -> None:
        if sys.platform == "win32":  # An open file cannot be removed there.
            os.close(self._descriptor)
        with suppress(OSError):
            self._path.unlink()
        if sys.platform != "win32":
            os.close(self._descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
