"""Opening a project file, and transactions on it."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import Connection as Connection
from sqlalchemy import create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool

from steprail.domain.errors import InputError, SteprailError
from steprail.store.tables import REVISION
from steprail.system.atomic import replacing
from steprail.system.lock import WriterLock

APPLICATION_ID = 0x5374_526C  # "StRl"
_BUSY_SECONDS = 20


class StoreError(SteprailError):
    """The project file could not be read or written."""


class Database:
    """One connection, which threads take in turns.

    The journal is a rollback journal, not WAL, so that a copy of the one file is a whole copy.
    A read therefore holds up a commit: keep each one short.
    """

    def __init__(self, path: Path, *, write: bool, create: bool = False) -> None:
        self.path = path
        self.created = False
        self._turn = threading.RLock()
        if path.is_dir():
            raise InputError(path, None, "this is a folder, not a Steprail project.")
        if not path.exists() and not create:
            raise InputError(path, None, "no such project. `steprail import` creates one.")
        with ExitStack() as stack:
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            if write:
                stack.callback(WriterLock(path).release)
            if not path.exists():
                self._create()
            self._connection = stack.enter_context(self._connect(path, "rw"))
            self._check(write)
            self._resources = stack.pop_all()

    def close(self) -> None:
        with self._turn:
            self._resources.close()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """No transaction: the file is locked only while a statement's rows are being fetched."""
        with self._transaction(write=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on disk when the block ends."""
        with self._transaction(write=True) as connection:
            yield connection

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Connection]:
        with self._turn, self._explained():
            connection = self._connection
            if connection.in_transaction():
                yield connection
                return
            try:
                if write:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
                connection.commit()
            except BaseException:
                connection.rollback()
                if not connection.invalidated:
                    connection.connection.rollback()  # A failed COMMIT leaves SQLite's own open.
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            known = {
                "SQLITE_NOTADB": "this is not a Steprail project",
                "SQLITE_CORRUPT": "the project file is damaged",
                "SQLITE_BUSY": "the project is busy; another command may be importing into it",
                "SQLITE_FULL": "the disk is full",
            }
            reason = known.get(getattr(cause, "sqlite_errorname", ""), cause)
            raise StoreError(f"{self.path}: {reason}.") from error

    @contextmanager
    def _connect(self, path: Path, mode: str) -> Iterator[Connection]:
        def connect() -> sqlite3.Connection:
            raw = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode={mode}",
                uri=True,
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            for pragma in ("synchronous=EXTRA", "fullfsync=ON", "foreign_keys=ON"):
                raw.execute(f"PRAGMA {pragma}")
            return raw

        engine = create_engine("sqlite://", creator=connect, poolclass=StaticPool)
        try:
            with self._explained():
                connection = engine.connect()
            with connection:
                yield connection
        finally:
            engine.dispose()

    def _create(self) -> None:
        from steprail.store.upgrade import initialise

        with replacing(self.path) as draft, self._connect(draft, "rwc") as self._connection:  # noqa: SIM117
            with self.write() as connection:
                connection.exec_driver_sql(f"PRAGMA application_id={APPLICATION_ID}")
                initialise(connection)
        self.created = True

    def _check(self, write: bool) -> None:
        """Refuse what is not ours to touch, before anything is written."""
        with self.read() as connection:
            if connection.exec_driver_sql("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise InputError(self.path, None, "this is not a Steprail project.")
            found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
            if not write:
                connection.exec_driver_sql("PRAGMA query_only=ON")
        if found != REVISION:
            raise InputError(
                self.path,
                None,
                f"this project was saved by a newer Steprail (format {found}; this one reads "
                f"{REVISION}). Install the newer version. The file was not changed.",
            )
