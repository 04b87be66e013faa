"""What the arithmetic checker proves, how often it flags a correct step, and how fast it reads.

Run with `python tests/bench/checker.py`; `--flagged` lists the flagged steps that people passed,
`--alarms` every alarm in the science samples, and `--missed` the planted slips that got through.

A hash of the problem splits each science sample into a half to develop on and a half to hold out.
An alarm counts as false unless the step asserts something that is wrong as written, by however
little.
"""

import re
import sys
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import planted_slips

from steprail.assist.arithmetic import check
from steprail.assist.checks.checker import checks_by_step
from steprail.domain.labels import Reward
from steprail.domain.proofs import Check
from steprail.domain.work import TraceRecord
from steprail.project import Project
from steprail.project.importing.files import import_files

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
ARITHMETIC, PROCESSBENCH = "bbm-multistep_arithmetic.jsonl", "processbench-*.json"
OTHERS = ("mr-gsm8k.json", "prm800k.jsonl", "gsm8k.jsonl", "r1-think.jsonl", "chinese-math.json")
SCIENCE = ("mmlu-pro.jsonl", "mr-ben.json")
HALVES = ("developed on", "held out")


def read(pattern: str) -> list[TraceRecord]:
    with tempfile.TemporaryDirectory() as it, Project(Path(it, "a.steprail"), create=True) as made:
        import_files(made, sorted(DATA.glob(pattern)))
        return list(made.records())


def measure(records: Sequence[TraceRecord]) -> Counter[str]:
    tally: Counter[str] = Counter()
    for record in records:
        trace, start = record.trace, time.process_time_ns()
        found = checks_by_step(trace, trace.steps)
        tally["nanoseconds"] += time.process_time_ns() - start
        labels = {s: it.reward for w in record.works.values() for s, it in w.labels.items()}
        for span, checks in found.items():
            false = [it.detail for it in checks if not it.holds]
            tally.update(steps=1, read=int(bool(checks)))
            if labels.get(span) is Reward.CORRECT:
                tally.update(correct=1, flagged=int(bool(false)))
                if false and "--flagged" in sys.argv:
                    print(f"{trace.id}: {false[0]}")
            elif labels.get(span) is Reward.INCORRECT:
                tally.update(errors=1, proved=int(bool(false)))
            tally.update(spoiled(trace.text_of(span), checks, trace.problem))
    return tally


def spoiled(text: str, checks: Sequence[Check], problem: str) -> dict[str, int]:
    """Adds 7 to the whole number that ends the step's last true equation, and checks it again."""
    for it in reversed(checks):
        end = re.search(r"= ?(\d+)$", text[it.start : it.end])
        if it.holds and end:
            at = it.start + end.start(1)
            again = check(f"{text[:at]}{int(end[1]) + 7}{text[it.end :]}", problem)
            return {"spoiled": 1, "caught": any(not c.holds and c.start == it.start for c in again)}
    return {}


def half_of(record: TraceRecord) -> str:
    return HALVES[zlib.crc32(record.trace.problem.encode()) % 2]


def measure_science(records: Sequence[TraceRecord]) -> Counter[str]:
    """Counts the alarms, and plants slips in the steps that are taken to be true: those that
    people passed, or else those of a trace that chose the right answer."""
    tally: Counter[str] = Counter()
    for record in records:
        trace = record.trace
        labels = {s: it.reward for w in record.works.values() for s, it in w.labels.items()}
        right = not labels and trace.meta.get("pred") == trace.reference_answer
        for span, checks in checks_by_step(trace, trace.steps).items():
            text, alarms = trace.text_of(span), [it for it in checks if not it.holds]
            tally.update(steps=1, read=int(bool(checks)), alarms=len(alarms))
            if "--alarms" in sys.argv:
                for it in alarms:
                    print(f"{text[max(0, it.start - 40) : it.end + 40]!r}\n    {it.detail}")
            if right or labels.get(span) is Reward.CORRECT:
                tally += planted(text, alarms, trace.problem)
    return tally


def planted(text: str, alarms: Sequence[Check], problem: str) -> Counter[str]:
    """A slip is proved by an alarm on its own claim. A claim that was false is left out."""
    tally: Counter[str] = Counter()
    for start, end in planted_slips.results(text):
        if any(it.start < start < it.end for it in alarms):
            continue
        missed = []
        for kind, spoilt in planted_slips.slips(text, start, end):
            proved = any(
                not it.holds and it.start < start < it.end for it in check(spoilt, problem)
            )
            tally.update({"slips": 1, "proved": proved, kind: proved, f"all {kind}": 1})
            missed += [] if proved else [kind]
        if missed and "--missed" in sys.argv:
            print(f"{', '.join(missed)}: {text[max(0, start - 110) : end + 30]!r}")
    return tally


def print_science() -> Counter[str]:
    kinds = planted_slips.SLIPS
    print(f"\n| File | Half | Steps read | Alarms | Slips proved | {' | '.join(kinds)} |")
    print(f"{'|---' * (5 + len(kinds))}|")
    total: Counter[str] = Counter()
    for name in SCIENCE:
        records = read(name)
        for half in HALVES:
            it = measure_science([record for record in records if half_of(record) == half])
            total += it
            cells = [share(it, "read", "steps"), str(it["alarms"]), share(it, "proved", "slips")]
            cells += [f"{it[kind] / max(it[f'all {kind}'], 1):.0%}" for kind in kinds]
            print(f"| `{name}` | {half} | {' | '.join(cells)} |")
    return total


def share(tally: Counter[str], part: str, whole: str) -> str:
    count, total = tally[part], tally[whole]
    return f"{count:,} of {total:,} ({count / total:.1%})" if total else ""


def speed(tally: Counter[str]) -> float:
    return tally["steps"] / tally["nanoseconds"] * 1e9


def main() -> int:
    if not DATA.is_dir():
        print(f"Checker: skipped, because there are no samples in {DATA}.")
        return 0
    tallies = {name: measure(read(name)) for name in (ARITHMETIC, PROCESSBENCH, *OTHERS)}
    columns = {
        "Steps read": ("read", "steps"),
        "First errors proved": ("proved", "errors"),
        "Correct steps flagged": ("flagged", "correct"),
        "Planted errors caught": ("caught", "spoiled"),
    }
    print(f"| File | {' | '.join(columns)} | Steps a second |\n{'|---' * 6}|")
    for name, it in tallies.items():
        shares = " | ".join(share(it, *counts) for counts in columns.values())
        print(f"| `{name}` | {shares} | {speed(it):,.0f} |")
    science = print_science()
    sums, bench = tallies[ARITHMETIC], tallies[PROCESSBENCH]
    met = {
        "97% of the arithmetic set's first errors": sums["proved"] >= 0.97 * sums["errors"],
        "22% of ProcessBench's steps read": bench["read"] >= 0.22 * bench["steps"],
        "at most 0.3% of its correct steps flagged": bench["flagged"] <= 0.003 * bench["correct"],
        "80% of the slips with units": science["proved"] >= 0.8 * science["slips"],
        "2,000 steps a second": min(speed(sums), speed(bench)) >= 2000,
    }
    missed = [name for name, it in met.items() if not it]
    print(f"Missed: {'; '.join(missed)}." if missed else "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
