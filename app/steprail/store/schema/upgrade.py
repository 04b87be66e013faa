"""Building the schema with Alembic, which is slow to import and so kept apart."""

import uuid
from contextlib import suppress
from pathlib import Path
from sqlite3 import Connection

from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import StaticPool

from steprail.domain.errors import SteprailError
from steprail.store.file.connecting import APPLICATION_ID
from steprail.store.file.new_file import drafting
from steprail.store.queries import progress, properties, traces
from steprail.system.paths import bundled


class _Lent:
    """Our connection as SQLAlchemy may have it: the transaction and the closing stay ours."""

    def __init__(self, connection: Connection) -> None:
        self.cursor, self.create_function = connection.cursor, connection.create_function

    def close(self) -> None:
        pass

    commit = rollback = close


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Inside the caller's transaction."""
    engine = create_engine("sqlite://", creator=lambda: _Lent(connection), poolclass=StaticPool)
    with engine.connect() as bound:
        config = Config(attributes={"connection": bound})
        config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
        try:
            command.upgrade(config, revision)
        except DBAPIError as error:
            raise error.orig or error from None


def upgrade_project(connection: Connection) -> None:
    """The schema, and then what older releases derived differently."""
    upgrade(connection)
    with suppress(SteprailError):  # Settings that cannot be read are reported on opening.
        settings = properties.settings(connection)
        hidden_count = settings.hide_suggestions and not settings.require_verification
        stale = range(1, traces.count(connection) + 1) if hidden_count else ()
        progress.refile(connection, stale)


def initialise(connection: Connection) -> None:
    connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
    upgrade(connection)
    properties.put(connection, "project_id", uuid.uuid4().hex)


def create_project(path: Path) -> None:
    with drafting(path) as draft:
        initialise(draft)
