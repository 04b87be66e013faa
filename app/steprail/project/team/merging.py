"""Merging packs and copies into a project: a union of events, of all the files or of none."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.people import People, holds_rulings
from steprail.domain.settings import SPECS
from steprail.domain.words import counted, first_few
from steprail.project.batches import erasing
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.project.qualification import returns
from steprail.project.questions.incoming import asked_anew, differences
from steprail.project.recovery import putting_back
from steprail.project.recovery.snapshots import take_snapshot
from steprail.project.team import conflicts, held_back, incoming, packs
from steprail.project.team.incoming import IncomingFile
from steprail.project.team.merge_file import Absorber, refresh_progress
from steprail.project.team.merge_report import Change, MergeReport
from steprail.store.file.database import Connection
from steprail.store.queries import queue, traces
from steprail.store.schema import bulk
from steprail.store.schema.tables import ERASED, WITHDRAWN
from steprail.store.team import deals, people, union

_CHECKING, _TAKING = 0.05, 0.7
"""The shares of a merge's time; the rest goes to counting."""
_MEANING = ("mode", "allow_neutral", "neutral_meaning", "carried_error", "guidelines")
"""The settings that change what a label says."""


class _Undo(Exception):
    """Ends a preview's transaction."""


def merge(
    project: Project, paths: Sequence[Path], dry_run: bool = False, on_progress: OnProgress = quiet
) -> MergeReport:
    """A dry run is the same merge, rolled back. A folder stands for the packs in it."""
    report = MergeReport(dry_run=dry_run)
    files = _expand(project, paths, report.notices)
    report.files = len(files)
    for path in files:
        if (waiting := putting_back.waiting_at(path)) and waiting.count:
            report.notices.append(
                f"{path.name} lacks labels that were given in it on this computer. Open it, which "
                "puts them back, and merge it again."
            )
    with ExitStack() as stack:
        sources = []
        for done, path in enumerate(files):
            on_progress(_CHECKING * done / len(files), f"checking {path.name}")
            sources.append(stack.enter_context(incoming.unvetted(project, path)))
        passed = stack.enter_context(incoming.vetted(sorted(sources, key=_place)))
        report.notices += _differences(project, sources)
        rows = sum(sum(source.last) for source in sources)
        if not dry_run:
            take_snapshot(project, "merge")
        try:
            with suppress(_Undo), project.db.write() as connection, bulk.large_cache(connection):
                _unite(project, connection, passed, rows, report, on_progress)
                if dry_run:
                    raise _Undo
        finally:
            project.reload()  # A top-up's settings may have been rolled back.
    if not dry_run and erasing.is_unfinished(project):
        report.notices += erasing.finish(project)
    return report


def _unite(
    project: Project,
    connection: Connection,
    sources: Iterator[IncomingFile],
    rows: int,
    report: MergeReport,
    on_progress: OnProgress,
) -> None:
    before, settings = union.marks(connection), project.settings
    totals, removed = queue.labels_by_annotator(connection), traces.removed(connection)
    holds = {(it.number, hold.token) for it in held_back.find(project) for hold in it.holds}
    with (
        _remarks_counted(project, connection, report),
        union.counting_replaced(connection, before.events) as replaced,
    ):
        absorber = Absorber(project, connection, _Meter(on_progress, _CHECKING, _TAKING, rows))
        arrived: Counter[str] = Counter()
        for source in sources:
            if source.is_trial:
                returns.take(project, connection, source, report)
                absorber.take_hours(source)
                continue
            if source.only_erases:
                absorber.take_erasures(source)
                continue
            last = union.marks(connection).events
            absorber.take(source)
            arrived += (own := union.events_since(connection, last))
            report.notices += _other_names(source, own, absorber.people)
    if recut := len(absorber.cuts.differing):
        report.notices.append(
            f"In {counted(recut, 'trace')}, work was done on other steps than this project now "
            "has, as after re-segmenting. Each person's labels stay on the steps that they saw, "
            "and only identical steps are compared."
        )
    touched = union.touched_since(connection, before, not project.settings.require_verification)
    touched = sorted({*touched, *absorber.refiled})
    meter = _Meter(on_progress, _CHECKING + _TAKING, 1 - _CHECKING - _TAKING, len(touched))
    refresh_progress(connection, touched, project.settings, meter)
    after, now = union.marks(connection), queue.labels_by_annotator(connection)
    report.traces = after.traces - before.traces
    report.suggestions = after.suggestions - before.suggestions
    report.settings = [it for it in SPECS if getattr(settings, it) != getattr(project.settings, it)]
    if packs.stamp(connection):
        report.notices += asked_anew(settings.questions, project.settings.questions)
    _count_removed(report, removed, traces.removed(connection), before.traces)
    if not packs.stamp(connection):
        held = held_back.find(project)
        report.held_back = [
            it for it in held if any((it.number, h.token) not in holds for h in it.holds)
        ]
    if any(map(holds_rulings, arrived)):
        report.reviewed = union.steps_reviewed_since(connection, before.events)
    name_of = absorber.people.name_of
    for name in sorted(set(map(name_of, arrived))):
        count = sum(own for spelling, own in arrived.items() if name_of(spelling) == name)
        had = sum(own for it, own in totals.items() if name_of(it) == name)
        changed, cleared = replaced.changed[name], replaced.cleared[name]
        added = max(0, now[name] - had + cleared)
        dealt, done = deals.held(connection, name), queue.worked_on(connection, name)
        finished = sum(done.get(number, False) for number in dealt or done)
        report.people.append(Change(name, count, added, changed, cleared, finished, len(dealt)))
    report.conflicts = conflicts.find(project, before.events)


