"""Typeset formulas, made in a helper process and kept in a bounded cache."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QTimer, Signal

from steprail.render.html import Formula
from steprail.render.math import Picture
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Job, Runner

_CACHE_BYTES = 16 << 20
_MOST_WAITING = 2000
_Key = tuple[str, bool]


class Formulas(QObject):
    arrived = Signal()

    def __init__(self, parent: QObject, runner: Runner) -> None:
        super().__init__(parent)
        self._pictures: OrderedDict[_Key, Picture | None] = OrderedDict()
        self._bytes = 0
        self._waiting: OrderedDict[_Key, None] = OrderedDict()
        self._taken: set[_Key] = set()
        self._lock = threading.Lock()
        self._gather = QTimer(self, singleShot=True, interval=40)
        self._gather.timeout.connect(self.arrived)
        self._job = _Typesetting(runner, self._take_next, self._store)

    @property
    def busy(self) -> bool:
        """Whether a formula that was asked for has yet to be announced."""
        return bool(self._waiting or self._taken) or self._gather.isActive()

    def known(self, formula: Formula) -> bool:
        return formula[:2] in self._pictures

    def picture(self, formula: Formula) -> Picture | None:
        """None while it is being typeset, and for good if it cannot be drawn faithfully."""
        if self.known(formula):
            self._pictures.move_to_end(formula[:2])
        return self._pictures.get(formula[:2])

    def request(self, formulas: Iterable[Formula], urgent: bool) -> None:
        keys = [formula[:2] for formula in formulas if not self.known(formula)]
        if not keys:
            return
        with self._lock:
            for key in reversed(keys) if urgent else keys:
                self._waiting[key] = None
                if urgent:
                    self._waiting.move_to_end(key, last=False)
            while len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem()
        self._job.wake()

    def drop_requests(self) -> None:
        with self._lock:
            self._waiting.clear()

    def _take_next(self) -> _Key | None:
        with self._lock:
            while self._waiting:
                key = next(iter(self._waiting))
                wanted = key not in self._pictures and key not in self._taken
                if wanted:
                    self._taken.add(key)
                del self._waiting[key]
                if wanted:
                    return key
        return None

    def _store(self, key: _Key, picture: Picture | None) -> None:
        if key not in self._pictures:
            self._pictures[key] = picture
            self._bytes += _size(key, picture)
        while self._bytes > _CACHE_BYTES:
            self._bytes -= _size(*self._pictures.popitem(last=False))
        if not self._gather.isActive():
            self._gather.start()
        self._taken.discard(key)


class _Typesetting(Job):
    retry_seconds = 0

    def __init__(
        self,
        runner: Runner,
        take_next: Callable[[], _Key | None],
        store: Callable[[_Key, Picture | None], None],
    ) -> None:
        super().__init__(runner)
        self._take_next, self._store = take_next, store
        self.start()

    def open_helper(self) -> HelperProcess:
        return HelperProcess("typesetter", "steprail.render.math:Typesetter")

    def step(self) -> float | None:
        if not (key := self._take_next()):
            return None
        picture = None
        try:
            picture = self.call("typeset", *key)
        finally:  # After a failure this one shows its source, and the next gets a fresh try.
            self.tell(self._store, key, picture)
        return 0


def _size(key: _Key, picture: Picture | None) -> int:
    return 300 + len(key[0]) + (len(picture.svg) if picture else 0)
