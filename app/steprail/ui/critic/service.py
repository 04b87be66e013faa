"""Refitting the critic, and saying how far each judge is proven here."""

from collections.abc import Iterator, Sequence

from steprail.domain.judges import CRITIC, QUICK
from steprail.domain.queue_order import row_after
from steprail.project.critic.background import Review, Watch
from steprail.project.critic.critic_suggestions import Criticism
from steprail.ui.labelling.screen import Screen
from steprail.ui.labelling.service import Service

_NEAR = 20


class TrustService(Service):
    def __init__(self, work: Screen) -> None:
        super().__init__(work)
        self.review = Review()
        self._watch: Watch | None = None
        work.details.caveat = lambda suggestion: self.review.caveat(suggestion)
        work.details.sections.append(self._section)
        self.desk.trace_opened.connect(self._follow)
        self.desk.queue_changed.connect(self._follow)
        work.model.changed.connect(self._teach)

    def start(self) -> None:
        if not self._watch:
            self._watch = Watch(
                self.runner,
                self.desk.project,
                on_review=self._reviewed,
                on_suggested=self._suggested,
                on_withdrawn=self._withdrawn,
                on_trouble=self.trouble_notice("critic", "The critic will try again."),
            )
            self._follow()

    def stop(self) -> None:
        if self._watch:
            self._watch.stop()
            self._watch = None

    def _follow(self) -> None:
        if self._watch and self.desk.number:
            at = row_after(self.desk.queue, self.desk.number)
            self._watch.follow((self.desk.number, *self.desk.queue[at : at + _NEAR]))

    def _teach(self) -> None:
        self.work.model.teach(self.review.unread)

    def _section(self) -> Iterator[tuple[str, str]]:
        shown = self.desk.suggestion(self.desk.index)
        if self.review.words and shown and shown.judge in (QUICK, CRITIC):
            yield "The critic", self.review.words

    def _reviewed(self, review: Review) -> None:
        before, self.review = self.review, review
        if review.took_over and not before.took_over:
            self.desk.said.emit("The critic has earned its place, and now makes the suggestions.")
        elif before.took_over and not review.took_over:
            self.desk.said.emit("The critic no longer earns its place, and has withdrawn.")
        self._teach()
        if review != before:
            self.work.details.refresh()

    def _suggested(self, criticism: Criticism) -> None:
        desk = self.desk
        for number, found in criticism.items():
            if number == desk.number:
                # The expert may have read ahead: on screen, the critic never changes its mind.
                held = desk.sheet.suggestions
                found = [
                    (span, new)
                    for span, new in found
                    if all(old.source != new.source for old in held.get(span, ()))
                ]
            desk.take_suggestions(number, list(found))

    def _withdrawn(self, numbers: Sequence[int]) -> None:
        own = CRITIC, self.review.version
        for number in numbers:
            self.desk.take_suggestions(number, [], lambda it: (it.judge, it.prompt_version) == own)
