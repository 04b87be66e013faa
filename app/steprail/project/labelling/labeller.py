"""One person labelling: their sheets, and undo across traces."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from steprail.domain.badges import BadgeRules
from steprail.domain.errors import SteprailError
from steprail.domain.label_actions import Refused
from steprail.domain.labels import Label
from steprail.domain.work import Event, Progress, Sheet
from steprail.project.labelling.saver import Edit, Saver, commit
from steprail.project.project import Project

_CACHED_SHEETS = 24
_REVIEWED = "You have seen others' labels on this trace, so you can give no second opinion of it."


class UndoEntry(NamedTuple):
    """One entry of the undo history, with the place to go back to."""

    name: str
    trace: int
    step: int
    events: Sequence[Event]
    question: str = ""
    """The one that it answered in turn, which undoing asks again."""
    others: Sequence[tuple[int, Sequence[Event]]] = ()
    """What the same action does to other traces, by their numbers."""

    @property
    def traces(self) -> list[int]:
        return [self.trace, *(number for number, _ in self.others)]


def _judges(action: UndoEntry) -> bool:
    return any(isinstance(it.value, Label) for it in action.events)


class Labeller:
    """Applies the events that `label_actions` give. Without a saver, each is committed at once."""

    def __init__(self, project: Project, annotator: str, saver: Saver | None = None) -> None:
        if not annotator.strip():
            raise SteprailError("Labels need an annotator's name.")
        self.project, self.saver = project, saver
        self.annotator = project.people().name_of(annotator)
        self.refusal = ""
        """Why nothing may be recorded, if that is so."""
        self.reassigned: Collection[int] = ()
        """Traces that the lead dealt to someone else, which moving on passes over."""
        self.reviewed: set[int] = set()
        """Traces on which they were shown others' labels, in review or in adjudication."""
        self.finished: set[int] = set()
        """Traces that the file was seen to hold as finished, so that it need not be asked again."""
        self._sheets: dict[int, Sheet] = {}
        self._undo: list[UndoEntry] = []
        self._redo: list[UndoEntry] = []

    def sheet(self, number: int) -> Sheet:
        sheet = self._sheets.pop(number, None)
        if sheet is None:
            sheet = self._read(number)
        self._sheets[number] = sheet
        if len(self._sheets) > _CACHED_SHEETS:
            del self._sheets[next(iter(self._sheets))]
        return sheet

    def catch_up(self, number: int) -> None:
        """A note is saved whole, so one that is being edited must start from a newer copy's."""
        db, sheet = self.project.db, self.sheet(number)
        if db.arrivals or db.changed_outside():
            with suppress(SteprailError):  # An older copy has nothing to add.
                db.confirm()
                if self.project.number_of(sheet.trace.key) == number:
                    newer = self._read(number).work
                    sheet.work.notes, sheet.work.review = newer.notes, newer.review

    def _read(self, number: int) -> Sheet:
        # Taken before the read: an edit is then in one or both, and applying it twice is safe.
        pending = self.saver.pending if self.saver else []
        sheet = self.project.record(number, self.annotator).sheet(self.annotator)
        sheet.blind = self.project.settings.hides(sheet.trace)
        for edit in pending:
            if (edit.trace, edit.annotator) == (number, self.annotator):
                for event in edit.events:
                    sheet.work.apply(event)
        return sheet

    @property
    def last_action(self) -> UndoEntry | None:
        return self._undo[-1] if self._undo else None

    def loaded(self, number: int) -> Sheet | None:
        return self._sheets.get(number)

    def take_badge_rules(self, rules: BadgeRules) -> None:
        for sheet in self._sheets.values():
            sheet.badge_rules = rules
        self.finished.clear()

    def forget(self) -> None:
        """Read the sheets afresh, after an import or another change from outside."""
        self._sheets.clear()
        self.finished.clear()
        self.annotator = self.project.people().name_of(self.annotator)
        erased = self.project.left_out(withdrawn_too=False)
        for history in (self._undo, self._redo):
            history[:] = [action for action in history if erased.isdisjoint(action.traces)]

    def do(self, action: UndoEntry) -> Progress:
        refusal = self.why_not_judge(action.trace) if _judges(action) else self.refusal
        if refusal:
            raise Refused(refusal)
        inverse, progress = self._apply(action)
        self._undo.append(inverse)
        self._redo.clear()
        return progress

    def why_not_judge(self, number: int) -> str:
        """Empty if they may label this trace, and answer its questions."""
        swayed = number in self.reviewed and not self.sheet(number).work.labels
        return self.refusal or (_REVIEWED if swayed else "")

    def traces_of(self, undo: bool) -> list[int]:
        """Those that undoing, or else redoing, would change."""
        history = self._undo if undo else self._redo
        return history[-1].traces if history else []

    def undo(self) -> UndoEntry | None:
        return self._move(self._undo, self._redo)

    def redo(self) -> UndoEntry | None:
        return self._move(self._redo, self._undo)

    def _move(self, source: list[UndoEntry], target: list[UndoEntry]) -> UndoEntry | None:
        if not source:
            return None
        target.append(self._apply(source[-1])[0])
        return source.pop()

    def _apply(self, action: UndoEntry) -> tuple[UndoEntry, Progress]:
        """Returns the action that undoes it. Undoing appends events like any other action."""
        for number, _ in action.others:  # A read that fails must leave nothing half done.
            self.sheet(number)
        inverse, progress = self._edit(action.trace, action.events)
        others = [(number, self._edit(number, events)[0]) for number, events in action.others]
        return action._replace(events=inverse, others=others), progress

    def _edit(self, number: int, events: Sequence[Event]) -> tuple[list[Event], Progress]:
        sheet = self.sheet(number)
        self.finished.discard(number)
        inverse = [sheet.work.apply(event) for event in events]
        try:
            progress = sheet.progress(self.project.settings)
            edit = Edit(number, self.annotator, events, progress, sheet.trace.key)
            if self.saver:
                self.saver.submit(edit)
            else:
                commit(self.project, [edit])
        except BaseException:  # The screen must not show what will never be saved.
            for event in reversed(inverse):
                sheet.work.apply(event)
            raise
        return inverse[::-1], progress
