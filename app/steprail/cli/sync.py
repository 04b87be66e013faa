from pathlib import Path
from typing import Annotated

from typer import Option

from steprail.cli.common import ProjectPath, progress_bar, warn
from steprail.domain.errors import SteprailError
from steprail.domain.words import counted
from steprail.project import Project


def command(
    path: ProjectPath,
    to: Annotated[
        Path | None, Option(metavar="FOLDER", help="Made if missing, and remembered for next time.")
    ] = None,
) -> None:
    """Write the verified labels and their statistics to a folder."""
    from steprail.project.syncing import sync

    with Project(path) as project, progress_bar("Syncing") as on_progress:
        folder = str(to.resolve()) if to else project.local.get("sync_folder", "")
        if not folder:
            raise SteprailError("This project has no sync folder yet. Name one with --to FOLDER.")
        manifest = sync(project, Path(folder), on_progress, create=bool(to))
        if to:
            project.local.set(sync_folder=folder)
    warn(manifest["notices"], "note")
    labels, traces = manifest["labels"], manifest["labeled_traces"]
    print(f"Synced {counted(labels, 'label')} on {counted(traces, 'trace')} to {folder}.")
