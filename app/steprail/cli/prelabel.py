from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.assist.judge import DEFAULT_CONTEXT
from steprail.cli.common import ProjectPath, progress_bar, warn
from steprail.project import Project, models
from steprail.project.prelabel import prelabel


class JudgeName(StrEnum):
    QUICK = "quick"


def command(
    path: ProjectPath,
    model: Annotated[Path | None, Option(help="A GGUF chat model; else the last used.")] = None,
    judge: Annotated[JudgeName, Option()] = JudgeName.QUICK,
    limit: Annotated[int | None, Option(min=0, help="Stop after this many traces.")] = None,
    no_reasons: Annotated[bool, Option("--no-reasons", help="Verdicts only: far faster.")] = False,
    context: Annotated[int, Option(min=512, help="Tokens read at once.")] = DEFAULT_CONTEXT,
) -> None:
    """Have a local model suggest a label for each step. Stop it at any time; it resumes."""
    with Project(path, write=True) as project:
        model = model or models.chosen_model(project)
        if model and models.is_starter(model.name):
            warn([f"{models.STARTER_WARNING} {models.BETTER_MODELS}"])
        with progress_bar("Judging") as on_progress:
            report = prelabel(project, model, limit, not no_reasons, context, on_progress)
        if model:
            models.choose_model(project, model)
    if report.too_long:
        warn([f"{report.too_long:,} steps do not fit in the model's context and were not judged."])
    print(
        f"The {judge} judge added {report.verdicts:,} verdicts and {report.reasons:,} reasons "
        f"to {report.traces:,} traces."
    )
