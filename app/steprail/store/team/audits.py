"""Finding what reviewers have said, among the events filed with their rulings."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache
from sqlite3 import Connection

from steprail.domain.audit.findings import RETURNED, Audit, Finding
from steprail.domain.people import rulings_of
from steprail.domain.work import Work
from steprail.store.schema.bulk import AMONG, column, fetch
from steprail.store.team import decisions, people
from steprail.store.team.decisions import Decision, DecisionKind

_TRACES = f"""SELECT DISTINCT l.trace FROM progress AS p
    CROSS JOIN latest AS l ON (l.trace, l.annotator, l.topic) = (p.trace, p.annotator, 'audit')
    CROSS JOIN events ON number = event
    WHERE p.annotator GLOB '*{rulings_of("")}' AND instr(detail, ?) ORDER BY 1"""
# Inside a JSON string the quotes would be escaped, so no comment can pass for a field.
_ANY_FINDING = '"decision":'
_RETURNED = f'"decision":"{RETURNED}"'
# What an import brought was sent back in the project that it came from.
_SENT_BACK = f"""SELECT l.trace, key, detail FROM latest AS l
    CROSS JOIN events ON events.number = event CROSS JOIN traces ON traces.number = l.trace
    WHERE l.trace {AMONG} AND l.topic = 'audit' AND counter AND instr(detail, '{_RETURNED}')
    ORDER BY l.trace, l.start, l.annotator"""


def reviewed_traces(connection: Connection) -> list[int]:
    return column(connection, _TRACES, _ANY_FINDING)


def in_review_packs(connection: Connection) -> dict[str, set[str]]:
    """The keys of the traces that each reviewer has been sent, by their name of today."""
    sent = decisions.every(connection, DecisionKind.REVIEW_PACK)
    name_of = cache(people.load(connection).name_of)
    found: dict[str, set[str]] = {}
    for it in sent:
        found.setdefault(name_of(it.value), set()).add(it.subject)
    return found


def note_review_packs(connection: Connection, sent: Mapping[str, Iterable[str]]) -> None:
    kind = DecisionKind.REVIEW_PACK
    rows = (Decision(kind, key, 1, name) for name, keys in sent.items() for key in keys)
    decisions.save(connection, rows)


def traces_sent_back(connection: Connection) -> list[int]:
    return column(connection, _TRACES, _RETURNED)


def sent_back(connection: Connection, numbers: Collection[int]) -> list[tuple[int, str, Finding]]:
    """Each with its trace's number and key, whether or not it has gone out in a pack since."""
    rows = fetch(connection, _SENT_BACK, numbers)
    if not rows:
        return []
    name_of = people.load(connection).name_of
    return [
        (number, key, replace(it, person=name_of(it.person)))
        for number, key, detail in rows
        for it in Audit.of(json.loads(detail)).findings
        if it.decision == RETURNED
    ]


def rename(connection: Connection, works: Iterable[Work]) -> None:
    """A finding keeps the name that it was made under. This gives it the person's name of today."""
    audited = [it for it in works if it.audits]
    if not audited:
        return
    name_of = people.load(connection).name_of
    for work in audited:
        for span, audit in work.audits.items():
            renamed = (replace(it, person=name_of(it.person)) for it in audit.findings)
            work.audits[span] = Audit(tuple(renamed))


def count_in_batches(
    connection: Connection, numbers: Collection[int], batches: Collection[str]
) -> int:
    query = f"SELECT count(*) FROM traces WHERE number {AMONG} AND coalesce(batch, '') {AMONG}"
    return int(fetch(connection, query, numbers, batches)[0][0])
