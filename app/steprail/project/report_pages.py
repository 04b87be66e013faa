"""The pages that only the report has: a summary to open it, and steps to show the work."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from steprail.domain.figures import Bars, Block, Excerpt, Page, Text, Tile, Tiles, tile
from steprail.domain.labels import How, Note
from steprail.domain.resolution import votes
from steprail.domain.settings import Settings
from steprail.domain.trace import Span
from steprail.domain.words import counted
from steprail.project.annotators import HOW_IN_WORDS
from steprail.project.project import Project
from steprail.project.team_progress import bar
from steprail.quality import behind
from steprail.quality.panel import Panel

_MOST_EXCERPTS = 10
_STEP_CHARS, _OTHER_CHARS = 1500, 600


def summary(data: Mapping[str, Any], settings: Settings, lacking: Sequence[str]) -> Page:
    """Of the JSON of `steprail report`. `lacking` names the pages that have nothing to show."""
    progress, agreement = data["progress"], data["agreement"]
    people = [it for it in data["annotators"] if not it["excluded"]]
    hows = sum((Counter(it["by_how"]) for it in people), Counter[str]())
    tiles = [
        Tile("Traces", f"{progress['traces']:,}", f"{progress['finished_traces']:,} finished"),
        Tile("People's labels", f"{hows.total():,}", f"by {counted(len(people), 'annotator')}"),
    ]
    right, tested = (sum(it["gold"]["accuracy"][key] for it in people) for key in ("count", "of"))
    if tested:
        tiles.append(
            Tile("Right on gold", f"{right / tested:.1%}", f"of {counted(tested, 'label')}")
        )
    if agreement["units"]:
        tiles.append(tile("Krippendorff's alpha", agreement["alpha_nominal"]))
        ruled = f"{agreement['ruled']:,} with a ruling"
        tiles.append(Tile("Disputed steps", f"{agreement['disputed']:,}", ruled))
    task = "mark each trace's first error" if settings.first_error else "label each step"
    blocks: list[Block] = [Tiles(tiles), Text(f"Annotators {task}. {settings.carried_error_rule}")]
    if left_out := len(data["annotators"]) - len(people):
        words = f"Left out of exports, and of these figures: {counted(left_out, 'annotator')}."
        blocks.append(Text(words, "note"))
    if hows:
        bars = [bar(HOW_IN_WORDS[How(how)], n, hows.total()) for how, n in hows.most_common()]
        blocks += [Text("How the labels were given", "heading"), Bars(bars)]
    if lacking:
        blocks.append(Text(f"Nothing to report yet on: {', '.join(lacking)}.", "note"))
    return Page("Summary", blocks)


def examples(project: Project, panel: Panel) -> Iterator[Page]:
    """None is from a gold trace, since a report may reach the people whom those test."""
    gold = set(panel.labels.trace[panel.labels.gold].tolist())
    for title, noun, found in (
        ("Errors found", "undisputed first error", behind.agreed_errors(panel)),
        ("Disputed steps", "disputed step", behind.steps(panel, ("disputed",))),
    ):
        if steps := [step for step in found if step[0] not in gold]:
            steps = sorted(Random(0).sample(steps, min(len(steps), _MOST_EXCERPTS)))
            words = f"A sample: {len(steps)} of the {counted(len(found), noun)}."
            note = [Text(words, "note")] if len(steps) < len(found) else []
            yield Page(title, [*note, *(_excerpt(project, *step) for step in steps)])


def _excerpt(project: Project, number: int, span: Span) -> Excerpt:
    dossier, settings = project.dossier(number), project.settings
    trace, remarks = dossier.trace, []
    for name, label in votes(dossier, settings.excluded_annotators).get(span, {}).items():
        note = dossier.works[name].notes.get(span, Note())
        said = f"{name}: {settings.name_of(label.reward)}"
        said += " (as suggested)" if label.how is How.CONFIRMED else ""
        said += f" [{', '.join(note.tags)}]" if note.tags else ""
        remarks.append(_clipped(f"{said}. {note.comment}" if note.comment else said))
    cuts = (trace.steps, *(work.cut or () for work in dossier.works.values()))
    # Someone at work in the window may have just merged the step away.
    steps = ((at, it) for cut in cuts for at, it in enumerate(cut, 1) if it.span == span)
    place, step = next(steps, (0, trace.steps[0]))
    title = _clipped(trace.id) + f", step {place}" * bool(place)
    text = _clipped(trace.text_of(span), _STEP_CHARS)
    return Excerpt(title, _clipped(trace.problem), text, remarks, step.kind)


def _clipped(text: str, most: int = _OTHER_CHARS) -> str:
    return text if len(text) <= most else text[:most] + " […]"
