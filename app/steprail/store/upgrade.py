"""Building the schema with Alembic, which is slow to import and so kept apart."""

import uuid
from contextlib import suppress
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from steprail.domain.errors import SteprailError
from steprail.store import progress, properties, schema, traces
from steprail.store.connecting import APPLICATION_ID, bound, connect
from steprail.store.drafts import drafting
from steprail.system.paths import bundled


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Inside the caller's transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    command.upgrade(config, revision)


def upgrade_project(connection: Connection) -> None:
    """The schema, and then what older releases derived differently."""
    upgrade(connection)
    with suppress(SteprailError):  # Settings that cannot be read are reported on opening.
        settings = properties.settings(connection)
        hidden_count = settings.hide_suggestions and not settings.require_verification
        stale = range(1, traces.count(connection) + 1) if hidden_count else ()
        progress.refile(connection, stale)


def objects_at(revision: str) -> schema.Objects:
    raw = connect(None)
    with bound(raw) as connection:
        upgrade(connection, revision)
        return schema.objects(raw)


def initialise(connection: Connection) -> None:
    connection.exec_driver_sql(f"PRAGMA application_id={APPLICATION_ID}")
    upgrade(connection)
    properties.put(connection, "project_id", uuid.uuid4().hex)


def create_project(path: Path) -> None:
    with drafting(path) as draft:
        initialise(draft.connection)
