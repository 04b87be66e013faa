"""A folder that always holds the verified labels, their statistics and a manifest."""

import hashlib
import json
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from steprail import __version__
from steprail.domain.errors import InputError
from steprail.formats.writers import potato
from steprail.formats.writers.selection import Selection
from steprail.project.exporting import refuse_projects
from steprail.project.project import OnProgress, Project, quiet
from steprail.system.atomic import replacing, sweep

LABELS, MANIFEST = "prm_training_data.jsonl", "manifest.json"
STATISTICS = ("agreement.json", "agreement.csv", "annotators.json", "annotators.csv")
NAMES = (LABELS, *STATISTICS, MANIFEST)
"""In the order in which they are replaced."""


def sync(
    project: Project, folder: Path, on_progress: OnProgress = quiet, create: bool = True
) -> dict[str, Any]:
    """Returns the manifest. It is replaced last: hashes that differ mean a sync is under way.

    Without `create`, a folder that has gone is refused: it may be on a stick that was pulled.
    """
    if not create:
        _refuse_missing(project, folder)
    refuse_projects(project, [folder / name for name in NAMES])
    _refuse_another_projects(project, folder)
    for name in NAMES:  # First, since what a kill left may be what fills the drive.
        sweep(folder, name)
    selection = Selection(project.settings)
    records = traces = 0
    with ExitStack() as replacements:
        drafts = {
            it: replacements.enter_context(replacing(folder / it, create)) for it in NAMES[::-1]
        }
        with potato.FORMAT.open(drafts[LABELS], folder / LABELS) as write:
            for dossier in project.dossiers(True, on_progress):
                found = list(potato.records(dossier, selection))
                for record in found:
                    write(record)
                records += len(found)
                traces += bool(found)
        for name, content in zip(STATISTICS, _statistics(project), strict=True):
            drafts[name].write_bytes(content)
        tally = selection.tally
        manifest = {
            "steprail": __version__,
            "project": project.path.stem,
            "project_id": project.id,
            "mode": project.settings.mode,
            "traces": project.trace_count(),
            "labeled_traces": traces,
            "records": records,
            "labels": tally.labels.total(),
            "labels_by_annotator": tally.by(0),
            "labels_by_how": tally.by(1),
            "notices": tally.notices,
            "files": {name: _described(drafts[name]) for name in NAMES[:-1]},
        }
        drafts[MANIFEST].write_bytes(_json(manifest))
    _remember_drive(project, folder)
    return manifest


class Syncer:
    """Lives in a helper process. It holds the project open only while it runs."""

    def __init__(self, path: str) -> None:
        self._path = path

    def run(self, folder: str) -> None:
        with Project(self._path) as project:
            sync(project, Path(folder), create=False)


def _statistics(project: Project) -> list[bytes]:
    from steprail.project import agreement, statistics_tables
    from steprail.quality import annotators

    panel = agreement.read_panel(project, timed=True)
    report, people = agreement.measure_panel(project, panel), annotators.report(panel)
    return [
        *(_json(report), statistics_tables.agreement_csv(report)),
        *(_json({"annotators": people}), statistics_tables.annotators_csv(people)),
    ]


def _remember_drive(project: Project, folder: Path) -> None:
    drive = str(folder.resolve()) if os.path.ismount(folder.resolve()) else ""
    if drive != project.local.get("sync_drive", ""):
        project.local.set(sync_drive=drive)


def _refuse_missing(project: Project, folder: Path) -> None:
    """Where the folder is a drive's top, pulling the drive can leave an empty one in its place."""
    real = folder.resolve()
    unmounted = project.local.get("sync_drive", "") == str(real) and not os.path.ismount(real)
    there = False
    with suppress(OSError):
        there = (real / MANIFEST).exists() if unmounted else real.is_dir()
    if not there:
        cause = "the folder is not there. Put its drive back, or choose another sync folder."
        raise InputError(folder, None, cause)


def _refuse_another_projects(project: Project, folder: Path) -> None:
    try:
        owner = json.loads((folder / MANIFEST).read_bytes())["project_id"]
    except (OSError, ValueError, LookupError, TypeError):
        return
    if owner != project.id:
        cause = f"it holds another project's labels. Choose another folder, or delete {MANIFEST}."
        raise InputError(folder, None, cause)


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _described(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {"bytes": path.stat().st_size, "sha256": sha256}
