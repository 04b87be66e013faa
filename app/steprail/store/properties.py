"""Named values of the whole project: its id, its settings and so on."""

import json
from typing import Any

from sqlalchemy import Connection, select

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
