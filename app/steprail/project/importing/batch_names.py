"""What the batches of one import are called."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from steprail.domain.errors import SteprailError
from steprail.formats.records import clean
from steprail.store.file.database import Connection
from steprail.store.team import batches


class BatchNames:
    """A name that was given joins that batch. A file's name never does: it gets a number."""

    def __init__(self, connection: Connection, given: str | None, named: Sequence[Path]) -> None:
        if given is not None and not given.strip():
            raise SteprailError("A batch needs a name.")
        self._connection, self._named = connection, named
        self._given = given and clean(given).strip()
        self._in_use = {it.name for it in batches.every(connection) if it.traces or it.added_to}
        self._names: dict[Path, str] = {}

    def of(self, file: Path) -> str:
        source = next((it for it in self._named if file.is_relative_to(it)), file)
        if source not in self._names:
            own = source.absolute().name or source.resolve().name
            name = self._names[source] = self._given or self._free(clean(own))
            if name not in self._in_use:
                batches.forget_taken_back(self._connection, name)
            self._in_use.add(name)
        return self._names[source]

    def _free(self, name: str) -> str:
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        return next(it for it in names if it not in self._in_use)
