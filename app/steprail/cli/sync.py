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
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.domain.words import counted
from steprail.project import Project


def command(
    path: ProjectPath,
    to: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="The folder. It is remembered, with the other flags."),
    ] = None,
    with_gold: WithGold = False,
    internal: Internal = False,
    batch: Batches = None,
    where: Where = None,
    guidelines: Guidelines = None,
    as_json: AsJson = False,
) -> None:
    """Write the verified labels and their statistics to a folder."""
    from steprail.project.sync.folder import SyncOptions, remember, remembered, sync

    with Project(path) as project, progress_bar("Syncing") as on_progress:
        folder = str(to.resolve()) if to else project.local.get("sync_folder", "")
        if not folder:
            raise SteprailError("This project has no sync folder yet. Name one with --to FOLDER.")
        options = SyncOptions(Scope.of(batch, where, guidelines), with_gold, internal)
        if not to and not any(options):
            options = remembered(project)
        manifest, notices, ids = sync(project, Path(folder), on_progress, bool(to), options)
        if to:
            remember(project, folder, options)
    if as_json:
        listed = [{"notice": it, "ids": ids.get(it, [])} for it in notices]
        print_json({"folder": folder, "notices": listed})
        return
    warn_with_ids(notices, ids)
    labels, traces = manifest["labels"], manifest["labeled_traces"]
    print(f"Synced {counted(labels, 'label')} on {counted(traces, 'trace')} to {folder}.")
