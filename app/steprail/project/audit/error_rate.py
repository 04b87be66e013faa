"""How many of a delivery's labels are wrong, as far as the random sample can tell.

The labels that were read are known, and the corrected ones are now right. So the sample, as it was
before any correction, speaks only for the labels that nobody read.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from steprail.domain.audit.findings import ACCEPTED, SAMPLE, Finding, outcome
from steprail.domain.audit.sample import findings_on, only_follows, seen_now
from steprail.domain.labels import How
from steprail.domain.trace import overlap
from steprail.domain.words import counted
from steprail.domain.work import SENT_BACK, TraceRecord
from steprail.formats.writers.tally import GivenReward, LabelKind, Tally
from steprail.project.audit import rates
from steprail.project.exporting.delivery import Delivery, unanswerable, withheld
from steprail.project.project import Project
from steprail.quality.acceptance import Sampled, rate
from steprail.store.team import audits

_METHOD = (
    "A second person read a seeded random sample of each annotator's labels, and counted one as "
    "wrong if they corrected it or sent it back. Each annotator's rate, as it was before any "
    "correction, is applied to their delivered labels that nobody read. Rulings, corrections and "
    "accepted labels count as right, and a label that was found wrong and is delivered unchanged "
    "as wrong. The interval is Wilson's, at the effective size that the weights and the likeness "
    "of labels in one trace leave. It measures disagreement with the reviewer, who can also err."
)
_SECOND_QUEUE = (
    "Labels that were read because they looked wrong are no part of the sample. What was mended "
    "that way makes the estimate err on the high side."
)


@dataclass
class _Found:
    """People are under the names that they are delivered under."""

    sample: dict[str, list[Sampled]] = field(default_factory=lambda: defaultdict(list))
    read: Counter[str] = field(default_factory=Counter)
    """Delivered labels that were reviewed as they are, in either queue."""
    wrong: Counter[str] = field(default_factory=Counter)
    batches: set[str] = field(default_factory=set)
    second_queue: bool = False


def estimate(project: Project, delivery: Delivery) -> dict[str, Any] | None:
    """None unless a label of the delivery was reviewed in the random sample."""
    found = _gather(project, delivery)
    if not found.sample:
        return None
    own, ruled = Counter[str](), 0
    for key, count in delivery.tally.labels.items():
        kind = LabelKind(*key)
        if kind.how is How.ADJUDICATED:
            ruled += count
        elif not only_follows(kind.how, kind.reward, kind.basis):
            own[kind.author] += count
    covered = ruled + sum(own[name] for name in found.sample)
    if not covered:
        return None
    unread = {name: max(0, own[name] - found.read[name]) for name in found.sample}
    weighted = [
        it._replace(weight=unread[name] / len(sample))
        for name, sample in found.sample.items()
        for it in sample
        if unread[name]
    ]
    among, known = sum(unread.values()), sum(found.wrong[name] for name in found.sample)
    share = rate(weighted, among)
    in_batches = project.query(audits.count_in_batches, delivery.numbers, found.batches)
    return {
        **{end: (known + among * (share[end] or 0)) / covered for end in ("value", "low", "high")},
        "labels": covered,
        "unread": among,
        "sampled": sum(map(len, found.sample.values())),
        "faults": sum(it.hit for sample in found.sample.values() for it in sample),
        "not_sampled": own.total() + ruled - covered,
        "only_follow": delivery.tally.labels.total() - own.total() - ruled,
        "in_other_batches": len(delivery.numbers) - in_batches,
        "second_queue": found.second_queue,
    }


def _gather(project: Project, delivery: Delivery) -> _Found:
    found, delivered = _Found(), set(delivery.numbers)
    for number, record in rates.records(project):
        if number in delivered:
            for author, findings, now in _reviewed(record, record, delivery):
                current = [it for it in findings if it.seen == now]
                found.read[author] += bool(current)
                found.wrong[author] += any(it.decision != ACCEPTED for it in current)
                found.second_queue |= any(it.queue != SAMPLE for it in findings)
        elif all(it.kind != SENT_BACK for it in record.holds):
            continue  # A trace that was sent back stays in the sample, or its faults would vanish.
        for author, findings, now in _reviewed(_before_review(record), record, delivery):
            found.second_queue |= any(it.queue != SAMPLE for it in findings)
            if decision := outcome([it for it in findings if it.queue == SAMPLE], now):
                found.sample[author].append(Sampled(number, decision != ACCEPTED))
                found.batches.add(record.trace.batch)
    return found


def _before_review(record: TraceRecord) -> TraceRecord:
    works = {
        name: replace(work, labels={at: it for at, it in work.labels.items() if not it.on_review})
        for name, work in record.works.items()
    }
    return replace(record, works=works, holds=[it for it in record.holds if it.kind != SENT_BACK])


def _reviewed(
    going_out: TraceRecord, record: TraceRecord, delivery: Delivery
) -> Iterator[tuple[str, list[Finding], str | None]]:
    """For each label that would go out and was reviewed: its author, findings and fingerprint."""
    by_author = defaultdict(list)
    for (person, span), findings in findings_on(record).items():
        now = seen_now(record.works.get(person), span)
        by_author[delivery.selection.name_of(person)].append((span, findings, now))
    for mark in _marks(going_out, delivery):
        under = [it for it in by_author[mark.author] if mark.span and overlap(it[0], mark.span)]
        if under:
            _, findings, now = next((it for it in under if it[0] == mark.span), under[0])
            yield mark.author, findings, now


def _marks(record: TraceRecord, delivery: Delivery) -> Iterator[GivenReward]:
    format_, selection = delivery.format, replace(delivery.selection, tally=Tally())
    kept_back = not format_.lossless and withheld(record, selection.with_gold)
    if kept_back or unanswerable(record.trace, format_):
        return
    for row in format_.records(record, selection):
        for mark in row.marks:
            if not isinstance(mark, GivenReward) or mark.how is None:
                continue
            ruled = mark.how is How.ADJUDICATED
            if not ruled and not only_follows(mark.how, mark.reward, mark.basis):
                yield mark


def for_the_card(project: Project, delivery: Delivery) -> Iterator[str]:
    """It names nobody, and gives nobody's own rate."""
    yield "## Estimated error rate"
    if not (found := estimate(project, delivery)):
        yield "Not estimated: no random sample of these labels has been reviewed."
        return
    yield (
        f"**{found['value']:.1%}** (95% interval {found['low']:.1%} to {found['high']:.1%}) of "
        f"{counted(found['labels'], 'label')}, of which {found['unread']:,} were neither reviewed "
        f"nor ruled on. The sample had {counted(found['sampled'], 'label')}, and "
        f"{found['faults']:,} of them were found wrong."
    )
    yield f"{_METHOD} {_SECOND_QUEUE}" if found["second_queue"] else _METHOD
    limits = {
        "Labels not estimated, since no delivered label by their author was sampled": "not_sampled",
        "Labels outside the estimate, since they only follow from an earlier error": "only_follow",
        "Traces in batches that the sample did not reach, taken to be alike": "in_other_batches",
    }
    if lines := [f"- {words}: {found[key]:,}." for words, key in limits.items() if found[key]]:
        yield "\n".join(lines)
