"""Keeping the critic and the judges' standings up with the labels, in the background."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from steprail.domain.badges import BadgeRules, JudgeId
from steprail.domain.judges import CRITIC, MODEL_FREE
from steprail.domain.labels import Suggestion
from steprail.project.critic import badge_rules, critic_suggestions
from steprail.project.critic.critic_suggestions import Criticism
from steprail.project.project import Project
from steprail.quality.judges.standing import FEWEST_TRACES, UNPROVEN, Standing
from steprail.store.queries import events, states
from steprail.store.schema.bulk import in_pages
from steprail.system.helper_process import HelperProcess
from steprail.system.jobs import Job, Runner

REST_SECONDS = 3.0
"""Between reviews at least; and three times what the last one took."""
_POLL_SECONDS, _BREATH_SECONDS, _SWEEP_SECONDS = 0.5, 0.1, 20
_TRACES_A_PAGE = 25


class CriticStatus(NamedTuple):
    words: str = ""
    """The critic's state."""
    took_over: bool = False
    version: str = ""
    standings: Mapping[JudgeId, Standing] = {}
    unread: Sequence[int] = ()
    """Labelled traces that the critic cannot learn from until the model has read them."""

    def caveat(self, suggestion: Suggestion) -> str:
        if suggestion.judge in MODEL_FREE:
            return ""
        own = (suggestion.judge, suggestion.prompt_version) == (CRITIC, self.version)
        if own and self.took_over:
            return ""
        standing = UNPROVEN if own else self.standings.get(JudgeId.of(suggestion), UNPROVEN)
        return f"{standing.verdict}."


class CriticJob(Job):
    """Has a helper process refit the critic, and saves what the critic says.

    Each refit revises the traces near the expert. The others keep what an earlier fit said of
    them, which knew no more of their labels than this one does.
    """

    def __init__(
        self,
        runner: Runner,
        project: Project,
        on_review: Callable[[CriticStatus], None],
        on_suggested: Callable[[Criticism], None],
        on_withdrawn: Callable[[Sequence[int]], None],
        on_badge_rules: Callable[[BadgeRules], None],
        on_trouble: Callable[[str], None],
    ) -> None:
        super().__init__(runner, on_trouble)
        self._project, self._on_review = project, on_review
        self._on_suggested, self._on_withdrawn = on_suggested, on_withdrawn
        self._near: Sequence[int] = ()
        self._review: CriticStatus | None = None
        self._reviewed, self._review_at = states.LastNumbers(), 0.0
        self._suggested_for: object = None
        self._sweep: Iterator[Sequence[int]] = iter(())
        self._swept, self._sweep_at = -1, 0.0
        self._badges = badge_rules.Keeper(project, partial(self.rest, _BREATH_SECONDS / 100))
        self._on_badge_rules = on_badge_rules
        self.start()

    def follow(self, near: Sequence[int]) -> None:
        """The trace on screen, and then those that come next."""
        self._near = near
        if self._review and self._review.took_over:
            self.wake()

    def open_helper(self) -> HelperProcess:
        factory = "steprail.project.critic.helper:CriticHelper"
        return HelperProcess("critic's process", factory, self._project.path, background=True)

    def step(self) -> float:
        return _BREATH_SECONDS if self._work() else _POLL_SECONDS

    def troubled(self, words: str) -> None:
        if words:  # The fit may have gone with its process, so a review comes first.
            self._review, self._reviewed, self._review_at = None, states.LastNumbers(), 0
            self._sweep, self._swept = iter(()), -1
        super().troubled(words)

    def _work(self) -> bool:
        """True if there is more to do."""
        with self._project.db.read() as connection:
            marks = states.marks(connection)
        if rules := self._badges.after_scores(marks.suggestion):
            self.tell(self._on_badge_rules, rules)
        if time.monotonic() >= self._review_at and marks != self._reviewed:
            if self._wants_review(marks):
                self._hold_review()
            else:
                self._review_at = time.monotonic() + REST_SECONDS
            self._reviewed = marks
        if not (self._review and self._review.took_over):
            return False
        near = self._near
        if near and self._suggested_for != (near, marks.suggestion):
            self._suggested_for = near, marks.suggestion
            self._suggest(near)
        if page := next(self._sweep, None):
            self._suggest(page)
        elif self._swept != marks.suggestion and time.monotonic() >= self._sweep_at:
            self._swept, self._sweep_at = marks.suggestion, time.monotonic() + _SWEEP_SECONDS
            self._sweep = self._uncriticised()
        else:
            return False
        return True

    def _wants_review(self, marks: states.LastNumbers) -> bool:
        with self._project.db.read() as connection:
            if not self._review:  # With less, every judge is unproven: no process need start.
                started = events.has_touched(connection, FEWEST_TRACES)
                return started and states.any_suggested(connection, MODEL_FREE)
            labelled = marks.event != self._reviewed.event
            return labelled or states.judged_after_labelling(connection, self._reviewed)

    def _hold_review(self) -> None:
        started, before = time.monotonic(), self._review
        review: CriticStatus = self.call("review")
        now = time.monotonic()
        self._review, self._suggested_for = review, None
        self._review_at = now + max(REST_SECONDS, 3 * (now - started) if before else 0)
        if rules := self._badges.after_review(review.standings):
            self.tell(self._on_badge_rules, rules)
        self.tell(self._on_review, review)
        if not review.took_over and (not before or before.took_over):
            self._sweep, self._swept, self._sweep_at = iter(()), -1, 0
            for numbers in critic_suggestions.withdraw(self._project):
                self.tell(self._on_withdrawn, numbers)
                self.rest(_BREATH_SECONDS / 10)

    def _suggest(self, numbers: Sequence[int]) -> None:
        if found := self.call("suggest", numbers, self._near[0] if self._near else 0):
            critic_suggestions.save(self._project, found)
            self.tell(self._on_suggested, found)

    def _uncriticised(self) -> Iterator[Sequence[int]]:
        for ends in self._project.ranges():
            yield from in_pages(self.call("uncriticised", *ends), _TRACES_A_PAGE)
