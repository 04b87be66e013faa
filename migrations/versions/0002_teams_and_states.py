"""Who was dealt what, which events knew of which, and the model's hidden states."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_SLOT = 'trace, annotator, topic, start, "end"'
_NEW_SLOT = 'new.trace, new.annotator, new.topic, new.start, new."end"'


def _required(type_: type[sa.Integer | sa.Text], *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def _trace() -> sa.Column[int]:
    return sa.Column("trace", sa.Integer, sa.ForeignKey("traces.number"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "states",
        *_required(sa.Text, "source"),
        _trace(),
        *_required(sa.Integer, "start", "end"),
        sa.Column("vector", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("source", "trace", "start", "end"),
    )
    op.create_table(
        "deals",
        *_required(sa.Text, "annotator", "key"),
        *_required(sa.Integer, "round", "state"),
        *_required(sa.Text, "comment"),
        sa.PrimaryKeyConstraint("annotator", "key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "rivals",
        _trace(),
        *_required(sa.Text, "annotator", "topic"),
        *_required(sa.Integer, "start", "end"),
        sa.Column("event", sa.Integer, sa.ForeignKey("events.number"), nullable=False),
        sa.PrimaryKeyConstraint("trace", "annotator", "topic", "start", "end", "event"),
        sqlite_with_rowid=False,
    )
    _link_events()
    _keep_rivals()


def _link_events() -> None:
    """Nothing was merged before this format, so each event replaced the one before it."""
    op.add_column("events", sa.Column("replaces", sa.Text))
    op.execute("DROP TRIGGER events_refuse_update")
    op.execute(
        f"""UPDATE events SET replaces = earlier.uid FROM (
            SELECT number, lag(hex(uid)) OVER (PARTITION BY {_SLOT} ORDER BY counter, uid) AS uid
            FROM events
        ) AS earlier WHERE earlier.number = events.number AND earlier.uid IS NOT NULL"""
    )
    op.execute(
        "CREATE TRIGGER events_refuse_update BEFORE UPDATE ON events "
        "BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END"
    )


def _keep_rivals() -> None:
    """A value's first event, as most are, costs one insert. Only a later one is weighed."""
    op.execute("DROP TRIGGER events_keep_latest")
    op.execute(
        f"""CREATE TRIGGER events_keep_latest AFTER INSERT ON events BEGIN
            INSERT INTO latest VALUES ({_NEW_SLOT}, new.number)
            ON CONFLICT ({_SLOT}) DO UPDATE SET event = new.number;
        END"""
    )
    op.execute(
        f"""CREATE TRIGGER latest_keep_rivals BEFORE UPDATE ON latest BEGIN
            DELETE FROM rivals WHERE ({_SLOT}) = ({_NEW_SLOT}) AND instr(
                (SELECT replaces FROM events WHERE number = new.event),
                (SELECT hex(uid) FROM events WHERE number = rivals.event)
            );
            INSERT INTO rivals
            SELECT {_NEW_SLOT}, iif((b.counter, b.uid) > (a.counter, a.uid), a.number, b.number)
            FROM events AS a, events AS b WHERE a.number = old.event AND b.number = new.event
            AND NOT instr(coalesce(b.replaces, ''), hex(a.uid));
            SELECT RAISE(IGNORE) FROM events AS a, events AS b
            WHERE a.number = old.event AND b.number = new.event
            AND (b.counter, b.uid) < (a.counter, a.uid);
        END"""
    )
