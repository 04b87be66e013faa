"""SQLite connections that treat the file as data, and SQLite's errors in plain words."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from steprail.domain.errors import InputError, SteprailError
from steprail.system.atomic import scratch_folder
from steprail.system.lock import refuse_odd_file

APPLICATION_ID = 0x5374_526C  # "StRl"
BUSY_SECONDS = 20
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_PRAGMAS = (
    "trusted_schema=OFF",
    "cell_size_check=ON",
    "mmap_size=0",
    "synchronous=EXTRA",
    "fullfsync=ON",
    "foreign_keys=ON",
)
_CAUSES = {
    "BUSY": "the project is busy: another program or command is holding it",
    "FULL": "the disk is full",
    "READONLY": "the file or its folder is readonly",
    "CANTOPEN": "the file cannot be opened, or its folder is readonly or full",
    "IOERR": "the drive failed, is full or was taken away",
}


class StoreError(SteprailError):
    """The project file could not be read or written."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code
        """SQLite's name for the error, such as SQLITE_FULL."""


class Busy(Exception):
    """A read that must not wait would have had to."""


class Replaced(StoreError):
    """The path leads to an older copy, or to another project or pack."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: the file was replaced by another one.")


class Damaged(StoreError, InputError):
    """The file is not as Steprail left it. Nothing more is written to it."""

    def __init__(self, path: Path, finding: str, verdict: str = "the project file is damaged"):
        InputError.__init__(
            self,
            path,
            None,
            f"{verdict} ({finding}). It was left as it is; `steprail restore --salvage` puts "
            "what can be read in a new file.",
        )
        self.code, self.finding, self.verdict = "SQLITE_CORRUPT", finding, f"{verdict} ({finding})"


class NotAProject(InputError):
    verdict = "this is not a Steprail project, or its start is damaged"

    def __init__(self, path: Path) -> None:
        super().__init__(path, None, f"{self.verdict}.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorname", None) or ""
        family = code.removeprefix("SQLITE_").partition("_")[0]
        if family == "NOTADB" or "unsupported file format" in str(error):
            raise NotAProject(path) from error
        if family == "CORRUPT":
            raise Damaged(path, "part of it cannot be read") from error
        if "decode to UTF-8" in str(error):
            raise Damaged(path, "some text is garbled") from error
        raise StoreError(f"{path}: {_CAUSES.get(family, error)}.", code) from error
    except UnicodeDecodeError as error:
        if not error.object.startswith(b"malformed database schema"):
            raise
        raise Damaged(path, "its list of tables is garbled") from error


def connect(path: Path | None, options: str = "mode=rw") -> sqlite3.Connection:
    """Without a path, a private database in a temporary file that has no name."""
    raw = sqlite3.connect(
        f"{uri_of(path.resolve())}?{options}" if path else "",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        if hasattr(raw, "setconfig"):  # From Python 3.12.
            raw.setconfig(getattr(sqlite3, "SQLITE_DBCONFIG_DEFENSIVE"))  # noqa: B009
        for pragma in _PRAGMAS:
            raw.execute(f"PRAGMA {pragma}")
    except BaseException:
        raw.close()
        raise
    return raw


def uri_of(path: PurePath) -> str:
    """With every slash escaped. SQLite refuses the server that `as_uri` makes of a share's."""
    return f"file:{quote(os.fsencode(path), safe='')}"


def side_files(path: Path) -> list[Path]:
    """Where SQLite keeps its journal, and the two files of WAL mode."""
    real = path.resolve()
    return [real.with_name(real.name + ending) for ending in ("-journal", "-wal", "-shm")]


def refuse_odd_side_files(path: Path) -> None:
    sides = side_files(path)
    for side in sides:
        refuse_odd_file(side)
    # Only a transaction over several files ends its journal so, with the name of a further file
    # that SQLite deletes on recovery. Steprail has no such transaction.
    with suppress(OSError), sides[0].open("rb") as journal:
        journal.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        if journal.read() == _JOURNAL_MAGIC:
            cause = "Steprail did not write this journal. Remove it, and try again."
            raise InputError(sides[0], None, cause)


@contextmanager
def recovered(path: Path) -> Iterator[Path]:
    """A temporary copy in which SQLite has undone the write that a crash interrupted."""
    with scratch_folder() as folder:
        copy = folder / "copy"
        try:
            shutil.copyfile(path, copy)
            for side, its_copy in zip(side_files(path)[:2], side_files(copy), strict=False):
                if side.exists():
                    shutil.copyfile(side, its_copy)
        except OSError as error:
            raise StoreError(f"{path}: cannot be copied to be read: {error.strerror}.") from error
        refuse_odd_side_files(copy)
        with suppress(sqlite3.Error, UnicodeDecodeError), closing(connect(copy)) as raw:
            raw.execute("PRAGMA journal_mode=DELETE")
        yield copy


def private_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    copy = connect(None)
    try:
        source.backup(copy)
    except BaseException:
        copy.close()
        raise
    return copy
