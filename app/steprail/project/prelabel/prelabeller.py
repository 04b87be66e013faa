"""What is left to judge in a trace, and saving what a judge says."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from steprail.assist.judges.deliberate import DeliberateJudge
from steprail.assist.judges.evidence import can_judge, passed_over
from steprail.assist.judges.quick_local import BaseJudge
from steprail.assist.judges.replies import NoVerdict
from steprail.domain.errors import SteprailError
from steprail.domain.judges import PROVERS, QUICK
from steprail.domain.labels import JudgeSource, Reward, Suggestion
from steprail.domain.trace import Span, Trace
from steprail.domain.words import counted
from steprail.domain.work import Sheet, Work
from steprail.project.prelabel import model_choice
from steprail.project.project import OnProgress, Project
from steprail.quality.judges.truth import cuts_of
from steprail.store.queries import progress, records, states, suggestions

Found = list[tuple[Span, Suggestion]]
_SAVE_SECONDS = 0.5
_HOPELESS = 10
"""A judge that has failed on this many steps, and succeeded on none, is stopped."""


@dataclass
class PrelabelReport:
    traces: int = 0
    verdicts: int = 0
    reasons: int = 0
    deliberated: int = 0
    too_long: int = 0
    with_images: int = 0
    """Traces that were passed over."""
    failed: int = 0
    last_failure: str = ""
    said: Counter[Reward | None] = field(default_factory=Counter)
    """Of the new verdicts that are calibrated."""
    findings: list[str] = field(default_factory=list)
    """What the checker and the project's labels showed."""

    @property
    def attempts(self) -> int:
        return self.verdicts + self.reasons + self.deliberated + self.failed

    @property
    def warnings(self) -> list[str]:
        found = passed_over(self.with_images)
        if self.too_long:
            found.append(f"Too long for the model's context: {counted(self.too_long, 'step')}.")
        if self.failed:
            found.append(
                f"No verdict could be read for {counted(self.failed, 'step')}; another run tries "
                f"again. {self.last_failure}"
            )
        return found


class Request(NamedTuple):
    """What `steprail prelabel` asks of a judge's runner, which gives a report and its summary."""

    judge: str
    model: model_choice.Model
    limit: int | None
    reasons: bool
    context: int
    cascade: bool
    profile: str | None
    on_progress: OnProgress
    tell: Callable[[str], object] = str
    """Is told how long it will take."""


