"""Syncing a large project: `python tests/bench/sync.py [COUNT]`.

Each figure is a real `steprail sync` in a process of its own, start-up included.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from files import DATA, Cost, run, write_traces

from steprail.domain import label_actions
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.labelling.labeller import Labeller, UndoEntry

COUNT, TARGET_SECONDS = 100_000, 2
ONE_LABEL = "after one label, median of 5"


def label(path: Path, number: int) -> None:
    with Project(path, write=True) as project:
        person = Labeller(project, "ann")
        events = label_actions.mark(person.sheet(number), 0, Reward.CORRECT, project.settings)
        person.do(UndoEntry("label", number, 0, events))


def measure(folder: Path, count: int) -> Iterator[tuple[str, Cost]]:
    traces, project = folder / "traces.jsonl", folder / "project.steprail"
    write_traces(traces, count)
    run("import", project, traces)
    traces.unlink()
    yield "full", run("sync", project, "--to", folder / "synced")
    costs = []
    for part in range(5):
        label(project, 1 + part * count // 5)
        costs.append(run("sync", project))
    yield ONE_LABEL, sorted(costs)[2]
    yield "after no change", run("sync", project)


def main(count: int) -> int:
    if not DATA.is_dir():
        print("Skipped: this benchmark needs the public data in ../shared/data.")
        return 0
    print(f"Target for one new label in {COUNT:,} traces: {TARGET_SECONDS} s. Here: {count:,}.")
    print(f"{'':30}{'seconds':>9}{'CPU s':>8}{'peak MB':>9}")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STEPRAIL_HOME"] = folder
        for title, cost in measure(Path(folder), count):
            missed = title == ONE_LABEL and cost.seconds > TARGET_SECONDS
            failed = failed or missed
            figures = f"{cost.seconds:>9.1f}{cost.cpu_seconds:>8.1f}{cost.megabytes:>9.0f}"
            print(f"{title:30}{figures}  {'MISSED' if missed else 'ok'}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else COUNT))
