"""The checker and the rules working in the background, ahead of the expert."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from steprail.domain.errors import SteprailError
from steprail.domain.proofs import Proofs
from steprail.domain.trace import Cut
from steprail.project import proofs
from steprail.project.project import Project
from steprail.store import dossiers
from steprail.system.worker import Worker

_PAGE = 10
_BREATH_SECONDS = 0.15
"""Between pages, so that the file and the interpreter are mostly the window's."""
_QUIET_SECONDS = 0.5
_RETRY_SECONDS = 10


class Place(NamedTuple):
    trace: int = 0
    cut: Cut = ()
    """The steps on screen, which may not be saved yet."""
    coming: Sequence[int] = ()


class Proving:
    """A thread that waits on a helper process: for the trace on screen, then for those that come
    next, then for the rest of the project, which is gone through once.
    """

    def __init__(
        self,
        project: Project,
        on_proved: Callable[[int, Sequence[Cut], Proofs], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._project, self._on_proved, self._on_error = project, on_proved, on_error
        self._place = self._served = Place()
        self._sweep_from = 0.0
        self._done: set[int] = set()
        self._worker: Worker | None = None
        self._stopping, self._wake = False, threading.Event()
        self._thread = threading.Thread(target=self._run, name="checker", daemon=True)
        self._thread.start()

    def follow(self, place: Place) -> None:
        self._place = place
        self._wake.set()

    def give_way(self) -> None:
        """The expert is pressing keys, and the rest of the project can wait."""
        self._sweep_from = time.monotonic() + _QUIET_SECONDS

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        while self._thread.is_alive():  # The process may be only just starting.
            if worker := self._worker:
                worker.kill()
            self._thread.join(0.05)

    def _run(self) -> None:
        rest: float | None = None
        while True:
            self._wake.wait(rest)
            self._wake.clear()
            if self._stopping:
                break
            try:
                rest = _BREATH_SECONDS if self._work() else None
            except SteprailError as error:
                self._on_error(str(error))
                self._close_worker()
                rest = _RETRY_SECONDS
        self._close_worker()

    def _work(self) -> bool:
        """Does the most urgent piece; False if there is none."""
        place = self._place
        if place.trace and place[:2] != self._served[:2]:
            self._prove([place.trace])
            self._served = place
        elif coming := [it for it in place.coming if it not in self._done]:
            self._prove(coming)
        elif time.monotonic() < self._sweep_from:
            return True
        elif (last := proofs.checked_through(self._project)) < self._project.trace_count():
            self._prove(range(last + 1, last + 1 + _PAGE), sweeping=True)
        else:
            return False
        return True

    def _prove(self, numbers: Sequence[int], sweeping: bool = False) -> None:
        place = self._place
        with self._project.db.read() as connection:
            page = dossiers.load(connection, numbers)
        cuts = {
            number: [it.trace.steps, *proofs.own_cuts(it), *[place.cut] * (number == place.trace)]
            for number, it in page.items()
        }
        if not self._worker:
            factory, rules = "steprail.assist.prover:Prover", self._project.settings.rules
            self._worker = Worker("checker's process", factory, rules, background=True)
        asked = [(it.trace, cuts[number]) for number, it in page.items()]
        found = dict(zip(page, self._worker.call("prove_each", asked), strict=True))
        proofs.save(self._project, page, found, through=max(page) if sweeping else 0)
        if not sweeping:
            self._done.update(numbers)
        for number, proved in found.items():
            self._on_proved(number, cuts[number], proved)

    def _close_worker(self) -> None:
        if worker := self._worker:
            self._worker = None
            worker.close()
