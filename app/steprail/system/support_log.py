"""A log that an expert can send without reading it first.

It says which errors arose and where in the code. It never holds an error's message, a value or a
user's path, since any of those can quote a trace.
"""

import errno
import time
import traceback
from contextlib import suppress
from pathlib import Path

from steprail import __version__
from steprail.system.atomic import rename
from steprail.system.paths import home

_MOST_BYTES = 200_000
_MOST_FRAMES, _MOST_CAUSES = 40, 8


def path() -> Path:
    return home() / "support.log"


def causes(error: BaseException) -> list[BaseException]:
    """The error, then what led to it."""
    found = [error]
    while len(found) < _MOST_CAUSES and (cause := found[-1].__cause__ or found[-1].__context__):
        found.append(cause)
    return found


def describe(error: BaseException) -> str:
    lines: list[str] = []
    for cause in causes(error):
        name = f"{type(cause).__qualname__}{_code(cause)}"
        lines.append(f"caused by {name}" if lines else name)
        for frame, line in list(traceback.walk_tb(cause.__traceback__))[-_MOST_FRAMES:]:
            module = frame.f_globals.get("__name__", "?")
            lines.append(f"  {module}, line {line}, in {frame.f_code.co_qualname}")
    return "\n".join(lines)


def record(error: BaseException) -> None:
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')} Steprail {__version__}\n{describe(error)}\n\n"
    with suppress(OSError):
        path().parent.mkdir(parents=True, exist_ok=True)
        with path().open("a", encoding="utf-8", newline="\n") as file:
            file.write(entry)
        if path().stat().st_size > _MOST_BYTES:
            rename(path(), path().with_suffix(".old.log"))


def recent() -> str:
    parts = []
    for file in (path().with_suffix(".old.log"), path()):
        with suppress(OSError):
            parts.append(file.read_text("utf-8", "replace"))
    return "".join(parts)


def in_words(error: BaseException) -> str:
    """For an error that nothing expected."""
    return f"An unexpected error ({type(error).__name__}) is in the support log."


def apology(error: BaseException) -> str:
    """Records an error that nothing expected, and returns words for the command line."""
    record(error)
    return (
        f"an unexpected error ({type(error).__name__}) stopped this command. What was saved is "
        "safe. `steprail doctor --log FILE` writes a report for support, with no trace text."
    )


def _code(error: BaseException) -> str:
    name = getattr(error, "sqlite_errorname", None)
    if isinstance(error, OSError):
        name = errno.errorcode.get(error.errno or 0)
    return f" {name}" if name else ""
