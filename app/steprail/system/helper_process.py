"""An object that lives in a helper process, called over pipes.

The model runs in one so that its crash cannot take the window down; typesetting and syncing,
so that they never hold the window's interpreter lock. `multiprocessing` is avoided because it
opens a socket pair and re-imports the caller's script.
"""

import importlib
import io
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from steprail.domain.errors import SteprailError
from steprail.system import crashes, support_log

FLAG = "--helper-process"


class HelperDied(SteprailError):
    """The helper process ended in the middle of a call."""


class HelperProcess:
    """Builds `factory` ("module:name") with `args` in a new process. One caller at a time."""

    def __init__(self, name: str, factory: str, *args: Any, background: bool = False) -> None:
        self._name = name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*program(), FLAG],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=_windows_flags(background),
        )
        if background and sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, 19)
        self._setup: tuple[str, tuple[Any, ...]] | None = (factory, args)

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(self, method: str, *args: Any) -> Any:
        if self._setup:
            self._exchange(self._setup)
            self._setup = None
        return self._exchange((method, args))

    def interrupt(self) -> None:
        """End the process now. Safe from any thread; a call in flight raises HelperDied."""
        self._process.kill()

    def close(self) -> None:
        self.interrupt()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            with suppress(OSError):
                if stream:
                    stream.close()

    def _exchange(self, request: tuple[str, tuple[Any, ...]]) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            pickle.dump(request, requests)
            requests.flush()
            ok, value = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise HelperDied(f"The {self._name} stopped: {self._cause_of_death()}") from None
        if not ok:
            raise SteprailError(value)
        return value

    def _cause_of_death(self) -> str:
        cause = crashes.in_words(self._process.wait())
        if cause == crashes.KILLED:  # Whatever it last said has no bearing on that.
            return cause
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 2000))
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return f"{cause} Its last message: {lines[-1][:300]}" if lines else cause


def program() -> list[str]:
    """The command that starts Steprail with standard streams; Windows's windowed one has none."""
    if not getattr(sys, "frozen", False):
        return [sys.executable, "-P", "-m", "steprail"]
    if sys.platform == "win32":
        return [str(Path(sys.executable).with_name("steprail.exe"))]
    return [sys.executable]


def _windows_flags(background: bool) -> int:
    if sys.platform == "win32":
        # With no console at all, no console's host can outlive the helper and hold its pipe open.
        # But a virtual environment's python.exe starts the real one, which would then show its own.
        direct = sys.prefix == sys.base_prefix
        console = subprocess.DETACHED_PROCESS if direct else subprocess.CREATE_NO_WINDOW
        return console | (subprocess.IDLE_PRIORITY_CLASS if background else 0)
    return 0


def serve() -> NoReturn:
    """The helper's side. It ends as soon as its parent does, even in the middle of a call."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    crashes.end_without_a_dialog()
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    requests: queue.SimpleQueue[tuple[str, tuple[Any, ...]]] = queue.SimpleQueue()

    def listen(stream: IO[bytes]) -> None:
        try:
            while True:
                requests.put(pickle.load(stream))
        finally:
            os._exit(0)

    # On Windows a library that loads, such as NumPy, waits for whoever is reading descriptor 0.
    from_parent = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=listen, args=(from_parent,), daemon=True).start()
    served = None
    while True:
        name, args = requests.get()
        reply: tuple[bool, Any]
        try:
            if served is None:
                module, _, factory = name.partition(":")
                served = getattr(importlib.import_module(module), factory)(*args)
                reply = True, None
            else:
                reply = True, getattr(served, name)(*args)
        except SteprailError as error:
            reply = False, str(error)
        except Exception as error:
            support_log.record(error)
            reply = False, f"{type(error).__name__}: {error}"
        pickle.dump(reply, replies)
        replies.flush()
