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

_Place = tuple[str, ...]
"""Which trace, person and step a row speaks of."""


class EarlierRows:
    def __init__(self, paths: Iterable[Path], columns: Sequence[str]) -> None:
        """From the oldest, since a later row takes the place of an earlier one.

        `columns` are those of a table, or none for JSON.
        """
        self._columns = columns
        self._rows: dict[_Place, list[bytes]] = {}
        self._fields: dict[Path, set[str]] = {}
        self._standing: set[_Place] = set()
        for path in paths:
            own: dict[_Place, list[bytes]] = {}
            for fields in self._read(path):
                own.setdefault(_place(fields), []).append(self._key(fields))
            self._rows |= own

    def holds(self, record: Any) -> bool:
        fields = dict(zip(self._columns, record, strict=True)) if self._columns else record
        self._refuse_another_format(fields)
        self._standing.add(place := _place(fields))
        return self._key(fields) in self._rows.get(place, ())

    def gone(self) -> Counter[str]:
        """By trace id, how many of the rows have no row in their place now."""
        return Counter(place[0] for place in self._rows if place not in self._standing)

    def _read(self, path: Path) -> Iterable[Fields]:
        with opened(path, frozenset(self._columns)) as source:
            for item in container_of(source, None)(source) if source.head(1) else ():
                if isinstance(item, Broken):
                    raise InputError(path, item.place, f"{item.cause}.")
                fields = spreadsheet.restored(item.fields) if item.tabular else item.fields
                self._fields.setdefault(path, set()).update(fields)
                yield fields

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


def _place(fields: Fields) -> _Place:
    person = fields.get("annotator", fields.get("labeler"))
    trace_id = fields.get("id", fields.get("instance_id"))
    return str(trace_id), _cell(person), _cell(fields.get("step_index"))


def _cell(value: Any) -> str:
    """The same whether it was read back as text or as a number."""
    text = "" if value is None else str(value)
    return text.lower() if text.lower() in ("true", "false") else text.removesuffix(".0")
