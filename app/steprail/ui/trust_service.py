"""Refitting the critic, and saying how far each judge is proven here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal

from steprail.domain.order import row_after
from steprail.project.criticism import Criticism
from steprail.project.watch import Review, Watch
from steprail.ui.service import Service

if TYPE_CHECKING:
    from steprail.ui.workspace import Workspace

_NEAR = 20


class TrustService(Service):
    _heard = Signal(object, object, object)

    def __init__(self, work: Workspace) -> None:
        super().__init__(work)
        self.review = Review()
        self._watch: Watch | None = None
        self._token = object()
        self._heard.connect(self._take)
        work.details.caveat = lambda suggestion: self.review.caveat(suggestion)
        work.details.sections.append(self._section)
        self.desk.trace_opened.connect(self._follow)
        self.desk.queue_changed.connect(self._follow)
        work.model.changed.connect(self._teach)

    def start(self) -> None:
        if not self._watch:
            takers = self._reviewed, self._suggested, self._withdrawn
            relays = (partial(self._heard.emit, self._token, taker) for taker in takers)
            self._watch = Watch(self.desk.project, *relays)
            self._follow()

    def stop(self) -> None:
        self._token = object()  # Whatever the old watch still reports is out of date.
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
        if self.review.words and shown and shown.judge in ("quick", "critic"):
            yield "The critic", self.review.words

    def _take(self, token: object, taker: Any, value: Any) -> None:
        if token is self._token:
            taker(value)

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
                # `take_suggestions` would replace a badge in focus that was withdrawn meanwhile.
                desk.sheet.add_suggestions(found)
                desk.changed.emit()
            else:
                desk.labeller.add_suggestions(number, found)

    def _withdrawn(self, numbers: Sequence[int]) -> None:
        own = "critic", self.review.version
        for sheet in filter(None, map(self.desk.labeller.loaded, numbers)):
            for found in sheet.suggestions.values():
                found[:] = [it for it in found if (it.judge, it.prompt_version) != own]
        if self.desk.number in numbers:
            self.desk.changed.emit()
