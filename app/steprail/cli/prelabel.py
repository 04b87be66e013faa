from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.assist.judge import DEFAULT_CONTEXT
from steprail.cli.common import Batches, Guidelines, ProjectPath, Where, progress_bar, warn
from steprail.cli.model_options import EndpointUrl, ModelName, named_model
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.domain.words import counted
from steprail.project import Project, models
from steprail.project.prelabel import PrelabelReport, prelabel


class JudgeName(StrEnum):
    QUICK = "quick"
    DELIBERATE = "deliberate"
    CRITIC = "critic"


def command(
    path: ProjectPath,
    model: ModelName = None,
    endpoint: EndpointUrl = None,
    judge: Annotated[JudgeName, Option()] = JudgeName.QUICK,
    cascade: Annotated[
        bool, Option("--cascade", help="Deliberate only where the quick judge doubts.")
    ] = False,
    profile: Annotated[
        str | None, Option(help="The deliberate judge's: instruct, thinking, genprm or a file.")
    ] = None,
    limit: Annotated[int | None, Option(min=0, help="Stop after this many traces.")] = None,
    no_reasons: Annotated[bool, Option("--no-reasons", help="Verdicts only: far faster.")] = False,
    context: Annotated[int, Option(min=512, help="Tokens read at once.")] = DEFAULT_CONTEXT,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
) -> None:
    """Have a model suggest a label for each step. Stop it at any time; it resumes."""
    named, deliberate = named_model(model, endpoint), judge is JudgeName.DELIBERATE
    if cascade and judge is JudgeName.CRITIC:
        raise SteprailError("--cascade goes from the quick judge to the deliberate one.")
    if profile and not (deliberate or cascade):
        raise SteprailError("--profile needs --judge deliberate or --cascade.")
    with Project(path, write=True) as project, progress_bar("Judging") as on_progress:
        project = project.narrowed(Scope.of(batch, where, guidelines))
        if judge is JudgeName.CRITIC:
            named = named or models.chosen_model(project)
        using = models.required(project, named)
        if judge is JudgeName.CRITIC and not isinstance(using, Path):
            raise SteprailError("The critic needs a model's hidden states, so a GGUF file.")
        warn(models.warnings(using))
        if judge is JudgeName.CRITIC and isinstance(using, Path):
            from steprail.project.critic import prelabel_critic

            learnt = prelabel_critic(project, using, limit, context, on_progress)
            report, summary = PrelabelReport(too_long=learnt.too_long), learnt.summary
        else:
            report = prelabel(
                *(project, using, limit, not no_reasons, context, on_progress),
                deliberate=deliberate,
                cascade=cascade,
                profile=profile,
            )
            summary = _summary(report, cascade or not deliberate, cascade or deliberate)
        # An endpoint is not remembered: the window would start sending to it unasked.
        if isinstance(using, Path) and not models.chosen_endpoint(project):
            models.choose_model(project, using)
    if report.failed and not report.verdicts + report.deliberated:
        raise SteprailError(" ".join(report.warnings))
    warn(report.warnings)
    print(summary)


def _summary(report: PrelabelReport, quick: bool, deliberate: bool) -> str:
    traces = counted(report.traces, "trace")
    slow = f"The deliberate judge added {counted(report.deliberated, 'verdict')}"
    if not quick:
        return f"{slow} to {traces}."
    added = f"{counted(report.verdicts, 'verdict')} and {counted(report.reasons, 'reason')}"
    return f"The quick judge added {added} to {traces}." + f" {slow}." * deliberate
