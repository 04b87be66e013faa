"""One reviewer going through a queue."""

from collections.abc import Sequence
from contextlib import suppress

from steprail.domain.audit import actions
from steprail.domain.audit.findings import Finding
from steprail.domain.audit.sample import Item
from steprail.domain.labels import Reward
from steprail.domain.work import Event, Work
from steprail.project.labelling.saver import Saver
from steprail.project.project import Project
from steprail.project.team.adjudication import Adjudicator, Case, Opinion
from steprail.store.file.connecting import Busy


class Auditor(Adjudicator):
    """A finding and the ruling that goes with it are one action, and one undo."""

    def __init__(
        self, project: Project, reviewer: str, items: Sequence[Item], saver: Saver | None = None
    ) -> None:
        super().__init__(project, reviewer, [(it.number, it.span) for it in items], saver)
        self.items = items
        self._comments: dict[int, str] = {}
        """Those that were typed before the key that decides."""

    def case(self, at: int) -> Case:
        """With that one person's label, so that nobody else's sways the reviewer."""
        item, sheet = self.items[at], self._labeller.sheet(self.items[at].number)
        return Case(
            trace=sheet.trace,
            steps=item.cut or sheet.trace.steps,
            position=self._position(at),
            opinions=[Opinion(item.person, item.label, item.note, True, item.span)],
            ruling=sheet.work.labels.get(item.span),
            comment=self._comment(at),
            standing=item.label.reward,
        )

    def finding(self, at: int) -> Finding | None:
        return actions.finding_of(self._own(at), self.items[at])

    def rule(self, at: int, reward: Reward | None, seconds: float | None = None) -> None:
        """Their own reward accepts the label, another corrects it, and None takes that back."""
        own, item, settings = self._own(at), self.items[at], self._project.settings
        if reward is None:
            self._file(at, actions.take_back(own, item, settings))
        else:
            step, comment = self._position(at), self._comment(at)
            self._file(at, actions.judge(own, item, step, reward, comment, settings))

    def send_back(self, at: int) -> None:
        own, item, settings = self._own(at), self.items[at], self._project.settings
        self._file(
            at, actions.send_back(own, item, self._position(at), self._comment(at), settings)
        )

    def explain(self, at: int, comment: str) -> None:
        self._comments[at] = comment
        own, settings = self._own(at), self._project.settings
        self._file(at, actions.explain(own, self.items[at], comment, settings))

    def _comment(self, at: int) -> str:
        found = self.finding(at)
        return found.comment if found else self._comments.get(at, "")

    def _position(self, at: int) -> int:
        item = self.items[at]
        steps = item.cut or self._labeller.sheet(item.number).trace.steps
        return [step.span for step in steps].index(item.span)

    def _own(self, at: int) -> Work:
        return self._labeller.sheet(self.items[at].number).work

    def _file(self, at: int, events: Sequence[Event]) -> None:
        if at + 1 < len(self.items):
            with suppress(Busy), self._project.db.without_waiting():
                self._own(at + 1)  # Read now, since later it would meet this commit.
        if events:
            self._record("review", at, events)
