"""The report on step importance: what the curves look like, and who can tell without them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from steprail.domain import rollouts
from steprail.domain.figures import Block, Page, Plot, Series, Table, Text
from steprail.domain.labels import OUTCOMES
from steprail.domain.people import holds_rulings, is_excluded
from steprail.domain.rollouts import PATTERNS, BadCounts, Curve
from steprail.domain.settings import Settings
from steprail.domain.trace import Trace
from steprail.domain.words import counted
from steprail.domain.work import TraceRecord
from steprail.project.checking.final_answer import outcome
from steprail.project.exporting.delivery import withheld
from steprail.project.importance import curves
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.reports.agreement_page import brief
from steprail.project.reports.audience import VENDOR, Audience
from steprail.quality.importance.advantage import LEAST_ADVANTAGE, LEAST_PROBABILITY
from steprail.quality.importance.mark_scores import Marker, measure
from steprail.quality.intervals import proportion

TITLE = "Importance"
_MOST_GROUPS, _MOST_BAD = 40, 5
_UNAIDED, _AIDED = ("people", "People together"), ("aided", "People who had seen the values")
_KINDS = ("people", "person", "aided", "judge")
_NONE_YET = (
    "No trace has rollouts yet. Run them from the Model menu or with `steprail rollouts`, or "
    "import traces that have counts."
)


@dataclass
class _Group:
    traces: int = 0
    with_consequential: int = 0
    patterns: Counter[str] = field(default_factory=Counter)

    def add(self, curve: Curve) -> None:
        self.traces += 1
        self.with_consequential += bool(curve.consequential)
        self.patterns[curve.pattern] += 1

    def report(self) -> dict[str, Any]:
        return {
            "traces": self.traces,
            "with_consequential_step": self.with_consequential,
            "consequential_share": proportion(self.with_consequential, self.traces),
            "patterns": {
                name: {
                    "traces": self.patterns[name],
                    **proportion(self.patterns[name], self.traces),
                }
                for name in PATTERNS
            },
        }


def page(
    project: Project,
    by: str | None = None,
    on_progress: OnProgress = quiet,
    audience: Audience = VENDOR,
) -> Page:
    whole, groups = _Group(), defaultdict[str, _Group](_Group)
    markers = defaultdict[tuple[str, str, str], Marker](Marker)
    sums: Counter[str] = Counter()
    sources: Counter[tuple[str, ...]] = Counter()
    bad: list[str] = []
    example: tuple[Trace, Curve] | None = None
    for found in curves.measured_pages(project, on_progress):
        for record in found.values():
            trace = record.trace
            try:
                curve = curves.curve_of(trace)
            except BadCounts as error:
                bad.append(str(error))
                continue
            summary = curves.summary_of(trace, curve)
            sums["cut_off"] += curves.whole(summary.get("cut_off"))
            if not curve.pattern:
                sums["too_few"] += 1
                continue
            whole.add(curve)
            if by:
                groups[trace.group(by)].add(curve)
            sums["steps"] += sum(bool(it and it.advantage is not None) for it in curve.points)
            sums["consequential"] += len(curve.consequential)
            sums["other_model"] += summary.get("model_wrote_trace") is False
            sums["common_differs"] += summary.get("common_is_final") is False
            sources[tuple(str(summary.get(it, "")) for it in ("model", "target", "assumed"))] += 1
            hidden = project.settings.hides(trace) or withheld(record, with_gold=False)
            if not hidden and (not example or _interest(curve) > _interest(example[1])):
                example = trace, curve
            if marks := dict(_marks(record, project.settings, audience)):
                measured = measure(curve, int(trace.key[:8], 16))
                word = outcome(record, project.settings).word
                for marker, scores in marks.items():
                    markers[*marker, word].add(scores, measured)
    data: dict[str, Any] = {
        **whole.report(),
        "steps": sums["steps"],
        "consequential_steps": sums["consequential"],
        "common_answer_differs": sums["common_differs"],
        "cut_off_rollouts": sums["cut_off"],
        "traces_by_another_model": sums["other_model"],
        "traces_with_too_few_prefixes": sums["too_few"],
        "sources": [
            {"model": m or None, "target": t or None, "assumed": a or None, "traces": count}
            for (m, t, a), count in sources.most_common()
        ],
        "marks": _mark_reports(markers),
        "bad_counts": bad,
    }
    if by:
        ordered = sorted(groups.items(), key=lambda it: (-it[1].traces, it[0]))
        listed = [{"value": value, **group.report()} for value, group in ordered]
        data["importance_by"] = {"field": by, "groups": listed}
    return Page(TITLE, list(_blocks(data, example)), data)


def _interest(curve: Curve) -> float:
    points = (curve.points[index + 1] for index in curve.consequential)
    return max((abs(point.advantage or 0) for point in points if point), default=0)


def _marks(
    record: TraceRecord, settings: Settings, audience: Audience
) -> Iterator[tuple[tuple[str, str], Mapping[int, float]]]:
    """Each marker's kind and name, and its score for each step.

    A person who marked nothing in a trace may not have been asked to, so is not scored on it.
    Marks that the curve may have swayed are scored apart.
    """
    trace = record.trace
    graded = {index: step for index, step in enumerate(trace.steps) if step.graded}
    crowds = defaultdict[tuple[str, str], list[dict[int, float]]](list)
    for name, work in sorted(record.works.items()):
        steps = {step.span for step in work.cut or trace.steps}
        spans = [span for span, note in work.notes.items() if note.important and span in steps]
        if spans and not holds_rulings(name):
            scores = {
                index: float(any(start < step.end and step.start < end for start, end in spans))
                for index, step in graded.items()
            }
            aided = any(note.saw_values for note in work.notes.values())
            if not is_excluded(name, settings.excluded_annotators):
                crowds[_AIDED if aided else _UNAIDED].append(scores)
            if not aided:
                yield ("person", audience.name_of(name)), scores
    for crowd, people in crowds.items():
        yield crowd, {index: sum(it[index] for it in people) / len(people) for index in graded}
    judges = defaultdict[str, dict[int, float]](dict)
    for index, step in graded.items():
        if judged := rollouts.judged_importance(trace, step.span):
            judges[judged.model][index] = judged.probability
    yield from ((("judge", model), scores) for model, scores in judges.items())


def _mark_reports(markers: Mapping[tuple[str, str, str], Marker]) -> list[dict[str, Any]]:
    order = sorted(markers, key=lambda it: (_KINDS.index(it[0]), it[1], OUTCOMES.index(it[2])))
    reports = (
        {"kind": kind, "marker": name, "outcome": word, **markers[kind, name, word].report()}
        for kind, name, word in order
    )
    return [report for report in reports if report["steps"]]


def _blocks(data: Mapping[str, Any], example: tuple[Trace, Curve] | None) -> Iterator[Block]:
    yield from (Text(words, "warning") for words in _warnings(data))
    if not data["traces"]:
        if not data["bad_counts"] and not data["traces_with_too_few_prefixes"]:
            yield Text(_NONE_YET)
        return
    yield Text("Consequential steps", "heading")
    yield Text(
        f"Of {counted(data['steps'], 'measured step')} in {counted(data['traces'], 'trace')}, "
        f"{data['consequential_steps']:,} moved the value by more than {LEAST_ADVANTAGE} with a "
        f"probability of at least {LEAST_PROBABILITY}."
    )
    if differs := data["common_answer_differs"]:
        yield Text(f"In {counted(differs, 'trace')} the rollouts' most common answer is another.")
    yield from (Text(_source_in_words(**source), "note") for source in data["sources"][:5])
    by = data.get("importance_by", {"field": "", "groups": []})
    groups = [{"value": "All", **data}, *by["groups"][:_MOST_GROUPS]]
    yield _by_group(by["field"], groups)
    if more := by["groups"][_MOST_GROUPS:]:
        yield Text(f"{counted(len(more), 'smaller group')} are in the JSON only.", "note")
    yield Text("Patterns", "heading")
    yield _patterns(by["field"], groups)
    yield Text("In brackets: 95% intervals.", "note")
    if example:
        yield from _example(*example)
    yield Text("Marked against measured importance", "heading")
    yield from _mark_blocks(data["marks"])


def _warnings(data: Mapping[str, Any]) -> Iterator[str]:
    if bad := data["bad_counts"]:
        listed = " ".join(f"In {it}" for it in bad[:_MOST_BAD])
        yield f"Left out: {counted(len(bad), 'trace')} with bad counts. {listed}"
    if few := data["traces_with_too_few_prefixes"]:
        yield f"Left out: {counted(few, 'trace')} with fewer than two measured prefixes."
    if other := data["traces_by_another_model"]:
        yield f"In {counted(other, 'trace')} the rollouts are not by the model that wrote it."
    if cut := data["cut_off_rollouts"]:
        yield f"The token limit cut off {counted(cut, 'rollout')}; each counts as a miss."
    if len({source["target"] for source in data["sources"]} - {None}) > 1:
        yield "Some rollouts aim at the trace's own answer and some at the reference."


def _source_in_words(
    model: str | None, target: str | None, assumed: str | None, traces: int
) -> str:
    origin = f"rollouts by {model}" if model else "imported counts"
    words = f"{counted(traces, 'trace')}: {origin}"
    if target:
        words += f", aimed at {rollouts.TARGETS.get(target, target)}"
    return f"{words}. Assumed: {assumed}." if assumed else f"{words}."


def _percent(statistic: Mapping[str, Any]) -> str:
    return f"{statistic['value']:.0%} ({statistic['low'] * 100:.0f}–{statistic['high']:.0%})"


def _by_group(name: str, groups: Sequence[Mapping[str, Any]]) -> Table:
    return Table(
        (name, "Traces", "With a consequential step", "Share"),
        [
            (
                it["value"][:80],
                f"{it['traces']:,}",
                f"{it['with_consequential_step']:,}",
                _percent(it["consequential_share"]),
            )
            for it in groups
        ],
    )


def _patterns(name: str, groups: Sequence[Mapping[str, Any]]) -> Table:
    rows = [(it["value"][:80], *map(_percent, it["patterns"].values())) for it in groups]
    return Table((name, *(pattern.capitalize() for pattern in PATTERNS)), rows)


def _example(trace: Trace, curve: Curve) -> Iterator[Block]:
    steps = [index + 1 for index in curve.consequential]
    listed = ", ".join(map(str, steps[:12])) + (" and more" if len(steps) > 12 else "")
    yield Text("The largest move" if steps else "An example", "heading")
    which = f"step{'s' if len(steps) > 1 else ''} {listed}" if steps else "no step"
    yield Text(f"Trace {trace.id[:80]}: {curve.pattern}. Consequential: {which}.")
    raw = [(at, count.value) for at, count in enumerate(curve.counts) if count]
    smoothed = [(at, point.smoothed) for at, point in enumerate(curve.points) if point]
    series = Series("Measured", raw, "dots"), Series("Smoothed", smoothed)
    yield Plot("Steps in the prefix", "Value", series, (0, len(trace.steps)))


def _mark_blocks(reports: Sequence[Mapping[str, Any]]) -> Iterator[Block]:
    if not reports:
        yield Text("Neither a person nor the judge has marked a step of these traces as important.")
        return
    yield Table(
        ("Marked by", "Answer", "Traces", "Steps", "Prevalence", "PR-AUC", "Noise ceiling"),
        [
            (
                f"Judge: {it['marker']}" if it["kind"] == "judge" else it["marker"],
                it["outcome"].capitalize(),
                *(f"{it[name]:,}" for name in ("traces", "steps")),
                f"{it['prevalence']:.3f}",
                *(brief(it[name]) for name in ("pr_auc", "ceiling")),
            )
            for it in reports
        ],
    )
    yield Text(
        "Marks made at random score the prevalence. The ceiling is what half of the rollouts score "
        "against the other half, so it errs low. Both need consequential and other steps. A person "
        "is scored on the traces where they marked a step. Marks made after the curve or the "
        "judge's rating was on screen have a row of their own, and count in no other.",
        "note",
    )
