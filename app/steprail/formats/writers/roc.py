"""Each problem's cleanest successes and a sample of its failures, after GRPO-RoC."""

from collections.abc import Iterator

from steprail.domain.work import Dossier
from steprail.formats.records import Fields
from steprail.formats.writers.base import Format
from steprail.formats.writers.selection import Selection, after_problem


def records(dossier: Dossier, selection: Selection) -> Iterator[Fields]:
    trace = dossier.trace
    if (chosen := selection.chosen.get(trace.key)) is None:
        return
    for name, sheet, marks in selection.views(dossier):
        selection.tally.count(name, marks)
        steps = []
        for index, step, text in after_problem(sheet):
            reward, how, _ = marks[index] or (None, None, None)
            steps.append({"text": text, "kind": step.kind, "reward": reward, "how": how})
        yield {
            "id": trace.id,
            "problem": trace.problem,
            "text": trace.text,
            **chosen,
            "steps": steps,
        }


FORMAT = Format(
    "RoC: each problem's cleanest successes and a sample of its failures",
    ".jsonl",
    records,
    every_trace=True,
    by_group=True,
)
