"""Preparing, while the expert reads, what their next keys will show."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer

from steprail.domain.work import Sheet
from steprail.project import queue
from steprail.render.html import render_markdown
from steprail.ui.desk import Desk
from steprail.ui.formulas import Formulas
from steprail.ui.look import Look
from steprail.ui.panes.step_list import StepList

_STEPS_HERE, _STEPS_NEXT, _PICTURES = 30, 16, 6


class ReadAhead(QObject):
    """Does one card a tick, so that a key never waits behind more than that."""

    def __init__(self, desk: Desk, steps: StepList, formulas: Formulas, look: Look) -> None:
        super().__init__(steps)
        self._desk, self._cards, self._formulas, self._look = desk, steps.cards, formulas, look
        self._steps = steps
        self._work: Iterator[None] = iter(())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._tick)
        self._paused = False
        desk.trace_opened.connect(formulas.drop_requests)
        desk.changed.connect(self._restart)
        formulas.arrived.connect(self._restart)

    def pause(self, paused: bool) -> None:
        self._paused = paused
        self._timer.stop()

    def _restart(self) -> None:
        if self._desk.number and not self._paused:
            self._work = self._prepare()
            self._timer.start(30)

    def _tick(self) -> None:
        for _ in self._work:
            self._timer.start(1)
            return

    def _prepare(self) -> Iterator[None]:
        desk = self._desk
        first = self._steps.below_view()
        for index in range(first, first + _PICTURES):
            self._steps.prepare(index)
            yield
        yield from self._cards_of(desk.sheet, desk.index, _STEPS_NEXT)
        if not desk.saver.pending:  # A read would wait for the write.
            coming = (
                desk.neighbour(1),
                queue.next_unfinished(desk.labeller, desk.queue, desk.number),
            )
            for number in dict.fromkeys(filter(None, coming)):
                sheet = desk.labeller.sheet(number)
                problem = render_markdown(sheet.trace.problem, self._look.dark)
                self._formulas.request(problem.formulas, urgent=False)
                yield
                first = next(iter(sheet.unverified(desk.settings)), 0)
                yield from self._cards_of(sheet, max(0, first - 4), _STEPS_NEXT)
        yield from self._cards_of(desk.sheet, desk.index, _STEPS_HERE)

    def _cards_of(self, sheet: Sheet, first: int, count: int) -> Iterator[None]:
        for step in sheet.steps[first : first + count]:
            document = self._cards.document(sheet.trace.text_of(step), step.kind)
            document.size()  # This is what lays it out.
            self._formulas.request(document.waiting, urgent=False)
            yield
