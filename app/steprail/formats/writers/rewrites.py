"""People's rewrites of steps, as pairs for supervised and for preference training."""

from collections.abc import Iterator

from steprail.domain.labels import Reward
from steprail.domain.trace import STEP_SEPARATOR
from steprail.domain.work import Dossier
from steprail.formats.records import Fields
from steprail.formats.writers.base import Format
from steprail.formats.writers.selection import Selection, after_problem


def _pairs(dossier: Dossier, selection: Selection) -> Iterator[tuple[Fields, str, str]]:
    """The fields that both formats have, the rewrite, and the step as it was."""
    trace, tally = dossier.trace, selection.tally
    if not any(note.rewrite for work in dossier.works.values() for note in work.notes.values()):
        return
    for name, sheet, marks in selection.views(dossier):
        before = [trace.problem] if trace.problem else []
        stopped = False
        for index, step, text in after_problem(sheet):
            rewrite, mark = sheet.note(index).rewrite, marks[index]
            if rewrite and (not step.graded or rewrite.strip() in ("", text.strip())):
                tally.note("Rewrites left out because they change no graded step")
            elif rewrite and stopped:
                tally.note("Rewrites left out after the first error")
            elif rewrite:
                tally.count(name, [mark])
                prompt = "".join(part + STEP_SEPARATOR for part in before)
                shared = {"id": trace.id, "annotator": name, "step_index": index, "prompt": prompt}
                yield shared, rewrite, text
            before.append(text)
            if selection.stop_at_first_error and mark and mark.reward is Reward.INCORRECT:
                stopped = True


def _sft(dossier: Dossier, selection: Selection) -> Iterator[Fields]:
    for shared, rewrite, _ in _pairs(dossier, selection):
        yield shared | {"completion": rewrite}


def _dpo(dossier: Dossier, selection: Selection) -> Iterator[Fields]:
    for shared, rewrite, original in _pairs(dossier, selection):
        yield shared | {"chosen": rewrite, "rejected": original}


SFT = Format(
    "SFT: each rewritten step as the completion of the steps before it",
    ".jsonl",
    _sft,
    neutral_choices=("keep",),
    unit="pair",
)
DPO = Format(
    "DPO: each rewritten step as chosen, and the original as rejected",
    ".jsonl",
    _dpo,
    neutral_choices=("keep",),
    unit="pair",
)
