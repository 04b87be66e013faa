"""Pre-labelling: what is left to judge in a trace, and a batch over the whole project."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from steprail.assist.judge import DEFAULT_CONTEXT, Judge
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward, Suggestion
from steprail.domain.trace import Span
from steprail.domain.work import Sheet
from steprail.project.models import chosen_model
from steprail.project.project import OnProgress, Project, quiet, update_progress
from steprail.store import dossiers, states, suggestions

Found = list[tuple[Span, Suggestion]]
_SAVE_SECONDS = 0.5


@dataclass
class PrelabelReport:
    traces: int = 0
    verdicts: int = 0
    reasons: int = 0
    too_long: int = 0


class Prelabeller:
    """Saves at the end of each trace, and twice a second within one, so any stop can resume."""

    def __init__(
        self, project: Project, judge: Judge, on_saved: Callable[[int, Found], None] | None = None
    ) -> None:
        self.report = PrelabelReport()
        self._project, self._judge, self._on_saved = project, judge, on_saved

    def own(self, sheet: Sheet, index: int) -> Suggestion | None:
        found = sheet.suggestions.get(sheet.steps[index].span, ())
        return next((s for s in found if s.source == self._judge.source), None)

    def unjudged(self, sheet: Sheet) -> list[int]:
        return [index for index in sheet.graded() if not self.own(sheet, index)]

    def unexplained(self, sheet: Sheet) -> list[int]:
        """Flagged steps first."""
        own = {index: self.own(sheet, index) for index in sheet.graded()}
        wanting = {i: s.reward for i, s in own.items() if s and s.reasoning is None}
        return sorted(wanting, key=lambda index: wanting[index] is not Reward.INCORRECT)

    def judge(self, number: int, sheet: Sheet, indices: Iterable[int]) -> None:
        self._each(number, sheet, indices, self._verdict)

    def explain(self, number: int, sheet: Sheet, indices: Iterable[int]) -> None:
        self._each(number, sheet, indices, self._reasoned)

    def _verdict(self, sheet: Sheet, index: int) -> Suggestion | None:
        suggestion = self._judge.verdict(sheet.trace, sheet.steps, index)
        self.report.verdicts += suggestion is not None
        self.report.too_long += suggestion is None
        return suggestion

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

    def _save(self, number: int, sheet: Sheet, found: Found) -> None:
        if not found:
            return
        settings = self._project.settings
        source, vectors = self._judge.take_states()
        with self._project.db.write() as connection:
            states.save(connection, source, number, vectors)
            suggestions.save(connection, ((number, *item) for item in found))
            if not settings.require_verification:
                update_progress(connection, dossiers.load(connection, [number]), settings)
        sheet.add_suggestions(found)
        if self._on_saved:
            self._on_saved(number, found)


def prelabel(
    project: Project,
    model: Path | None = None,
    limit: int | None = None,
    reasons: bool = True,
    context: int = DEFAULT_CONTEXT,
    on_progress: OnProgress = quiet,
) -> PrelabelReport:
    """Judge, on all cores, the traces that this model has not finished: at most `limit` of them."""
    model = model or chosen_model(project)
    if not model:
        raise SteprailError("Name a model with --model FILE.gguf, or `steprail model get starter`.")
    judge = Judge(model, project.settings, background=False, context=context)
    try:
        on_progress(0, f"loading {model.name}")
        judge.load()
        prelabeller = Prelabeller(project, judge)
        report, total = prelabeller.report, project.trace_count()

        def reporting(indices: Sequence[int], number: int) -> Iterable[int]:
            for index in indices:
                done = max((number - 1) / total, report.traces / (limit or total))
                on_progress(done, f"trace {number:,} of {total:,}, step {index + 1}")
                yield index

        for number, dossier in enumerate(project.dossiers(), 1):
            if limit is not None and report.traces >= limit:
                break
            before = report.verdicts + report.reasons
            sheet = dossier.sheet("")
            prelabeller.judge(number, sheet, reporting(prelabeller.unjudged(sheet), number))
            if reasons:
                prelabeller.explain(
                    number, sheet, reporting(prelabeller.unexplained(sheet), number)
                )
            report.traces += report.verdicts + report.reasons > before
        return report
    finally:
        judge.worker.close()
