"""A folder that always holds the verified labels, their agreement and a manifest of both."""

import hashlib
import json
from pathlib import Path
from typing import Any

from steprail import __version__
from steprail.domain.errors import InputError
from steprail.formats.writers import potato
from steprail.formats.writers.selection import Selection
from steprail.project.exporting import refuse_projects
from steprail.project.project import OnProgress, Project, quiet
from steprail.system.atomic import replacing

LABELS, AGREEMENT, MANIFEST = "prm_training_data.jsonl", "agreement.json", "manifest.json"


def sync(project: Project, folder: Path, on_progress: OnProgress = quiet) -> dict[str, Any]:
    """Returns the manifest. It is replaced last: hashes that differ mean a sync is under way."""
    from steprail.quality.agreement import Agreement

    refuse_projects(project, [folder / name for name in (LABELS, AGREEMENT, MANIFEST)])
    _refuse_another_projects(project, folder)
    selection, agreement = Selection(project.settings), Agreement()
    records = traces = 0
    with (
        replacing(folder / MANIFEST) as manifest_draft,
        replacing(folder / AGREEMENT) as agreement_draft,
        replacing(folder / LABELS) as labels_draft,
    ):
        with potato.FORMAT.open(labels_draft, folder / LABELS) as write:
            for dossier in project.dossiers(True, on_progress):
                agreement.add(dossier)
                found = list(potato.records(dossier, selection))
                for record in found:
                    write(record)
                records += len(found)
                traces += bool(found)
        _write_json(agreement_draft, agreement.report())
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
            "files": {LABELS: _described(labels_draft), AGREEMENT: _described(agreement_draft)},
        }
        _write_json(manifest_draft, manifest)
    return manifest


class Syncer:
    """Lives in a helper process. It holds the project open only while it runs."""

    def __init__(self, path: str) -> None:
        self._path = path

    def run(self, folder: str) -> None:
        with Project(self._path) as project:
            sync(project, Path(folder))


def _refuse_another_projects(project: Project, folder: Path) -> None:
    try:
        owner = json.loads((folder / MANIFEST).read_bytes())["project_id"]
    except (OSError, ValueError, LookupError, TypeError):
        return
    if owner != project.id:
        cause = f"it holds another project's labels. Choose another folder, or delete {MANIFEST}."
        raise InputError(folder, None, cause)


def _write_json(path: Path, value: Any) -> None:
    path.write_bytes(json.dumps(value, indent=2).encode() + b"\n")


def _described(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {"bytes": path.stat().st_size, "sha256": sha256}
