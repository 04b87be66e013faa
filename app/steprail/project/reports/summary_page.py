"""The pages that only the report has: a summary to open it, and steps to show the work."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from steprail.domain.figures import Bars, Block, Excerpt, Page, Text, Tile, Tiles, tile
from steprail.domain.labels import How, Note
from steprail.domain.resolution import votes
from steprail.domain.trace import Span
from steprail.domain.words import counted
from steprail.project.project import Project
from steprail.project.reports.annotators_page import HOW_IN_WORDS
from steprail.project.reports.audience import Audience
from steprail.project.reports.progress_page import bar
from steprail.project.team import held_back
from steprail.quality.agreement import behind
from steprail.quality.agreement.ratings import Panel
from steprail.store.queries import events

_MOST_EXCERPTS = 10
_STEP_CHARS, _OTHER_CHARS = 1500, 600


def summary(
    project: Project, data: Mapping[str, Any], lacking: Sequence[str], kept_out: int
) -> Page:
    """Of the JSON of `steprail report`. `lacking` names the pages that have nothing to show."""
    progress, agreement = data["progress"], data["agreement"]
    people = [it for it in data["annotators"] if not it["excluded"]]
    hows = sum((Counter(it["by_how"]) for it in people), Counter[str]())
    tiles = [
        Tile("Traces", f"{progress['traces']:,}", f"{progress['finished_traces']:,} finished"),
        Tile("People's labels", f"{hows.total():,}", f"by {counted(len(people), 'annotator')}"),
    ]
    gold = [it["gold"]["accuracy"] for it in people if "gold" in it]
    right, tested = (sum(it[key] for it in gold) for key in ("count", "of"))
    if tested:
        tiles.append(
            Tile("Right on gold", f"{right / tested:.1%}", f"of {counted(tested, 'label')}")
        )
    if agreement["units"]:
        tiles.append(tile("Krippendorff's alpha", agreement["alpha_nominal"]))
        ruled = f"{agreement['ruled']:,} with a ruling"
        tiles.append(Tile("Disputed steps", f"{agreement['disputed']:,}", ruled))
    blocks: list[Block] = [Tiles(tiles), *map(Text, _rules(project))]
    if project.scope:
        blocks.append(Text(f"This report covers {project.scope.words}.", "note"))
    if kept_out:
        words = f"Gold or held back, and so not in this report: {counted(kept_out, 'trace')}."
        blocks.append(Text(words, "note"))
    if left_out := len(data["annotators"]) - len(people):
        words = f"Left out of exports, and of these figures: {counted(left_out, 'annotator')}."
        blocks.append(Text(words, "note"))
    if hows:
        bars = [bar(HOW_IN_WORDS[How(how)], n, hows.total()) for how, n in hows.most_common()]
        blocks += [Text("How the labels were given", "heading"), Bars(bars)]
    if lacking:
        blocks.append(Text(f"Nothing to report yet on: {', '.join(lacking)}.", "note"))
    return Page("Summary", blocks)


def _rules(project: Project) -> Iterator[str]:
    """Those that the labels were given under, which need not be today's."""
    left_out, known = project.left_out(), project.guidelines()
    traces: dict[str, set[int]] = defaultdict(set)
    for number, _, version in project.paged(events.guidelines_used):
        if number not in left_out and version in known:
            traces[known[version][1]].add(number)
    for rule, numbers in sorted(traces.items()):
        yield f"The rule for {counted(len(numbers), 'trace')}: {rule}" if len(traces) > 1 else rule


def examples(project: Project, panel: Panel, audience: Audience) -> Iterator[Page]:
    """None is from a held-back trace, or a gold one, which tests people whom a report may reach."""
    kept_out = set(panel.labels.trace[panel.labels.gold].tolist())
    kept_out |= {it.number for it in held_back.find(project)}
    for title, noun, found in (
        ("Errors found", "undisputed first error", behind.agreed_errors(panel)),
        ("Disputed steps", "disputed step", behind.steps(panel, ("disputed",))),
    ):
        if steps := [step for step in found if step[0] not in kept_out]:
            steps = sorted(Random(0).sample(steps, min(len(steps), _MOST_EXCERPTS)))
            words = f"A sample: {len(steps)} of the {counted(len(found), noun)}."
            note = [Text(words, "note")] if len(steps) < len(found) else []
            yield Page(title, [*note, *(_excerpt(project, audience, *step) for step in steps)])


def _excerpt(project: Project, audience: Audience, number: int, span: Span) -> Excerpt:
    record, settings = project.record(number), project.settings
    trace, remarks = record.trace, []
    for name, label in votes(record, settings.excluded_annotators).get(span, {}).items():
        note = record.works[name].notes.get(span, Note())
        said = f"{audience.name_of(name)}: {settings.name_of(label.reward)}"
        said += " (as suggested)" if label.how is How.CONFIRMED else ""
        said += f" [{', '.join(note.tags)}]" if note.tags else ""
        remarks.append(_clipped(f"{said}. {note.comment}" if note.comment else said))
    cuts = (trace.steps, *(work.cut or () for work in record.works.values()))
    # Someone at work in the window may have just merged the step away.
    steps = ((at, it) for cut in cuts for at, it in enumerate(cut, 1) if it.span == span)
    place, step = next(steps, (0, trace.steps[0]))
    title = f"{_clipped(trace.id)}, step {place}" if place else _clipped(trace.id)
    text = _clipped(trace.text_of(span), _STEP_CHARS)
    return Excerpt(title, _clipped(trace.problem), text, sorted(remarks), step.kind)


def _clipped(text: str, most: int = _OTHER_CHARS) -> str:
    return text if len(text) <= most else text[:most] + " […]"
