"""The tables as the newest migration leaves them.

`events` is the record of people's work: triggers refuse any update or delete, and point `latest`
at the event with the highest (counter, uid) for each value. An event lists in `replaces` the uids,
in hex, of those that it overrode; `rivals` holds any that lost to one that never knew of them.
`latest`, `rivals`, `progress` and `search` are derived.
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
)

REVISION = "0002"
metadata = MetaData()


def _required(type_: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, type_, nullable=False) for name in names]


def _trace() -> Column[int]:
    return Column("trace", Integer, ForeignKey("traces.number"), nullable=False)


properties = Table(
    "properties", metadata, *_required(Text, "name", "value"), PrimaryKeyConstraint("name")
)

# Traces are never deleted, so their numbers run from 1 without a gap, in import order.
traces = Table(
    "traces",
    metadata,
    Column("number", Integer, primary_key=True),
    *_required(Text, "key", "id"),
    *_required(Integer, "graded_steps", "gold"),
    *(Column(name, Text) for name in ("strategy", "reference_answer", "final_answer")),
    *_required(Text, "problem", "meta", "steps", "text"),
    Column("extras", Text),
    Index("traces_by_key", "key", unique=True),
    Index("traces_by_id", "id", "graded_steps"),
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
