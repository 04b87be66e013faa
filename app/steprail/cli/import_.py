from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from steprail.cli.common import ProjectPath, progress_bar, warn
from steprail.cli.model_options import EndpointUrl, ModelName, named_model
from steprail.domain.errors import SteprailError
from steprail.domain.people import name_on_imported_labels
from steprail.domain.questions import Question
from steprail.domain.settings import STRATEGIES, Settings
from steprail.domain.words import counted, first_few
from steprail.project import Project

if TYPE_CHECKING:
    from steprail.project.importing.files import ImportOptions


def command(
    path: ProjectPath,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Files or folders.")
    ] = None,
    format: Annotated[
        str | None, Option(help="The kind of file or its layout, if it is not detected.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text's encoding, such as windows-1250.")
    ] = None,
    id_key: Annotated[str | None, Option(help="The field with the id.")] = None,
    problem_key: Annotated[str | None, Option(help="The field with the problem.")] = None,
    source_key: Annotated[str | None, Option(help="The field with raw text to cut.")] = None,
    steps_key: Annotated[str | None, Option(help="The field with a list of steps.")] = None,
    thinking_key: Annotated[str | None, Option(help="The field with the model's thinking.")] = None,
    labels_key: Annotated[str | None, Option(help="The field with the steps' labels.")] = None,
    options_key: Annotated[str | None, Option(help="The field with the answer choices.")] = None,
    document_key: Annotated[str | None, Option(help="One more field with a document.")] = None,
    image_key: Annotated[
        str | None, Option(help="One more field with an image, or its path.")
    ] = None,
    reference_key: Annotated[str | None, Option(help="The field with the right answer.")] = None,
    solution_key: Annotated[str | None, Option(help="The field with a reference solution.")] = None,
    strategy: Annotated[
        str | None, Option(help=f"How to cut text: {', '.join(STRATEGIES)}.")
    ] = None,
    model: ModelName = None,
    endpoint: EndpointUrl = None,
    annotator: Annotated[
        str | None,
        Option(
            help="Whose the labels are, if the file names nobody. By default, imported or gold."
        ),
    ] = None,
    gold: Annotated[bool, Option("--gold", help="Mark the traces as gold.")] = False,
    config: Annotated[Path | None, Option(help="A Potato task's YAML.")] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Import the good records, and list the bad.")
    ] = False,
    batch: Annotated[
        str | None, Option(metavar="NAME", help="The batch's name. By default, the file's.")
    ] = None,
    update: Annotated[
        bool,
        Option("--update", help="Take corrected references, and what an earlier version left out."),
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the files would be read, and write nothing.")
    ] = False,
) -> None:
    """Add traces and their labels. Creates the project if it is missing."""
    from steprail.project.importing.files import ImportOptions, ReadOptions, import_files

    read = ReadOptions(
        format=format,
        encoding=encoding,
        annotator=annotator or name_on_imported_labels(gold),
        id_key=id_key,
        problem_key=problem_key,
        source_key=source_key,
        steps_key=steps_key,
        thinking_key=thinking_key,
        labels_key=labels_key,
        options_key=options_key,
        document_key=document_key,
        image_key=image_key,
        reference_key=reference_key,
        solution_key=solution_key,
    )
    options = ImportOptions(
        read, strategy, gold, skip_bad, config, named_model(model, endpoint), batch, update
    )
    if dry_run:
        _dry_run(path, files or [], options)
        return
    with Project(path, create=True) as project, progress_bar("Importing") as on_progress:
        report = import_files(project, files or [], options, on_progress)
    for file, keys in list(report.fields.items())[:10]:
        _print_roles(file, keys)
    warn(report.notices)
    warn(report.skipped, "skipped")
    if report.batches:
        print(f"Batch: {first_few(list(report.batches))}")
    print(report.summary)


def _print_roles(file: Path, keys: dict[str, str]) -> None:
    print(f"{file.name}: " + ", ".join(f"{role} from '{key}'" for role, key in keys.items()))


def _dry_run(path: Path, files: list[Path], options: "ImportOptions") -> None:
    from steprail.project.importing.preview import dry_run
    from steprail.render import trace_outline

    settings, notices, asked = Settings(), list[str](), list[Question]()
    if path.exists():
        with Project(path) as project:
            settings, asked = project.settings, project.questions()
    previews = dry_run(files, settings, options, notices, asked)
    for found in previews[:10]:
        if found.records:
            _print_roles(found.path, found.mapping)
            print(f"\n{trace_outline.as_text(found.records[0])}\n")
    warn([*notices, *(f"{it.path}: {notice}" for it in previews for notice in it.notices)])
    errors = [error for found in previews for error in found.errors]
    traces, bad = sum(it.traces for it in previews), sum(it.bad for it in previews)
    if errors and not (options.skip_bad and traces):
        warn(errors[1:], "also bad")
        raise SteprailError(errors[0])
    warn(errors, "skipped")
    steps, labels = sum(it.steps for it in previews), sum(it.labels for it in previews)
    print(
        f"Read {counted(traces, 'trace')} with {counted(steps, 'step')} and "
        f"{counted(labels, 'label')}.{f' Skipped {bad:,}.' if bad else ''} Nothing was written."
    )
