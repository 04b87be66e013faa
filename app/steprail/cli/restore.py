from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from steprail.cli.common import AsJson, print_result, progress_bar
from steprail.domain.errors import SteprailError
from steprail.domain.words import counted


def command(
    path: Annotated[Path, Argument(metavar="PROJECT", help="A .steprail file.")],
    snapshot: Annotated[
        int | None, Option(metavar="N", help="Its number in --list. Default: the newest.")
    ] = None,
    salvage: Annotated[
        bool, Option("--salvage", help="Start from what can be read of a damaged file.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="The file to write.")] = None,
    listing: Annotated[bool, Option("--list", help="List the snapshots.")] = False,
    forget: Annotated[
        bool, Option("--forget", help="Delete this computer's snapshots of the project.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a new project from a snapshot or a damaged file. PROJECT is never changed."""
    from steprail.project.recovery import restoring, snapshots

    if sum((snapshot is not None, salvage, listing, forget)) > 1:
        raise SteprailError("Give only one of --snapshot, --salvage, --list and --forget.")
    if listing:
        known = snapshots.snapshots_of(path)
        lines = [f"{it.number:>4}  {it.when}  {it.megabytes:>9}  {it.occasion}" for it in known]
        words = "\n".join(lines) or f"This computer has no snapshot of {path}."
        data: object = [it.as_json() for it in known]
    elif forget:
        count = snapshots.forget(path)
        words, data = f"Deleted {counted(count, 'snapshot')} of {path}.", {"deleted": count}
    else:
        with progress_bar("Restoring") as on_progress:
            if salvage:
                report = restoring.salvage(path, out, on_progress)
            else:
                report = restoring.restore(path, snapshot, out, on_progress)
        words, data = "\n".join([report.summary, *report.notices]), report.as_json()
    print_result(as_json, data, words)
