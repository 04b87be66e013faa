import gc
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.cli.common import AsJson, ProjectPath, print_page, progress_bar, warn
from steprail.project import Project


def command(
    path: ProjectPath,
    files: Annotated[
        list[Path] | None, Argument(metavar="FILE...", help="Packs, copies, or folders of them.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    list_conflicts: Annotated[
        bool, Option("--conflicts", help="List all the conflicts that stand.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Take in the work from packs, from copies of this project, or from a folder of them."""
    from steprail.project.team import conflicts, merging

    gc.freeze()  # The collector would otherwise walk every imported module, again and again.
    if list_conflicts and not files:
        with Project(path) as project:
            page = conflicts.page(conflicts.find(project))
    else:
        with Project(path, write=True) as project, progress_bar("Merging") as on_progress:
            report = merging.merge(project, files or [], dry_run, on_progress)
        warn(report.notices, "note")
        page = report.page(list_conflicts)
    print_page(as_json, page)
