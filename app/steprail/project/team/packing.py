"""Writing packs, and handing one in.

A pack is built in an empty file, so no free page or index can hold what was left out of it. It
holds all of its annotator's traces and their own work on them, so any pack can start a new laptop,
and missing a top-up costs nothing.
"""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from steprail.domain.badges import BadgeRules
from steprail.domain.dealing import TraceInfo, name_fault
from steprail.domain.errors import InputError
from steprail.domain.people import People
from steprail.domain.work import TraceRecord
from steprail.project.hours import carrying
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.project.team import incoming, merge_file, packs
from steprail.project.team.dealing import DealPlan
from steprail.project.team.hide_gold import Disguise
from steprail.store.file import copies
from steprail.store.file.database import Connection
from steprail.store.queries import on_screen, properties, records, suggestions, traces
from steprail.store.schema.bulk import in_pages
from steprail.store.team import deals, decisions, history, people, union
from steprail.store.team.decisions import Decision, DecisionKind
from steprail.system.atomic import flush_folder, remove, rename, scratch_folder, writing

_PAGE = 100


def write_packs(
    project: Project, plan: DealPlan, folder: Path, on_progress: OnProgress = quiet
) -> list[Path]:
    """Record the deal and write every pack, or else do neither. Adds to the plan's notices."""
    from steprail.project.critic.standings import rules_today  # It brings NumPy along.

    owners = {folder / load.file: load.annotator for load in plan.loads}
    refuse_to_replace(project, owners)
    disguise, rules = study(project, plan, on_progress), rules_today(project)
    build = partial(_build, project, plan, disguise, rules)
    write_all(project, owners, build, partial(_record, project, plan), on_progress)
    return list(owners)


def refuse_to_replace(project: Project, owners: Mapping[Path, str]) -> None:
    for target, owner in owners.items():
        if _taken(target) and not incoming.may_replace(project, target, owner):
            raise InputError(
                target,
                None,
                "a file is there that may hold labels which this project lacks, so no pack was "
                "written. Merge that file first, or choose another folder.",
            )


def write_all(
    project: Project,
    owners: Mapping[Path, str],
    build: Callable[[str, Path], Iterator[float]],
    record: Callable[[Connection], None],
    on_progress: OnProgress,
) -> None:
    """`build` drafts someone's pack, and `record` notes the round in the project as all go out."""
    targets = list(owners)
    folder = targets[0].parent
    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        with writing(folder), scratch_folder(".packs-", folder) as scratch:
            drafts = [Path(scratch, f"{at}{SUFFIX}") for at in range(len(targets))]
            for at, (target, draft) in enumerate(zip(targets, drafts, strict=True)):
                for done in build(owners[target], draft):
                    on_progress((at + done) / len(drafts), target.name)
            _publish(project, record, drafts, targets)
    finally:
        project.reload()


@contextmanager
def new_pack(
    project: Project, stamp: packs.Stamp, path: Path
) -> Iterator[tuple[Project, Connection]]:
    """An empty file with the job's id and settings. It is checked once it has been filled."""
    settings = replace(project.settings, excluded_annotators=(), pack_meta_keys=())
    with Project(path, create=True) as pack, pack.db.write() as connection:
        properties.put(connection, "project_id", project.id)
        properties.put(connection, "pack", stamp)
        pack.configure(settings.as_json())
        yield pack, connection
    with incoming.opened(project, path):
        pass


def study(project: Project, plan: DealPlan, on_progress: OnProgress = quiet) -> Disguise:
    """What the packs must leave out. Adds that to the plan's notices."""

    def read(gold: bool) -> Iterator[TraceRecord]:
        cards = sorted({it for hand in plan.hands.values() for it in hand if bool(it.gold) is gold})
        for page in _pages(project, cards):
            on_progress(0, "comparing gold with the other traces")
            yield from page.values()

    disguise = Disguise(plan.meta_keys)
    disguise.study(read(True), read(False))
    plan.notices += [notice for notice in disguise.notices if notice not in plan.notices]
    return disguise


