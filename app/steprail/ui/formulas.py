"""Typeset formulas, made in a helper process and kept in a bounded cache."""

import threading
from collections import OrderedDict
from collections.abc import Iterable

from PySide6.QtCore import QObject, QTimer, Signal

from steprail.domain.errors import SteprailError
from steprail.render.html import Formula
from steprail.render.math import Picture
from steprail.system.worker import Worker, WorkerDied

_CACHE_BYTES = 16 << 20
_MOST_WAITING = 2000
_Key = tuple[str, bool]


class Formulas(QObject):
    arrived = Signal()
    _one_arrived = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pictures: OrderedDict[_Key, Picture | None] = OrderedDict()
        self._bytes = self._taken = self._stored = 0
        self._waiting: OrderedDict[_Key, None] = OrderedDict()
        self._state = threading.Condition()
        self._stopping = False
        self._worker: Worker | None = None
        self._gather = QTimer(self, singleShot=True, interval=40)
        self._gather.timeout.connect(self.arrived)
        self._one_arrived.connect(self._store)
        self._thread = threading.Thread(target=self._run, name="formulas", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether a formula that was asked for has yet to be announced."""
        return bool(self._waiting) or self._taken != self._stored or self._gather.isActive()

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
        with self._state:
            for key in reversed(keys) if urgent else keys:
                self._waiting[key] = None
                if urgent:
                    self._waiting.move_to_end(key, last=False)
            while len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem()
            self._state.notify()

    def drop_requests(self) -> None:
        with self._state:
            self._waiting.clear()

    def stop(self) -> None:
        with self._state:
            self._stopping = True
            self._state.notify()
            if self._worker:
                self._worker.kill()
        self._thread.join()

    def _store(self, key: _Key, picture: Picture | None) -> None:
        key = (key[0], key[1])
        self._stored += 1
        if key not in self._pictures:
            self._pictures[key] = picture
            self._bytes += _size(key, picture)
        while self._bytes > _CACHE_BYTES:
            self._bytes -= _size(*self._pictures.popitem(last=False))
        if not self._gather.isActive():
            self._gather.start()

    def _run(self) -> None:
        while True:
            with self._state:
                self._state.wait_for(lambda: self._waiting or self._stopping)
                if self._stopping:
                    break
                key = next(iter(self._waiting))
                self._taken += (wanted := key not in self._pictures)
                del self._waiting[key]
            if not wanted:
                continue
            worker = self._worker or Worker("typesetter", "steprail.render.math:Typesetter")
            self._worker, picture = worker, None
            try:
                picture = None if self._stopping else worker.call("typeset", *key)
            except SteprailError as error:  # This one shows its source; the next gets a fresh try.
                if isinstance(error, WorkerDied):
                    worker.close()
                    self._worker = None
            self._one_arrived.emit(key, picture)
        if self._worker:
            self._worker.close()


def _size(key: _Key, picture: Picture | None) -> int:
    return 300 + len(key[0]) + (len(picture.svg) if picture else 0)
