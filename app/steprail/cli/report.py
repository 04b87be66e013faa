import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.cli.common import (
    AsJson,
    Batches,
    By,
    Guidelines,
    Internal,
    ProjectPath,
    Where,
    print_json,
    progress_bar,
)
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.render.terminal import pages_as_text


def command(
    path: ProjectPath,
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write one HTML page instead of printing.")
    ] = None,
    by: By = None,
    internal: Internal = False,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
    as_json: AsJson = False,
) -> None:
    """Report on progress, agreement, annotators, judges, outcomes and importance."""
    from steprail.project.reports import report
    from steprail.render.report import write_report

    with Project(path) as project, progress_bar("Measuring") as on_progress:
        if out:
            report.check_target(project, out)
        part = project.narrowed(Scope.of(batch, where, guidelines))
        found = report.gather(part, by, on_progress, internal)
    if out:
        write_report(out, found.name, found.pages)
        print(f"Wrote the report to {out}.", file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(found.data)
    elif not out:
        print(pages_as_text(found.pages))
