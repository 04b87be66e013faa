"""The report on outcome against process."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from steprail.assist.checks.checker import checks_by_step
from steprail.domain.figures import Block, Page, Plot, Series, Table, Text, Tile, Tiles
from steprail.domain.judges import CHECKER, judge_named
from steprail.domain.labels import OUTCOMES, Reward
from steprail.domain.resolution import resolve, votes
from steprail.domain.settings import Settings
from steprail.domain.words import counted
from steprail.domain.work import TraceRecord
from steprail.project.checking.final_answer import outcome
from steprail.project.project import OnProgress, Project, quiet
from steprail.quality.chains import PARTS, StepReader
from steprail.quality.intervals import proportion

_PEOPLE = "people"
_MOST_GROUPS = 40
_SOURCES = {
    "people": "graded by people",
    "comparison": "compared with the reference by value",
    "file": "taken from the imported file",
    "none": "with nothing to compare",
}

_Reading = Sequence[bool | None]
_Group = tuple[Counter[str], StepReader]
"""Its outcomes, and what people found in it."""


def page(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Page:
    readers = defaultdict(StepReader, {_PEOPLE: StepReader(), CHECKER: StepReader()})
    groups: dict[str, _Group] = defaultdict(lambda: (Counter(), StepReader()))
    outcomes: Counter[str] = Counter()
    sources: Counter[str] = Counter()
    steps = 0
    for record in project.records(on_progress=on_progress):
        trace, (word, source) = record.trace, outcome(record, project.settings)
        outcomes[word] += 1
        sources[source] += 1
        readings = dict(_readings(record, project.settings))
        steps += len(readings[_PEOPLE])
        for name, wrong in readings.items():
            readers[name].add(trace.problem_key, word == "right", wrong)
        if by:
            counts, people = groups[trace.group(by)]
            counts[word] += 1
            people.add(trace.problem_key, word == "right", readings[_PEOPLE])
    reports = [
        {"reader": name, "cut": _threshold(name), **reader.report(steps)}
        for name, reader in readers.items()
    ]
    data = {
        "right_answers": outcomes["right"],
        "wrong_answers": outcomes["wrong"],
        "unsure_answers": outcomes["unsure"],
        **{
            key: reports[0][key]
            for key in ("right_with_wrong_step", "first_error_median", "single_error_share")
        },
        "outcome_sources": dict(sources),
        "readers": reports,
    }
    if by:
        data["outcome_by"] = {"field": by, "groups": _groups(groups)}
    return Page("Outcome", list(_blocks(data)), data)


def _threshold(reader: str) -> str:
    return "None" if reader == _PEOPLE else judge_named(reader).threshold


def _readings(record: TraceRecord, settings: Settings) -> Iterator[tuple[str, _Reading]]:
    """For each reader, whether it finds each step wrong."""
    trace = record.trace
    spans = [step.span for step in trace.steps if step.graded]
    cast = votes(record, settings.excluded_annotators)
    # The trace's own cut, unless people have labelled more steps of another.
    own_cuts = ([s.span for s in w.cut if s.graded] for w in record.works.values() if w.cut)
    read = max((spans, *own_cuts), key=lambda cut: sum(span in cast for span in cut))
    results = (resolve(cast.get(span, {})) for span in read)
    yield _PEOPLE, [None if it is None else it is Reward.INCORRECT for it in results]
    claims = map(checks_by_step(trace, trace.steps).get, spans)
    yield CHECKER, [not all(it.holds for it in found) if found else None for found in claims]
    judges: dict[str, list[bool | None]] = defaultdict(lambda: [None] * len(spans))
    for index, span in enumerate(spans):
        for suggestion in record.suggestions.get(span, ()):
            silent = suggestion.reward is None or record.badge_rules.silences(suggestion)
            if not silent and suggestion.judge not in (_PEOPLE, CHECKER):
                judges[suggestion.judge][index] = suggestion.reward is Reward.INCORRECT
    yield from judges.items()


def _groups(groups: Mapping[str, _Group]) -> list[dict[str, Any]]:
    largest_first = sorted(groups.items(), key=lambda it: (-it[1][0].total(), it[0]))
    return [
        {
            "value": value,
            "traces": counts.total(),
            **{word: counts[word] for word in OUTCOMES},
            "right_share": proportion(counts["right"], counts["right"] + counts["wrong"]),
            "right_answers_read": people.right_read,
            "right_with_wrong_step": people.right_broken,
            "by_trace": proportion(people.right_broken, people.right_read),
        }
        for value, (counts, people) in largest_first
    ]


def _blocks(data: Mapping[str, Any]) -> Iterator[Block]:
    readers = [it for it in data["readers"] if it["steps_read"]]
    sources = (f"{count:,} {_SOURCES[name]}" for name, count in data["outcome_sources"].items())
    yield Text("Final answers", "heading")
    yield Tiles([Tile(word.capitalize(), f"{data[f'{word}_answers']:,}") for word in OUTCOMES])
    yield Text(f"Outcomes: {', '.join(sources) or 'none'}.", "note")
    if "outcome_by" in data:
        yield from _group_blocks(**data["outcome_by"])
    yield Text("Right answers with a wrong step", "heading")
    if not readers:
        yield Text("No step has a label, a suggestion or arithmetic to check yet.")
        return
    yield Table(
        ("Reader", "Steps read", "By trace", "By problem", "Cut"),
        [
            (
                it["reader"].capitalize(),
                f"{it['share_of_steps_read']:.0%}",
                _of(it["right_with_wrong_step"], it["right_answers_read"], it["by_trace"]),
                _of(it["problems_with_wrong_step"], it["problems_read"], it["by_problem"]),
                it["cut"],
            )
            for it in readers
        ],
    )
    yield Text(
        "Of the right answers in which that reader read a step, with 95% intervals. People's "
        "label is the ruling, else the majority's. The checker reads only closed arithmetic, so "
        "its figure is a floor. A judge's figure includes its false alarms.",
        "note",
    )
    if broken := [it for it in readers if it["broken"]]:
        yield from _break_blocks(broken)


def _break_blocks(readers: Sequence[Mapping[str, Any]]) -> Iterator[Block]:
    yield Text("Where chains first break", "heading")
    series = []
    for it in readers:
        fifths = enumerate(it["first_error_by_fifth"])
        points = [((part + 0.5) / PARTS, count / it["broken"]) for part, count in fifths]
        series.append(Series(it["reader"].capitalize(), points, "bars"))
    top = math.ceil(max(height for it in series for _, height in it.points) * 10) / 10
    titles = "Share of the steps before the first error", "Share of broken chains"
    yield Plot(*titles, series, y_range=(0, top))
    rows = []
    for it in readers:
        one, two = (it["false_steps"].get(count, 0) for count in ("1", "2"))
        shares = (f"{count / it['broken']:.0%}" for count in (one, two, it["broken"] - one - two))
        first = it["reader"].capitalize(), f"{it['broken']:,}", f"{it['first_error_median']:.0%}"
        rows.append((*first, *shares, f"{it['broken_and_read_on']:,}"))
    counts = ("One false step", "Two", "More", "Read past the error")
    yield Table(("Reader", "Broken chains", "Median place", *counts), rows)
    yield Text(
        "A chain that was not read past its first error counts as having one false step.", "note"
    )


def _group_blocks(field: str, groups: Sequence[Mapping[str, Any]]) -> Iterator[Block]:
    yield Table(
        (field, "Traces", "Right, of those known", "Unsure", "Right with a wrong step, by people"),
        [
            (
                it["value"],
                f"{it['traces']:,}",
                _of(it["right"], it["right"] + it["wrong"], it["right_share"]),
                f"{it['unsure']:,}",
                _of(it["right_with_wrong_step"], it["right_answers_read"], it["by_trace"]),
            )
            for it in groups[:_MOST_GROUPS]
        ],
    )
    if len(groups) > _MOST_GROUPS:
        yield Text(f"And {counted(len(groups) - _MOST_GROUPS, 'smaller group')}.", "note")


def _of(count: int, total: int, found: Mapping[str, Any]) -> str:
    if not total:
        return "None read"
    return "{:,} of {:,}: {value:.1%} ({low:.1%} to {high:.1%})".format(count, total, **found)
