"""Batches, the lead's decisions, what imports added, and one name for each person."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _required(type_: type[sa.Integer | sa.Text], *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def upgrade() -> None:
    op.add_column("traces", sa.Column("batch", sa.Text))
    op.add_column("traces", sa.Column("removed", sa.Integer))
    op.create_index("traces_by_batch", "traces", ["batch", "removed"])
    op.execute(
        "CREATE INDEX traces_removed ON traces (removed, graded_steps) WHERE removed NOT NULL"
    )
    op.execute("CREATE INDEX deals_sent_back ON deals (state, key) WHERE state = 2")
    op.create_table(
        "decisions",
        *_required(sa.Text, "kind", "subject"),
        *_required(sa.Integer, "counter"),
        *_required(sa.Text, "value"),
        sa.PrimaryKeyConstraint("kind", "subject", "counter", "value"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "additions",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("trace", sa.Integer, sa.ForeignKey("traces.number"), nullable=False),
        *_required(sa.Text, "batch"),
        *_required(sa.Integer, "taken_back"),
        *_required(sa.Text, "detail"),
    )
    op.create_table(
        "aliases",
        *_required(sa.Text, "spelling", "name"),
        sa.PrimaryKeyConstraint("spelling"),
        sqlite_with_rowid=False,
    )
    op.execute("UPDATE progress SET flag = 'reassigned' WHERE flag = 'withdrawn'")
    _file_events_by_person()
    _allow_erasure()


def _file_events_by_person() -> None:
    op.execute("DROP TRIGGER events_keep_latest")
    op.execute(
        """CREATE TRIGGER events_keep_latest AFTER INSERT ON events BEGIN
            INSERT INTO latest VALUES (
                new.trace,
                coalesce((SELECT name FROM aliases WHERE spelling = new.annotator), new.annotator),
                new.topic, new.start, new."end", new.number
            )
            ON CONFLICT (trace, annotator, topic, start, "end") DO UPDATE SET event = new.number;
        END"""
    )


def _allow_erasure() -> None:
    op.execute("DROP TRIGGER events_refuse_update")
    op.execute(
        """CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events
        WHEN (SELECT removed FROM traces WHERE number = old.trace) IS NOT 2
        BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END"""
    )
