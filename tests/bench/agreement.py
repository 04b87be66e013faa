"""Agreement with intervals on a large project: `python tests/bench/agreement.py [LABELS]`.

Each figure is a real `steprail agreement` in a process of its own, start-up included. In the
last project, three in four events are answers, as when three questions follow each label.
The first project is also searched for both review queues, as `pack --review --dry-run` does.
"""

import os
import random
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path

from files import Cost, run

from steprail.domain.labels import How, Label, Note, Reward, Suggestion
from steprail.domain.questions import Form, Question
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.domain.work import Event, Topic, TraceRecord, Work
from steprail.project import Project
from steprail.store.queries import events, progress, properties, traces

LABELS, PEOPLE, STEPS = 1_000_000, 20, 10
TARGET_SECONDS, TARGET_MEGABYTES = 5, 500
RATERS = {"a fifth of traces labelled twice": (1, 1, 1, 1, 2), "everyone on every trace": (PEOPLE,)}
"""How many people label a trace, in turn."""
QUESTIONS = [
    {"name": "needed", "choices": ["yes", "no"]},
    {"name": "clarity", "scale": [1, 5]},
    {"name": "faults", "choices": ["vague", "long", "unsafe"], "several": True},
]
CASES = {title: (it, False) for title, it in RATERS.items()}
CASES["everyone, with three questions"] = (PEOPLE,), True
_REASON = "The product in this step matches the one before it, and the remainder is right. " * 2


def _work(chance: random.Random, trace: Trace, truth: list[int], shown: list[int]) -> Work:
    """Labels as the window makes them: timed, and most with the suggestion that was on screen."""
    work, assisted = Work(), chance.random() < 0.7
    for step, right, suggested in zip(trace.steps, truth, shown, strict=True):
        reward = Reward(right if chance.random() < 0.88 else chance.choice((1, 0, -1)))
        seen = Suggestion(
            "quick", Reward(suggested), 0.9, 0.1, _REASON, "judge.gguf", "ab" * 8, "1"
        )
        how = (
            How.TYPED if not assisted else How.CONFIRMED if reward == suggested else How.OVERRIDDEN
        )
        seconds = round(chance.uniform(1, 20), 2)
        work.labels[step.span] = Label(reward, how, seen if assisted else None, seconds, "0a1b2c3d")
        if reward is Reward.INCORRECT and chance.random() < 0.1:
            work.notes[step.span] = Note((chance.choice(("arithmetic", "logic", "algebra")),))
    return work


def answered(chance: random.Random, questions: Sequence[Question], note: Note) -> list[Note]:
    """The note as it is saved after each answer."""
    notes = []
    for question in questions:
        several = tuple(it for it in question.choices if chance.random() < 0.2)
        value = several if question.form is Form.SEVERAL else chance.choice(question.options)
        notes.append(note := question.answered(note, value))
    return notes


def build(path: Path, labels: int, raters: tuple[int, ...], asking: bool = False) -> None:
    """With `asking`, `labels` counts the answers too."""
    labels //= 1 + len(QUESTIONS) * asking
    chance, names = random.Random(0), [f"expert {n:02}" for n in range(PEOPLE)]
    count = round(labels / STEPS / (sum(raters) / len(raters)))
    with Project(path, create=True) as project, project.db.write() as connection:
        project.configure({"questions": QUESTIONS * asking})
        properties.put(connection, "meta_keys", ["subject"])
        waiting: dict[str, list[tuple[int, list[Event]]]] = {name: [] for name in names}
        for number in range(1, count + 1):
            lines = (f"Step {n}: {'so it goes ' * chance.randint(3, 30)}" for n in range(STEPS))
            text, steps = join_steps((line, Kind.REASONING) for line in lines)
            trace = Trace(
                str(number), f"Problem {number}", text, steps, meta={"subject": number % 7}
            )
            truth = chance.choices((1, 0, -1), (0.85, 0.05, 0.1), k=STEPS)
            shown = [it if chance.random() < 0.85 else chance.choice((1, -1)) for it in truth]
            people = chance.sample(names, raters[number % len(raters)])
            works = {name: _work(chance, trace, truth, shown) for name in people}
            traces.add(connection, {number: trace})
            progress.update(connection, {number: TraceRecord(trace, works)}, project.settings)
            for name, work in works.items():
                waiting[name].append((number, made := work.events()))
                for span in work.labels if asking else ():
                    notes = answered(
                        chance, project.settings.questions, work.notes.get(span, Note())
                    )
                    made += [Event(Topic.NOTE, span, it) for it in notes]
            # As after merging packs, one person's events lie together.
            if number % (count // 10 + 1) == 0 or number == count:
                for name, sheets in waiting.items():
                    for sheet, new in sheets:
                        events.append(connection, sheet, name, new)
                    sheets.clear()


def main(labels: int) -> int:
    print(
        f"Target for {LABELS:,} labels by {PEOPLE} people: {TARGET_SECONDS} s, "
        f"{TARGET_MEGABYTES} MB. Here: {labels:,} labels."
    )
    print(f"{'':36}{'seconds':>9}{'CPU s':>8}{'peak MB':>9}")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        os.environ["STEPRAIL_HOME"] = folder
        paths = {title: Path(folder, f"{n}.steprail") for n, title in enumerate(CASES)}
        # Elsewhere, since a child's peak memory starts from its parent's.
        with get_context("spawn").Pool(len(RATERS)) as pool:
            pool.starmap(build, [(paths[title], labels, *it) for title, it in CASES.items()])
        for title, path in paths.items():
            cost = run("agreement", path, "--json")
            missed = cost.seconds > TARGET_SECONDS or cost.megabytes > TARGET_MEGABYTES
            failed = failed or missed
            print(f"{title:36}{_figures(cost)}  {'MISSED' if missed else 'ok'}", flush=True)
        review = "--annotators", "reviewer", "--review", "0.1", "--dry-run"
        cost = run("pack", next(iter(paths.values())), *review)
        print(f"{'both review queues, a tenth sampled':36}{_figures(cost)}  no target")
    return int(failed)


def _figures(cost: Cost) -> str:
    return f"{cost.seconds:>9.1f}{cost.cpu_seconds:>8.1f}{cost.megabytes:>9.0f}"


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else LABELS))
