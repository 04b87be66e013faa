"""Pre-labelling a whole project: the checker, then a model, then what the labels say of it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from steprail.assist.judges.deliberate import DeliberateJudge
from steprail.assist.judges.quick_local import DEFAULT_CONTEXT
from steprail.assist.models.header import read_header
from steprail.assist.models.reward_model import is_reward_model, only_scores
from steprail.domain.errors import SteprailError
from steprail.domain.judges import DELIBERATE, PRM
from steprail.domain.labels import Reward
from steprail.domain.words import counted
from steprail.project.checking.check_project import check_new, move_mark
from steprail.project.critic.batch import learn_from_labels
from steprail.project.prelabel import model_choice
from steprail.project.prelabel.forecast import Forecast, Task
from steprail.project.prelabel.prelabeller import (
    Prelabeller,
    PrelabelReport,
    Request,
    quick_verdict,
)
from steprail.project.project import OnProgress, Project, quiet


def prelabel(
    project: Project,
    model: model_choice.Model | None = None,
    limit: int | None = None,
    reasons: bool = True,
    context: int = DEFAULT_CONTEXT,
    on_progress: OnProgress = quiet,
    *,
    deliberate: bool = False,
    cascade: bool = False,
    profile: str | None = None,
    tell: Callable[[str], object] = str,
) -> PrelabelReport:
    """Judge the traces that this model has not finished: at most `limit` of them.

    A cascade deliberates only where the quick judge doubts. With `deliberate` as well, another
    model's quick verdicts will do.
    """
    model = model_choice.required(project, model, False if deliberate or cascade else None)
    if (deliberate or cascade) and is_reward_model(model):
        raise SteprailError(only_scores(model.name))
    if profile:  # A bad one is refused before a model that is slow to load.
        model_choice.profile_for(project, model.name, profile)
    with closing(model_choice.open_judge(model, project.settings, context=context)) as judge:
        on_progress(0, f"loading {model.name}")
        judge.load()
        slow = None
        if deliberate or cascade:
            wording = model_choice.profile_for(project, judge.name, profile)
            slow = DeliberateJudge(judge, wording, project.settings)
        worker = Prelabeller(project, judge)
        report, total = worker.report, project.trace_count()
        checked = check_new(project, on_progress)
        explains = reasons and judge.writes and not deliberate
        forecast = Forecast(project, judge.source, explains, slow.source if slow else None, cascade)
        forecast.count(project.numbers(), limit)

        def reporting(task: Task, indices: Sequence[int]) -> Iterable[int]:
            for index in forecast.timed(task, sheet, indices):
                if news := forecast.news():
                    tell(news)
                done = max((number - 1) / total, report.traces / (limit or total))
                place = f"trace {number:,} of {total:,}, step {index + 1}"
                on_progress(done, place + forecast.to_go())
                yield index

        for number, record in project.numbered():
            if limit is not None and report.traces >= limit:
                break
            if worker.passes_over(record.trace):
                continue
            before, sheet = report.attempts, record.sheet("")
            if cascade or not deliberate:
                wanting = [
                    i
                    for i in worker.unjudged(sheet)
                    if not (deliberate and quick_verdict(sheet, i))
                ]
                worker.judge(number, sheet, reporting(Task.VERDICTS, wanting))
                if wanting:
                    move_mark(project, number)
            if slow:
                wanting = worker.undeliberated(slow, sheet, only_doubtful=cascade)
                worker.deliberate(slow, number, sheet, reporting(Task.DELIBERATION, wanting))
            if explains:
                worker.explain(number, sheet, reporting(Task.REASONS, worker.unexplained(sheet)))
            report.traces += report.attempts > before
        forecast.remember()
    if checked and checked.steps_with_false_claim:
        steps = counted(checked.steps_with_false_claim, "step")
        report.findings.append(f"The checker found a false claim in {steps}.")
    learnt = learn_from_labels(project, None if deliberate else judge.source, on_progress)
    if learnt.took_over or learnt.withdrawn_traces:
        report.findings += learnt.lines
    elif report.verdicts:
        report.findings += _what_it_said(report)
    return report


def _what_it_said(report: PrelabelReport) -> list[str]:
    said, lines = report.said, []
    if said:
        lines.append(
            f"It suggests correct for {said[Reward.CORRECT]:,} and incorrect for "
            f"{said[Reward.INCORRECT]:,}, and leaves {said[None]:,} for a close look."
        )
    if ranked := report.verdicts - said.total():
        lines.append(
            f"It suggests no label for {counted(ranked, 'step')}, since this model is not known "
            "to be right on such traces. Labels made with no suggestion in view will test it."
        )
    return lines


def run(project: Project, request: Request) -> tuple[PrelabelReport, str]:
    """The quick judge, the deliberate one, a cascade of the two, or a reward model."""
    scores = is_reward_model(request.model)
    if request.judge == PRM and not scores:
        if isinstance(request.model, Path):
            read_header(request.model)
        raise SteprailError(
            f"{request.model.name} is not a process reward model. Make one from its checkpoint "
            "with `steprail model add FOLDER`, or leave --judge out."
        )
    deliberate, cascade = request.judge == DELIBERATE, request.cascade
    report = prelabel(
        project,
        request.model,
        request.limit,
        request.reasons,
        request.context,
        request.on_progress,
        deliberate=deliberate,
        cascade=cascade,
        profile=request.profile,
        tell=request.tell,
    )
    traces = counted(report.traces, "trace")
    added = f"{counted(report.verdicts, 'verdict')} and {counted(report.reasons, 'reason')}"
    quick = f"The quick judge added {added} to {traces}."
    slow = f"The deliberate judge added {counted(report.deliberated, 'verdict')}"
    if scores:
        summary = f"The reward model added {counted(report.verdicts, 'score')} to {traces}."
    elif cascade:
        summary = f"{quick} {slow}."
    else:
        summary = f"{slow} to {traces}." if deliberate else quick
    return report, "\n".join([summary, *report.findings])
