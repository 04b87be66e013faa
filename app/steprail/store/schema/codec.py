"""How values are written in the columns that hold JSON."""

import json
from functools import lru_cache
from typing import Any

from steprail.domain.audit.findings import Audit
from steprail.domain.labels import (
    Answers,
    How,
    Label,
    Link,
    Note,
    Review,
    Reward,
    Suggestion,
    plain,
)
from steprail.domain.ranking.order import Ranking
from steprail.domain.trace import Cut, Kind, Step
from steprail.domain.work import Event, Topic

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode
KINDS = {kind.value: kind for kind in Kind}


def load_cut(stored: str) -> Cut:
    return tuple([Step(start, end, KINDS[kind]) for start, end, kind in json.loads(stored)])


def event_columns(event: Event) -> tuple[int | None, str | None, str | None]:
    """The reward, how and detail columns. An event that clears a value has none of them."""
    value = event.value
    if value is None:
        return None, None, None
    if isinstance(value, Label):
        return _label_columns(value)
    if isinstance(value, Audit | Ranking):
        return None, None, dumps(value.as_json())
    return None, None, dumps(value if isinstance(value, tuple) else plain(value))


@lru_cache(maxsize=64)
def _label_columns(label: Label) -> tuple[int, str, str | None]:
    detail = plain(label)
    return int(detail.pop("reward")), str(detail.pop("how")), dumps(detail) if detail else None


def load_event(
    topic: str, start: int, end: int, reward: int | None, how: str | None, detail: str | None
) -> Event:
    span = start, end
    if reward is not None:
        return Event(Topic.LABEL, span, _load_label(reward, how, detail))
    if detail is None:
        return Event(Topic(topic), span, None)
    if topic == Topic.CUT:
        return Event(Topic.CUT, span, load_cut(detail))
    if topic == Topic.AUDIT:
        return Event(Topic.AUDIT, span, Audit.of(json.loads(detail)))
    values: dict[str, Any] = json.loads(detail)
    if topic == Topic.RANKING:
        return Event(Topic.RANKING, span, Ranking.from_json(values))
    for name in values.keys() & {"answers", "asked"}:
        values[name] = Answers.of(values[name])
    if topic == Topic.NOTE:
        return Event(Topic.NOTE, span, _note(values))
    return Event(Topic.REVIEW, span, Review(**values))


def load_suggestion(values: dict[str, Any]) -> Suggestion:
    """From what `plain` made of it."""
    reward = None if values["reward"] is None else Reward(values["reward"])
    return Suggestion(**{**values, "reward": reward, "saw": tuple(values.get("saw", ()))})


def _note(values: dict[str, Any]) -> Note:
    values["tags"] = tuple(values.get("tags", ()))
    if "spans" in values:
        values["spans"] = tuple((start, end) for start, end in values["spans"])
    if "links" in values:
        values["links"] = tuple(Link(*it) for it in values["links"])
    return Note(**values)


@lru_cache(maxsize=64)
def _load_label(reward: int, how: str, detail: str | None) -> Label:
    values = json.loads(detail) if detail else {}
    if shown := values.get("shown"):
        values["shown"] = load_suggestion(shown)
    return Label(Reward(reward), How(how), **values)
