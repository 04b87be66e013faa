"""What every layout shares."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

from steprail.domain.labels import How, Label, Note, Reward, Suggestion
from steprail.domain.people import IMPORTED as IMPORTED_NAME
from steprail.domain.trace import Cut, Kind, Trace, derived_id, join_steps
from steprail.domain.work import TraceRecord, Work
from steprail.formats.readers import names
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Record,
    as_id,
    as_scalar,
    as_structure,
    as_text,
    check_step_count,
    lookup,
    unflattened,
    without,
)


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    id_key: str | None = None
    problem_key: str | None = None
    """An empty key says that the file has no problem."""
    source_key: str | None = None
    steps_key: str | None = None
    annotator: str = IMPORTED_NAME
    """Whose the labels are, where the file does not say."""
    encoding: str | None = None
    """That of text files; else it is detected."""
    allow_neutral: bool = True
    task_keys: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Keys from a task's configuration, by option. They hold where a file has their fields."""

    def with_keys(self, keys: Mapping[str, Any]) -> "ReadOptions":
        return replace(self, **keys)


KEY_OPTIONS = ("id_key", "problem_key", "source_key", "steps_key")


class Said(NamedTuple):
    """What a file says of one step."""

    index: int  # type: ignore[assignment]
    label: Label | None = None
    suggestion: Suggestion | None = None
    note: Note | None = None
    text: str | None = None


class Attachment(NamedTuple):
    """Labels for a trace that may be in the project already, known by its id."""

    id: str
    annotator: str
    said: Sequence[Said]
    trace: Trace | None
    """The trace to add if it is not there; None if the file has too little to make one."""


def record_of(trace: Trace, annotator: str, said: Iterable[Said], steps: Cut = ()) -> TraceRecord:
    record, work = TraceRecord(trace), Work()
    steps = steps or trace.steps
    for index, label, suggestion, note, _ in said:
        if not 0 <= index < len(steps):
            raise BadRecord(
                f"it labels the step at index {index}, but there are {len(steps)} steps"
            )
        step = steps[index]
        if label and not step.graded:
            raise BadRecord(f"it labels the step at index {index}, which is context ({step.kind})")
        if label:
            work.labels[step.span] = label
        if note:
            work.notes[step.span] = note
        if suggestion and step.graded:
            record.suggestions[step.span] = [suggestion]
    if work.labels or work.notes:
        work.cut = steps if steps != trace.steps else None
        record.works[annotator] = work
    return record


IMPORTED = {reward: Label(reward, How.IMPORTED) for reward in Reward}


class Layout(ABC):
    """One arrangement of fields, fitted to a file from a sample of its records."""

    formats: ClassVar[tuple[str, ...]]
    """What `--format` calls it."""

    @classmethod
    @abstractmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        """Whether a record looks like this layout."""

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        self.options = options
        self.notices: list[str] = []
        self.keys: dict[str, str] = {}
        """The field that fills each role."""
        self.use("id", options.id_key or names.first_present(sample, names.ID))
        self.use(
            "reference answer", names.first_present(sample, names.REFERENCE) or "reference_answer"
        )
        self.use("final answer", "final_answer")
        names.require(sample, options.id_key, "--id-key")

    def use(self, role: str, key: str | None) -> None:
        if key:
            self.keys[role] = key

    def use_problem(self, sample: Sequence[Fields]) -> None:
        key = self.options.problem_key
        names.require(sample, key, "--problem-key")
        if key is None:
            key = names.choose(sample, names.PROBLEM, "problem", "--problem-key", self.notices)
        self.use("problem", key)

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        """Join records where a trace takes several."""
        return records

    @abstractmethod
    def read(self, record: Record) -> Iterable[TraceRecord | Attachment]:
        """Raises BadRecord. A trace of raw text is returned without steps."""

    def text(self, record: Record, role: str, required: bool = False) -> str | None:
        key = self.keys.get(role)
        value = as_text(lookup(record.fields, key), key) if key else None
        if required and key and not (value and value.strip()):
            raise BadRecord(f"the field '{key}' is {'missing' if value is None else 'empty'}")
        return value

    def annotator(self, record: Record) -> str:
        name = self.text(record, "annotator")
        return name if name and name.strip() else self.options.annotator

    def _answer(self, record: Record, role: str) -> str | None:
        """An answer may be a list or an object, such as the roots of an equation."""
        value = lookup(record.fields, self.keys.get(role))
        if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        return None if record.tabular and value in ("NaN", "nan") else as_text(value, role)

    def trace(
        self, record: Record, problem: str, body: str | Sequence[tuple[str, Kind]], **more: Any
    ) -> Trace:
        """A trace of raw text or of a list of steps. Fields with no role become its `meta`."""
        if not isinstance(body, str):
            check_step_count(len(body))
        text, steps = (body, ()) if isinstance(body, str) else join_steps(body)
        if not text.strip():
            raise BadRecord("it has no steps")
        id_key = self.keys.get("id", "id")
        own_id = as_id(lookup(record.fields, id_key), id_key, record.tabular)
        meta = without(record.fields, self.keys.values())
        if record.tabular:
            meta = unflattened({k: as_scalar(v) for k, v in meta.items() if v is not None})
        if isinstance(nested := as_structure(meta.get("meta")), dict):
            del meta["meta"]
            meta = {**meta, **nested}
        values = {
            "reference_answer": self._answer(record, "reference answer"),
            "final_answer": self._answer(record, "final answer"),
            **more,
            "meta": {**meta, **more.get("meta", {})},
        }
        return Trace(own_id or derived_id(problem, text), problem, text, steps, **values)
