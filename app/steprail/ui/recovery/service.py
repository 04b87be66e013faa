"""Snapshots while the expert works, and putting back the labels that the file lacks."""

from collections.abc import Callable
from functools import partial

from steprail.domain.errors import SteprailError
from steprail.domain.words import counted
from steprail.project.recovery import putting_back
from steprail.project.recovery.putting_back import PutBack, Waiting
from steprail.project.recovery.upkeep import Upkeep
from steprail.ui.labelling.screen import Screen
from steprail.ui.labelling.service import Service
from steprail.ui.widgets.offer import dismiss_offer

_STILL_WAITING = "Labels that this file lacks still wait on this computer."


class RecoveryService(Service):
    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self._upkeep: Upkeep | None = None
        self._said = ""
        self._offered: set[str] = set()
        for signal in (self.state.moving, self.state.recorded):
            signal.connect(lambda: self._upkeep and self._upkeep.give_way())
        # Now, before any key: the older actions must come first, and be on screen.
        self._put_back(partial(putting_back.on_opening, self.state.project))

    def start(self) -> None:
        if not self._upkeep:
            troubled = self.trouble_notice(
                "snapshots", "No snapshot could be taken, but labels are saved."
            )
            self._upkeep = Upkeep(self.runner, self.state.project, self._take, troubled)

    def stop(self) -> None:
        if self._upkeep:
            self._upkeep.stop()
            self._upkeep = None

    def undo(self) -> None:
        dismiss_offer(self.screen, self._said)
        with self.screen.changing_project():
            putting_back.undo(self.state.project)
        self.state.said.emit("The labels that were put back are taken out again.")

    def _put_back(self, act: Callable[[], PutBack], asked: bool = False) -> None:
        try:
            done = act()
        except SteprailError as error:
            self.screen.notify("unsaved", f"{_STILL_WAITING} {error}")
            return
        if asked:
            self.state.said.emit(f"Added {counted(sum(done), 'change')}.")
        elif done.changes:
            words = putting_back.in_words(self.state.project, done)
            self._said = words
            self.screen.offer(words, {"Keep them": lambda: None, "Undo": self.undo})
        elif done.actions:
            self.state.said.emit(
                f"Saved {counted(done.actions, 'action')} left by the last window."
            )

    def _add(self, waiting: Waiting) -> None:
        with self.screen.changing_project():
            self._put_back(partial(putting_back.put_back, self.state.project, waiting), asked=True)

    def _take(self, here: Waiting, elsewhere: Waiting | None) -> None:
        """What a look at the whole logbook has found."""
        if here.homeless or self.state.saver.others_among(here.unsaved):
            lack = "This file lacks their traces; Project > Restore a snapshot has them."
            self.screen.notify("unsaved", f"{_STILL_WAITING} {lack}")
        here.unsaved = []
        if here.saved and self._is_new(here):
            words = f"This file lacks {_changes(here)} that this computer saved in it."
            self.screen.offer(words, {"Put them back": partial(self._add, here)})
        if elsewhere and self._is_new(elsewhere):
            where = f", at {elsewhere.path}" if elsewhere.path else ""
            decline = partial(putting_back.decline, self.state.project, elsewhere)
            self.screen.offer(
                f"This file lacks {_changes(elsewhere)} made in an earlier file{where}.",
                {"Add them here": partial(self._add, elsewhere), "Leave them out": decline},
            )

    def _is_new(self, waiting: Waiting) -> bool:
        new = waiting.token not in self._offered
        self._offered.add(waiting.token)
        return new


def _changes(waiting: Waiting) -> str:
    return f"{counted(waiting.count, 'change')} (labels and notes)"
