"""Small real projects for tests, and reading back what is on disk."""

import json
import subprocess
import sys
from contextlib import contextmanager
from random import Random

from steprail.domain import label_actions
from steprail.domain.labels import Reward, Suggestion
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.saver import Saver
from steprail.project.recovery import snapshots
from steprail.store.queries import suggestions

PROGRAM = [sys.executable, "-m", "steprail"]
TRACES = [
    {"id": "sum", "problem": "Add 2, 3 and 4.", "steps": ["2 + 3 = 5.", "5 + 4 = 10.", "So 10."]},
    {"id": "half", "problem": "Halve $18$.", "steps": ["$18 / 2 = 9$. It is exact.", "So 9."]},
    {"id": "area", "problem": "求三角形的面积。", "steps": ["底乘高得 24。", "面积是 12。"]},
]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def make_project(folder, records=TRACES, **settings):
    path = folder / "work.steprail"
    with Project(path, create=True) as project:
        project.configure({"auto_check": False, **settings})  # Its proofs would race the keys.
        if records:
            import_files(project, [write_lines(folder / "traces.jsonl", records)])
    return path


def calibrated(reward, judge="quick", **fields):
    """A verdict that is 90% confident or, for None, an abstention with a risk of 25%."""
    fields = {"reasoning": "<b>why</b>", "calibration": "fitted", **fields}
    if reward is None:
        return Suggestion(judge, None, **{"p_incorrect": 0.25, **fields})
    return Suggestion(judge, Reward(reward), **{"confidence": 0.9, **fields})


def ranked(score, judge="prm", **fields):
    """From a judge with no calibration."""
    return Suggestion(judge, None, p_incorrect=score, p_model=score, **fields)


def suggest(path, number, said, judge="quick", **fields):
    """For each step a Suggestion, or a reward or None to make a `calibrated` one of."""
    with Project(path, write=True) as project, project.db.write() as connection:
        steps = project.record(number).trace.steps
        made = [
            it if isinstance(it, Suggestion) else calibrated(it, judge, **fields) for it in said
        ]
        pairs = zip(steps, made, strict=False)
        suggestions.save(connection, [(number, step.span, it) for step, it in pairs])


def stored_sheet(path, number, annotator="ann"):
    with Project(path) as project:
        return project.record(number).sheet(annotator)


def stored_labels(path, number, annotator="ann"):
    sheet = stored_sheet(path, number, annotator)
    labels = map(sheet.label, range(len(sheet.steps)))
    return [label and (int(label.reward), str(label.how)) for label in labels]


def steprail(*arguments, ok=True, **options):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stderr
    return done


def sums(how="typed", labelled=40):
    """46 traces of two sums. Of the first ones, a label says which are wrong."""
    dice, records = Random(0), []
    for number in range(46):
        rewards, steps = dice.choice([[1, 1], [1, -1], [-1, 1]]), []
        for reward in rewards:
            a, b = dice.randint(10, 40), dice.randint(10, 40)
            labels = [{"annotator": "teacher", "reward": reward, "how": how}] * (number < labelled)
            steps.append({"text": f"{a} + {b} = {a + b + 3 * (reward < 0)}", "labels": labels})
        records.append({"problem": f"Sums {number}", "meta": {"rewards": rewards}, "steps": steps})
    return records


class Session:
    """What a window does, without one."""

    def __init__(self, project, name):
        self.project, self.saver = project, Saver(project, lambda: None)
        self.labeller = Labeller(project, name, self.saver)

    def press(self, number, index, reward):
        sheet = self.labeller.sheet(number)
        events = label_actions.mark(sheet, index, Reward(reward), self.project.settings)
        self.labeller.do(UndoEntry("label", number, index, events))
        return self.saver.flush()

    def snapshot(self, on_step=lambda _: None):
        snapshots.take_routine_snapshot(self.project, on_step)


@contextmanager
def working(path, name="ann"):
    with Project(path, write=True) as project:
        session = Session(project, name)
        try:
            yield session
        finally:
            session.saver.stop()


def calibrate_starter(home, **fields):
    """Has Steprail take the starter model for one that was measured, and that is always sure."""
    shape = {"llama.block_count": 30, "llama.embedding_length": 576}
    thresholds = {"correct_under": 0.5, "incorrect_over": 0.5}
    fit = {"name": "made up", "models": [shape], "thresholds": thresholds, "alone": {"verdict": 1}}
    (home / "calibrations").mkdir(exist_ok=True)
    (home / "calibrations" / "starter.json").write_text(json.dumps(fit | fields))
