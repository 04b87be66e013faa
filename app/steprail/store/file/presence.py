"""Whether a path still leads to the file that we have open, as we left it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


class Presence:
    """It asks only the file system, so it never waits for a lock."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.known: os.stat_result
        """The file as of opening, or of our last change."""
        self._changer = 0

    def note(self) -> None:
        self.known = self.path.stat()

    @property
    def changing_here(self) -> bool:
        """Whether this thread is inside `changing`."""
        return self._changer == threading.get_ident()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """What happens to the file in here is our own doing."""
        self._changer = threading.get_ident()
        try:
            yield
        finally:
            with suppress(OSError):
                if os.path.samestat(found := self.path.stat(), self.known):
                    self.known = found
            self._changer = 0

    def in_place(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(self.path.stat(), self.known)
        return False

    def changed_outside(self) -> bool:
        known = self.known
        try:
            found = self.path.stat()
        except OSError:
            return False
        if not os.path.samestat(found, known):
            return True
        # A write of our own may be under way, or have ended since `known`.
        return not self._changer and _state(found) != _state(known) and known is self.known

    def is_another_copy(self, found: os.stat_result) -> bool:
        """A drive that is back holds the same file, under another identity."""
        swapped = not self.in_place() and _state(found) != _state(self.known)
        return swapped or found.st_size != self.known.st_size


def _state(facts: os.stat_result) -> tuple[int, int]:
    return facts.st_size, facts.st_mtime_ns
