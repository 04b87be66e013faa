"""Taking turns on a file: threads on its one connection, and that connection with other programs.

No thread keeps its turn while it waits for long, so the window's thread never has to.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from steprail.store.file.connecting import BUSY_SECONDS, Busy, StoreError
from steprail.system import jobs

_MOMENT_SECONDS = 0.002
_WANTED_SECONDS = 0.03
"""After a refused read, which is tried again sooner than this."""
_GIVE_WAY_SECONDS = 0.15
_A_TRY_SECONDS = 0.05
"""How long a statement waits for other programs, before other threads get a turn."""
_PAGES_A_TURN = 32


class Turns:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.lock = threading.RLock()
        self._hurried_thread = 0
        self._wanted_until = 0.0

    @property
    def _hurried(self) -> bool:
        return self._hurried_thread == threading.get_ident()

    @contextmanager
    def without_waiting(self) -> Iterator[None]:
        before, self._hurried_thread = self._hurried_thread, threading.get_ident()
        try:
            yield
        finally:
            self._hurried_thread = before

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self.lock.acquire(timeout=_MOMENT_SECONDS if self._hurried else -1):
            self._wanted_until = time.monotonic() + _WANTED_SECONDS
            raise Busy
        try:
            yield
        finally:
            self.lock.release()

    def give_way(self) -> None:
        """Before a write. On a slow disk, one commit after another would keep the window out."""
        latest = time.monotonic() + _GIVE_WAY_SECONDS
        while (left := min(self._wanted_until, latest) - time.monotonic()) > 0:
            time.sleep(left)

    def try_to(self, raw: Connection, statement: str, deadline: float) -> bool:
        """False if another program holds the file; past the deadline, that is an error."""
        _wait_for_others(raw, 0 if self._hurried else _A_TRY_SECONDS)
        try:
            raw.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            if self._hurried:
                raise Busy from None
            return False
        finally:
            _wait_for_others(raw, BUSY_SECONDS)
        return True

    def rest(self) -> None:
        """Between tries, and without the turn."""
        jobs.rest(_A_TRY_SECONDS / 5)

    def copy(
        self, raw: Connection, target: Connection, on_step: Callable[[float], None], in_steps: bool
    ) -> None:
        """Call it with the turn, which it gives up between steps."""
        deadline = time.monotonic() + BUSY_SECONDS

        def between_steps(status: int, left: int, total: int) -> None:
            busy = status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
            if busy and time.monotonic() > deadline:
                raise StoreError(f"{self._path}: the project is busy, and cannot be copied now.")
            _wait_for_others(raw, BUSY_SECONDS)
            self.lock.release()
            try:
                if busy:
                    self.rest()
                else:
                    time.sleep(0.0002)
                    on_step(1 - left / max(total, 1))
            finally:
                self.lock.acquire()
                _wait_for_others(raw, _A_TRY_SECONDS)

        _wait_for_others(raw, _A_TRY_SECONDS)  # Nobody else has a turn while it waits.
        try:
            pages = _PAGES_A_TURN if in_steps else -1
            raw.backup(target, pages=pages, progress=between_steps, sleep=0)
        finally:
            _wait_for_others(raw, BUSY_SECONDS)


def _wait_for_others(raw: Connection, seconds: float) -> None:
    raw.execute(f"PRAGMA busy_timeout={seconds * 1000:.0f}")
