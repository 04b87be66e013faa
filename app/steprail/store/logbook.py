"""What the window did since the last snapshot, kept beside the snapshots.

`recent.jsonl` repeats each saved event, so that a snapshot and it together are the project up to
its last label. An `unsaved-*.json` holds actions that have not reached the project yet. Traces go
by key in both, since another file may come to lie at the project's path.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.work import Event
from steprail.store import events, traces
from steprail.store.bulk import value
from steprail.store.codec import event_columns, load_event
from steprail.store.snapshots import UNSAVED, make_folder
from steprail.store.validation import MALFORMED, Row, is_sound
from steprail.system.atomic import write_text

_LOGS = ("recent.old.jsonl", "recent.jsonl")
_LOG_BYTES = 16 << 20
_UID, _TRACE = 2, 3

Keyed = tuple[str, Row]
"""A trace's key, and a row of `events`."""


class Unsaved(NamedTuple):
    key: str
    annotator: str
    events: Sequence[Event]


def last_event(connection: Connection) -> int:
    return value(connection, "SELECT max(number) FROM events") or 0


def events_after(connection: Connection, number: int) -> list[Keyed]:
    rows = connection.execute(
        "SELECT key, events.* FROM events JOIN traces ON traces.number = trace "
        "WHERE events.number > ? ORDER BY events.number",
        (number,),
    )
    return [(key, row) for key, *row in rows]


def note_saved(folder: Path, saved: Iterable[Keyed]) -> None:
    lines = _lines(saved)
    old, log = (folder / name for name in _LOGS)
    with suppress(OSError):  # The labels are in the project; this is only a second copy.
        if not log.exists():
            make_folder(folder)
        with log.open("ab", buffering=0) as file:
            file.write(lines.encode())
            full = file.tell() > _LOG_BYTES
        if full:
            log.replace(old)


def saved(folder: Path) -> Iterator[Keyed]:
    for name in _LOGS:
        with suppress(OSError):
            yield from _read_log(folder / name)


def _lines(saved: Iterable[Keyed]) -> str:
    """Each line begins with its line end, so one that a power cut tore spoils no other."""
    return "".join("\n" + json.dumps(it, default=bytes.hex) for it in saved)


def _read_log(log: Path) -> Iterator[Keyed]:
    with log.open("rb") as file:
        for line in file:
            with suppress(*MALFORMED):
                key, row = json.loads(line)
                row[_UID] = bytes.fromhex(row[_UID])
                if is_sound("events", row):
                    yield str(key), row


def erase(folder: Path, keys: Collection[str]) -> None:
    """Rewrite what the folder holds without these traces, and without any torn line."""
    for log in (folder / name for name in _LOGS if (folder / name).exists()):
        write_text(log, _lines(it for it in _read_log(log) if it[0] not in keys))
    for file in unsaved_files(folder):
        after, actions = read_unsaved(file)
        if kept := [it for it in actions if it.key not in keys]:
            keep_unsaved(file, after, kept)
        else:
            file.unlink()


def add_saved(connection: Connection, rows: Iterable[Keyed]) -> list[int]:
    """Returns the trace of each event that was new here."""
    added, numbers = [], dict[str, int | None]()
    for key, row in rows:
        if key not in numbers:
            numbers[key] = traces.numbers_by_key(connection, [key]).get(key)
        if number := numbers[key]:
            values = (None, *row[1:_TRACE], number, *row[_TRACE + 1 :])
            marks = ",".join("?" * len(values))
            statement = f"INSERT INTO events VALUES ({marks}) ON CONFLICT DO NOTHING"
            added += [number] * connection.execute(statement, values).rowcount
    return added


def keep_unsaved(file: Path, after: int, actions: Iterable[Unsaved]) -> None:
    """`after` is the number of the project's last event."""
    rows = [
        (it.key, it.annotator, [(e.topic, *e.span, *event_columns(e)) for e in it.events])
        for it in actions
    ]
    make_folder(file.parent)
    write_text(file, json.dumps({"after": after, "actions": rows}))


def unsaved_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(UNSAVED))


def read_unsaved(file: Path) -> tuple[int, list[Unsaved]]:
    with suppress(OSError, *MALFORMED):
        found = json.loads(file.read_bytes())
        return int(found["after"]), [
            Unsaved(key, annotator, [load_event(*columns) for columns in rows])
            for key, annotator, rows in found["actions"]
        ]
    return 0, []


def add_unsaved(
    connection: Connection, actions: Sequence[Unsaved], after: int | None = None
) -> list[int]:
    """Returns the trace of each action that has one here.

    A value that was set to something else since event number `after` keeps that newer setting.
    """
    own: dict[tuple[Any, ...], set[tuple[Any, ...]]] = defaultdict(set)
    placed = []
    for action in actions:
        if number := traces.numbers_by_key(connection, [action.key]).get(action.key):
            slots = [(number, action.annotator, e.topic, *e.span) for e in action.events]
            placed.append((number, action, slots))
            for slot, event in zip(slots, action.events, strict=True):
                own[slot].add(event_columns(event))
    newer = set()
    for slot, values in own.items() if after is not None else ():
        found = connection.execute(
            "SELECT reward, how, detail FROM events WHERE number > ? AND number = (SELECT event "
            'FROM latest WHERE (trace, annotator, topic, start, "end") = (?, ?, ?, ?, ?))',
            (after, *slot),
        ).fetchone()
        if found and tuple(found) not in values:
            newer.add(slot)
    for number, action, slots in placed:
        kept = [e for slot, e in zip(slots, action.events, strict=True) if slot not in newer]
        events.append(connection, number, action.annotator, kept)
    return [number for number, _, _ in placed]
