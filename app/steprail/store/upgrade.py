"""Building the schema with Alembic, which is slow to import and so kept apart."""

import uuid

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from steprail.store import properties
from steprail.system.paths import bundled


def initialise(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
    properties.put(connection, "project_id", uuid.uuid4().hex)
