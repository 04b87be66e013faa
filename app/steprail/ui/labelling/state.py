"""Where the expert is, what they have been shown there, and how a change is recorded."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from steprail.domain import note_actions
from steprail.domain.badges import BadgeRules
from steprail.domain.labels import Review, Suggestion
from steprail.domain.questions import answering
from steprail.domain.queue_order import Ranked, row_after, row_before
from steprail.domain.reference import with_mark_in_view
from steprail.domain.settings import Settings
from steprail.domain.shown import noting_abstentions, only_shown
from steprail.domain.trace import Span, Trace
from steprail.domain.work import WHOLE, Event, Sheet, Topic, Work
from steprail.project import Project
from steprail.project.labelling import queue
from steprail.project.labelling.focus_badge import FocusBadge
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.own_work import Sought
from steprail.project.labelling.saver import Saver
from steprail.project.labelling.stopwatch import Stopwatch
from steprail.project.prelabel.prelabeller import Found
from steprail.ui.labelling.reading import PatientReads

_SETTLE_MS = 20


class LabellingState(QObject):
    trace_opened = Signal()
    """Another trace is on screen, or this one has other steps."""
    moving = Signal()
    """The focus is about to move: the last moment to finish an edit here."""
    changed = Signal()
    """The focus, a label or a suggestion of the trace on screen changed."""
    turned = Signal()
    """The step in focus belongs at the top of the view."""
    settled = Signal()
    """`changed`, a frame later: for the side panes, which must not delay the steps."""
    recorded = Signal()
    """An action changed this trace, which may be about to leave the screen."""
    scored = Signal(int)
    """A model has judged steps of the trace with this number."""
    queue_changed = Signal()
    save_changed = Signal()
    said = Signal(str)
    undone = Signal(object)

    def __init__(self, project: Project, annotator: str, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        self.labeller = Labeller(project, annotator)
        self.saver = Saver(project, self.save_changed.emit)
        self.labeller.saver = self.saver
        self.queue: Sequence[int] = queue.select(project, annotator)
        self.all_done = "Nothing is left to label in the queue."
        self.sought: Sought | None = None
        """What of their own work the person is reviewing: a visit starts at its first step."""
        self.number = self.index = 0
        self.sheet = Sheet(Trace("", "", ""), Work(), {})
        self.stopwatch = Stopwatch()
        self._badge = FocusBadge()
        self._shown: dict[str, set[Span]] = {}
        self.shown: set[Span] = set()
        """This trace's steps that have been on screen whole since the project was opened."""
        self.last_in_view: Callable[[], int] = lambda: self.index
        self.ask: Callable[..., None] = lambda indices, then, again=True: then()
        """Puts the project's questions on steps that were just labelled, and `then` goes on."""
        self.ask_what_is_open: Callable[[], bool] = lambda: False
        self.range_ends: tuple[int, int] | None = None
        """The selected steps: the end that stays, and the end that moves."""
        self.left_mark: int | None = None
        """The error just marked, if the focus was taken from it to steps that come before."""
        self.progress = self.sheet.progress(self.settings)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self.settled)
        self.reading = PatientReads(project, self)
        self.reading.put_off.connect(self.changed)
        self.reading.failed.connect(self.said)
        self.changed.connect(lambda: self._settling.isActive() or self._settling.start())

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def suggestion(self, index: int) -> Suggestion | None:
        """What a step shows. The badge in focus is never replaced while it is in focus."""
        return self._badge.pinned if index == self.index else self.sheet.suggestion(index)

    @property
    def selected(self) -> range:
        """Empty unless a range is selected."""
        ends = self.range_ends
        return range(min(ends), max(ends) + 1) if ends else range(0)

    # Moving

    def resume(self) -> None:
        """Go to where the person left off or, if that is done, the next unverified step."""
        place: dict[str, object] = self.project.local.get(f"place of {self.labeller.annotator}", {})
        number, index = place.get("trace"), place.get("step")
        if not self.queue:
            self.number = self.index = 0
            self.sheet, self._badge = Sheet(Trace("", "", ""), Work(), {}), FocusBadge()
            self.trace_opened.emit()
            self.changed.emit()
            return
        number = number if isinstance(number, int) and number in self.queue else self.queue[0]
        found = queue.next_unfinished(self.labeller, self.queue, number - 1) or number
        waiting = self.labeller.sheet(found).open_steps(self.settings)
        left_at = [step for step in waiting if (found, step) == (number, index)]
        self.go(found, left_at[0] if left_at else None)
        self.ask_what_is_open()

    def return_to(self, key: str, index: int) -> None:
        """In another copy of the file, where the trace may have another number."""
        if (number := self.project.number_of(key)) and number in self.queue:
            self.go(number, index)

    def remember_place(self) -> None:
        place = {"trace": self.number, "step": self.index}
        self.project.local.set(**{f"place of {self.labeller.annotator}": place})

    def go(
        self,
        number: int,
        index: int | None = None,
        reopen: bool = False,
        ends: tuple[int, int] | None = None,
    ) -> None:
        """Without an index, the trace's first unverified step. `ends` selects a range."""
        self.moving.emit()
        sheet = self.labeller.sheet(number)
        if to_work := index is None:
            index = next(iter(sheet.open_steps(self.settings) or sheet.graded()), 0)
        reopen = reopen or sheet is not self.sheet
        index = max(0, min(index, len(sheet.steps) - 1))
        if reopen or index != self.index:
            self._badge = FocusBadge(sheet.suggestion(index))
        if number != self.number:
            self.stopwatch.open_trace()
        if self.number not in (0, number) or (self.range_ends and not ends):
            self.said.emit("")  # It was about the trace or the range that is left.
        self.number, self.sheet, self.index = number, sheet, index
        if not (ends and self.range_ends):  # A range is timed from when it was begun.
            self.stopwatch.arrive()
        self.range_ends, self.left_mark = ends, None
        if reopen:
            self.shown = self._shown.setdefault(sheet.trace.key, set())
            self.progress = sheet.progress(self.settings)
            self.trace_opened.emit()
        self.changed.emit()
        if to_work:
            self.ask_what_is_open()

    def visit(self, number: int, index: int | None = None) -> None:
        """As `go`, for a key or a click: it never waits for the file."""

        def arrive(sheet: Sheet) -> None:
            found = self.sought.steps(sheet) if self.sought and index is None else []
            self.go(number, found[0] if found else index)

        self.reading.when_free(partial(self.labeller.sheet, number), arrive)

    def focus(self, index: int) -> None:
        if index != self.index and 0 <= index < len(self.sheet.steps):
            self.go(self.number, index)

    def turn_to(self, index: int, ends: tuple[int, int] | None = None) -> None:
        """Focus a step and put it at the top, so that a screenful follows it."""
        self.go(self.number, index, ends=ends)
        self.turned.emit()

    def neighbour(self, direction: int) -> int | None:
        """The trace after or before this one in the queue."""
        numbers, here = self.queue, self.number
        at = (row_after if direction > 0 else row_before)(numbers, here)
        return numbers[at] if 0 <= at < len(numbers) else None

    def turn(self, direction: int) -> None:
        if number := self.neighbour(direction):
            self.visit(number)
        else:
            self.said.emit(
                f"This is the {'last' if direction > 0 else 'first'} trace in the queue."
            )

    def back(self) -> None:
        """To the step just labelled, even in another trace: to tag the error, say."""
        if action := self.labeller.last_action:
            self.visit(action.trace, action.step)

    def next_unverified(self) -> None:
        if self.ask_what_is_open():
            return
        waiting = [] if self.sheet.work.review.skipped else self.sheet.open_steps(self.settings)
        later = [index for index in waiting if index > self.index]
        marked = waiting and self.settings.first_error and self.sheet.first_error()
        if later:
            self.focus(later[0])
            self.ask_what_is_open()
        elif marked and (earlier := self.sheet.unverified(self.settings)):
            self.turn_to(earlier[0])
        else:
            self._next_unfinished()

    def set_queue(self, numbers: Sequence[int]) -> None:
        self.queue = numbers
        self.queue_changed.emit()

    def reload(self) -> None:
        """After an import, a merge, a new cut or new settings."""
        self.reading.drop()
        self.labeller.forget()
        gone = self.project.left_out()
        if gone and (kept := [number for number in self.queue if number not in gone]) != self.queue:
            self.set_queue(Ranked(kept) if isinstance(self.queue, Ranked) else kept)
        if self.number and self.number not in gone:
            self.go(self.number, self.index)
        elif self.number and self.queue:
            self.go(self.neighbour(1) or self.queue[-1])
        else:
            self.set_queue(queue.select(self.project, self.labeller.annotator))
            self.resume()
        self.queue_changed.emit()

    def move_on(self) -> None:
        steps = self.sheet.steps
        following = next((i for i in range(self.index + 1, len(steps)) if steps[i].graded), None)
        if following is not None:
            self.focus(following)
        elif self.settings.first_error and not self.progress.finished:
            self.changed.emit()
            self.said.emit('This is the last step. Mark the first error, or say "no error".')
        elif not self.return_to_unlabelled():
            self._next_unfinished()

    def return_to_unlabelled(self) -> bool:
        """From the end of a trace, so that a key meant for its earlier steps reaches them."""
        left = {*self.sheet.unverified(self.settings)} - {*self.sheet.unsure()}
        if not left or self.progress.finished:
            return False
        self.go(self.number, min(left))
        self.said.emit(f"Back to step {min(left) + 1}, which has no label yet.")
        return True

    def _next_unfinished(self) -> None:
        def find() -> int | str:
            if number := queue.next_unfinished(self.labeller, self.queue, self.number):
                return number
            whole = len(self.queue) == len(self.project.numbers())
            return self.all_done if whole else "Nothing is left to label in this search or filter."

        def arrive(found: int | str) -> None:
            if isinstance(found, str):
                self.changed.emit()
                self.said.emit(found)
            else:
                self.go(found)

        self.reading.when_free(find, arrive)

    # Labelling

    def record(self, name: str, events: Sequence[Event], question: str = "") -> None:
        """The caller announces the change, together with any move that follows."""
        events = only_shown(self.sheet, events, self.shown)
        events = noting_abstentions(self.sheet, events, self.suggestion)
        if events := with_mark_in_view(self.sheet, events):
            events = [*events, *answering.no_longer_asked(self.sheet, events, self.settings)]
            entry = UndoEntry(name, self.number, self.index, events, question)
            self.progress = self.labeller.do(entry)
            self.sheet = self.labeller.sheet(self.number)
            self.recorded.emit()
            self.save_changed.emit()

    def set_note(self, **values: Any) -> None:
        self.labeller.catch_up(self.number)
        if events := note_actions.changed(self.sheet, self.sheet.steps[self.index].span, **values):
            self._do("note", events)

    def set_review(self, **values: Any) -> None:
        self.labeller.catch_up(self.number)
        old = self.sheet.work.review
        if (new := replace(old, **values)) != old:
            self._do(
                "grade, comment or flag",
                [Event(Topic.REVIEW, WHOLE, new if new != Review() else None)],
            )

    def undo(self) -> None:
        self._retrace(undo=True)

    def redo(self) -> None:
        self._retrace(undo=False)

    def take_suggestions(
        self, number: int, found: Found, outdated: Callable[[Suggestion], bool] | None = None
    ) -> None:
        """The one way onto the screen for what a judge, the checker or the critic has saved."""
        if found and not outdated:
            self.scored.emit(number)
        sheet = self.sheet if number == self.number else self.labeller.loaded(number)
        if not sheet:
            return
        if outdated:
            for held in sheet.suggestions.values():
                held[:] = [it for it in held if not outdated(it)]
        sheet.add_suggestions(found)
        if sheet is not self.sheet:
            return
        self._badge.offer(sheet.suggestion(self.index))
        self.progress = self.sheet.progress(self.settings)
        self.changed.emit()

    def take_badge_rules(self, rules: BadgeRules) -> None:
        """A judge that is silenced loses even the badge in focus."""
        self.labeller.take_badge_rules(rules)
        self.sheet.badge_rules = rules
        if self._badge.pinned and rules.silences(self._badge.pinned):
            self._badge = FocusBadge()
        if self.number:
            self.take_suggestions(self.number, [])

    def seen_suggestion(self) -> Suggestion | None:
        return self._badge.seen()

    def _do(self, name: str, events: Sequence[Event]) -> None:
        self.record(name, events)
        self.changed.emit()

    def _retrace(self, undo: bool) -> None:
        def retrace(_: object) -> None:
            if action := self.labeller.undo() if undo else self.labeller.redo():
                self.save_changed.emit()
                self.go(action.trace, action.step, reopen=True)
                self.said.emit(f"{'Undid' if undo else 'Redid'}: {action.name}.")
                if undo and action.question:
                    self.undone.emit(action)

        self.moving.emit()
        if numbers := self.labeller.traces_of(undo):
            self.reading.when_free(lambda: list(map(self.labeller.sheet, numbers)), retrace)
        else:
            self.said.emit(f"Nothing to {'undo' if undo else 'redo'}.")
