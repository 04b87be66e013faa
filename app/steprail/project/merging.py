"""Merging packs and copies into a project: a union of events, of all the files or of none."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from steprail.domain.errors import InputError, SteprailError
from steprail.domain.figures import Block, Page, Table, Text
from steprail.domain.resolution import holds_rulings
from steprail.domain.settings import SPECS
from steprail.domain.words import counted
from steprail.project import conflicts, packs, returns
from steprail.project.absorbing import Absorber, refresh_progress
from steprail.project.conflicts import Conflict
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.project.returns import Returned
from steprail.project.snapshots import take_snapshot
from steprail.store import bulk, deals, queue, union
from steprail.store.database import Connection

_CHECKING, _TAKING = 0.05, 0.7
"""The shares of a merge's time; the rest goes to counting."""
_MOST_SHOWN = 50
_MEANING = ("mode", "allow_neutral", "carried_error", "guidelines")
"""The settings that change what a label says."""


class Change(NamedTuple):
    """What a merge does to one person's work."""

    annotator: str
    events: int
    added: int
    changed: int
    cleared: int
    finished: int
    """Traces, after the merge."""
    dealt: int


@dataclass
class MergeReport:
    files: int = 0
    dry_run: bool = False
    traces: int = 0
    suggestions: int = 0
    people: list[Change] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    """All that stand, old and new."""
    settings: list[str] = field(default_factory=list)
    """The settings that a top-up changed."""
    sent_back: int = 0
    withdrawn: int = 0
    answered: int = 0
    """Traces that were sent back, and have been looked at again."""
    notices: list[str] = field(default_factory=list)

    @property
    def events(self) -> int:
        return sum(it.events for it in self.people)

    @property
    def new_conflicts(self) -> list[Conflict]:
        return [it for it in self.conflicts if it.new]

    @property
    def summary(self) -> str:
        added, changed, cleared = (
            sum(getattr(it, count) for it in self.people)
            for count in ("added", "changed", "cleared")
        )
        parts = [
            added and counted(added, "new label"),
            changed and counted(changed, "changed label"),
            cleared and counted(cleared, "cleared label"),
            self.events and not (added or changed or cleared) and counted(self.events, "edit"),
            self.traces and counted(self.traces, "new trace"),
            self.suggestions and counted(self.suggestions, "suggestion"),
            self.sent_back and f"{counted(self.sent_back, 'trace')} sent back",
            self.withdrawn and f"{counted(self.withdrawn, 'trace')} withdrawn",
            self.answered and f"{counted(self.answered, 'trace')} looked at again",
            "guidelines" in self.settings and "new guidelines",
            set(self.settings) - {"guidelines"} and "new settings",
            self.new_conflicts and counted(len(self.new_conflicts), "conflict"),
        ]
        news = ", ".join(part for part in parts if isinstance(part, str)) or "nothing new"
        files = counted(self.files, "file")
        return (
            f"Merging {files} would bring {news}." if self.dry_run else f"Merged {files}: {news}."
        )

    def as_json(self) -> dict[str, Any]:
        listed = {
            "people": [it._asdict() for it in self.people],
            "conflicts": [it._asdict() for it in self.conflicts],
        }
        return {**vars(self), "events": self.events, **listed}

    def table(self) -> Table:
        rows = [
            [
                it.annotator,
                *(f"{count:,}" for count in (it.added, it.changed, it.cleared)),
                f"{it.finished:,} of {it.dealt:,}" if it.dealt else f"{it.finished:,}",
            ]
            for it in self.people
        ]
        return Table(("Annotator", "New labels", "Changed", "Cleared", "Traces finished"), rows)

    def page(self, every_conflict: bool = False) -> Page:
        blocks: list[Block] = [Text(self.summary), *[self.table()] * bool(self.people)]
        listed = self.conflicts if every_conflict else self.new_conflicts
        if listed:
            blocks += conflicts.page(listed, None if every_conflict else _MOST_SHOWN).blocks
        if older := len(self.conflicts) - len(listed):
            blocks.append(Text(f"From earlier merges: {counted(older, 'conflict')}.", "note"))
        return Page("Merge", blocks, self.as_json())


class _Undo(Exception):
    """Ends a preview's transaction."""


