"""A folder that always holds the verified labels, their statistics and a manifest."""

import hashlib
import json
import os
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from steprail import __version__
from steprail.domain.errors import InputError
from steprail.domain.scope import Scope
from steprail.domain.trace import digest
from steprail.formats.writers import potato, trl
from steprail.formats.writers.selection import Selection
from steprail.formats.writers.tally import Tally
from steprail.project.delivery import Delivery, public_name
from steprail.project.exporting import advice, refuse_projects
from steprail.project.project import OnProgress, Project, quiet
from steprail.system.atomic import replacing, sweep

LABELS, TRAINING, MANIFEST = "prm_training_data.jsonl", "resolved_trl.jsonl", "manifest.json"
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
    """The manifest is replaced last: hashes that differ mean a sync is under way.

    Without `create`, a folder that has gone is refused: it may be on a stick that was pulled.
    """
    if not create:
        _refuse_missing(project, folder)
    refuse_projects(project, [folder / name for name in NAMES])
    _refuse_another_projects(project, folder)
    for name in NAMES:  # First, since what a kill left may be what fills the drive.
        sweep(folder, name)
    project, people = project.narrowed(options.scope), project.people()
    name_of = str if options.internal else cache(people.pseudonym)
    shared = Selection(project.settings, name_of, with_gold=options.with_gold)
    labels = Delivery(potato.FORMAT, shared)
    resolved = replace(shared, neutral="correct", resolved=True, tally=Tally())
    training = Delivery(trl.FORMAT, resolved)
    with ExitStack() as replacements:
        drafts = {
            it: replacements.enter_context(replacing(folder / it, create)) for it in NAMES[::-1]
        }
        _write_rows(project, {drafts[LABELS]: labels, drafts[TRAINING]: training}, on_progress)
        measured = None if options.internal else labels.numbers
        statistics = _statistics(project, measured, name_of)
        for name, content in zip(STATISTICS, statistics, strict=True):
            drafts[name].write_bytes(content)
        tally = labels.tally
        manifest = {
            "steprail": __version__,
            "project": project.path.stem if options.internal else public_name(project, people),
            "project_id": project.id if options.internal else _public_id(project),
            "mode": project.settings.mode,
            "traces": len(project.numbers()),
            "labeled_traces": len(labels.numbers),
            "records": labels.rows,
            "labels": tally.labels.total(),
            "labels_by_annotator": tally.by("author"),
            "labels_by_how": tally.by("how"),
            "notices": tally.notices,
            "resolved": {"rows": training.rows, "notices": training.tally.notices},
            "files": {name: _described(drafts[name]) for name in NAMES[:-1]},
        }
        drafts[MANIFEST].write_bytes(_json(manifest))
    _remember_drive(project, folder)
    ids = tally.behind
    ids |= {f"{TRAINING}: {it}": of for it, of in training.tally.behind.items() if it not in ids}
    return SyncReport(manifest, [*ids, *advice(training)], ids)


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


def _write_rows(
    project: Project, deliveries: dict[Path, Delivery], on_progress: OnProgress
) -> None:
    with ExitStack() as files:
        writers = [
            (files.enter_context(it.format.open(draft, draft)), it)
            for draft, it in deliveries.items()
        ]
        for number, dossier in project.numbered(True, on_progress):
            for write, delivery in writers:
                for record in delivery.records(number, dossier):
                    write(record)
    for delivery in deliveries.values():
        delivery.finish(project)


def _statistics(
    project: Project, delivered: Collection[int] | None, name_of: Callable[[str], str]
) -> list[bytes]:
    """The client's are of the `delivered` traces. Without those, the vendor's, of the whole job."""
    from steprail.project import agreement, statistics_tables
    from steprail.quality import annotators

    internal = delivered is None
    panel = agreement.read_panel(project, timed=internal, only=delivered).renamed(name_of)
    report = agreement.measure_panel(project, panel)
    people = annotators.report(panel, project.settings.first_error)
    if not internal:
        people = annotators.for_the_client(people)
    return [
        _json(report),
        statistics_tables.agreement_csv(report),
        _json({"annotators": people}),
        statistics_tables.annotators_csv(people, internal),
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