def hand_in(project: Project, folder: Path, on_progress: OnProgress = quiet) -> Path:
    """Write a sealed copy and read it back. A file with work that this lacks is left alone."""
    owner = packs.owner(project)
    stem = "work" if name_fault(project.path.stem) else project.path.stem
    stem = packs.file_stem(owner) if owner else stem
    if kind := packs.trial_kind(project):
        stem = f"{stem}-{kind}"
    names = (folder / (f"{stem}-{n}{SUFFIX}" if n > 1 else stem + SUFFIX) for n in count(1))
    target = next(it for it in names if not _taken(it) or incoming.may_replace(project, it, owner))
    with copies.copying(project.db, target, lambda done: on_progress(done, target.name)) as draft:
        last = union.marks(draft).events
        properties.put(draft, "seal", [last, history.seal(draft, last)])
        carried = carrying.note_in_copy(project, draft)
    _drop_from_memory(target)
    with incoming.opened(project, target):
        carrying.note_in_original(project, carried)
    return target


def _drop_from_memory(path: Path) -> None:
    """Where the system allows it, the file is then read back from the drive itself."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError), path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _pages(project: Project, cards: Sequence[TraceInfo]) -> Iterator[dict[int, TraceRecord]]:
    """In the order of the cards, and with nobody's work."""
    for numbers in in_pages((card.number for card in cards), _PAGE):
        found = project.query(records.load, numbers, "")
        yield {number: found[number] for number in numbers}


def _build(
    project: Project, plan: DealPlan, disguise: Disguise, rules: BadgeRules, name: str, path: Path
) -> Iterator[float]:
    """Yields the share done."""
    hand = plan.hands[name]
    numbers = {card.number: number for number, card in enumerate(hand, 1)}
    with project.db.read() as lead:
        dealt = [*deals.every(lead, name), *(it for it in plan.changes if it.annotator == name)]
        last, known = union.marks(lead).events, people.load(lead)
        decided = _concerning(name, {it.key for it in dealt}, decisions.every(lead), known)
    spellings = {name, *(it for it in known.spellings if known.name_of(it) == name)}
    with new_pack(project, packs.Stamp(name, plan.round), path) as (pack, connection):
        on_screen.save_rules(connection, rules)
        deals.save(connection, dealt)
        decisions.save(connection, decided)
        people.settle(connection, people.load(connection, spellings))
        for page in _pages(project, hand):
            shown = {numbers[number]: disguise.trace(it.trace) for number, it in page.items()}
            traces.add(connection, shown)
            union.bring_images(connection, project.db, shown.values())
            said = ((numbers[n], *it) for n in page for it in disguise.suggestions(page[n]))
            suggestions.save(connection, said)
            yield max(shown) / len(hand)
        merge_file.note_dealt_suggestions(connection)
        for rows in union.events_of(project.db, spellings, last):
            union.add_events(connection, rows, numbers)
        carrying.copy(project.db, connection, known, name)
        merge_file.refresh_progress(connection, (), pack.settings)
    yield 1


def _concerning(
    name: str, keys: Collection[str], decided: Sequence[Decision], known: People
) -> list[Decision]:
    """Every erasure, since a pack may have taken in other traces. Else only the person's own."""

    def concerns(it: Decision) -> bool:
        if it.kind in (DecisionKind.RENAME, DecisionKind.JOIN):
            return known.name_of(it.subject) == name
        if it.kind in (DecisionKind.ANSWER_KEY, *decisions.LEADS_OWN):
            return False
        return it.kind == DecisionKind.ERASURE or it.subject in keys

    return list(filter(concerns, decided))


def _record(project: Project, plan: DealPlan, connection: Connection) -> None:
    deals.save(connection, plan.changes)
    decisions.record(connection, DecisionKind.RELEASE, plan.taken_over)
    properties.put(connection, "rounds", plan.round)
    if any(it.state == deals.State.DEALT for it in plan.changes):
        properties.put(connection, "last deal", plan.recipe)
    if tuple(plan.meta_keys) != project.settings.pack_meta_keys:
        project.configure({"pack_meta_keys": list(plan.meta_keys)})


def _publish(
    project: Project, record: Callable[[Connection], None], drafts: list[Path], targets: list[Path]
) -> None:
    with ExitStack() as undo:
        with project.db.write() as connection:
            record(connection)
            for draft, target in zip(drafts, targets, strict=True):
                if target.exists():
                    undo.callback(rename, rename(target, draft.with_suffix(".old")), target)
                undo.callback(remove, rename(draft, target))
            flush_folder(targets[0].parent)
        undo.pop_all()
