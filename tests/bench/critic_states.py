"""Reading public data once with a model, keeping several layers and poolings for `critic.py`.

Each trace is read up to its first error and cached as a file, so a run can be stopped and resumed.
Usage: critic_states.py MODEL.gguf SET FOLDER [TRACES]
"""

import json
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from steprail.assist.judge import DEFAULT_CONTEXT, cores, quick_prompt
from steprail.assist.quick import QuickJudge
from steprail.domain.settings import Settings
from steprail.domain.trace import Kind

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
DEPTHS = (0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)
POOLINGS = ("verdict", "step mean", "step end", "step max")


class Record(NamedTuple):
    problem: str
    steps: list[str]
    """Up to the first error."""
    error: int | None


def records(name: str) -> list[Record]:
    """`arithmetic`, or a part of ProcessBench such as `gsm8k`, in a seeded order."""
    if name == "arithmetic":
        lines = (DATA / "bbm-multistep_arithmetic.jsonl").read_text("utf-8").splitlines()
        rows = [(r["input"], r["steps"], r["mistake_index"]) for r in map(json.loads, lines)]
    else:
        found = json.loads((DATA / f"processbench-{name}.json").read_bytes())
        rows = [(r["problem"], r["steps"], None if r["label"] < 0 else r["label"]) for r in found]
        rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
    return [Record(p, steps if at is None else steps[: at + 1], at) for p, steps, at in rows]


class Probe(QuickJudge):
    def pool(self, step, verdict):
        unit = step / np.sqrt((step**2).mean(-1, keepdims=True))
        return np.stack([verdict, unit.mean(0), step[-1], unit.max(0)])


def read(model: Path, name: str, folder: Path, most: int | None = None) -> None:
    folder = folder / f"{name} {model.stem}"
    folder.mkdir(parents=True, exist_ok=True)
    rule = Settings().carried_error_rule
    judge = Probe(str(model), cores(), DEFAULT_CONTEXT, quick_prompt(), rule, DEPTHS)
    for number, record in enumerate(records(name)[:most]):
        target = folder / f"{number:04}.npz"
        if target.exists():
            continue
        started, indices = time.process_time(), range(len(record.steps))
        judge.begin(record.problem, [(step, Kind.REASONING) for step in record.steps])
        verdicts = [judge.verdict(index)[0] for index in indices]
        seconds = time.process_time() - started
        draft = folder / "draft.npz"
        np.savez(draft, p=verdicts, states=[judge.pooled[i] for i in indices], seconds=seconds)
        draft.replace(target)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    read(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), *map(int, sys.argv[4:]))
