"""Which of two answers each person prefers, and which the team does."""

from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

from steprail.domain.ranking.order import Ranking

Pair = tuple[str, str]
"""Two `answer_id`s, the lower first."""
FIRST, TIED, SECOND = range(3)


def votes(
    rankings: Mapping[str, Iterable[Ranking]], answers: Collection[str]
) -> dict[Pair, dict[str, int]]:
    """Of the rankings that each person has on a problem's traces, among these of its answers."""
    found: dict[Pair, dict[str, int]] = {}
    for name, own in sorted(rankings.items()):
        for ranking in sorted(set(own), key=lambda it: (it.revision, it.order)):
            places = ranking.places
            for a, b in combinations(sorted(it for it in places if it in answers), 2):
                vote = FIRST if places[a] < places[b] else SECOND if places[a] > places[b] else TIED
                found.setdefault((a, b), {})[name] = vote
    return dict(sorted(found.items()))
