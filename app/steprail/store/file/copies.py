"""Verified copies of a project."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.store.file.database import Database
from steprail.store.file.new_file import drafting
from steprail.store.validation import integrity
from steprail.system.lock import WriterLock
from steprail.system.paths import is_same_file

OnStep = Callable[[float], None]
"""Told the fraction done. It may raise to stop the work."""

_INSTRUCTIONS_A_STEP = 200_000


def write_copy(db: Database, target: Path, on_step: OnStep = lambda _: None) -> None:
    """`target` is then a whole, verified project, or as it was. Call it outside any transaction."""
    with copying(db, target, on_step):
        pass


@contextmanager
def copying(
    db: Database, target: Path, on_step: OnStep = lambda _: None
) -> Iterator[sqlite3.Connection]:
    """As `write_copy`, with a chance to change the copy before it gets its name."""
    with ExitStack() as stack:
        if target.is_file():
            if is_same_file(target, db.path):
                raise SteprailError(f"{target} cannot be copied onto itself.")
            stack.callback(WriterLock(target).release)
        draft = stack.enter_context(drafting(target, lambda: on_step(0.9)))
        db.copy_to(draft, lambda fraction: on_step(0.4 * fraction))
        with _interruptible(draft, lambda: on_step(0.6)):
            integrity.check(draft, db.path, every_row=False)
        yield draft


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
