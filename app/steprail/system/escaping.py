"""What is printed: UTF-8 in a pipe, and with no control code that a terminal would obey."""

import io
import re
import sys
from typing import Any, TextIO

_CONTROLS = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def escaped(text: str) -> str:
    """Tabs and line ends stay. The rest are spelt as in JSON, so JSON keeps its value."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class _Escaping:
    """Stands in for a text stream."""

    def __init__(self, stream: TextIO) -> None:
        self.unescaped = stream

    def write(self, text: str) -> int:
        self.unescaped.write(escaped(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # Typer would write to it directly where the encoding is ASCII.
            raise AttributeError(name)
        return getattr(self.unescaped, name)


def escape_output() -> None:
    """From now on, for all that is printed. A program with no console has no streams."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():  # Windows would write its own code page and line ends.
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")
        if stream and not isinstance(stream, _Escaping):
            setattr(sys, name, _Escaping(stream))


def unescaped_stderr() -> TextIO:
    """For the progress bar, which is drawn with control codes."""
    return getattr(sys.stderr, "unescaped", sys.stderr)
