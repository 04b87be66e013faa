"""How far the job and each person have come."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from steprail.domain.figures import Bar, Bars, Block, Page, Table, Text
from steprail.domain.people import GOLD, holds_rulings
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.reports.audience import VENDOR, Audience
from steprail.project.team import packs
from steprail.store.queries import queue

_COUNTS = {"finished": "Finished", "started": "Started", "labels": "Labels"}
_COUNTS |= {"flagged": "Flagged", "skipped": "Skipped"}


def page(
    project: Project,
    by: str | None = None,
    on_progress: OnProgress = quiet,
    audience: Audience = VENDOR,
) -> Page:
    dealt, status, left_out = packs.dealt(project), project.status(), project.left_out()
    known = project.people()
    names = sorted({*map(known.name_of, known.spellings)} - {GOLD}, key=audience.name_of)
    people = []
    done: set[int] = set()
    for index, name in enumerate(names):
        on_progress(index / len(names), name)
        rows = () if holds_rulings(name) else project.paged(partial(queue.of, name))
        own = {number: it for number, it in rows if number not in left_out}
        finished = {number for number, it in own.items() if it.finished}
        skipped = {number for number, it in own.items() if it.flag == "skipped"}
        if name not in project.settings.excluded_annotators:
            done |= finished - skipped
        if name in dealt or any(it.labelled or it.flag for it in own.values()):
            people.append(
                {
                    "name": audience.name_of(name),
                    "dealt": len(dealt.get(name, ())),
                    "dealt_and_finished": len(finished.intersection(dealt.get(name, ()))),
                    "finished": len(finished),
                    "started": sum(bool(it.labelled) and not it.finished for it in own.values()),
                    "labels": sum(it.labelled for it in own.values()),
                    "flagged": sum(it.flag == "flagged" for it in own.values()),
                    "skipped": len(skipped),
                }
            )
    data = {
        **{key: status[key] for key in ("traces", "steps", "labeled_steps", "suggested_steps")},
        "finished_traces": len(done),
        "dealt_traces": len(set().union(*dealt.values())),
        "people": people,
    }
    return Page("Progress", list(_blocks(data, packs.owner(project) is not None)), data)


def _blocks(data: Mapping[str, Any], in_a_pack: bool) -> Iterator[Block]:
    whole = [
        ("Traces that someone has finished", data["finished_traces"], data["traces"]),
        ("Steps with a person's label", data["labeled_steps"], data["steps"]),
        ("Steps with a suggestion", data["suggested_steps"], data["steps"]),
    ]
    if data["dealt_traces"] and not in_a_pack:
        whole.insert(0, ("Traces dealt in packs", data["dealt_traces"], data["traces"]))
    yield Bars([bar(*row) for row in whole])
    people = data["people"]
    if in_packs := [it for it in people if it["dealt"]]:
        yield Text("Traces finished in each pack", "heading")
        yield Bars([bar(it["name"], it["dealt_and_finished"], it["dealt"]) for it in in_packs])
        if not in_a_pack:
            yield Text("As of each pack's last merge.", "note")
    if people:
        yield Text("Each person", "heading")
        rows = [(it["name"], *(f"{it[key]:,}" for key in _COUNTS)) for it in people]
        yield Table(("Annotator", *_COUNTS.values()), rows)
        yield Text("All but the labels count traces. A skipped trace counts as finished.", "note")


def bar(name: str, part: int, whole: int) -> Bar:
    # People's own splits can make more steps than the project was cut into.
    share = min(1, part / whole) if whole else 0
    percent = min(round(share * 100), 100 if share == 1 else 99)
    return Bar(name, share, f"{part:,} of {whole:,} ({percent}%)")
