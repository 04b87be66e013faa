from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.cli.common import ProjectPath, progress_bar, warn
from steprail.cli.model_options import EndpointUrl, ModelName, named_model
from steprail.domain.people import GOLD
from steprail.domain.settings import STRATEGIES
from steprail.domain.words import first_few
from steprail.project import Project


def command(
    path: ProjectPath,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Files or folders.")
    ] = None,
    format: Annotated[str | None, Option(help="A layout or container; else detected.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as windows-1250; else detected.")
    ] = None,
    id_key: Annotated[str | None, Option(help="The field with the id. Dots nest.")] = None,
    problem_key: Annotated[str | None, Option(help="The field with the problem.")] = None,
    source_key: Annotated[str | None, Option(help="The field with raw text to cut.")] = None,
    steps_key: Annotated[str | None, Option(help="The field with a list of steps.")] = None,
    strategy: Annotated[str | None, Option(help=f"One of {', '.join(STRATEGIES)}.")] = None,
    model: ModelName = None,
    endpoint: EndpointUrl = None,
    annotator: Annotated[str | None, Option(help="Whose the labels are, if unnamed.")] = None,
    gold: Annotated[bool, Option("--gold", help="Mark the traces as gold.")] = False,
    config: Annotated[Path | None, Option(help="A Potato task's YAML.")] = None,
    skip_bad: Annotated[bool, Option("--skip-bad", help="Import the rest; list the bad.")] = False,
    batch: Annotated[
        str | None, Option(metavar="NAME", help="The batch's name; else the file's.")
    ] = None,
) -> None:
    """Add traces and their labels. Creates the project if it is missing."""
    from steprail.project.importing.files import ImportOptions, ReadOptions, import_files

    name = annotator or (GOLD if gold else ReadOptions.annotator)
    read = ReadOptions(format, id_key, problem_key, source_key, steps_key, name, encoding)
    options = ImportOptions(
        read, strategy, gold, skip_bad, config, named_model(model, endpoint), batch
    )
    with Project(path, create=True) as project, progress_bar("Importing") as on_progress:
        report = import_files(project, files or [], options, on_progress)
    for file, keys in list(report.fields.items())[:10]:
        print(f"{file.name}: " + ", ".join(f"{role} from '{key}'" for role, key in keys.items()))
    warn(report.notices)
    warn(report.skipped, "skipped")
    if report.batches:
        print(f"Batch: {first_few(list(report.batches))}")
    print(report.summary)
