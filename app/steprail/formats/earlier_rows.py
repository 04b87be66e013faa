"""The rows of an earlier export, so that a later one can leave out those that are unchanged."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from steprail.domain.errors import InputError
from steprail.formats import spreadsheet
from steprail.formats.containers import container_of, opened
from steprail.formats.records import Broken, Fields

_ID_FIELDS = ("id", "instance_id")


class EarlierRows:
    def __init__(self, paths: Iterable[Path], columns: Sequence[str]) -> None:
        """`columns` are those of a table, or none for JSON."""
        self._columns = columns
        self._rows: Counter[bytes] = Counter()
        self._fields: dict[Path, set[str]] = {}
        self.ids: dict[str, None] = {}
        for path in paths:
            self._rows |= Counter(self._read(path))

    def holds(self, record: Any) -> bool:
        """Each earlier row answers for one row only."""
        fields = dict(zip(self._columns, record, strict=True)) if self._columns else record
        self._refuse_another_format(fields)
        key = self._key(fields)
        if not self._rows[key]:
            return False
        self._rows[key] -= 1
        return True

    def _read(self, path: Path) -> Iterable[bytes]:
        with opened(path, frozenset(self._columns)) as source:
            for item in container_of(source, None)(source) if source.head(1) else ():
                if isinstance(item, Broken):
                    raise InputError(path, item.place, f"{item.cause}.")
                fields = item.fields
                if item.tabular:
                    fields = {name: spreadsheet.restore(it) for name, it in fields.items()}
                self._fields.setdefault(path, set()).update(fields)
                self.ids.update((str(fields[name]), None) for name in _ID_FIELDS if name in fields)
                yield self._key(fields)

    def _key(self, fields: Fields) -> bytes:
        """Being marked as not gold changes nothing."""
        if self._columns:
            fields = {name: _cell(fields.get(name)) for name in self._columns}
        kept = {name: it for name, it in fields.items() if name != "gold" or it is True}
        return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).digest()[:16]

    def _refuse_another_format(self, fields: Fields) -> None:
        """By the first row, since any may have a field that the others lack."""
        for path, known in self._fields.items():
            if 2 * len(known & fields.keys()) <= min(len(known), len(fields)):
                raise InputError(
                    path, None, "it is not an export in the format that was asked for."
                )
        self._fields.clear()


def _cell(value: Any) -> str:
    """The same whether it was read back as text or as a number."""
    text = "" if value is None else str(value)
    return text.lower() if text.lower() in ("true", "false") else text.removesuffix(".0")
