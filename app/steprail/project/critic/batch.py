"""The critic from the command line: it learns from the labels, and suggests for every trace."""

from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from steprail.domain.labels import JudgeSource
from steprail.domain.words import counted
from steprail.project.checking.check_project import check_new
from steprail.project.critic import badge_rules, critic_suggestions
from steprail.project.critic.labelled_traces import History
from steprail.project.critic.learner import Learner
from steprail.project.critic.standings import standings_on
from steprail.project.prelabel.model_choice import open_judge
from steprail.project.prelabel.prelabeller import Prelabeller, PrelabelReport, Request
from steprail.project.project import OnProgress, Project, quiet
from steprail.store.schema.bulk import in_pages


@dataclass
class CriticReport:
    words: str
    took_over: bool
    suggestions: int = 0
    withdrawn_traces: int = 0

    @property
    def lines(self) -> list[str]:
        lines = [self.words]
        if self.took_over:
            lines.append(f"It added or revised {counted(self.suggestions, 'suggestion')}.")
        if self.withdrawn_traces:
            lines.append(
                f"It withdrew what it had said of {counted(self.withdrawn_traces, 'trace')}."
            )
        return lines


def learn_from_labels(
    project: Project, source: JudgeSource | None = None, on_progress: OnProgress = quiet
) -> CriticReport:
    """Test the judges on all of the project's labels, and let the critic refine this source."""
    on_progress(1, "testing the judge on this project's labels")
    learner = Learner(project.whole())
    labelled = learner.labelled()
    trial = learner.refit(labelled, source)
    badge_rules.save(project, badge_rules.revised(project, standings_on(labelled)))
    report = CriticReport(trial.words, bool(trial.critic))
    if not trial.critic:
        report.withdrawn_traces = sum(map(len, critic_suggestions.withdraw(project)))
        return report
    total = project.trace_count()
    for page in in_pages(project.numbers(), 100):
        on_progress(page[0] / total, f"suggesting for trace {page[0]:,} of {total:,}")
        found = learner.suggest(page)
        critic_suggestions.save(project, found)
        report.suggestions += sum(map(len, found.values()))
    return report


def run(project: Project, request: Request) -> tuple[PrelabelReport, str]:
    """Have the model read at most `limit` more traces, labelled ones first; then fit the critic."""
    assert isinstance(request.model, Path)
    limit, on_progress, total = request.limit, request.on_progress, project.trace_count()
    order = dict.fromkeys(chain(History(project).update().labelled(), project.numbers()))
    with closing(open_judge(request.model, project.settings, context=request.context)) as judge:
        on_progress(0, f"loading {request.model.name}")
        judge.load()
        check_new(project, on_progress)
        reader = Prelabeller(project, judge)
        report = reader.report
        for done, number in enumerate(order):
            if limit is not None and report.traces >= limit:
                break
            fraction = max(done / total, report.traces / (limit or total))
            on_progress(fraction, f"trace {done + 1:,} of {total:,}")
            before = report.verdicts
            for sheet, indices in reader.unread(number):
                reader.judge(number, sheet, indices)
            report.traces += report.verdicts > before
    read = (
        f"The model read {counted(report.verdicts, 'step')} in {counted(report.traces, 'trace')}."
    )
    return report, "\n".join([read, *learn_from_labels(project, judge.source, on_progress).lines])
