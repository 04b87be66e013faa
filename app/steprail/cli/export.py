from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.cli.common import (
    AsJson,
    Batches,
    Guidelines,
    Internal,
    ProjectPath,
    Where,
    WithGold,
    print_json,
    progress_bar,
    warn_with_ids,
)
from steprail.project import Project

_FORMATS = (
    "potato, trl, steprail, processbench, prm800k, math-shepherd, csv, xlsx, parquet, sft, dpo, "
    "preferences, roc, values"
)


def command(
    path: ProjectPath,
    format_: Annotated[str, Option("--format", metavar="F", help=f"One of {_FORMATS}.")],
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    include_unverified: Annotated[
        bool, Option("--include-unverified", help="Add suggestions, marked as unverified.")
    ] = False,
    annotator: Annotated[
        str | None, Option(metavar="NAME", help="Only this person's labels.")
    ] = None,
    neutral: Annotated[
        str | None,
        Option(help="What neutral becomes: keep, correct, incorrect, or drop for no label."),
    ] = None,
    stop_at_first_error: Annotated[
        bool, Option("--stop-at-first-error", help="Leave out the labels after the first error.")
    ] = False,
    without_accepted_all: Annotated[
        bool, Option("--without-accepted-all", help="Leave out labels accepted in bulk.")
    ] = False,
    resolved: Annotated[
        bool, Option("--resolved", help="One label a step in potato and the tables too.")
    ] = False,
    per_annotator: Annotated[
        bool, Option("--per-annotator", help="A row for each person in the training formats too.")
    ] = False,
    with_gold: WithGold = False,
    internal: Internal = False,
    since: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Leave out the rows that this earlier export holds unchanged. "
            "Repeat it for each one, from the oldest.",
        ),
    ] = None,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
    keep_share: Annotated[
        float, Option(help="For roc: the share of each problem's traces to keep.")
    ] = 0.5,
    test_share: Annotated[
        float, Option(help="Write train and test files, with this share of problems in test.")
    ] = 0.0,
    seed: Annotated[
        int, Option(help="Chooses the problems for the test file, and the failures for roc.")
    ] = 0,
    card: Annotated[bool, Option("--card", help="Write a data card beside the export.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the labels in a format that a trainer or a spreadsheet reads."""
    from steprail.project.exporting.files import ExportOptions, export

    options = ExportOptions(
        format=format_,
        include_unverified=include_unverified,
        annotator=annotator,
        neutral=neutral,
        stop_at_first_error=stop_at_first_error,
        without_accepted_all=without_accepted_all,
        test_share=test_share,
        seed=seed,
        card=card,
        resolved=resolved,
        keep_share=keep_share,
        per_annotator=per_annotator,
        with_gold=with_gold,
        internal=internal,
        since=since or (),
        batch=batch or (),
        where=where or (),
        guidelines=guidelines or "",
    )
    with Project(path) as project, progress_bar("Exporting") as on_progress:
        report = export(project, out, options, on_progress)
    if as_json:
        print_json(report.as_json())
        return
    warn_with_ids(report.notices, report.ids)
    print(report.summary)
    if card:
        print(f"The data card is {report.files[-1]}.")
