"""Trials, which are qualification and practice packs: who was given which, and what came back.

A trial's pack has a project id of its own, and its events never enter the lead's project.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.hours import Activity
from steprail.domain.qualification import Attempt, Score
from steprail.store.queries import properties
from steprail.store.schema.bulk import column
from steprail.store.schema.codec import dumps
from steprail.store.team import decisions
from steprail.store.team.decisions import Decision, DecisionKind

KINDS = Activity.QUALIFICATION, Activity.PRACTICE


class Trial(NamedTuple):
    annotator: str
    id: str
    """Its pack's project id."""
    number: int
    """Counts the lead's trials. One that is dealt again has a higher number."""
    kind: Activity
    pass_mark: float
    first_error: bool
    keys: tuple[str, ...]


class Purpose(NamedTuple):
    """What makes a pack a trial's."""

    kind: Activity
    job: str
    """The id of the lead's project."""


def purpose(connection: Connection) -> Purpose | None:
    match properties.get(connection, "trial"):
        case [str(kind), str(job)] if kind in KINDS:
            return Purpose(Activity(kind), job)
    return None


def key_property(trace_key: str) -> str:
    """The name under which a practice pack holds the answers to a trace."""
    return f"practice key {trace_key}"


def set_purpose(connection: Connection, new: Purpose) -> None:
    properties.put(connection, "trial", new)


def save(connection: Connection, new: Iterable[Trial]) -> None:
    decisions.record(connection, DecisionKind.TRIAL, ((it[0], dumps(it[1:])) for it in new))


def every(connection: Connection) -> list[Trial]:
    """From the oldest, under the names that they were dealt to."""
    found = []
    for it in decisions.every(connection, DecisionKind.TRIAL):
        match _parsed(it.value):
            case [str(id_), int(n), str(kind), float(mark), bool(first), [*keys]] if kind in KINDS:
                traces = tuple(map(str, keys))
                found.append(Trial(it.subject, id_, n, Activity(kind), mark, first, traces))
    return list({it.id: it for it in sorted(found, key=lambda it: (it.number, it))}.values())


def save_attempt(connection: Connection, trial_id: str, attempt: Attempt) -> None:
    """Attempts have no order, so that copies of the project hold the same rows for them."""
    decisions.save(connection, [Decision(DecisionKind.ATTEMPT, trial_id, 1, dumps(attempt))])


def attempts(connection: Connection) -> dict[str, set[Attempt]]:
    """By the trial's id."""
    found = defaultdict(set)
    for it in decisions.every(connection, DecisionKind.ATTEMPT):
        match _parsed(it.value):
            case [str(text), int(done), int(of), float(mark), [int(a), int(b), int(c), int(d)]]:
                found[it.subject].add(Attempt(text, done, of, mark, Score(a, b, c, d)))
    return found


def history(connection: Connection, last: int) -> str:
    query = "SELECT substr(hex(uid), 1, 4) FROM events WHERE number <= ? ORDER BY number"
    return "".join(column(connection, query, last))


def _parsed(stored: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(stored)
    return None
