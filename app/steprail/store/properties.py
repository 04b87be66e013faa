"""Named values of the whole project: its id, its settings and so on."""

import json
from typing import Any

from sqlalchemy import Connection, select

from steprail.domain.settings import Settings
from steprail.store.codec import dumps
from steprail.store.tables import properties


def get(connection: Connection, name: str, default: Any = None) -> Any:
    stored = connection.scalar(select(properties.c.value).where(properties.c.name == name))
    return default if stored is None else json.loads(stored)


def put(connection: Connection, name: str, value: Any) -> None:
    connection.execute(
        properties.insert().prefix_with("OR REPLACE"), {"name": name, "value": dumps(value)}
    )


def starting_with(connection: Connection, prefix: str) -> dict[str, Any]:
    query = select(properties).where(properties.c.name.startswith(prefix, autoescape=True))
    return {name: json.loads(stored) for name, stored in connection.execute(query).all()}


def settings(connection: Connection) -> Settings:
    return Settings.from_stored(get(connection, "settings", {}))


def remove(connection: Connection, name: str) -> None:
    connection.execute(properties.delete().where(properties.c.name == name))


def guidelines(connection: Connection) -> dict[str, tuple[str, str]]:
    """By version: the text, and the rule for steps that build on an error."""
    found = {}
    for name, value in starting_with(connection, "guidelines ").items():
        match value:
            case [str(text), str(rule)]:
                found[name.removeprefix("guidelines ")] = text, rule
    return found


def keep_guidelines(connection: Connection, version: str, text: str, rule: str) -> None:
    """Labels name the version that they were made under, so each one's text is kept."""
    put(connection, f"guidelines {version}", [text, rule])
