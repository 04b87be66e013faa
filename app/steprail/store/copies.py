"""Verified copies of a project, and reading someone else's file without changing it."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from steprail.domain.errors import InputError, SteprailError
from steprail.store import integrity
from steprail.store.database import Database
from steprail.store.drafts import Draft, drafting
from steprail.system.lock import WriterLock

OnStep = Callable[[float], None]
"""Told the fraction done. It may raise to stop the work."""

_INSTRUCTIONS_A_STEP = 200_000


def write_copy(db: Database, target: Path, on_step: OnStep = lambda _: None) -> None:
    """`target` is then a whole, verified project, or as it was. Call it outside any transaction."""
    with copying(db, target, on_step):
        pass


@contextmanager
def copying(db: Database, target: Path, on_step: OnStep = lambda _: None) -> Iterator[Draft]:
    """As `write_copy`, with a chance to change the copy before it gets its name."""
    with ExitStack() as stack:
        if target.is_file():
            if target.resolve() == db.path.resolve():
                raise SteprailError(f"{target} cannot be copied onto itself.")
            stack.callback(WriterLock(target).release)
        draft = stack.enter_context(drafting(target, lambda: on_step(0.9)))
        db.copy_to(draft.raw, lambda fraction: on_step(0.4 * fraction))
        with _interruptible(draft.raw, lambda: on_step(0.6)):
            integrity.check(draft.raw, db.path, every_row=False)
        yield draft


@contextmanager
def checked(path: Path) -> Iterator[Path]:
    """The path of a verified version of the file in the current format, good only for reading.

    That is the file itself, unless it is in an older format or a crash interrupted a write to it.
    Raises InputError.
    """
    with ExitStack() as stack:
        try:
            with closing(Database(path, write=False, untouched=True)) as db:
                db.verify(every_row=True)
                usable = path
                if db.private:
                    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="steprail-"))
                    write_copy(db, usable := Path(folder, path.name))
        except InputError:
            raise
        except SteprailError as error:
            raise InputError(path, None, str(error).removeprefix(f"{path}: ")) from error
        except OSError as error:
            raise InputError(path, None, f"cannot be read: {error.strerror}.") from error
        yield usable


@contextmanager
def _interruptible(raw: sqlite3.Connection, on_step: Callable[[], None]) -> Iterator[None]:
    """SQLite swallows what its progress handler raises, so that is kept and raised afterwards."""
    raised: list[Exception] = []

    def step() -> bool:
        try:
            on_step()
        except Exception as error:
            raised.append(error)
        return bool(raised)

    raw.set_progress_handler(step, _INSTRUCTIONS_A_STEP)
    try:
        yield
    finally:
        raw.set_progress_handler(None, 0)
        if raised:
            raise raised[0]
