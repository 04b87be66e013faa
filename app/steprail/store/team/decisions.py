"""What the lead has decided about traces and names. Rows are only added, so files merge by union.

Of two decisions of one kind on one subject, the one with the higher counter holds.
"""

from collections.abc import Collection, Iterable
from enum import StrEnum
from sqlite3 import Connection
from typing import NamedTuple

from steprail.domain.people import Rename
from steprail.store.schema.bulk import AMONG, fetch, insert_rows
from steprail.store.schema.tables import ERASED, WITHDRAWN


class DecisionKind(StrEnum):
    WITHDRAWAL = "withdrawal"
    """Of a trace, by its key. The value is a `Withdrawal`."""
    ERASURE = "erasure"
    RELEASE = "release"
    """Of a trace, by its key. The value is the token of the hold."""
    ANSWER_KEY = "answer key"
    """Of a gold trace, by its key. The value is the name whose labels are the answers."""
    RENAME = "rename"
    """Of a name. The value is the new one."""
    JOIN = "join"
    """A rename to a name that someone already has."""
    TRIAL = "trial"
    """Of a name, that was given a qualification or practice pack. The value is JSON."""
    ATTEMPT = "attempt"
    """Of such a pack, by its id, that it came back. The value is JSON."""
    REVIEW_PACK = "review pack"
    """Of a trace, by its key, that it went out for review. The value is the reviewer's name."""


LEADS_OWN = DecisionKind.TRIAL, DecisionKind.ATTEMPT, DecisionKind.REVIEW_PACK
"""No pack takes these in."""


class Withdrawal(StrEnum):
    """Between equal counters, the later in the alphabet holds."""

    UNDONE = "back"
    WITH_ITS_BATCH = "batch"
    BY_ITSELF = "trace"


class Decision(NamedTuple):
    kind: str
    subject: str
    counter: int
    value: str


_LAST = "SELECT coalesce(max(counter), 0) FROM decisions"
_NAMES = f"{_LAST} WHERE kind IN ('{DecisionKind.RENAME}', '{DecisionKind.JOIN}')"
_SUBJECT = f"{_LAST} WHERE kind = ? AND subject = ?"


def record(connection: Connection, kind: DecisionKind, decided: Iterable[tuple[str, str]]) -> None:
    """Each subject with its value."""
    rows = []
    for subject, value in decided:
        if kind in (DecisionKind.RENAME, DecisionKind.JOIN):  # All are replayed in one order.
            [(last,)] = fetch(connection, _NAMES)
        else:
            [(last,)] = fetch(connection, _SUBJECT, kind, subject)
        rows.append(Decision(kind, subject, last + 1, value))
    save(connection, rows)


def save(connection: Connection, new: Iterable[Decision]) -> None:
    rows = [(str(it.kind), it.subject, it.counter, str(it.value)) for it in new]
    insert_rows(connection, "decisions", rows, "ON CONFLICT DO NOTHING")


def every(connection: Connection, *kinds: DecisionKind) -> list[Decision]:
    """From the oldest."""
    query = f"SELECT * FROM decisions WHERE kind {AMONG} ORDER BY counter, value, subject, kind"
    return [Decision(*row) for row in fetch(connection, query, kinds or list(DecisionKind))]


def erased_keys(connection: Connection) -> set[str]:
    return {it.subject for it in every(connection, DecisionKind.ERASURE)}


def withdrawals(connection: Connection) -> dict[str, str]:
    """The keys that are withdrawn now, each with its `Withdrawal`."""
    last = {it.subject: it.value for it in every(connection, DecisionKind.WITHDRAWAL)}
    return {key: how for key, how in last.items() if how != Withdrawal.UNDONE}


def releases(connection: Connection, keys: Collection[str]) -> set[tuple[str, str]]:
    query = f"""SELECT subject, value FROM decisions
        WHERE kind = '{DecisionKind.RELEASE}' AND subject {AMONG}"""
    return set(fetch(connection, query, keys))


def renames(connection: Connection) -> list[Rename]:
    found = every(connection, DecisionKind.RENAME, DecisionKind.JOIN)
    return [Rename(it.subject, it.value, it.kind == DecisionKind.JOIN) for it in found]


def withdraw(connection: Connection, keys: Iterable[str], how: Withdrawal) -> None:
    record(connection, DecisionKind.WITHDRAWAL, [(key, how) for key in keys])
    apply_withdrawals(connection)


def apply_withdrawals(connection: Connection) -> None:
    """Bring `traces.removed` into line. What is erased stays so."""
    keys = list(withdrawals(connection))
    back = f"UPDATE traces SET removed = NULL WHERE removed = {WITHDRAWN} AND key NOT {AMONG}"
    away = f"""UPDATE traces SET removed = {WITHDRAWN} WHERE key {AMONG}
        AND coalesce(removed, 0) NOT IN ({WITHDRAWN}, {ERASED})"""
    fetch(connection, back, keys)
    fetch(connection, away, keys)