def _count_removed(
    report: MergeReport, before: Mapping[int, int], now: Mapping[int, int], last: int
) -> None:
    changed = [how for number, how in now.items() if number <= last and before.get(number) != how]
    report.withdrawn, report.erased = changed.count(WITHDRAWN), changed.count(ERASED)
    report.put_back = len(before.keys() - now.keys())


class _Meter:
    """Reports rows done as a stretch of the whole merge."""

    def __init__(self, on_progress: OnProgress, start: float, share: float, rows: int) -> None:
        self._on_progress, self._start, self._share = on_progress, start, share
        self._rows, self._done = max(rows, 1), 0

    def __call__(self, rows: int) -> None:
        self._done += rows
        self._on_progress(self._start + self._share * min(1, self._done / self._rows), "merging")


@contextmanager
def _remarks_counted(
    project: Project, connection: Connection, report: MergeReport
) -> Iterator[None]:
    owner = packs.owner(project)
    before = deals.of(connection, owner) if owner else {}
    answered = deals.count(connection, deals.State.ANSWERED)
    yield
    owner = packs.owner(project)  # A top-up may have renamed them.
    report.answered = max(0, deals.count(connection, deals.State.ANSWERED) - answered)
    for number, deal in deals.of(connection, owner).items() if owner else ():
        old = before.get(number)
        report.sent_back += deal.state == deals.State.SENT_BACK and deal != old
        report.reassigned += not deal.state and bool(old and old.state)


def _place(source: IncomingFile) -> tuple[Any, ...]:
    """An order that does not depend on the one given, for traces that are new to the project.

    A lead's copy goes first, since it holds all of a trace's fields, then each newest pack.
    """
    return source.owner or "", -source.round, source.last, source.path.name


def _differences(project: Project, sources: Sequence[IncomingFile]) -> Iterator[str]:
    """What the person should know about the files before they are merged."""
    owner, ours = packs.owner(project), project.settings
    if erasing_only := [it for it in sources if it.only_erases]:
        yield (
            f"This {packs.trial_kind(project)} pack takes only the erasures from "
            f"{_named(erasing_only)}. For any work there, open it or merge it into your own pack."
        )
        return
    if strangers := [it for it in sources if owner and not _is_by(it, owner, project)]:
        yield (
            f"This is {owner}'s pack, and takes in other people's traces and labels from "
            f"{_named(strangers)}. Returned packs are usually merged into the lead's project."
        )
    differing: dict[tuple[str, ...], list[IncomingFile]] = {}
    asking: dict[tuple[str, str], list[IncomingFile]] = {}
    for source in () if owner else sources:
        theirs = source.settings()
        if keys := tuple(it for it in _MEANING if getattr(theirs, it) != getattr(ours, it)):
            differing.setdefault(keys, []).append(source)
        if source.is_trial:  # Its answers stay behind.
            continue
        for difference in differences(ours.questions, theirs.questions):
            asking.setdefault(difference, []).append(source)
    for (name, how), files in asking.items():
        yield f"The question '{name}' differs in {_named(files)}: {how}"
    for keys, files in differing.items():
        titles = ", ".join(SPECS[key].title for key in keys)
        yield (
            f"The settings differ from this project's in {_named(files)}: {titles}. "
            "This project's stay as they are."
        )


def _is_by(source: IncomingFile, name: str, project: Project) -> bool:
    """Either file may be the one that knows of a rename."""
    with source.db.read() as connection:
        theirs = people.load(connection)
    owner = source.owner or ""
    return project.people().name_of(owner) == name or theirs.name_of(name) == owner


def _named(sources: Sequence[IncomingFile]) -> str:
    return first_few([it.path.name for it in sources], 3)


def _other_names(source: IncomingFile, arrived: Counter[str], known: People) -> Iterator[str]:
    if source.owner and (others := sorted(set(arrived) - {known.name_of(source.owner)})):
        rulings = " These include rulings." if any(map(holds_rulings, others)) else ""
        yield (
            f"{source.path.name} is {source.owner}'s pack, and also brings work under the name "
            f"of {', '.join(others[:10])}.{rulings}"
        )


def _expand(project: Project, paths: Sequence[Path], notices: list[str]) -> list[Path]:
    if not paths:
        raise SteprailError("Name a file to merge.")
    files: dict[Path, Path] = {}
    for path in paths:
        inside = [path]
        if path.is_dir():
            named = (it for it in sorted(path.iterdir()) if it.suffix.lower() == SUFFIX)
            if not (inside := [it for it in named if not it.name.startswith(".")]):
                raise InputError(path, None, f"the folder holds no {SUFFIX} file.")
        for file in inside:
            if not file.exists():
                raise InputError(file, None, "no such file.")
            if file.samefile(project.path):
                notices.append(f"{file.name} is this project itself, and was left out.")
            else:
                files.setdefault(file.resolve(), file)
    return list(files.values())
