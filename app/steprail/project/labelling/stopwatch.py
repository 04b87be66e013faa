"""How long the expert spends on each step."""

import time
from collections import deque

from steprail.domain.hours import IDLE_SECONDS


class Stopwatch:
    """No second goes to two labels."""

    def __init__(self) -> None:
        self.recent: deque[float] = deque(maxlen=100)
        """The seconds of the latest labels, for the pace."""
        self._arrived = self._unspent_from = 0.0

    def open_trace(self) -> None:
        self._arrived = self._unspent_from = time.monotonic()

    def arrive(self) -> None:
        self._arrived = time.monotonic()

    def here(self, steps: int = 1) -> float:
        """Since the focus came to the steps that are about to be labelled."""
        seconds = time.monotonic() - self._arrived
        self._unspent_from += seconds
        return self._spend(seconds, steps)

    def unspent(self, steps: int) -> float:
        """All in this trace that no label has had: a screenful is read wherever the focus is."""
        now = time.monotonic()
        seconds, self._unspent_from = max(0, now - self._unspent_from), now
        return self._spend(seconds, steps)

    def _spend(self, seconds: float, steps: int) -> float:
        self.arrive()
        if seconds < IDLE_SECONDS * steps:
            self.recent.extend([seconds / steps] * steps)
        return round(seconds, 2)
