"""Sharing the labels that await review among reviewers, each with a pack of their own.

A review pack belongs to the name of the reviewer's rulings. It holds no gold trace, no deal, no
suggestion, no label's time, and nobody's events or hours but the reviewer's own.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from steprail.domain.audit.findings import QUEUES, SAMPLE
from steprail.domain.audit.sample import Item
from steprail.domain.dealing import check_names, name_fault
from steprail.domain.errors import SteprailError
from steprail.domain.figures import Table
from steprail.domain.people import person_of, rulings_of
from steprail.domain.trace import digest
from steprail.domain.words import counted
from steprail.project.audit import carried, queues
from steprail.project.audit.queues import Reviewer, Sampling
from steprail.project.hours import carrying
from steprail.project.project import SUFFIX, OnProgress, Project, quiet
from steprail.project.team import merge_file, packing, packs
from steprail.project.team.hide_gold import Disguise
from steprail.store.file.database import Connection
from steprail.store.queries import properties, traces
from steprail.store.schema.bulk import in_pages
from steprail.store.team import audits, decisions, people, union
from steprail.store.team.decisions import DecisionKind

MOST_SUSPECTS = 200
_PAGE = 100
_TOLD = (DecisionKind.ERASURE, DecisionKind.WITHDRAWAL)
_RENAMES = (DecisionKind.RENAME, DecisionKind.JOIN)


@dataclass
class ReviewPlan:
    sampling: Sampling
    round: int
    hands: dict[str, list[Item]]
    notices: list[str] = field(default_factory=list)

    @property
    def loads(self) -> list[dict[str, Any]]:
        return [
            {
                "reviewer": name,
                "file": packs.file_stem(rulings_of(name)) + SUFFIX,
                "sampled": sum(it.queue == SAMPLE for it in hand),
                "likely_wrong": sum(it.queue != SAMPLE for it in hand),
                "traces": len({it.number for it in hand}),
            }
            for name, hand in self.hands.items()
        ]

    def table(self) -> Table:
        counts = "sampled", "likely_wrong", "traces"
        rows = [[it["reviewer"], *(f"{it[key]:,}" for key in counts)] for it in self.loads]
        return Table(("Reviewer", "Random sample", "Likely wrong", "Traces"), rows)

    def as_json(self) -> dict[str, Any]:
        chosen = self.sampling._asdict()
        return {"round": self.round, **chosen, "packs": self.loads, "notices": self.notices}


def plan(
    project: Project,
    names: Sequence[str],
    sampling: Sampling,
    most_suspects: int = MOST_SUSPECTS,
    on_progress: OnProgress = quiet,
) -> ReviewPlan:
    """Nothing is written. `queues.prove` comes first, for the second queue."""
    packs.refuse_in_a_pack(project, "Dealing review packs")
    sampling.check()
    reviewers = [Reviewer(project, name) for name in names]
    check_names([it.name for it in reviewers])
    if too_long := [it.name for it in reviewers if name_fault(rulings_of(it.name))]:
        raise SteprailError(f"The name '{too_long[0]}' is too long for a review pack.")
    if most_suspects < 0:
        raise SteprailError("The limit cannot be less than 0.")
    items = queues.waiting(project, sampling, QUEUES, on_progress)
    keys = {it.number: it.key for it in project.listed(sorted({it.number for it in items}))}
    made = ReviewPlan(
        sampling, project.query(packs.last_round) + 1, {it.name: [] for it in reviewers}
    )
    room, unseen, over = dict.fromkeys(made.hands, most_suspects), 0, 0
    for item in items:
        able = [it.name for it in reviewers if it.may_see(item)]
        # By the trace, so that one person reads its problem, and gets it again in a later pack.
        taker = min(able, key=partial(digest, keys[item.number]), default=None)
        if taker is None:
            if item.queue == SAMPLE:
                unseen += 1
        elif item.queue == SAMPLE:
            made.hands[taker].append(item)
        elif room[taker]:
            made.hands[taker].append(item)
            room[taker] -= 1
        else:
            over += 1
    if not any(made.hands.values()):
        raise SteprailError(
            "No label awaits their review. Merge what has come back, raise the share, or name "
            "another reviewer: nobody reviews their own work."
        )
    if unseen:
        made.notices.append(
            f"Left for another reviewer: {counted(unseen, 'sampled label')}. Nobody reviews their "
            "own work, or a trace that they have yet to finish."
        )
    if over:
        made.notices.append(f"Left for a later pack: {counted(over, 'label')} likely to be wrong.")
    return made


def write_packs(
    project: Project, made: ReviewPlan, folder: Path, on_progress: OnProgress = quiet
) -> list[Path]:
    numbers = {name: sorted({it.number for it in hand}) for name, hand in made.hands.items()}
    keys = {name: [it.key for it in project.listed(own)] for name, own in numbers.items()}

    def record(connection: Connection) -> None:
        audits.note_review_packs(connection, keys)
        properties.put(connection, "rounds", made.round)
        queues.keep_sampling(project, made.sampling)

    owners = {folder / it["file"]: rulings_of(it["reviewer"]) for it in made.loads}
    packing.refuse_to_replace(project, owners)
    packing.write_all(project, owners, partial(_build, project, made), record, on_progress)
    return list(owners)


def _build(project: Project, made: ReviewPlan, owner: str, path: Path) -> Iterator[float]:
    """Yields the share done."""
    items: dict[int, list[Item]] = defaultdict(list)
    for item in made.hands[person_of(owner)]:
        items[item.number].append(item)
    numbers = {there: here for here, there in enumerate(sorted(items), 1)}
    with project.db.read() as lead:
        last, known = union.marks(lead).events, people.load(lead)
        decided = decisions.every(lead, *_TOLD)
        renames = decisions.every(lead, *_RENAMES)
    decided += (it for it in renames if known.name_of(it.subject) == person_of(owner))
    spellings = {owner, *(it for it in known.spellings if known.name_of(it) == owner)}
    bare = Disguise(project.settings.pack_meta_keys).trace
    with packing.new_pack(project, packs.Stamp(owner, made.round), path) as (pack, connection):
        decisions.save(connection, decided)
        people.settle(connection, people.load(connection, spellings))
        for page in in_pages(sorted(items), _PAGE):
            shown = {}
            for number, trace in sorted(project.query(traces.load, page).items()):
                trace = bare(trace)
                extras = {**trace.extras, carried.EXTRA: carried.written(items[number])}
                shown[numbers[number]] = replace(trace, extras=extras)
            traces.add(connection, shown)
            union.bring_images(connection, project.db, shown.values())
            yield max(shown) / len(items)
        for rows in union.events_of(project.db, spellings, last):
            union.add_events(connection, rows, numbers)
        carrying.copy(project.db, connection, known, owner)
        merge_file.refresh_progress(connection, (), pack.settings)
