"""A new SQLite file that appears whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from sqlite3 import Connection
from typing import IO

from steprail.store.file.connecting import StoreError, connect, explained, side_files
from steprail.system.atomic import WriteError, flush, is_unnamed, remove, replacing, scratch

_CHUNK = 1 << 20
_WRITE_ERRORS = {
    "SQLITE_FULL": "the disk is full",
    "SQLITE_IOERR_WRITE": "the drive failed, is full or was taken away",
}


@contextmanager
def drafting(target: Path, on_step: Callable[[], None] = lambda: None) -> Iterator[Connection]:
    """An empty database, which replaces `target` at the end. `on_step` may raise to give up."""
    with replacing(target) as draft, ExitStack() as stack:
        # SQLite opens only a file with a name, but goes on working once the name is removed.
        named = stack.enter_context(scratch(target)) if is_unnamed(draft) else draft
        file = stack.enter_context(named.open("rb+", buffering=0))
        try:
            with explained(target), ExitStack() as database:
                raw = connect(named, "mode=rw&nolock=1")
                database.callback(raw.close)
                if named != draft:
                    remove(named)
                raw.execute("PRAGMA journal_mode=MEMORY")
                raw.execute("PRAGMA synchronous=OFF")
                yield raw
                raw.commit()
        except StoreError as error:
            if error.code in _WRITE_ERRORS:
                raise WriteError(target, _WRITE_ERRORS[error.code]) from error
            raise
        if file.read(20)[18:] == b"\2\2":  # A copy of a file in WAL mode says that it is too.
            file.seek(18)
            file.write(b"\1\1")
        if named != draft:
            _move(file, draft, on_step)
        for side in side_files(target):  # SQLite would play an older file's journal into this one.
            remove(side)


def _move(source: IO[bytes], draft: Path, on_step: Callable[[], None]) -> None:
    """From the end, so that it needs room only once; in pieces, as a long sync stalls commits."""
    size = source.seek(0, os.SEEK_END)
    with draft.open("rb+") as out:
        for start in reversed(range(0, size, _CHUNK)):
            source.seek(start)
            chunk = source.read()
            source.truncate(start)
            out.seek(start)
            out.write(chunk)
            out.flush()
            if start:
                flush(out.fileno())
            on_step()
