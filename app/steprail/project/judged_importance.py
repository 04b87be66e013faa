"""Having the judge mark steps as important. Its marks are never suggestions for a label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from steprail.assist.importance_judge import ImportanceJudge as ImportanceJudge
from steprail.domain.rollouts import judged_importance
from steprail.domain.trace import Trace
from steprail.domain.words import counted
from steprail.project.project import OnProgress, Project, quiet
from steprail.store import traces


@dataclass
class MarkReport:
    traces: int = 0
    steps: int = 0
    too_long: int = 0

    @property
    def summary(self) -> str:
        steps, traces = counted(self.steps, "step"), counted(self.traces, "trace")
        return f"The judge rated the importance of {steps} in {traces}."

    @property
    def warnings(self) -> list[str]:
        words = f"Steps that do not fit in the model's context: {self.too_long:,}."
        return [words] if self.too_long else []


def mark(
    project: Project,
    judge: ImportanceJudge,
    numbers: Sequence[int],
    limit: int | None = None,
    on_progress: OnProgress = quiet,
    on_saved: Callable[[int, Trace], None] | None = None,
) -> MarkReport:
    """Saves after each trace, and passes over those that this judge has finished."""
    report = MarkReport()
    on_progress(0, "loading the model")
    judge.load()
    for place, number in enumerate(numbers):
        if limit is not None and report.traces >= limit:
            break
        progress = place / len(numbers), f"trace {place + 1:,} of {len(numbers):,}"
        on_progress(*progress)
        with project.db.read() as connection:
            trace = traces.load(connection, [number])[number]
        known = (judged_importance(trace, step.span) for step in trace.steps if step.graded)
        if all(it and it.version == judge.version for it in known):
            continue
        found = {}
        for span, judged in judge.marks(trace):
            on_progress(*progress)
            report.too_long += not judged
            if judged and judged != judged_importance(trace, span):
                found[span] = {"judged_importance": judged._asdict()}
        with project.db.write() as connection:
            traces.set_extras(connection, number, {}, found)
            trace = traces.load(connection, [number])[number]
        report.traces += bool(found)
        report.steps += len(found)
        if on_saved:
            on_saved(number, trace)
    return report
