"""Named values of the whole project: its id, its settings and so on."""

import json
from sqlite3 import Connection
from typing import Any

from steprail.domain.settings import Settings
from steprail.store.schema.bulk import fetch, value
from steprail.store.schema.codec import dumps


def get(connection: Connection, name: str, default: Any = None) -> Any:
    stored = value(connection, "SELECT value FROM properties WHERE name = ?", name)
    return default if stored is None else json.loads(stored)


def put(connection: Connection, name: str, new: Any) -> None:
    fetch(connection, "INSERT OR REPLACE INTO properties VALUES (?, ?)", name, dumps(new))


def settings(connection: Connection) -> Settings:
    return Settings.from_stored(get(connection, "settings", {}))


def remove(connection: Connection, name: str) -> None:
    fetch(connection, "DELETE FROM properties WHERE name = ?", name)


def guidelines(connection: Connection) -> dict[str, tuple[str, str]]:
    """By version: the text, and the rule for steps that build on an error."""
    found = {}
    query = "SELECT * FROM properties WHERE name GLOB 'guidelines *'"
    for name, stored in fetch(connection, query):
        match json.loads(stored):
            case [str(text), str(rule)]:
                found[name.removeprefix("guidelines ")] = text, rule
    return found


def keep_guidelines(connection: Connection, version: str, text: str, rule: str) -> None:
    """Labels name the version that they were made under, so each one's text is kept."""
    put(connection, f"guidelines {version}", [text, rule])
