"""Preparing, while the expert reads, what their next keys will show."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer

from steprail.domain.errors import SteprailError
from steprail.domain.queue_order import row_after, row_before
from steprail.domain.work import Sheet
from steprail.project.labelling import queue
from steprail.render.html import render_markdown
from steprail.store.file.connecting import Busy
from steprail.ui.labelling.reading import RETRY_MS
from steprail.ui.labelling.state import LabellingState
from steprail.ui.labelling.step_list import StepList
from steprail.ui.look import Look
from steprail.ui.widgets.formulas import Formulas

_STEPS_HERE, _STEPS_NEXT, _PICTURES = 30, 16, 6
_PAINT_MS = 30
"""What a key has changed is painted first."""
_TRACES_AHEAD, _TRACES_BEHIND = 8, 2
"""Enough to go on with while a slow disk commits."""


class ReadAhead(QObject):
    """Does one card a tick, so that a key never waits behind more than that."""

    def __init__(
        self, state: LabellingState, steps: StepList, formulas: Formulas, look: Look
    ) -> None:
        super().__init__(steps)
        self._state, self._cards, self._formulas, self._look = state, steps.cards, formulas, look
        self._steps = steps
        self._work: Iterator[None] = iter(())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._tick)
        self._fetching = QTimer(self, singleShot=True)
        self._fetching.timeout.connect(self._fetch)
        self._coming: list[int] = []
        self._paused = False
        for signal in (state.trace_opened, state.queue_changed):
            signal.connect(lambda: self._fetching.isActive() or self._fetching.start(_PAINT_MS))
        state.trace_opened.connect(formulas.drop_requests)
        state.changed.connect(self._restart)
        formulas.arrived.connect(self._restart)

    def pause(self, paused: bool) -> None:
        self._paused = paused
        self._timer.stop()

    def _restart(self) -> None:
        if self._state.number and not self._paused:
            self._work = self._prepare()
            self._timer.start(_PAINT_MS)

    def _fetch(self) -> None:
        """Read one trace that a key may go to next, if the file is free."""
        state, labeller = self._state, self._state.labeller
        if self._paused or not state.number:
            return
        after, before = (
            row_after(state.queue, state.number),
            row_before(state.queue, state.number) + 1,
        )
        ahead = state.queue[after : after + _TRACES_AHEAD]
        behind = state.queue[max(0, before - _TRACES_BEHIND) : before]
        try:
            with state.project.db.without_waiting():
                unfinished = queue.next_unfinished(labeller, state.queue, state.number)
                self._coming = list(dict.fromkeys(filter(None, (*ahead[:1], unfinished))))
                labeller.sheet(state.number)  # The sheets used longest ago are dropped first.
                for number in (*ahead, *behind):
                    known = labeller.loaded(number)
                    labeller.sheet(number)
                    if not known:
                        self._fetching.start(1)
                        return
        except Busy:
            self._fetching.start(RETRY_MS)
        except SteprailError:
            pass  # The key that needs the trace will say so.

    def _tick(self) -> None:
        for _ in self._work:
            self._timer.start(1)
            return

    def _prepare(self) -> Iterator[None]:
        state = self._state
        first = self._steps.below_view()
        for index in range(first, first + _PICTURES):
            self._steps.prepare(index)
            yield
        yield from self._cards_of(state.sheet, state.index, _STEPS_NEXT)
        for sheet in filter(None, map(state.labeller.loaded, self._coming)):
            problem = render_markdown(sheet.trace.problem, self._look.dark)
            self._formulas.request(problem.formulas, urgent=False)
            yield
            first = next(iter(sheet.unverified(state.settings)), 0)
            yield from self._cards_of(sheet, max(0, first - 4), _STEPS_NEXT)
        yield from self._cards_of(state.sheet, state.index, _STEPS_HERE)

    def _cards_of(self, sheet: Sheet, first: int, count: int) -> Iterator[None]:
        for step in sheet.steps[first : first + count]:
            document = self._cards.document(sheet.trace.text_of(step), step.kind)
            document.size()  # This is what lays it out.
            self._formulas.request(document.waiting, urgent=False)
            yield
