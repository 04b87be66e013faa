"""Potato's prm_training_data.jsonl, with the text that it takes to train on the file alone."""

from collections.abc import Iterator

from steprail.domain.labels import How, plain
from steprail.domain.work import Dossier
from steprail.formats.records import Fields
from steprail.formats.writers.base import Format
from steprail.formats.writers.selection import Mark, Selection

_FROM_A_JUDGE = (None, How.CONFIRMED, How.ACCEPTED_ALL)


def records(dossier: Dossier, selection: Selection) -> Iterator[Fields]:
    trace = dossier.trace
    for name, sheet, marks in selection.views(dossier):
        if not any(marks):
            continue
        selection.tally.count(name, marks)
        rows, unlisted = [], []
        for index, (step, mark) in enumerate(zip(sheet.steps, marks, strict=True)):
            row: Fields = {"index": index, "text": trace.text_of(step), "kind": step.kind}
            if mark is None:
                unlisted.append(row)
                continue
            row |= _said(mark)
            if note := sheet.work.notes.get(step[:2]):
                row |= plain(note)
            if unlisted:
                row["context"], unlisted = unlisted, []
            rows.append(row)
        yield {
            "instance_id": trace.id,
            "annotator": name,
            "mode": selection.settings.mode,
            "problem": trace.problem,
            "steps": rows,
            **({"context_after": unlisted} if unlisted else {}),
        }


def _said(mark: Mark) -> Fields:
    row: Fields = {
        "reward": mark.reward,
        "source": "ai" if mark.how in _FROM_A_JUDGE else "human",
        "verified": mark.how is not None,
        "how": mark.how,
    }
    if it := mark.suggestion:
        row |= {"ai_reward": it.reward, "ai_reasoning": it.reasoning, "confidence": it.confidence}
    return row


FORMAT = Format(
    "Potato: a record for each trace and annotator, with how each label was made",
    ".jsonl",
    records,
    marks_unverified=True,
)
