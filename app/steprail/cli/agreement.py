from typing import Annotated

from typer import Option

from steprail.cli.common import AsJson, ProjectPath, print_json, progress_bar
from steprail.project import Project
from steprail.render.terminal import page_as_text


def command(
    path: ProjectPath,
    by: Annotated[
        str | None, Option(metavar="FIELD", help="Break it down by this field of meta.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far annotators agree, step by step, with 95% intervals."""
    from steprail.project import agreement

    with Project(path) as project, progress_bar("Reading") as on_progress:
        page = agreement.page(project, by, on_progress)
    if as_json:
        print_json(page.data)
    else:
        print(page_as_text(page))
