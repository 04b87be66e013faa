from enum import StrEnum
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

from typer import Option

from steprail.assist.judges.quick_local import DEFAULT_CONTEXT
from steprail.cli.common import Batches, Guidelines, ProjectPath, Where, progress_bar, warn
from steprail.cli.model_options import EndpointUrl, Limit, ModelName, Threads, named_model
from steprail.domain.errors import SteprailError
from steprail.domain.judges import DELIBERATE, JUDGES, PRM, QUICK, judge_named
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.prelabel import gpu, model_choice
from steprail.project.prelabel.prelabeller import Request
from steprail.system.cores import using_threads

JudgeName = StrEnum("JudgeName", {it.name: it.name for it in JUDGES if it.runner})  # type: ignore[misc]


def _tell(words: str) -> None:
    warn([words], "note")


def command(
    path: ProjectPath,
    model: ModelName = None,
    endpoint: EndpointUrl = None,
    judge: Annotated[JudgeName, Option(help="The judge to run.")] = JudgeName[QUICK],
    cascade: Annotated[
        bool, Option("--cascade", help="Ask the deliberate judge where the quick one doubts.")
    ] = False,
    profile: Annotated[
        str | None,
        Option(help="The deliberate judge's prompt: instruct, thinking, genprm or a file."),
    ] = None,
    limit: Limit = None,
    no_reasons: Annotated[
        bool, Option("--no-reasons", help="Write no reasons, which is far faster.")
    ] = False,
    context: Annotated[
        int, Option(min=512, help="How many tokens the model reads at once.")
    ] = DEFAULT_CONTEXT,
    threads: Threads = None,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
) -> None:
    """Have a model suggest a label for each step. Stop it at any time; it resumes."""
    named, kind = named_model(model, endpoint), judge_named(judge)
    if cascade and kind.name not in (QUICK, DELIBERATE):
        raise SteprailError("--cascade goes from the quick judge to the deliberate one.")
    if profile and not (kind.name == DELIBERATE or cascade):
        raise SteprailError("--profile needs --judge deliberate or --cascade.")
    with (
        Project(path, write=True) as project,
        using_threads(threads),
        progress_bar("Judging", clock=kind.reads_states) as on_progress,
    ):
        project = project.narrowed(Scope.of(batch, where, guidelines))
        if kind.reads_states:
            named = named or model_choice.chosen_model(project)
        prm = False if cascade else {PRM: True, DELIBERATE: False}.get(kind.name)
        using = model_choice.required(project, named, prm)
        if kind.reads_states and not isinstance(using, Path):
            raise SteprailError(f"The {kind.name} needs a model's hidden states, so a GGUF file.")
        warn(model_choice.warnings(using, context))
        request = Request(
            kind.name, using, limit, not no_reasons, context, cascade, profile, on_progress, _tell
        )
        report, summary = resolve_name(kind.runner)(project, request)
        # An endpoint is not remembered: the window would start sending to it unasked.
        if isinstance(using, Path) and not model_choice.chosen_endpoint(project):
            model_choice.choose_model(project, using)
    if report.failed and not report.verdicts + report.deliberated:
        raise SteprailError(" ".join(report.warnings))
    warn(report.warnings)
    warn(gpu.failure_notes(using), "note")
    print(summary)
