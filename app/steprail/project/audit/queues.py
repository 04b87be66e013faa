"""The labels that await review: the random sample, and those most likely to be wrong."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from steprail.domain.audit import suspects
from steprail.domain.audit.findings import SAMPLE, SUSPECTS, Finding, fingerprint
from steprail.domain.audit.sample import Item, draw, findings_on, reviewable
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Note
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.work import Given, Sheet, TraceRecord
from steprail.project.audit import seen
from steprail.project.checking.check_project import check_new
from steprail.project.checking.final_answer import outcome
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.team.dealing import LARGEST_SEED
from steprail.store.queries import properties
from steprail.store.team import deals

_LAST = "last review"
_CHANGED = "It has changed since it was last reviewed."


class Sampling(NamedTuple):
    share: float = 0.1
    seed: int = 0

    def check(self) -> None:
        if not 0 < self.share <= 1:
            raise SteprailError(
                f"The share to review is above 0 and at most 1, such as 0.1, not {self.share:g}."
            )
        if not 0 <= self.seed <= LARGEST_SEED:
            raise SteprailError(f"The seed is a whole number from 0 to {LARGEST_SEED:,}.")


def last_sampling(project: Project) -> Sampling:
    match project.query(properties.get, _LAST):
        case [float(share), int(seed)]:
            return Sampling(share, seed)
    return Sampling()


def keep_sampling(project: Project, sampling: Sampling) -> None:
    with project.db.write() as connection:
        properties.put(connection, _LAST, [float(sampling.share), sampling.seed])


def prove(project: Project, on_progress: OnProgress = quiet) -> None:
    """The second queue needs the checker's proofs, which returned packs do not bring."""
    if project.settings.auto_check:
        check_new(project.whole(), on_progress)


def waiting(
    project: Project, sampling: Sampling, queues: Collection[str], on_progress: OnProgress = quiet
) -> list[Item]:
    """Everyone's labels that nobody has reviewed as they now are, in the order of serving."""
    sampling.check()
    with_packs, found = set(project.query(deals.people)), list[Item]()
    for number, record in project.numbered(True, on_progress):
        if not record.trace.gold:
            found += _on_trace(project, number, record, sampling, queues, with_packs)
    return sorted(found, key=lambda it: (it.queue, it.place, it.person))


def _on_trace(
    project: Project,
    number: int,
    record: TraceRecord,
    sampling: Sampling,
    queues: Collection[str],
    with_packs: Collection[str],
) -> Iterator[Item]:
    settings, said = project.settings, findings_on(record)
    drawn = cache(partial(draw, sampling.seed, record.trace.key))
    is_wrong = cache(lambda: outcome(record, settings).word == "wrong")
    for name in record.works:
        if holds_rulings(name) or is_excluded(name, settings.excluded_annotators):
            continue
        sheet = record.sheet(name)
        labels = reviewable(sheet)
        doubts = suspects.suspicions(sheet, labels, is_wrong) if SUSPECTS in queues else {}
        for given in labels:
            span = given.span
            sampled = SAMPLE in queues and drawn(span) < sampling.share
            if not sampled and span not in doubts:
                continue
            item = _item(number, name, sheet, given, drawn(span), name in with_packs)
            before = said.get((name, span), [])
            # One that was read in the other queue is served all the same. Leaving it out would
            # take the likeliest faults out of the sample.
            in_sample = [it for it in before if it.queue == SAMPLE]
            if sampled and _is_new(item, in_sample):
                yield item._replace(why=_CHANGED if in_sample else "")
            if span in doubts and _is_new(item, before):
                rank, why = doubts[span]
                yield item._replace(queue=SUSPECTS, place=rank + item.place, why=why)


def _is_new(item: Item, findings: list[Finding]) -> bool:
    return all(it.seen != item.seen for it in findings)


def _item(number: int, name: str, sheet: Sheet, given: Given, place: float, has_pack: bool) -> Item:
    work, note = sheet.work, sheet.work.notes.get(given.span, Note())
    return Item(
        number=number,
        person=name,
        span=given.span,
        cut=work.cut,
        label=replace(given.label, shown=None, seconds=None),
        note=note,
        review=replace(work.review, flag="", reason=""),
        seen=fingerprint(given.label, note),
        queue=SAMPLE,
        place=place,
        why="",
        has_pack=has_pack,
    )


class Reviewer:
    """What someone may review: nothing of their own, nor of a trace that they are to label."""

    def __init__(self, project: Project, name: str) -> None:
        self.name = project.people().name_of(name)
        self._unfinished = seen.still_to_label(project, self.name)

    def may_see(self, item: Item) -> bool:
        return item.person != self.name and item.number not in self._unfinished
