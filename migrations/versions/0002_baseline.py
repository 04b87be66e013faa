"""The first released format."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = None

_SLOT = 'trace, annotator, topic, start, "end"'
_NEW_SLOT = 'new.trace, new.annotator, new.topic, new.start, new."end"'


def _required(type_: type[sa.Integer | sa.Text], *names: str) -> list[sa.Column[object]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def _trace() -> sa.Column[int]:
    return sa.Column("trace", sa.Integer, sa.ForeignKey("traces.number"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "properties", *_required(sa.Text, "name", "value"), sa.PrimaryKeyConstraint("name")
    )
    op.create_table(
        "traces",
        sa.Column("number", sa.Integer, primary_key=True),
        *_required(sa.Text, "key", "id"),
        *_required(sa.Integer, "graded_steps", "gold"),
        sa.Column("strategy", sa.Text),
        sa.Column("reference_answer", sa.Text),
        sa.Column("final_answer", sa.Text),
        *_required(sa.Text, "problem", "meta", "steps", "text"),
        sa.Column("extras", sa.Text),
    )
    op.create_index("traces_by_key", "traces", ["key"], unique=True)
    op.create_index("traces_by_id", "traces", ["id", "graded_steps"])
    op.create_table(
        "events",
        sa.Column("number", sa.Integer, primary_key=True),
        *_required(sa.Integer, "counter"),
        sa.Column("uid", sa.LargeBinary, nullable=False),
        _trace(),
        *_required(sa.Text, "annotator", "topic"),
        *_required(sa.Integer, "start", "end"),
        sa.Column("reward", sa.Integer),
        sa.Column("how", sa.Text),
        sa.Column("detail", sa.Text),
        sa.Column("replaces", sa.Text),
    )
    op.create_index("events_in_order", "events", ["counter", "uid"], unique=True)
    op.create_table(
        "latest",
        _trace(),
        *_required(sa.Text, "annotator", "topic"),
        *_required(sa.Integer, "start", "end"),
        sa.Column("event", sa.Integer, sa.ForeignKey("events.number"), nullable=False),
        sa.PrimaryKeyConstraint("trace", "annotator", "topic", "start", "end"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "progress",
        *_required(sa.Text, "annotator"),
        _trace(),
        *_required(sa.Integer, "labelled", "total", "finished"),
        *_required(sa.Text, "flag"),
        sa.PrimaryKeyConstraint("annotator", "trace"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "suggestions",
        sa.Column("number", sa.Integer, primary_key=True),
        _trace(),
        *_required(sa.Integer, "start", "end", "reward"),
        *_required(sa.Text, "judge", "model_hash", "prompt_version", "model", "note"),
        sa.Column("confidence", sa.Float),
        sa.Column("p_incorrect", sa.Float),
        sa.Column("reasoning", sa.Text),
    )
    op.create_index(
        "suggestions_by_step",
        "suggestions",
        ["trace", "start", "end", "judge", "model_hash", "prompt_version"],
        unique=True,
    )
    op.execute(
        "CREATE VIRTUAL TABLE search USING fts5"
        "(words, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2')"
    )
    for verb in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER events_refuse_{verb.lower()} BEFORE {verb} ON events "
            "BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END"
        )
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
    _keep_rivals()


def _keep_rivals() -> None:
    """A value's first event, as most are, costs one insert. Only a later one is weighed."""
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
