"""What the arithmetic checker proves, how often it flags a correct step, and how fast it reads.

Run with `python tests/bench/checker.py`; `--flagged` lists the flagged steps that people passed.
"""

import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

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
    sums, bench = tallies[ARITHMETIC], tallies[PROCESSBENCH]
    met = {
        "97% of the arithmetic set's first errors": sums["proved"] >= 0.97 * sums["errors"],
        "22% of ProcessBench's steps read": bench["read"] >= 0.22 * bench["steps"],
        "at most 0.3% of its correct steps flagged": bench["flagged"] <= 0.003 * bench["correct"],
        "2,000 steps a second": min(speed(sums), speed(bench)) >= 2000,
    }
    missed = [name for name, it in met.items() if not it]
    print(f"Missed: {'; '.join(missed)}." if missed else "Every target is met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
