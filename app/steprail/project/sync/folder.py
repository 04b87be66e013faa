"""A folder that always holds the verified labels, their statistics and a manifest."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from steprail import __version__
from steprail.domain.errors import InputError
from steprail.domain.scope import Scope
from steprail.domain.trace import digest
from steprail.project.exporting.delivery import public_name
from steprail.project.exporting.files import advice, refuse_projects
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.sync.cache import LABELS, TRAINING
from steprail.project.sync.splicing import NotAsWritten, Splicer
from steprail.project.team import packs
from steprail.system.atomic import replacing_together, sweep

if TYPE_CHECKING:
    from steprail.project.sync.blocks import SyncBlocks


MANIFEST = "manifest.json"
STATISTICS = ("agreement.json", "agreement.csv", "annotators.json", "annotators.csv")
NAMES = (LABELS, TRAINING, *STATISTICS, MANIFEST)
"""In the order in which they are replaced."""


class SyncOptions(NamedTuple):
    scope: Scope = Scope()
    with_gold: bool = False
    internal: bool = False


class SyncReport(NamedTuple):
    manifest: dict[str, Any]
    notices: list[str]
    ids: dict[str, list[str]]
    """The traces behind each notice that is a count. They are not for the client."""


def remembered(project: Project) -> SyncOptions:
    """The options that go with this machine's sync folder."""
    local = project.local
    scope = Scope.of(
        local.get("sync_batches", []), local.get("sync_where", []), local.get("sync_guidelines", "")
    )
    return SyncOptions(scope, local.get("sync_with_gold", False), local.get("sync_internal", False))


def remember(project: Project, folder: str, options: SyncOptions) -> None:
    project.local.set(
        sync_folder=folder,
        sync_batches=options.scope.batches,
        sync_where=options.scope.where,
        sync_guidelines=options.scope.guidelines,
        sync_with_gold=options.with_gold,
        sync_internal=options.internal,
    )


def sync(
    project: Project,
    folder: Path,
    on_progress: OnProgress = quiet,
    create: bool = True,
    options: SyncOptions = SyncOptions(),  # noqa: B008
) -> SyncReport:
    """All files are replaced or none, the manifest last: hashes that differ mean a sync is under
    way, or was killed.

    Without `create`, a folder that has gone is refused: it may be on a stick that was pulled.
    """
    from steprail.project.sync.blocks import SyncBlocks

    packs.refuse_to_deliver_a_trial(project)
    if not create:
        _refuse_missing(project, folder)
    refuse_projects(project, [folder / name for name in NAMES])
    _refuse_another_projects(project, folder)
    for name in NAMES:  # What a kill left goes even if there is nothing to write.
        sweep(folder, name)
    project = project.narrowed(options.scope)
    blocks = SyncBlocks(project, folder, options.with_gold, options.internal)
    report = None
    if blocks.unchanged_files:
        report = _report(project, blocks, options.internal, blocks.unchanged_files)
    if not (report and _holds(folder, report.manifest)):
        try:
            report = _write(project, blocks, folder, options.internal, create, on_progress)
        except NotAsWritten:
            blocks.ready.clear()
            report = _write(project, blocks, folder, options.internal, create, on_progress)
    _remember_drive(project, folder)
    return report


def sync_again(project: Project, folder: Path) -> SyncReport:
    """To a folder that must be there, with the options that are remembered for it."""
    return sync(project, folder, create=False, options=remembered(project))


class Syncer:
    """Lives in a helper process. It holds the project open only while it runs."""

    def __init__(self, path: str) -> None:
        self._path = path

    def run(self, folder: str) -> None:
        with Project(self._path) as project:
            sync_again(project, Path(folder))


def _write(
    project: Project,
    blocks: "SyncBlocks",
    folder: Path,
    internal: bool,
    create: bool,
    on_progress: OnProgress,
) -> SyncReport:
    with replacing_together([folder / name for name in NAMES], create) as by_path:
        drafts = {path.name: draft for path, draft in by_path.items()}
        with (
            Splicer(drafts[LABELS], folder / LABELS) as labels,
            Splicer(drafts[TRAINING], folder / TRAINING) as training,
        ):
            blocks.write({LABELS: labels, TRAINING: training}, on_progress)
            statistics = _statistics(project, blocks, internal)
            files = {LABELS: labels.result(), TRAINING: training.result()}
        for name, content in zip(STATISTICS, statistics, strict=True):
            drafts[name].write_bytes(content)
            files[name] = _described(drafts[name])
        report = _report(project, blocks, internal, files)
        drafts[MANIFEST].write_bytes(_json(report.manifest))
    blocks.remember(files)
    return report


def _report(
    project: Project, blocks: "SyncBlocks", internal: bool, files: dict[str, Any]
) -> SyncReport:
    totals = blocks.totals()
    labels, training = totals[LABELS], totals[TRAINING]
    tally = labels.tally
    manifest = {
        "steprail": __version__,
        "project": project.path.stem if internal else public_name(project, project.people()),
        "project_id": project.id if internal else _public_id(project),
        "mode": project.settings.mode,
        "traces": len(project.numbers()),
        "labeled_traces": len(labels.numbers),
        "records": labels.rows,
        "labels": tally.labels.total(),
        "labels_by_annotator": tally.by("author"),
        "labels_by_how": tally.by("how"),
        "notices": tally.notices,
        "resolved": {"rows": training.rows, "notices": training.tally.notices},
        "files": files,
    }
    ids = tally.behind
    ids |= {f"{TRAINING}: {it}": of for it, of in training.tally.behind.items() if it not in ids}
    return SyncReport(manifest, [*ids, *advice(training)], ids)


def _holds(folder: Path, manifest: dict[str, Any]) -> bool:
    with suppress(OSError):
        if (folder / MANIFEST).read_bytes() == _json(manifest):
            return all(_described(folder / name) == it for name, it in manifest["files"].items())
    return False


def _statistics(project: Project, blocks: "SyncBlocks", internal: bool) -> list[bytes]:
    from steprail.domain.label_arrays import joined
    from steprail.project.reports import agreement_data
    from steprail.project.sync import statistics_csv
    from steprail.quality.agreement import annotators
    from steprail.quality.agreement.ratings import Panel

    labels = joined(block.labels for block in blocks.ready.values())
    panel = Panel.of(labels, project.settings.excluded_annotators).renamed(blocks.name_of)
    report = agreement_data.measure_panel(project, panel)
    people = annotators.report(panel, project.settings.first_error)
    if not internal:
        people = annotators.for_the_client(people)
    return [
        _json(report),
        statistics_csv.agreement_csv(report),
        _json({"annotators": people}),
        statistics_csv.annotators_csv(people, internal),
    ]


def _public_id(project: Project) -> str:
    """The id itself would let a client try names against the pseudonyms."""
    return digest("delivery", project.id)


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
    if owner not in (project.id, _public_id(project)):
        cause = f"it holds another project's labels. Choose another folder, or delete {MANIFEST}."
        raise InputError(folder, None, cause)


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _described(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return {"bytes": path.stat().st_size, "sha256": sha256}
