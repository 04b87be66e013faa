"""What some systems lack, as marks that skip a test and say why, and what each does its own way."""

import ctypes
import errno
import os
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


def not_under_wine(reason):
    return pytest.mark.skipif(WINE, reason=reason)


def only_on_windows(reason):
    return pytest.mark.skipif(not WINDOWS, reason=reason)


def only_on_linux(reason):
    return pytest.mark.skipif(sys.platform != "linux", reason=reason)


needs_symlinks = not_on_windows("Wine makes no symbolic links, and Windows only with a privilege")
needs_signals = not_on_windows("Windows has no signals to send to another process")
needs_modes = not_on_windows("Windows has no permission bits")
needs_terminal = not_on_windows("Windows has no pseudo-terminals of the POSIX kind")
needs_odd_names = not_on_windows("Windows allows no such character in a file's name")
moves_open_files = not_on_windows("Windows lets nobody move, replace or delete an open file")


def without_a_display():
    """An environment for a command. Only Linux can lack one; elsewhere Qt is told to use none."""
    if sys.platform != "linux":
        return {**os.environ, "QT_QPA_PLATFORM": "offscreen"}
    return {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "QT_" not in k}


def kill(pid):
    """As Task Manager does, or a kernel that is short of memory."""
    if WINDOWS:
        with _opened(pid) as process:
            assert ctypes.windll.kernel32.TerminateProcess(process, 1)
    else:
        os.kill(pid, signal.SIGKILL)


def freeze(pid):
    """The process lives on, and never runs again."""
    if WINDOWS:
        with _opened(pid) as process:
            assert ctypes.windll.ntdll.NtSuspendProcess(process) == 0
    else:
        os.kill(pid, signal.SIGSTOP)


@contextmanager
def _opened(pid):
    terminate, suspend = 0x1, 0x800
    process = ctypes.windll.kernel32.OpenProcess(terminate | suspend, False, pid)
    yield process
    ctypes.windll.kernel32.CloseHandle(process)


def link_or_copy(source, target):
    if WINDOWS:
        shutil.copy(source, target)
    else:
        target.symlink_to(source)


@contextmanager
def held(path):
    """Until the block ends, the file can be read, but not replaced, renamed or deleted.

    On Windows it is really open. Elsewhere this process is refused as a Windows share refuses it.
    """
    if WINDOWS:
        with path.open("rb"):
            yield
        return

    def guarded(call):
        def refusing(*paths, **options):
            if path in map(Path, paths):
                raise OSError(errno.EBUSY, os.strerror(errno.EBUSY), str(paths[0]))
            return call(*paths, **options)

        return refusing

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, guarded(getattr(os, name)))
        yield
