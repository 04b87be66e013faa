"""The fields of the traces' `meta`. The first ones are listed, for menus and messages."""

from collections.abc import Iterable, Iterator, Mapping
from sqlite3 import Connection
from typing import Any

from steprail.domain.trace import Trace
from steprail.store.queries import properties

MOST_LISTED = 500


def leaves(meta: Mapping[str, Any], parent: str = "") -> Iterator[tuple[str, Any]]:
    """Each field's dotted name with its value, at any depth."""
    for key, value in meta.items():
        name = f"{parent}.{key}" if parent else key
        if isinstance(value, dict):
            yield from leaves(value, name)
        else:
            yield name, value


def listed(connection: Connection) -> list[str]:
    """Not always all of them: ask `scopes.has_field` whether a field exists."""
    return list(properties.get(connection, "meta_keys", []))


def note(connection: Connection, added: Iterable[Trace]) -> None:
    known = listed(connection)
    names = dict.fromkeys(known)
    for name in (name for trace in added for name, _ in leaves(trace.meta)):
        if len(names) >= MOST_LISTED:
            break
        names[name] = None
    if len(names) > len(known):
        properties.put(connection, "meta_keys", list(names))
