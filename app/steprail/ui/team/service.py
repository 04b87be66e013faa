"""What a pack tells its annotator, such as work that was sent back."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from steprail.domain.audit.findings import step_named_in
from steprail.domain.errors import SteprailError
from steprail.domain.label_actions import Refused
from steprail.domain.people import holds_rulings
from steprail.domain.words import counted
from steprail.project.audit import seen
from steprail.project.team import packs
from steprail.project.team.packs import Deal, State
from steprail.ui.labelling.screen import Screen
from steprail.ui.labelling.service import Service
from steprail.ui.widgets.plain_text import clipped

_LONGEST_IN_BANNER = 300
_WITHDRAWN = "This trace is withdrawn. Team > Withdraw, erase or put back returns it to the job."


class PackService(Service):
    handed_in = Signal()
    joining = Signal(Path)
    """The person wants this file merged into that pack of theirs, and to go on there."""

    def __init__(self, screen: Screen) -> None:
        super().__init__(screen)
        self.owner = packs.owner(self.state.project)
        self._remarks: dict[int, Deal] = {}
        self._answered: list[Deal] = []
        self._looked_elsewhere = False
        screen.details.sections.append(self._section)
        self.state.trace_opened.connect(self._show)
        self.state.recorded.connect(self._answer)
        if self.owner and holds_rulings(self.owner):
            self._say_it_is_for_review()
        elif self.owner:
            self.state.all_done = "Nothing is left to label. Now choose Team > Hand in."

    def _say_it_is_for_review(self) -> None:
        """A label given here, after seeing someone else's, must not pass as a second opinion."""
        sample, suspects = map(self.screen.key_of, ("team.review_sample", "team.review_suspects"))
        self.state.labeller.refusal = f"A review pack takes no labels. {sample} starts the review."
        self.screen.notify(
            "review",
            f"This is a review pack. {sample} opens the random sample, and {suspects} the labels "
            "most likely to be wrong.",
        )

    def start(self) -> None:
        project, background = self.state.project, self.screen.background
        if self.owner:  # A top-up may have renamed them.
            self.owner = packs.owner(project)
        if self.owner == self.state.labeller.annotator:
            background.run("remarks", partial(packs.remarks, project, self.owner), self._take)
            if not self._looked_elsewhere:
                self._looked_elsewhere = True
                find = partial(packs.other_in_use, project)
                background.run("pack in use", find, self._offer_to_join)
        elif self.owner:
            name = self.state.labeller.annotator
            self.screen.notify("pack", f"This is {self.owner}'s pack. You are labelling as {name}.")
        labeller = self.state.labeller
        read = partial(seen.others_labels, project, labeller.annotator)
        background.run("reviewed", read, labeller.reviewed.update)

    def stop(self) -> None:
        with suppress(SteprailError):  # At worst, a trace is shown as sent back once more.
            self.save()

    def save(self) -> None:
        if self._answered:
            packs.answer(self.state.project, self._answered)
            self._answered = []

    def next_sent_back(self) -> None:
        """A trace on screen that was sent back is thereby answered: it stays as it is."""
        answered = self._answer()
        if waiting := self._waiting():
            number = next((it for it in waiting if it > self.state.number), waiting[0])
            self.state.visit(number, step_named_in(self._remarks[number].comment) or 0)
        elif answered:
            self._show()
            self.state.said.emit("That was the last trace that was sent back.")
        else:
            raise Refused("No trace was sent back to you.")

    def _waiting(self) -> list[int]:
        return sorted(n for n, it in self._remarks.items() if it.state == State.SENT_BACK)

    def _take(self, remarks: dict[int, Deal]) -> None:
        self._remarks = remarks
        reassigned = {n for n, it in remarks.items() if it.state == State.REASSIGNED}
        self.state.labeller.reassigned = reassigned
        self._show()
        self.screen.details.refresh()

    def _answer(self) -> bool:
        """The banner stays until the next trace, so that the steps do not jump."""
        deal = self._remarks.get(self.state.number)
        if not deal or deal.state != State.SENT_BACK:
            return False
        self._remarks[self.state.number] = deal._replace(state=State.ANSWERED)
        self._answered = [*self._answered, deal]
        save = partial(packs.answer, self.state.project, self._answered)
        self.screen.background.run("answered", save)
        return True

    def _show(self) -> None:
        deal, waiting = self._remarks.get(self.state.number), self._waiting()
        key, words = self.screen.key_of("team.sent_back"), ""
        if deal and deal.state == State.REASSIGNED:
            words = "This trace was reassigned, so you need not finish it. Your labels are kept."
        elif deal and deal.state == State.SENT_BACK:
            comment = clipped(" ".join(deal.comment.split()), _LONGEST_IN_BANNER)
            words = f"Sent back: “{comment}” When you have looked again, {key} goes on."
        elif waiting:
            words = f"Your lead has sent back {counted(len(waiting), 'trace')}. {key} goes there."
        if self.owner == self.state.labeller.annotator:
            self.screen.notify("pack", words)
        withdrawn = self.state.sheet.trace.withdrawn
        self.screen.notify("withdrawn", _WITHDRAWN if withdrawn else "")

    def _section(self) -> Iterator[tuple[str, str]]:
        if (deal := self._remarks.get(self.state.number)) and deal.state and deal.comment:
            yield "Sent back with the comment", deal.comment

    def _offer_to_join(self, other: Path | None) -> None:
        if other:
            stay = partial(packs.note_in_use, self.state.project)
            self.screen.offer(
                f"On this computer you have been working in another pack of this job: {other}",
                {
                    "Add this file to that pack": partial(self.joining.emit, other),
                    "Go on in this file": partial(self.screen.background.run, "pack in use", stay),
                },
            )