class Prelabeller:
    """Saves at the end of each trace, and twice a second within one, so any stop can resume."""

    def __init__(
        self,
        project: Project,
        judge: BaseJudge,
        on_saved: Callable[[int, Found], None] | None = None,
    ) -> None:
        self.report = PrelabelReport()
        self._project, self._judge, self._on_saved = project, judge, on_saved
        self._failures = Counter[JudgeSource]()
        self._working: set[JudgeSource] = set()

    def own(self, sheet: Sheet, index: int) -> Suggestion | None:
        return from_source(sheet, index, self._judge.source)

    def passes_over(self, trace: Trace) -> bool:
        """Whether the model cannot see all of the trace. The report counts each such answer."""
        self.report.with_images += not can_judge(trace)
        return not can_judge(trace)

    def unjudged(self, sheet: Sheet) -> list[int]:
        return self._lacking(sheet, self._judge.source)

    def unread(self, number: int) -> Iterator[tuple[Sheet, list[int]]]:
        """For each way that a trace is cut, the steps that lack this judge's verdict or state."""
        record = self._project.record(number)
        if self.passes_over(record.trace):
            return
        source = states.source_of(self._judge.source)
        read = set(self._project.query(states.load, source, [number])[number])
        for cut in cuts_of(record):
            sheet = Sheet(record.trace, Work(cut=cut), record.suggestions)
            new = [i for i in sheet.graded() if cut[i].span not in read or not self.own(sheet, i)]
            yield sheet, new
            read |= {step.span for step in cut}

    def undeliberated(self, slow: DeliberateJudge, sheet: Sheet, only_doubtful: bool) -> list[int]:
        lacking = self._lacking(sheet, slow.source)
        return [index for index in lacking if not only_doubtful or self._doubtful(sheet, index)]

    def unexplained(self, sheet: Sheet) -> list[int]:
        """Flagged steps first."""
        if not self._judge.writes:
            return []
        own = {index: self.own(sheet, index) for index in _judgeable(sheet)}
        wanting = {i: s.reward for i, s in own.items() if s and s.reasoning is None}
        return sorted(wanting, key=lambda index: wanting[index] is not Reward.INCORRECT)

    def judge(self, number: int, sheet: Sheet, indices: Iterable[int]) -> None:
        self._each(number, sheet, indices, self._verdict)

    def explain(self, number: int, sheet: Sheet, indices: Iterable[int]) -> None:
        self._each(number, sheet, indices, self._reasoned)

    def deliberate(
        self,
        slow: DeliberateJudge,
        number: int,
        sheet: Sheet,
        indices: Iterable[int],
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        def ask(sheet: Sheet, index: int) -> Suggestion | None:
            found = self._try(
                slow.source, lambda: slow.verdict(sheet.trace, sheet.steps, index, meanwhile)
            )
            self.report.deliberated += found is not None
            return found

        self._each(number, sheet, indices, ask)

    def _lacking(self, sheet: Sheet, source: JudgeSource) -> list[int]:
        graded = _judgeable(sheet)
        lacking = [index for index in graded if not from_source(sheet, index, source)]
        if len(lacking) < len(graded):
            self._working.add(source)
        return lacking

    def _doubtful(self, sheet: Sheet, index: int) -> bool:
        """Where there is a proof, no other verdict would be shown."""
        quick = self.own(sheet, index) or quick_verdict(sheet, index)
        found = sheet.suggestions.get(sheet.steps[index].span, ())
        if not quick or any(it.judge in PROVERS for it in found):
            return False
        sure = quick.confidence or 0
        if not quick.calibrated and quick.p_model is not None:
            sure = max(quick.p_model, 1 - quick.p_model)
        return sure < self._project.settings.doubt_below / 100

    def _verdict(self, sheet: Sheet, index: int) -> Suggestion | None:
        judge = self._judge
        found = self._try(judge.source, lambda: judge.verdict(sheet.trace, sheet.steps, index))
        self.report.verdicts += found is not None
        if found and found.calibrated:
            self.report.said[found.reward] += 1
        return found

    def _try(self, source: JudgeSource, ask: Callable[[], Suggestion | None]) -> Suggestion | None:
        try:
            found = ask()
        except NoVerdict as failure:
            self.report.failed += 1
            self.report.last_failure = str(failure)
            self._failures[source] += 1
            if self._failures[source] >= _HOPELESS and source not in self._working:
                raise SteprailError(
                    f"The {source[0]} judge failed on its first {_HOPELESS} steps. {failure}"
                ) from failure
            return None
        if found:
            self._working.add(source)
        self.report.too_long += found is None
        return found

    def _reasoned(self, sheet: Sheet, index: int) -> Suggestion | None:
        verdict = self.own(sheet, index)
        assert verdict
        reasoning = self._judge.reason(sheet.trace, sheet.steps, index, verdict.reward)
        self.report.reasons += 1
        return replace(verdict, reasoning=reasoning)

    def _each(
        self,
        number: int,
        sheet: Sheet,
        indices: Iterable[int],
        ask: Callable[[Sheet, int], Suggestion | None],
    ) -> None:
        found: Found = []
        saved_at = time.monotonic()
        try:
            for index in indices:
                if suggestion := ask(sheet, index):
                    found.append((sheet.steps[index].span, suggestion))
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save(number, sheet, found)
                    found, saved_at = [], time.monotonic()
        finally:
            self._save(number, sheet, found)

    def _is_labelled(self, number: int) -> bool:
        return any(work.labels for work in self._project.record(number).works.values())

    def _save(self, number: int, sheet: Sheet, found: Found) -> None:
        if not found:
            return
        settings = self._project.settings
        if self._judge.may_know_labels and self._is_labelled(number):
            found = [(span, replace(it, saw=(*it.saw, "labels"))) for span, it in found]
        source, vectors = states.source_of(self._judge.source), self._judge.take_states()
        with self._project.db.write() as connection:
            states.save(connection, source, number, vectors)
            suggestions.save(connection, ((number, *item) for item in found))
            if not settings.require_verification:
                progress.update(connection, records.load(connection, [number]), settings)
        sheet.add_suggestions(found)
        if self._on_saved:
            self._on_saved(number, found)


def from_source(sheet: Sheet, index: int, source: JudgeSource) -> Suggestion | None:
    found = sheet.suggestions.get(sheet.steps[index].span, ())
    return next((it for it in found if it.source == source), None)


def _judgeable(sheet: Sheet) -> Sequence[int]:
    return sheet.graded() if can_judge(sheet.trace) else ()


def quick_verdict(sheet: Sheet, index: int) -> Suggestion | None:
    found = sheet.suggestions.get(sheet.steps[index].span, ())
    return next((it for it in reversed(found) if it.judge == QUICK), None)
