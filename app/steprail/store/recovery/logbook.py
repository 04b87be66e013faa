"""What the window did since the last snapshot, kept beside the snapshots.

`recent.jsonl` repeats each saved event, so that a snapshot and it together are the project up to
its last label. An `unsaved-*.json` holds actions that have not reached the project yet. Another
file may come to lie at the project's path, so both name traces by key, and say whose file it was.
"""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

from steprail.domain.work import Event
from steprail.store.file.identity import Origin
from steprail.store.queries import events, traces
from steprail.store.recovery.snapshots import UNSAVED, make_folder
from steprail.store.schema.bulk import value
from steprail.store.schema.codec import event_columns, load_event
from steprail.store.validation.valid_rows import MALFORMED, Row, is_sound
from steprail.system.atomic import remove, rename, write_text

UNDO = "undo.json"
"""The actions that would undo the last putting back."""
_LOGS = ("recent.old.jsonl", "recent.jsonl")
_LOG_BYTES, _TAIL_BYTES = 16 << 20, 1 << 16
_UID, _TRACE, _ANNOTATOR = 2, 3, 4


class Saved(NamedTuple):
    key: str
    """The trace's."""
    row: Row
    """Of `events`."""
    origin: Origin | None = None
    """Format 0002 kept none."""

    @property
    def uid(self) -> bytes:
        return bytes(self.row[_UID])

    @property
    def annotator(self) -> str:
        return str(self.row[_ANNOTATOR])

    @property
    def slot(self) -> tuple[Any, ...]:
        """The value that it sets: the trace, annotator, topic and span."""
        return self.key, *self.row[_ANNOTATOR : _ANNOTATOR + 4]

    @property
    def event(self) -> Event:
        return load_event(*self.row[_ANNOTATOR + 1 : -1])


class Unsaved(NamedTuple):
    key: str
    annotator: str
    events: Sequence[Event]
    origin: Origin | None = None


def is_for(entry: Saved | Unsaved, owner: str) -> bool:
    """One person's labels never enter another's pack."""
    made_in_it = entry.origin.owner == owner if entry.origin else not owner
    return made_in_it or entry.annotator == owner


def last_event(connection: Connection) -> int:
    return value(connection, "SELECT max(number) FROM events") or 0


def events_after(connection: Connection, number: int, origin: Origin) -> list[Saved]:
    rows = connection.execute(
        "SELECT key, events.* FROM events JOIN traces ON traces.number = trace "
        "WHERE events.number > ? ORDER BY events.number",
        (number,),
    )
    return [Saved(key, row, origin) for key, *row in rows]


def is_stored(connection: Connection, entry: Saved) -> bool:
    return bool(value(connection, "SELECT 1 FROM events WHERE uid = ?", entry.uid))


def note_saved(folder: Path, saved: Iterable[Saved]) -> None:
    lines = _lines(saved)
    old, log = (folder / name for name in _LOGS)
    with suppress(OSError):  # The labels are in the project; this is only a second copy.
        if not log.exists():
            make_folder(folder)
        with log.open("ab", buffering=0) as file:
            file.write(lines.encode())
            full = file.tell() > _LOG_BYTES
        if full:
            rename(log, old)


def saved(folder: Path, owner: str | None) -> Iterator[Saved]:
    """Oldest first, for that owner's file. With None, whoever's file it was."""
    for name in _LOGS:
        with suppress(OSError), (folder / name).open("rb") as file:
            yield from (it for it in _read(file) if owner is None or is_for(it, owner))


def newest(folder: Path) -> Saved | None:
    """Without reading the whole log."""
    for name in reversed(_LOGS):
        with suppress(OSError), (folder / name).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            return next(_read(reversed(file.readlines())), None)
    return None


def _lines(saved: Iterable[Saved]) -> str:
    """Each line begins with its line end, so one that a power cut tore spoils no other."""
    return "".join("\n" + json.dumps(it, default=bytes.hex) for it in saved)


def _read(lines: Iterable[bytes]) -> Iterator[Saved]:
    for line in lines:
        with suppress(*MALFORMED):
            key, row, *origin = json.loads(line)
            row[_UID] = bytes.fromhex(row[_UID])
            if is_sound("events", row):
                yield Saved(str(key), row, _origin(*origin))


def _origin(stored: Sequence[str] | None = None) -> Origin | None:
    return Origin(*stored) if stored else None


def erase(folder: Path, keys: Collection[str]) -> None:
    """Rewrite what the folder holds without these traces, and without any torn line."""
    for log in (folder / name for name in _LOGS if (folder / name).exists()):
        with log.open("rb") as lines:
            text = _lines(it for it in _read(lines) if it.key not in keys)
        write_text(log, text)
    for file in (*unsaved_files(folder), *folder.glob(UNDO)):
        after, actions = read_unsaved(file)
        keep_unsaved(file, after, [it for it in actions if it.key not in keys])


def add_saved(connection: Connection, entries: Iterable[Saved]) -> list[int]:
    """Returns the trace of each event that was new here."""
    added, numbers = [], dict[str, int | None]()
    for key, row, _ in entries:
        if key not in numbers:
            numbers[key] = traces.numbers_by_key(connection, [key]).get(key)
        if number := numbers[key]:
            values = (None, *row[1:_TRACE], number, *row[_TRACE + 1 :])
            marks = ",".join("?" * len(values))
            statement = f"INSERT INTO events VALUES ({marks}) ON CONFLICT DO NOTHING"
            if connection.execute(statement, values).rowcount:
                added.append(number)
    return added


def keep_unsaved(file: Path, after: int, actions: Sequence[Unsaved]) -> None:
    """`after` is the number of the project's last event. No actions remove the file."""
    if not actions:
        remove(file)
        return
    rows = [
        (key, annotator, [(e.topic, *e.span, *event_columns(e)) for e in made], origin)
        for key, annotator, made, origin in actions
    ]
    make_folder(file.parent)
    write_text(file, json.dumps({"after": after, "actions": rows}))


def unsaved_files(folder: Path, owner: str | None = None) -> list[Path]:
    """Each is one window's, so it is all for one owner's file."""
    files = sorted(folder.glob(UNSAVED))
    if owner is None:
        return files
    return [file for file in files if all(is_for(it, owner) for it in read_unsaved(file)[1])]


def read_unsaved(file: Path) -> tuple[int, list[Unsaved]]:
    with suppress(OSError, *MALFORMED):
        found = json.loads(file.read_bytes())
        return int(found["after"]), [
            Unsaved(key, annotator, [load_event(*columns) for columns in rows], _origin(*origin))
            for key, annotator, rows, *origin in found["actions"]
        ]
    return 0, []


def actions_in(files: Iterable[Path]) -> list[Unsaved]:
    return [action for file in files for action in read_unsaved(file)[1]]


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
