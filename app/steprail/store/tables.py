"""The tables as the newest migration leaves them.

`events` is the record of people's work: triggers refuse any update or delete, and point `latest`
at the event with the highest (counter, uid) for each value. An event lists in `replaces` the uids,
in hex, of those that it overrode; `rivals` holds any that lost to one that never knew of them.
An event keeps the name that it was made under, and `aliases` files it under the person's one name.
The one change that an event allows is being emptied when its trace is erased.
`latest`, `rivals`, `progress`, `aliases`, `search` and `traces.removed` are derived.
"""

from typing import Any

from sqlalchemy import (
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    text,
)

REVISION = "0003"
WITHDRAWN, ERASED = 1, 2
"""The values of `traces.removed`, which is NULL for a trace that is in the job."""
metadata = MetaData()


def _required(type_: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, type_, nullable=False) for name in names]


def _trace() -> Column[int]:
    return Column("trace", Integer, ForeignKey("traces.number"), nullable=False)


properties = Table(
    "properties", metadata, *_required(Text, "name", "value"), PrimaryKeyConstraint("name")
)

# An erased trace keeps its row, key and id, so numbers run from 1 without a gap, in import order.
traces = Table(
    "traces",
    metadata,
    Column("number", Integer, primary_key=True),
    *_required(Text, "key", "id"),
    *_required(Integer, "graded_steps", "gold"),
    *(Column(name, Text) for name in ("strategy", "reference_answer", "final_answer")),
    *_required(Text, "problem", "meta", "steps", "text"),
    Column("extras", Text),
    Column("batch", Text),
    Column("removed", Integer),
    Index("traces_by_key", "key", unique=True),
    Index("traces_by_id", "id", "graded_steps"),
    Index("traces_by_batch", "batch", "removed"),
    Index("traces_removed", "removed", "graded_steps", sqlite_where=text("removed NOT NULL")),
)

events = Table(
    "events",
    metadata,
    Column("number", Integer, primary_key=True),
    *_required(Integer, "counter"),
    *_required(LargeBinary, "uid"),
    _trace(),
    *_required(Text, "annotator", "topic"),
    *_required(Integer, "start", "end"),
    Column("reward", Integer),
    *(Column(name, Text) for name in ("how", "detail", "replaces")),
    Index("events_in_order", "counter", "uid", unique=True),
)

latest = Table(
    "latest",
    metadata,
    _trace(),
    *_required(Text, "annotator", "topic"),
    *_required(Integer, "start", "end"),
    Column("event", Integer, ForeignKey("events.number"), nullable=False),
    PrimaryKeyConstraint("trace", "annotator", "topic", "start", "end"),
)

rivals = Table(
    "rivals",
    metadata,
    _trace(),
    *_required(Text, "annotator", "topic"),
    *_required(Integer, "start", "end"),
    Column("event", Integer, ForeignKey("events.number"), nullable=False),
    PrimaryKeyConstraint("trace", "annotator", "topic", "start", "end", "event"),
)

# By the trace's key, since a pack also hears of traces that it does not hold.
deals = Table(
    "deals",
    metadata,
    *_required(Text, "annotator", "key"),
    *_required(Integer, "round", "state"),
    *_required(Text, "comment"),
    PrimaryKeyConstraint("annotator", "key"),
    Index("deals_sent_back", "state", "key", sqlite_where=text("state = 2")),
)

# Only ever added to, like events. `store.decisions` gives the kinds.
decisions = Table(
    "decisions",
    metadata,
    *_required(Text, "kind", "subject"),
    *_required(Integer, "counter"),
    *_required(Text, "value"),
    PrimaryKeyConstraint("kind", "subject", "counter", "value"),
)

# What an import added to a trace that an earlier batch had brought.
additions = Table(
    "additions",
    metadata,
    Column("number", Integer, primary_key=True),
    _trace(),
    *_required(Text, "batch"),
    *_required(Integer, "taken_back"),
    *_required(Text, "detail"),
)

aliases = Table(
    "aliases", metadata, *_required(Text, "spelling", "name"), PrimaryKeyConstraint("spelling")
)

progress = Table(
    "progress",
    metadata,
    *_required(Text, "annotator"),
    _trace(),
    *_required(Integer, "labelled", "total", "finished"),
    *_required(Text, "flag"),
    PrimaryKeyConstraint("annotator", "trace"),
)

SUGGESTION_KEY = ("trace", "start", "end", "judge", "model_hash", "prompt_version")
suggestions = Table(
    "suggestions",
    metadata,
    Column("number", Integer, primary_key=True),
    _trace(),
    *_required(Integer, "start", "end", "reward"),
    *_required(Text, "judge", "model_hash", "prompt_version", "model", "note"),
    *(Column(name, Float) for name in ("confidence", "p_incorrect")),
    Column("reasoning", Text),
    Index("suggestions_by_step", *SUGGESTION_KEY, unique=True),
)

# The model's hidden state at each quick verdict. `source` names the model and the prompt.
states = Table(
    "states",
    metadata,
    *_required(Text, "source"),
    _trace(),
    *_required(Integer, "start", "end"),
    *_required(LargeBinary, "vector"),
    PrimaryKeyConstraint("source", "trace", "start", "end"),
)
