"""TRL's stepwise supervision."""

from collections.abc import Iterator

from steprail.domain.labels import Reward
from steprail.domain.work import Dossier
from steprail.formats.records import Fields
from steprail.formats.writers.base import BINARY, Format
from steprail.formats.writers.selection import Selection


def records(dossier: Dossier, selection: Selection) -> Iterator[Fields]:
    written = 0
    for view in selection.views(dossier):
        if prefix := selection.prefix(view):
            written += 1
            yield {
                "prompt": dossier.trace.problem,
                "completions": [it.text for it in prefix],
                "labels": [it.mark.reward is Reward.CORRECT for it in prefix if it.mark],
            }
    selection.tally.note("Traces written more than once, one record an annotator", written > 1)


FORMAT = Format(
    "TRL: prompt, completions and true or false labels", ".jsonl", records, neutral_choices=BINARY
)
