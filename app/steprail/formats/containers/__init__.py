"""Telling what kind of file this is, by its first bytes and then by its name."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steprail.domain.errors import InputError
from steprail.formats.containers import archive, delimited, json_values, parquet, plain
from steprail.formats.containers.source import Source
from steprail.formats.records import Broken, Record

Container = Callable[[Source], Iterator[Record | Broken]]

BY_SUFFIX: dict[str, Container] = {
    **dict.fromkeys(("json", "jsonl", "ndjson", "traj"), json_values.read),
    **dict.fromkeys(("csv", "tsv"), delimited.read),
    **dict.fromkeys(("xlsx", "xlsm", "eval"), archive.read),
    "parquet": parquet.read,
    **dict.fromkeys(("txt", "text", "md", "markdown", "log"), plain.read),
}
_FOREIGN = {
    b"SQLite format 3": "this is a database or a project. Export it in the steprail format first.",
    b"\xd0\xcf\x11\xe0": "this is an old or encrypted Excel file. Save it as .xlsx or CSV.",
    b"GGUF": "this is a model, not a file of traces.",
    b"%PDF": "this is a PDF, not a file of traces.",
}
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_ABOUT_THE_FOLDER = (
    "readme", "license", "licence", "sources", "changelog", "manifest", "agreement", "dataset_info",
    "dataset_infos",
)  # fmt: skip


@contextmanager
def opened(path: Path, wanted: frozenset[str], encoding: str | None = None) -> Iterator[Source]:
    """Whatever goes wrong in reading it is put in the user's words."""
    try:
        with ExitStack() as stack:
            yield Source(path, stack, wanted, encoding)
    except (EOFError, zlib.error) as error:
        raise InputError(path, None, f"the gzip data is damaged or cut short ({error}).") from error
    except UnicodeError as error:
        raise InputError(path, None, f"its text cannot be decoded ({error}).") from error
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(path, None, f"it cannot be read: {error.strerror or error}.")


def container_of(source: Source, named: str | None) -> Container:
    magic = source.head(16)
    if magic.startswith(b"PK\x03\x04"):
        return archive.read
    if magic.startswith(b"PAR1"):
        return parquet.read
    for start, cause in _FOREIGN.items():
        if magic.startswith(start):
            raise InputError(source.path, None, cause)
    if not magic:
        return plain.read
    if named in BY_SUFFIX:
        return BY_SUFFIX[named]
    head = source.head_text
    if len(_CONTROL.findall(head)) > 8 + len(head) / 20:
        raise InputError(source.path, None, "this is not text, an Excel workbook or Parquet.")
    if _JSON_START.match(head):
        return json_values.read
    suffix = source.name.suffix.lower()[1:]
    by_name = BY_SUFFIX.get(suffix, plain.read)
    if by_name is plain.read and suffix not in ("md", "markdown") and delimited.has_header(source):
        return delimited.read  # Excel saves "Unicode text" as .txt.
    return by_name


def files_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The trace files under a folder, in order, and the files that are left out."""
    taken: list[Path] = []
    left: list[Path] = []
    try:
        found = sorted(folder.rglob("*"), key=_natural_order)
    except OSError as error:
        raise _unreadable(folder, error) from error
    for path in found:
        parts = path.relative_to(folder).parts
        if path.is_file() and not any(part.startswith((".", "~$", "__MACOSX")) for part in parts):
            stem, _, suffix = path.name.lower().removesuffix(".gz").rpartition(".")
            (taken if suffix in BY_SUFFIX and stem not in _ABOUT_THE_FOLDER else left).append(path)
    return taken, left


def _natural_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix())
