"""What a sync keeps on this computer about each block of traces, to spare the next one the work.

It holds no text of a trace, comment or reason: those are copied from the sync folder.
"""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from steprail.formats.writers.tally import Tally
from steprail.project.project import Project
from steprail.store.recovery import snapshots
from steprail.system.atomic import discard

if TYPE_CHECKING:
    from steprail.domain.label_arrays import Columns
    from steprail.store.queries.fingerprints import EventChecksum

LABELS, TRAINING = "prm_training_data.jsonl", "resolved_trl.jsonl"
"""The files that are made of blocks."""


class BlockRows(NamedTuple):
    """A block's rows in one file."""

    size: int
    crc: int
    rows: int
    delivered: list[int]
    tally: Tally


class Block(NamedTuple):
    fingerprint: str
    worked_on: list[int]
    starts: dict[str, int]
    """Where its rows are in each file, by the file's name."""
    pieces: dict[str, BlockRows]
    labels: "Columns"


class Cache(NamedTuple):
    history: "EventChecksum"
    blocks: list[Block]
    files: dict[str, Any]
    """As the manifest has them."""


def load(project: Project, terms: str) -> Cache | None:
    """None unless it is whole, and was saved under the same terms."""
    # Another build of this version may have had other classes, and can raise anything.
    with suppress(Exception), _path(project).open("rb") as file:
        heading, content = file.readline(), file.read()
        if heading == _heading(terms, content):
            found: Cache = pickle.loads(content)
            return found
    return None


def save(project: Project, terms: str, cache: Cache) -> None:
    """A failure, like a kill, only makes the next sync a full one."""
    path, content = _path(project), pickle.dumps(cache, pickle.HIGHEST_PROTOCOL)
    try:
        snapshots.make_folder(path.parent)
        with path.open("wb") as file:
            file.writelines([_heading(terms, content), content])
    except OSError:
        discard(path)  # The project may need the room.


def _heading(terms: str, content: bytes) -> bytes:
    return f"{terms} {zlib.crc32(content)}\n".encode()


def _path(project: Project) -> Path:
    return project.local_folder / snapshots.SYNC_CACHE
