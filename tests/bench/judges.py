"""Every judge with each model given, on ProcessBench's GSM8K part, and the critic's variants.

The steps are those up to each trace's first error. Speed is in CPU seconds, so run it on one core:
    taskset -c 0 python tests/bench/judges.py MODEL.gguf... [--deliberate TRACES]
What the models said is kept in --cache, so a run can be stopped and resumed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from probing import DATA, DEPTHS, POOLINGS, Record, read, records

from steprail.assist.arithmetic import check_steps
from steprail.assist.judges.state_codec import DEPTH, pack_state, unpack_states
from steprail.domain.figures import interval
from steprail.domain.labels import Reward, Suggestion
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.domain.work import TraceRecord
from steprail.project import Project
from steprail.quality.judges.critic_fit import Critic, Features, Lessons, hold_trial
from steprail.quality.judges.scoring import Sample, Verdict
from steprail.quality.judges.truth import places_of
from steprail.quality.ranking import roc_auc

PART = "gsm8k"
SHIPPED = [0, 1]
"""The poolings that the app keeps."""


class Steps:
    def __init__(self, traces: list[Record]) -> None:
        self.sample, self.places, self.problems = Sample(), [], []
        for number, record in enumerate(traces):
            cut = join_steps((step, Kind.REASONING) for step in record.all_steps)
            trace_record = TraceRecord(Trace(str(number), record.problem, *cut), {}, {})
            places = list(places_of(trace_record).items())[: len(record.steps)]
            wrong = {span: place.position == record.error for span, place in places}
            self.sample.add(number, trace_record, wrong, {})
            self.places += [place for _, place in places]
            self.problems += [trace_record.trace.problem_key] * len(places)
        self.wrong = np.array(self.sample.wrong)
        started = time.process_time()
        found = (check_steps(it.all_steps, it.problem)[: len(it.steps)] for it in traces)
        claims = [[it.holds for it in step] for trace in found for step in trace]
        self.checks_a_second = sum(len(it.all_steps) for it in traces) / (
            time.process_time() - started
        )
        self.checked = np.array([(1 if all(it) else -1) if it else 0 for it in claims])

    def row(
        self, judge: str, model: str, verdicts: dict[int, Verdict], speed: float | None
    ) -> None:
        scored = self.sample.score(verdicts)
        found = scored["intervals"]
        figures = (interval(found[it], 2) for it in ("roc_auc", "pr_auc", "first_error_f1"))
        pace = "" if speed is None else f"{speed:,.0f}" if speed > 100 else f"{speed:.2g}"
        print(
            "|", " | ".join([judge, model, str(scored["steps"]), *figures, pace]), "|", flush=True
        )

    def lessons(self, states, p, poolings: list[int], depth: float) -> Lessons:
        packed = [pack_state(it[poolings, DEPTHS.index(depth)]) for it in states]
        features = Features(unpack_states(packed), p, self.checked, self.places)
        return Lessons(features, self.wrong, np.ones(len(p), bool), self.problems)


def verdicts(scores, cuts=0.5) -> dict[int, Verdict]:
    rewards = (Reward.INCORRECT if flagged else Reward.CORRECT for flagged in scores > cuts)
    return {
        row: Verdict.of(Suggestion("", reward, p_incorrect=float(scores[row])))
        for row, reward in enumerate(rewards)
    }


def deliberated(model: Path, traces: list[Record], cache: Path) -> tuple[dict[int, Verdict], float]:
    """By the command line: the verdicts by row, and steps tried a CPU second."""
    kept = cache / f"deliberate {len(traces)} {model.stem}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            source, path = Path(folder, "traces.jsonl"), Path(folder, "work.steprail")
            rows = ({"problem": it.problem, "steps": it.steps} for it in traces)
            source.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
            program = sys.executable, "-m", "steprail"
            subprocess.run([*program, "import", path, source], check=True, stdout=sys.stderr)
            before = os.times().children_user
            asked = "prelabel", path, "--judge", "deliberate", "--model", model
            subprocess.run([*program, *asked], check=False, stdout=sys.stderr)
            seconds = os.times().children_user - before
            with Project(path) as project:
                said = [
                    next((Verdict.of(it) for it in found if it.judge == "deliberate"), None)
                    for record in project.records()
                    for found in (record.suggestions.get(s.span, ()) for s in record.trace.steps)
                ]
        kept.write_text(json.dumps([said, seconds]))
    said, seconds = json.loads(kept.read_text())
    return {row: Verdict(*it) for row, it in enumerate(said) if it}, len(said) / seconds


def variants(steps: Steps, states, p) -> list[str]:
    lines = ["| Pooling | " + " | ".join(f"{depth:.0%}" for depth in DEPTHS) + " |"]
    for poolings in (*([it] for it in range(len(POOLINGS))), SHIPPED):
        cells = [" and ".join(POOLINGS[it] for it in poolings)]
        for depth in DEPTHS:
            lessons = steps.lessons(states, p, poolings, depth)
            scores = Critic(lessons).judge(lessons.features, lessons.problems)[0]
            cells.append(f"{roc_auc(scores, steps.wrong):.2f}")
        lines.append("| " + " | ".join(cells) + " |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--deliberate", type=int, default=30, help="on this many of the traces")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/steprail/judges")
    given = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("There is no shared/data folder beside the checkout.")
    traces = records(PART)
    steps, notes = Steps(traces), []
    print(f"{len(traces)} traces; {steps.wrong.sum()} of {len(steps.wrong)} steps are incorrect")
    print("| Judge | Model | Steps | ROC-AUC | PR-AUC | First-error F1 | Steps a second |")
    steps.row("Length and position", "", steps.sample.baseline, None)
    steps.row("Checker", "", verdicts(steps.checked < 0), steps.checks_a_second)
    for model in given.models:
        probed = read(model, PART, given.cache)
        p, states = (np.concatenate([it[key] for it in probed]) for key in ("p", "states"))
        reading = sum(it["seconds"] for it in probed)
        steps.row("Quick", model.stem, verdicts(p), len(p) / reading)
        lessons, started = steps.lessons(states, p, SHIPPED, DEPTH), time.process_time()
        notes += ["", f"{model.stem}: {hold_trial(lessons).words}"]
        speed = len(p) / (reading + time.process_time() - started)
        judged = Critic(lessons).judge(lessons.features, lessons.problems)
        steps.row("Critic", model.stem, verdicts(*judged), speed)
        if given.deliberate:
            said = deliberated(model, traces[: given.deliberate], given.cache)
            steps.row("Deliberate", model.stem, *said)
        notes += variants(steps, states, p)
    print("\n".join(notes))


if __name__ == "__main__":
    main()
