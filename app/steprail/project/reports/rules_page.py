"""The report on sequence rules."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from steprail.assist.checks.sequence_rules import breaches
from steprail.domain.figures import Block, Page, Table, Text
from steprail.domain.people import is_excluded
from steprail.domain.sequence_rules import parse
from steprail.domain.trace import Kind
from steprail.project.checking.final_answer import outcome
from steprail.project.exporting.delivery import withheld
from steprail.project.project import OnProgress, Project, quiet

_MOST_ROWS = 40
_COUNTS = ("traces", "with_right_outcome", "failed_by_people", "passed_by_people")


def page(project: Project, by: str | None = None, on_progress: OnProgress = quiet) -> Page:
    """Applies the rules afresh, so that it holds whether or not `check` has run."""
    settings, rules = project.settings, parse(project.settings.rules)
    tallies = {it.name: Counter(dict.fromkeys(("breaches", *_COUNTS), 0)) for it in rules.rules}
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    first: list[dict[str, Any]] = []
    for record in project.records(on_progress=on_progress) if rules.rules else ():
        trace = record.trace
        if all(step.kind is not Kind.TOOL_CALL for step in trace.steps):
            continue
        found = breaches(trace, rules)
        groups[trace.group(by) if by else ""].update(traces=1, traces_with_breach=int(bool(found)))
        if not found:
            continue
        verdicts = Counter(
            work.review.verdict
            for name, work in record.works.items()
            if not is_excluded(name, settings.excluded_annotators)
        )
        lead = verdicts["fail"] - verdicts["pass"]
        facts = True, outcome(record, settings).word == "right", lead > 0, lead < 0
        for name, count in Counter(it.rule for it in found).items():
            tallies[name].update(dict(zip(_COUNTS, map(int, facts), strict=True)), breaches=count)
        if not withheld(record, with_gold=False):
            first += ({"id": trace.id, **it._asdict()} for it in found[: _MOST_ROWS - len(first)])
    total = sum(groups.values(), Counter())
    data: dict[str, Any] = {
        "traces_with_calls": total["traces"],
        "traces_with_breach": total["traces_with_breach"],
        "rules": [{"rule": name, **tally} for name, tally in tallies.items()],
        "first_breaches": first,
    }
    if by:
        ordered = sorted(groups.items(), key=lambda it: (-it[1]["traces"], it[0]))
        data["by"] = {"field": by, "groups": [{"value": value, **it} for value, it in ordered]}
    return Page("Rules", list(_blocks(data)), data)


def _blocks(data: Mapping[str, Any]) -> Iterator[Block]:
    if not data["rules"]:
        yield Text("This project has no sequence rules. They are for traces of agents.")
        return
    yield Text(
        f"Traces that break a rule: {data['traces_with_breach']:,} of the "
        f"{data['traces_with_calls']:,} that call a tool."
    )
    yield Table(
        ("Rule", "Breaches", "Traces", "Outcome right", "People: fail", "People: pass"),
        [(it["rule"], *(f"{it[key]:,}" for key in ("breaches", *_COUNTS))) for it in data["rules"]],
    )
    yield Text(
        "The last three count traces that break the rule. A breach only suggests a failing "
        "verdict; if people often pass those traces, the rule may be too strict.",
        "note",
    )
    if "by" in data and data["by"]["groups"]:
        yield Table(
            (data["by"]["field"], "Traces", "With a breach"),
            [
                (it["value"], f"{it['traces']:,}", f"{it['traces_with_breach']:,}")
                for it in data["by"]["groups"][:_MOST_ROWS]
            ],
        )
    if first := data["first_breaches"]:
        whole = len(first) == sum(it["breaches"] for it in data["rules"])
        yield Text("The breaches" if whole else f"The first {len(first)} breaches", "heading")
        yield Table(
            ("Trace", "Step", "Earlier step", "Rule"),
            [(it["id"], _step(it["step"]), _step(it["earlier_step"]), it["rule"]) for it in first],
        )


def _step(index: int | None) -> str:
    return "" if index is None else str(index + 1)
