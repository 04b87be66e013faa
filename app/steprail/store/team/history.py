"""What the history of events says beyond the current values: rivals, cuts and a seal."""

import hashlib
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

from steprail.domain.trace import Cut
from steprail.domain.work import WHOLE, Event, Topic
from steprail.store.schema.bulk import column, fetch, insert_rows
from steprail.store.schema.codec import dumps, load_event

_UID_BYTES = 16
_SEAL_PAGE = 20_000
_SEALED = """SELECT CAST(group_concat(printf(
        '%d %s %d %Q %Q %d %d %Q %Q %Q %Q',
        counter, hex(uid), trace, annotator, topic, start, "end", reward, how, detail, replaces
    ), ' ') AS BLOB), max(number)
    FROM (SELECT * FROM events WHERE number > ? AND number <= ? ORDER BY number LIMIT ?)"""
# A cut that a merge only wrote down is no rival to one that the person then chose.
_RIVALS = f"""SELECT r.trace, r.annotator, max(kept.number, lost.number), r.topic, r.start, r."end",
        kept.reward, kept.how, kept.detail, lost.reward, lost.how, lost.detail
    FROM rivals AS r CROSS JOIN latest USING (trace, annotator, topic, start, "end")
    CROSS JOIN events AS kept ON kept.number = latest.event
    CROSS JOIN events AS lost ON lost.number = r.event
    WHERE iif(r.topic = 'label', kept.reward IS NOT lost.reward, kept.detail IS NOT lost.detail)
    AND (r.topic != 'cut' OR NOT kept.counter OR lost.counter AND length(lost.uid) = {_UID_BYTES})
    ORDER BY r.annotator, r.trace, r.start, r."end", r.topic, lost.counter, lost.uid"""


class Rivalry(NamedTuple):
    trace: int
    annotator: str
    arrival: int
    """The number of the event that came last."""
    kept: Event
    lost: Event


class CutEvent(NamedTuple):
    trace: int
    annotator: str
    counter: int
    uid: bytes
    clears: bool

    @property
    def restates(self) -> bytes | None:
        """The uid of the clearing event whose meaning this one writes down."""
        return self.uid[:_UID_BYTES] if len(self.uid) > _UID_BYTES else None


def rivalries(connection: Connection) -> list[Rivalry]:
    """Pairs of events that say different things, neither having known of the other."""
    return [
        Rivalry(row[0], row[1], row[2], load_event(*row[3:9]), load_event(*row[3:6], *row[9:]))
        for row in fetch(connection, _RIVALS)
    ]


def cut_events(connection: Connection, after: int = 0) -> list[CutEvent]:
    query = """SELECT trace, annotator, counter, uid, detail IS NULL FROM events
        WHERE number > ? AND topic = 'cut'"""
    return [CutEvent(*row) for row in fetch(connection, query, after)]


def holds(connection: Connection, event: CutEvent) -> bool:
    query = "SELECT 1 FROM events WHERE counter = ? AND uid = ?"
    return bool(fetch(connection, query, event.counter, event.uid))


def restate(connection: Connection, cleared: Iterable[tuple[CutEvent, Cut]]) -> None:
    """Follow each event that went back to a base cut by one that spells that cut out.

    It sorts directly after the first, and is the same wherever it is made.
    """
    rows = []
    for it, cut in cleared:
        uid = it.uid + hashlib.sha256(dumps(cut).encode()).digest()[:8]
        columns = it.annotator, Topic.CUT.value, *WHOLE, None, None, dumps(cut)
        rows.append((None, it.counter, uid, it.trace, *columns, it.uid.hex().upper()))
    insert_rows(connection, "events", rows, "ON CONFLICT DO NOTHING")


def workers_on_steps(connection: Connection, trace: int) -> set[str]:
    """Those who ever labelled a step of the trace, or made a note on one."""
    query = "SELECT DISTINCT annotator FROM latest WHERE trace = ? AND topic IN ('label', 'note')"
    return set(column(connection, query, trace))


def recut_traces(connection: Connection) -> list[int]:
    query = "SELECT DISTINCT trace FROM latest WHERE topic = 'cut' ORDER BY trace"
    return column(connection, query)


def last_arrival(connection: Connection, trace: int, annotator: str) -> int:
    query = "SELECT max(event) FROM latest WHERE trace = ? AND annotator = ?"
    return fetch(connection, query, trace, annotator)[0][0] or 0


def seal(connection: Connection, last: int) -> str:
    """A hash of the events up to a number. SQLite itself would not notice a flipped reward."""
    sha, after = hashlib.sha256(), 0
    while True:
        [(page, after)] = fetch(connection, _SEALED, after, last, _SEAL_PAGE)
        if page is None:
            return sha.hexdigest()
        sha.update(page)
