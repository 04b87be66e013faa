"""Whose labels are the answers to each gold trace."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from sqlite3 import Connection

from steprail.domain.people import GOLD, holds_rulings
from steprail.store.schema.bulk import AMONG, fetch
from steprail.store.team.decisions import DecisionKind

_IMPORTED = f"""SELECT l.trace, l.annotator, min(event) FROM latest AS l
    CROSS JOIN events ON number = event
    WHERE l.trace {AMONG} AND reward NOT NULL AND (counter = 0 OR how = 'imported')
    AND NOT EXISTS (SELECT 1 FROM deals WHERE deals.annotator = l.annotator)
    GROUP BY l.trace, l.annotator"""
_NAMED = f"""SELECT number,
    coalesce((SELECT name FROM aliases WHERE spelling = value), value) AS name
    FROM traces CROSS JOIN decisions ON kind = '{DecisionKind.ANSWER_KEY}' AND subject = key
    WHERE number {AMONG} AND EXISTS (
        SELECT 1 FROM progress WHERE annotator = name AND trace = number AND labelled
    ) ORDER BY counter, value"""
_WORKS_ELSEWHERE = """SELECT 1 FROM progress CROSS JOIN traces ON number = trace
    WHERE annotator = ? AND labelled AND NOT gold LIMIT 1"""


def holders(connection: Connection, gold: Collection[int]) -> dict[int, str]:
    """On each of these gold traces, one name's imported labels are the answers.

    It is the name that came with `--gold`. Where none did, scripts may have imported annotators'
    labels too. So it is GOLD, else one with no label outside the gold traces, else the first to be
    imported; and never that of someone with a pack.
    """

    @cache
    def works_elsewhere(name: str) -> bool:
        return bool(fetch(connection, _WORKS_ELSEWHERE, name))

    candidates: dict[int, dict[str, int]] = defaultdict(dict)
    for number, name, first in fetch(connection, _IMPORTED, gold) if gold else ():
        if not holds_rulings(name):
            candidates[number][name] = first
    found = {}
    for number, names in candidates.items():
        if GOLD in names or len(names) == 1:
            found[number] = GOLD if GOLD in names else next(iter(names))
        else:
            found[number] = min(names, key=lambda it: (works_elsewhere(it), candidates[number][it]))
    return found | dict(fetch(connection, _NAMED, gold) if gold else ())
