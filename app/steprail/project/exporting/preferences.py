"""Choosing the pairs of the `preferences` export."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from steprail.domain.ranking import pairs
from steprail.domain.resolution import most_chosen
from steprail.domain.work import TraceRecord
from steprail.formats.writers.preferences import CHOSEN, FORMAT, REJECTED, TIED, Rival
from steprail.formats.writers.selection import Selection
from steprail.formats.writers.turns import as_rivals
from steprail.project.exporting.delivery import unanswerable, withheld
from steprail.project.project import OnProgress, Project
from steprail.project.ranking import compared
from steprail.store.queries import rankings

_LEFT_OUT = {
    None: "Pairs left out because people's rankings of them have no majority",
    pairs.TIED: "Pairs left out because they were ranked equal",
}
_OTHER_PROMPTS = "Pairs left out because the two models were given different prompts"


def choose(
    project: Project, selection: Selection, on_progress: OnProgress
) -> dict[str, dict[str, Any]]:
    """By a ranked trace's key: its `rivals`, whether it is `beaten`, and what was `left_out`."""

    def may_go(record: TraceRecord) -> bool:
        return not (withheld(record, selection.with_gold) or unanswerable(record.trace, FORMAT))

    numbers = set(project.paged(rankings.ranked)) - project.left_out()
    chosen: dict[str, dict[str, Any]] = {}
    for problem in compared.by_problem(project, numbers, may_go, on_progress).values():
        read = cache(project.trace)
        for key, _ in problem.traces.values():
            chosen[key] = {"rivals": [], "beaten": False, "left_out": []}
        for pair, every in problem.votes().items():
            for votes in _deciding(every, selection):
                winner = most_chosen(votes.values())
                order = pair[::-1] if winner == pairs.SECOND else pair
                (key, number), (other_key, other) = (problem.traces[it] for it in order)
                if winner in _LEFT_OUT:
                    chosen[key]["left_out"].append(_LEFT_OUT[winner])
                elif not as_rivals(read(number), read(other)):
                    chosen[key]["left_out"].append(_OTHER_PROMPTS)
                else:
                    words = {pairs.TIED: TIED, winner: CHOSEN}
                    said = {name: words.get(it, REJECTED) for name, it in votes.items()}
                    chosen[key]["rivals"].append(Rival(partial(project.trace, other), said))
                    chosen[other_key]["beaten"] = True
    return chosen


def _deciding(votes: Mapping[str, int], selection: Selection) -> Iterator[Mapping[str, int]]:
    """The votes behind each row of a pair."""
    if selection.resolved:
        yield votes
    else:
        for name in sorted(votes, key=selection.name_of):
            if selection.annotator in (None, name):
                yield {name: votes[name]}
