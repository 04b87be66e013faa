"""Writing a file so that it is either the old one or the whole new one."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from steprail.domain.errors import SteprailError


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target` to write to; on success it takes the target's place."""
    draft = target.parent / f".{target.name}.{secrets.token_hex(4)}.part"
    try:
        if target.exists() and not target.is_file():
            raise SteprailError(f"{target}: cannot be written: it is not an ordinary file.")
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise SteprailError(f"{target}: cannot be written: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_text(target: Path, text: str) -> None:
    with replacing(target) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network drives cannot do this.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
