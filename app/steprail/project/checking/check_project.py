"""Running the checker, the sequence rules and the reference judge over a project."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from steprail.domain import sequence_rules
from steprail.domain.errors import InputError
from steprail.domain.judges import MODEL_FREE
from steprail.domain.proofs import CHECKER_VERSION, REFERENCE_VERSION, Proofs
from steprail.domain.trace import Cut, Trace, digest
from steprail.domain.words import counted
from steprail.domain.work import Suggestions, TraceRecord
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.team import packs
from steprail.store.queries import progress, properties, records, suggestions, traces

CHECKED = "checked"
"""The property that says under what stamp the traces were checked, and up to which."""
_PAGE = 200


@dataclass
class CheckReport:
    """Of each trace's own cut."""

    traces: int = 0
    steps: int = 0
    steps_read: int = 0
    claims: int = 0
    false_claims: int = 0
    steps_with_false_claim: int = 0
    wrong_answers: int = 0
    """Traces in which the reference judge has marked a step."""
    traces_with_breach: int = 0
    breaches: dict[str, int] = field(default_factory=dict)
    """How many, by the rule's name."""
    idle_rules: list[str] = field(default_factory=list)
    """Those whose `call` fits no call in the project, as a misspelt tool's does."""

    def add(self, trace: Trace, proofs: Proofs) -> None:
        found = [proofs.checks.get(step.span, []) for step in trace.steps if step.graded]
        false = [sum(not it.holds for it in checks) for checks in found]
        self.traces += 1
        self.steps += len(found)
        self.steps_read += sum(map(bool, found))
        self.claims += sum(map(len, found))
        self.false_claims += sum(false)
        self.steps_with_false_claim += sum(map(bool, false))
        self.wrong_answers += any(it.is_mark for _, it in proofs.suggestions)
        self.traces_with_breach += bool(proofs.breaches)
        for name, count in Counter(it.rule for it in proofs.breaches).items():
            self.breaches[name] += count

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def summary(self) -> str:
        lines = [
            f"Recomputed {counted(self.claims, 'claim')} in {self.steps_read:,} of "
            f"{counted(self.steps, 'step')}. The checker says nothing of the others.",
            f"Found {counted(self.false_claims, 'false claim')} in "
            f"{counted(self.steps_with_false_claim, 'step')}.",
        ]
        if self.wrong_answers:
            lines.append(
                f"Wrong final answers: {self.wrong_answers:,} of {self.traces:,}. In each, the "
                "likeliest step is marked for a close look."
            )
        if self.breaches:
            lines.append(
                f"Traces that break a rule: {self.traces_with_breach:,} of {self.traces:,}."
            )
            for name, count in self.breaches.items():
                idle = " (it applies to no call here)" if name in self.idle_rules else ""
                lines.append(f"{count:>6,}  {name}{idle}")
        return "\n".join(lines)


def adopt_rules(project: Project, path: Path) -> None:
    project.configure({"rules": read_rules(path)})


def read_rules(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(sequence_rules.LONGEST + 1)
        if not sequence_rules.parse(text).rules:
            raise InputError(path, None, "it holds no rules.")
    except OSError as error:
        raise InputError(path, None, f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(path, None, "this is not text in UTF-8.") from None
    except sequence_rules.RuleError as error:
        raise InputError(path, error.place, error.cause) from None
    return text


def check_project(project: Project, on_progress: OnProgress = quiet) -> CheckReport:
    """Saves page by page, so that a stop loses nothing."""
    from steprail.assist.checks.tool_calls import calls_of
    from steprail.project.checking.reference_judge import CheckerWithReference

    checker = CheckerWithReference(project.settings.rules, bool(packs.owner(project)))
    total, removed = project.trace_count(), project.left_out()
    idle = list(sequence_rules.parse(project.settings.rules).rules)
    report = CheckReport(breaches=dict.fromkeys((it.name for it in idle), 0))
    for first, last in project.ranges(_PAGE):
        page = project.query(records.load, range(first, last + 1))
        found = {n: checker.check(it.trace, own_cuts(it), heard(it)) for n, it in page.items()}
        save(project, page, found, through=max(page))
        for number, proofs in found.items():
            if number in removed:
                continue
            report.add(page[number].trace, proofs)
            calls = calls_of(page[number].trace) if idle else []
            idle = [it for it in idle if not any(call.fits(it.call) for call in calls)]
        on_progress(max(page) / total, f"trace {max(page):,} of {total:,}")
    report.idle_rules = [it.name for it in idle]
    return report


def check_new(project: Project, on_progress: OnProgress = quiet) -> CheckReport | None:
    """Unless this checker and these rules have seen every trace."""
    if checked_through(project) >= project.trace_count():
        return None
    return check_project(project, lambda done, words: on_progress(done, f"checking {words}"))


def move_mark(project: Project, number: int) -> None:
    """Once a model has scored a trace, the mark for its wrong answer follows those scores."""
    from steprail.project.checking.reference_judge import CheckerWithReference

    record = project.record(number)
    if has_mark(record):
        checker = CheckerWithReference(project.settings.rules, bool(packs.owner(project)))
        proofs = checker.check(record.trace, own_cuts(record), heard(record))
        save(project, {number: record}, {number: proofs})


def has_mark(record: TraceRecord) -> bool:
    return any(it.is_mark for found in record.suggestions.values() for it in found)


def own_cuts(record: TraceRecord) -> list[Cut]:
    return [work.cut for work in record.works.values() if work.cut]


def heard(record: TraceRecord) -> Suggestions:
    """Without the judges that are known, or were found, to be no better than chance."""
    silences = record.badge_rules.silences
    return {
        span: [it for it in said if not silences(it)] for span, said in record.suggestions.items()
    }


def checked_through(project: Project) -> int:
    """The last of the traces that this checker and these rules have seen, from the first on."""
    mark = project.query(properties.get, CHECKED)
    return int(mark["through"]) if mark and mark["stamp"] == _stamp(project) else 0


def save(
    project: Project, page: Mapping[int, TraceRecord], found: Mapping[int, Proofs], through: int = 0
) -> None:
    """Writes only what differs from `page`, which holds the traces as they are stored."""
    extras = {n: it for n, proofs in found.items() if any(it := proofs.changes(page[n].trace))}
    revised = [n for n, proofs in found.items() if not proofs.suggests_as(page[n].suggestions)]
    advances = through and through > checked_through(project)
    if not (extras or revised or advances):
        return
    with project.db.write() as connection:
        for number, changes in extras.items():
            traces.set_extras(connection, number, *changes)
        suggestions.withdraw(connection, revised, MODEL_FREE)
        suggestions.save(connection, ((n, *it) for n in revised for it in found[n].suggestions))
        if not project.settings.require_verification:
            progress.update(connection, records.load(connection, revised), project.settings)
        if advances:
            properties.put(connection, CHECKED, {"stamp": _stamp(project), "through": through})


def _stamp(project: Project) -> str:
    return digest(CHECKER_VERSION, REFERENCE_VERSION, project.settings.rules)
