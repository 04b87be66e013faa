"""The critic on BIG-Bench Mistake's arithmetic: from 60 labelled traces to the rest.

It runs `prelabel --judge critic` with the starter model, and scores the export against the labels
that were held back. Then it holds the trial again with the 60 traces' labels shuffled.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from steprail.assist.models import catalogue
from steprail.project import Project
from steprail.project.critic.learner import Learner
from steprail.quality.ranking import roc_auc

FILE = Path(__file__).resolve().parents[3] / "shared" / "data" / "bbm-multistep_arithmetic.jsonl"
LABELLED, LEAST_AUC, SHUFFLES = 60, 0.9, 100


def steprail(*arguments) -> None:
    subprocess.run([sys.executable, "-m", "steprail", *map(str, arguments)], check=True)


def on_the_rest(path: Path, records: list[dict]) -> float:
    out = path.with_name("out.jsonl")
    steprail("export", path, "--format", "steprail", "--out", out)
    scores, wrong = [], []
    for record, line in zip(records, out.read_text("utf-8").splitlines()[LABELLED:], strict=True):
        error = record["mistake_index"]
        for index, step in enumerate(
            json.loads(line)["steps"][: None if error is None else error + 1]
        ):
            for said in step.get("suggestions", ()):
                if said["judge"] == "critic":
                    scores.append(said["p_incorrect"])
                    wrong.append(index == error)
    print(f"{len(wrong)} steps, {sum(wrong)} of them first errors, in {len(records)} traces")
    return roc_auc(scores, wrong)


def shuffled_takeovers(path: Path) -> int:
    with Project(path) as project:
        learner = Learner(project)
        labelled = learner.labelled()
        started = time.process_time()
        learner.refit(labelled)
        print(f"A refit: {time.process_time() - started:.2f} s of CPU")
        labels = [wrong for it in labelled for wrong in it.truth.unaided.values()]
        takeovers = 0
        for seed in range(SHUFFLES):
            dealt = iter(np.random.default_rng(seed).permutation(labels).tolist())
            shuffled = [
                it._replace(
                    truth=replace(it.truth, unaided={s: next(dealt) for s in it.truth.unaided})
                )
                for it in labelled
            ]
            takeovers += bool(learner.refit(shuffled).critic)
    return takeovers


def main() -> int:
    if not FILE.exists():
        print("Skipped: there is no shared/data folder beside the checkout.")
        return 0
    records = [json.loads(line) for line in FILE.read_text("utf-8").splitlines()]
    rest = [{"input": it["input"], "steps": it["steps"]} for it in records[LABELLED:]]
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "work.steprail")
        for part, rows in (("labelled", records[:LABELLED]), ("rest", rest)):
            source = path.with_name(f"{part}.jsonl")
            source.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
            steprail("import", path, source)
        steprail("prelabel", path, "--judge", "critic", "--model", catalogue.get_starter())
        area, takeovers = on_the_rest(path, records[LABELLED:]), shuffled_takeovers(path)
    targets = {
        f"ROC-AUC on the rest is {area:.3f}; at least {LEAST_AUC}": area >= LEAST_AUC,
        f"it took over in {takeovers} of {SHUFFLES} shuffles; none": not takeovers,
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
