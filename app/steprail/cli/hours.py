from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.cli.common import AsJson, Batches, ProjectPath, Where, print_page
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.hours import hours_page


def command(
    path: ProjectPath,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the hours to this CSV file.")
    ] = None,
    batch: Batches = None,
    where: Where = None,
    as_json: AsJson = False,
) -> None:
    """Give each person's active time, traces and steps, by batch and by hand-in."""
    with Project(path) as project:
        page = hours_page.page(project.narrowed(Scope.of(batch, where)))
        if csv:
            hours_page.write_csv(project, page, csv)
    print_page(as_json, page)
    if csv and not as_json:
        print(f"\nWrote {csv}")
