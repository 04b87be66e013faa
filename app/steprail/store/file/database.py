"""An open project file, and transactions on it."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as Connection

from steprail.domain.errors import SteprailError
from steprail.store.file import connecting, opening
from steprail.store.file.connecting import (
    BUSY_SECONDS,
    Damaged,
    Replaced,
    StoreError,
    connect,
    explained,
)
from steprail.store.file.identity import Mark, Origin
from steprail.store.file.presence import Presence
from steprail.store.file.turns import Turns
from steprail.store.schema.tables import REVISION
from steprail.store.validation import integrity
from steprail.store.validation.valid_rows import MALFORMED
from steprail.system.lock import NotWritable, WriterLock, lock_path

_CHECKED_ON_OPENING = 2 << 20
"""Bytes. A larger project is checked before its first write, so that it still opens at once."""
_CHECKED_ROW_BY_ROW = 8 << 20


class Database:
    """One connection, which threads take in turns.

    The journal is a rollback journal, not WAL, so that a copy of the one file is a whole copy.
    A read therefore holds up a commit: keep each one short.

    A writer upgrades an older format in place. A reader works on a private, upgraded copy. With
    `untouched`, a reader does not even undo the write that a crash interrupted in the file itself.
    """

    def __init__(
        self,
        path: Path,
        *,
        write: bool,
        create: bool = False,
        untouched: bool = False,
        before_upgrade: Callable[["Database"], object] = lambda _: None,
    ) -> None:
        self.path = path
        self.created = self.private = False
        self.damage: Damaged | None = None
        self._file = Presence(path)
        self.arrivals = 0
        """How many times another copy that holds all our work has come to lie at the path."""
        self._turns, self._checking = Turns(path), threading.Lock()
        self._verified = self._leaving = False
        self._checker: sqlite3.Connection | None = None
        self._lock: WriterLock | None = None
        self._resources = ExitStack()
        opening.refuse_unfit(path, write, create)
        try:
            with explained(path):
                if write:
                    self._open_to_write(create, before_upgrade)
                else:
                    self._open_to_read(untouched)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.stop_checking()
        with self._checking, self._turns.lock:
            try:
                with suppress(SteprailError), explained(self.path):  # Its drive may be gone.
                    self._resources.close()
            finally:
                if self._lock:
                    self._lock.release()
                    self._lock = None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """In a reader, the file is locked only while a statement's rows are being fetched."""
        with self._my_turn():
            try:
                yield self._raw
            except MALFORMED as error:
                raise StoreError(
                    f"{self.path}: part of the project cannot be understood. "
                    "`steprail doctor` looks it over."
                ) from error

    @contextmanager
    def write(self, patience: float = BUSY_SECONDS) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends. A damaged file is never written to."""
        if self._file.changing_here:
            with explained(self.path):
                yield self._raw
            return
        with self._transaction(patience) as connection:
            self._require_our_work(connection)
            yield connection
            mark = Mark.of(connection)
            connection.commit()
            if self._lock and not self._file.in_place():
                raise self._gone()
            self._mark = mark

    def without_waiting(self) -> AbstractContextManager[None]:
        """For the window's thread: a read raises Busy if it cannot be made at once."""
        return self._turns.without_waiting()

    def verify(self, every_row: bool = False, again: bool = False) -> None:
        """Raises Damaged. The file is looked over once, on a connection of its own.

        Its images are read only with `every_row` or `again`: no label should wait for them.
        """
        if self.private:
            with self._my_turn():
                integrity.check(self._raw, self.path, every_row=True)
            return
        with self._checking, self._noting_damage():
            if self.damage:
                raise self.damage.with_traceback(None)
            if self._verified and not (every_row or again):
                return
            with closing(connect(self._file.path, "mode=ro")) as self._checker:
                if self._leaving:
                    raise StoreError(f"{self.path}: the project is closing.")
                small = self._file.known.st_size <= _CHECKED_ROW_BY_ROW
                integrity.check(self._checker, self.path, every_row or small, every_row or again)
            self._verified = True

    @property
    def verified(self) -> bool:
        return self._verified and not self.damage

    @property
    def writable(self) -> bool:
        return self._lock is not None

    @property
    def has_writer(self) -> bool:
        return lock_path(self.path).exists()

    @property
    def last_event(self) -> int:
        """Its number, as of opening or of our last write."""
        return self._mark.event

    @property
    def origin(self) -> Origin:
        return self._mark.origin

    def changed_outside(self) -> bool:
        """Whether another program has replaced or rewritten the file. It never waits."""
        return self._file.changed_outside()

    def stop_checking(self) -> None:
        """For closing: a write that still waits for `verify` fails now."""
        self._leaving = True
        with suppress(sqlite3.ProgrammingError):
            if self._checker:
                self._checker.interrupt()

    def confirm(self) -> None:
        """Raises unless the path still leads to our work. A drive that is back is taken up again.

        On Linux and macOS, writing to a deleted or replaced file would otherwise seem to succeed.
        """
        self._stay_attached()
        with self._my_turn():
            self._require_our_work(self._raw)

    def holds_our_work(self) -> bool:
        """False if the open file was overwritten, or cannot be read."""
        with suppress(SteprailError), self._my_turn():
            self._require_our_work(self._raw)
            return True
        return False

    def compact(self) -> None:
        """Rewrite the file, so that no free page holds what was deleted. Outside a transaction."""
        with self._turns.lock, self._noting_damage(), self._changing():
            self._raw.execute("VACUUM")

    def copy_to(self, target: sqlite3.Connection, on_step: Callable[[float], None]) -> None:
        """Other threads read and commit between its steps, and their commits are in the copy."""
        with self._turns.lock, explained(self.path):
            # Another process's commit would start the copy again, so a reader takes it in one step.
            self._turns.copy(self._raw, target, on_step, in_steps=self.writable)

    # Transactions

    @contextmanager
    def _my_turn(self) -> Iterator[None]:
        """A writer's reads start by taking SQLite's shared lock, so none can get stuck halfway."""
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            with self._turns.take(), self._noting_damage():
                if not self._lock or self._raw.in_transaction:
                    yield
                    return
                self._raw.execute("BEGIN")
                try:
                    until = 0 if self._leaving else deadline
                    if self._turns.try_to(self._raw, "PRAGMA schema_version", until):
                        yield
                        return
                finally:
                    self._raw.rollback()
            self._turns.rest()

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            with explained(self.path):
                yield
        except (Damaged, connecting.NotAProject) as error:
            # A drive that was taken away can look like damage, and may come back whole.
            if error.path == self.path and self._is_as_we_left_it():
                found = error if isinstance(error, Damaged) else None
                self.damage = found or Damaged(self.path, "its start cannot be read")
            raise

    @contextmanager
    def _transaction(self, patience: float) -> Iterator[Connection]:
        """The body commits. It has the file to itself from the start, so the commit never waits."""
        deadline = time.monotonic() + patience
        while True:
            if self._lock:
                self._stay_attached()
                self.verify()
            self._turns.give_way()
            with self._turns.lock, self._noting_damage():
                self._raw.rollback()  # This thread may be inside a read.
                if self._turns.try_to(self._raw, "BEGIN EXCLUSIVE", deadline):
                    if not (self._lock and self.changed_outside()):
                        with self._changing():
                            yield self._raw
                        return
                    self._raw.rollback()
            self._turns.rest()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """What happens to the file in here is our own doing. An error undoes it."""
        with self._file.changing():
            try:
                yield
            except BaseException:
                self._raw.rollback()
                raise

    # Opening

    def _open_to_write(self, create: bool, before_upgrade: Callable[["Database"], object]) -> None:
        if create:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = WriterLock(self.path)
        if not self.path.exists():
            from steprail.store.schema.upgrade import create_project

            create_project(self.path)
            self.created = True
        found = self._attach(opening.in_place(self.path))
        self._file.note()  # Now that any interrupted write has been undone.
        if not os.access(self._file.path, os.W_OK):
            raise NotWritable(self.path, "the file is readonly")
        if found != REVISION:
            integrity.check_properties(self._raw, self.path)
            before_upgrade(self)
            self._upgrade()
        self._accept()
        if self._file.known.st_size <= _CHECKED_ON_OPENING:
            self.verify()
        if any(side.exists() for side in connecting.side_files(self.path)):
            # This ends WAL mode, and removes a journal that a crash left with nothing in it.
            self.verify()
            with self._changing():
                self._raw.execute("PRAGMA journal_mode=TRUNCATE")
                self._raw.execute("PRAGMA journal_mode=DELETE")

    def _open_to_read(self, untouched: bool) -> None:
        found = self._attach(opening.to_read(self.path, untouched))
        self._file.note()
        if found != REVISION:
            self._upgrade()
        self._accept()
        self._raw.execute("PRAGMA query_only=ON")
        # Beside a writer, which has checked the file, the check would only hold up its commits.
        if self._file.known.st_size <= _CHECKED_ON_OPENING and not self.has_writer:
            self.verify()

    def _attach(self, opened: opening.Opened) -> str:
        """Returns the format."""
        with suppress(SteprailError), explained(self.path):
            self._resources.close()
        self._resources.callback(opened.raw.close)
        self._raw, self.private = opened.raw, opened.private
        return opened.revision

    def _accept(self) -> None:
        integrity.check_properties(self._raw, self.path)
        self._mark = Mark.of(self._raw)

    def _upgrade(self) -> None:
        from steprail.store.schema.upgrade import upgrade_project

        # Rebuilding a table would otherwise delete the rows that refer to it.
        self._raw.execute("PRAGMA foreign_keys=OFF")
        with self._turns.lock, self._noting_damage(), self._changing():
            self._raw.execute("BEGIN IMMEDIATE")
            upgrade_project(self._raw)
            if self._lock:
                small = self._file.known.st_size <= _CHECKED_ROW_BY_ROW
                integrity.check(self._raw, self.path, every_row=small)
            self._raw.commit()
        self._raw.execute("PRAGMA foreign_keys=ON")

    # A file that goes away

    def _stay_attached(self) -> None:
        if self.damage:
            raise self.damage.with_traceback(None)
        if not self._is_as_we_left_it():
            self._reattach()
        elif self._lock and not self._lock.held:
            self._relock()

    def _is_as_we_left_it(self) -> bool:
        """A reader expects the writer's changes."""
        return self._file.in_place() and not (self._lock and self.changed_outside())

    def _gone(self) -> StoreError:
        return StoreError(f"{self.path}: the file is gone: moved, deleted or on a pulled drive.")

    def _require_our_work(self, raw: sqlite3.Connection, revision: str = REVISION) -> None:
        if revision != REVISION or not self._mark.is_reached_by(now := Mark.of(raw), raw):
            raise Replaced(self.path)
        if now != self._mark:
            self._mark, self.arrivals = now, self.arrivals + 1

    def _relock(self) -> None:
        with self._turns.lock:
            if self._lock and not self._lock.held:
                old, self._lock = self._lock, WriterLock(self._file.path)
                old.release()

    def _reattach(self) -> None:
        """A new connection, since the old one may remember pages of the old file."""
        try:
            found = self._file.path.stat()
        except OSError:
            raise self._gone() from None
        with self._checking, self._turns.lock, explained(self.path), ExitStack() as stack:
            if self._is_as_we_left_it():
                return
            self._relock()
            opened = opening.in_place(self._file.path)
            stack.callback(opened.raw.close)
            before = self.arrivals
            self._require_our_work(opened.raw, opened.revision)
            stack.pop_all()
            self._attach(opened)
            if self._file.is_another_copy(found):
                self.arrivals += 1
            # Only its time has changed, as when a sync tool or a network drive sets it.
            only_touched = self._file.in_place() and self.arrivals == before
            self._file.known, self._verified = found, self._verified and only_touched
