"""Threads taking turns on one connection, so that the window's thread never waits for long."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from steprail.store.file.connecting import Busy

_MOMENT_SECONDS = 0.002
_WANTED_SECONDS = 0.03
"""After a refused read, which is tried again sooner than this."""
_GIVE_WAY_SECONDS = 0.15


class Turns:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._hurried_thread = 0
        self._wanted_until = 0.0

    @property
    def hurried(self) -> bool:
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
        if not self.lock.acquire(timeout=_MOMENT_SECONDS if self.hurried else -1):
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
