"""Just enough of many dossiers to tell each person's progress, at a fraction of the cost."""

import json
from collections.abc import Collection

from sqlalchemy import Connection

from steprail.domain.labels import How, Label, Reward
from steprail.domain.trace import Trace
from steprail.domain.work import Dossier, Work
from steprail.store.bulk import fetch
from steprail.store.codec import load_cut, load_event

_BARE = {reward.value: Label(reward, How.TYPED) for reward in Reward}
_AMONG = "IN (SELECT value FROM json_each(?))"
_CURRENT = f"""SELECT l.trace, l.annotator, l.start, l."end", reward,
    iif(reward IS NULL, l.topic, NULL), iif(reward IS NULL, detail, NULL)
    FROM latest AS l CROSS JOIN events ON number = event WHERE l.trace {_AMONG}"""


def load(
    connection: Connection, numbers: Collection[int], with_suggestions: bool
) -> dict[int, Dossier]:
    """Traces have only steps, labels only rewards, and suggestions only the steps they are on."""
    among = json.dumps(list(numbers))
    cuts = fetch(connection, f"SELECT number, steps FROM traces WHERE number {_AMONG}", among)
    found = {number: Dossier(Trace("", "", "", load_cut(steps))) for number, steps in cuts}
    for number, name, start, end, reward, topic, detail in fetch(connection, _CURRENT, among):
        works = found[number].works
        work = works.get(name) or works.setdefault(name, Work())
        if reward is None:
            work.apply(load_event(topic, start, end, None, None, detail))
        else:
            work.labels[start, end] = _BARE[reward]
    if with_suggestions:
        query = f'SELECT trace, start, "end" FROM suggestions WHERE trace {_AMONG}'
        for number, start, end in fetch(connection, query, among):
            found[number].suggestions[start, end] = []
    return found