def merge(
    project: Project, paths: Sequence[Path], dry_run: bool = False, on_progress: OnProgress = quiet
) -> MergeReport:
    """A dry run is the same merge, rolled back. A folder stands for the packs in it."""
    report = MergeReport(dry_run=dry_run)
    files = _expand(project, paths, report.notices)
    report.files = len(files)
    with ExitStack() as stack:
        sources = []
        for done, path in enumerate(files):
            on_progress(_CHECKING * done / len(files), f"checking {path.name}")
            sources.append(stack.enter_context(returns.unvetted(project, path)))
        passed = stack.enter_context(returns.vetted(sorted(sources, key=_place)))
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
    return report


def _unite(
    project: Project,
    connection: Connection,
    sources: Iterator[Returned],
    rows: int,
    report: MergeReport,
    on_progress: OnProgress,
) -> None:
    before, settings, owner = union.marks(connection), project.settings, packs.owner(project)
    totals = queue.totals_by_annotator(connection)
    with (
        _remarks_counted(connection, owner, report),
        union.counting_replaced(connection, before.events) as replaced,
    ):
        absorber = Absorber(project, connection, _Meter(on_progress, _CHECKING, _TAKING, rows))
        arrived: Counter[str] = Counter()
        for source in sources:
            last = union.marks(connection).events
            absorber.take(source)
            arrived += (own := union.events_since(connection, last))
            report.notices += _other_names(source, own)
    if recut := len(absorber.cuts.differing):
        report.notices.append(
            f"In {counted(recut, 'trace')}, work was done on other steps than this project now "
            "has, as after re-segmenting. Each person's labels stay on the steps that they saw, "
            "and only identical steps are compared."
        )
    touched = union.touched_since(connection, before, not project.settings.require_verification)
    meter = _Meter(on_progress, _CHECKING + _TAKING, 1 - _CHECKING - _TAKING, len(touched))
    refresh_progress(connection, touched, project.settings, meter)
    after, now = union.marks(connection), queue.totals_by_annotator(connection)
    report.traces = after.traces - before.traces
    report.suggestions = after.suggestions - before.suggestions
    report.settings = [it for it in SPECS if getattr(settings, it) != getattr(project.settings, it)]
    for name, count in sorted(arrived.items()):
        changed, cleared = replaced.changed[name], replaced.cleared[name]
        added = max(0, now[name].labelled_steps - totals[name].labelled_steps + cleared)
        held, done = deals.held(connection, name), queue.worked_on(connection, name)
        finished = sum(done.get(number, False) for number in held or done)
        report.people.append(Change(name, count, added, changed, cleared, finished, len(held)))
    report.conflicts = conflicts.find(project, before.events)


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
    connection: Connection, owner: str | None, report: MergeReport
) -> Iterator[None]:
    before = deals.of(connection, owner) if owner else {}
    answered = deals.count(connection, deals.State.ANSWERED)
    yield
    report.answered = max(0, deals.count(connection, deals.State.ANSWERED) - answered)
    for number, deal in deals.of(connection, owner).items() if owner else ():
        old = before.get(number)
        report.sent_back += deal.state == deals.State.SENT_BACK and deal != old
        report.withdrawn += not deal.state and bool(old and old.state)


def _place(source: Returned) -> tuple[Any, ...]:
    """An order that does not depend on the one given, for traces that are new to the project.

    A lead's copy goes first, since it holds all of a trace's fields, then each newest pack.
    """
    return source.owner or "", -source.round, source.last, source.path.name


def _differences(project: Project, sources: Sequence[Returned]) -> Iterator[str]:
    """What the person should know about the files before they are merged."""
    owner, ours = packs.owner(project), project.settings
    if strangers := [it for it in sources if owner and it.owner != owner]:
        yield (
            f"This is {owner}'s pack, and takes in other people's traces and labels from "
            f"{_named(strangers)}. Returned packs are usually merged into the lead's project."
        )
    differing: dict[tuple[str, ...], list[Returned]] = {}
    for source in () if owner else sources:
        theirs = source.settings()
        if keys := tuple(it for it in _MEANING if getattr(theirs, it) != getattr(ours, it)):
            differing.setdefault(keys, []).append(source)
    for keys, files in differing.items():
        yield (
            f"The settings differ from this project's in {_named(files)}: {', '.join(keys)}. "
            "This project's stay as they are."
        )


def _named(sources: Sequence[Returned]) -> str:
    names = [it.path.name for it in sources]
    return ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)


def _other_names(source: Returned, arrived: Counter[str]) -> Iterator[str]:
    if source.owner and (others := sorted(set(arrived) - {source.owner})):
        rulings = " These include rulings." * any(map(holds_rulings, others))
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
