"""What every layout shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from steprail.domain.labels import Answer, How, Label, Note, Review, Reward, Suggestion
from steprail.domain.trace import TOOLS, Cut, Kind, Part, Trace, derived_id, join_steps
from steprail.domain.work import TraceRecord, Work
from steprail.formats.conversations.taking import merged
from steprail.formats.conversations.transcript import Transcript, as_written
from steprail.formats.note_fields import StepLink, placed
from steprail.formats.readers import names
from steprail.formats.readers.evidence import Evidence
from steprail.formats.readers.left_overs import LeftOvers
from steprail.formats.readers.options import Doubt, ReadOptions
from steprail.formats.readers.survey import Survey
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


class Said(NamedTuple):
    """What a file says of one step."""

    index: int  # type: ignore[assignment]
    label: Label | None = None
    suggestion: Suggestion | None = None
    note: Note | None = None
    text: str | None = None
    links: Sequence[StepLink] = ()


class TurnAnswer(NamedTuple):
    """An answer that Potato stored for one turn of what it displayed."""

    turn: str
    """The id that the turn had in the data, else "t" and its index."""
    speaker: str
    question: str
    answer: Answer


class Attachment(NamedTuple):
    """Labels for a trace that may be in the project already, known by its id."""

    id: str
    annotator: str
    said: Sequence[Said]
    trace: Trace | None
    """The trace to add if it is not there; None if the file has too little to make one."""
    listed: int = 0
    """How many steps the file knows of, labelled or not."""
    first_error: bool = False
    """Whether one click made the labels: on the first that is incorrect."""
    review: Review | None = None
    turn_answers: Sequence[TurnAnswer] = ()


def record_of(trace: Trace, annotator: str, said: Iterable[Said], steps: Cut = ()) -> TraceRecord:
    record, work = TraceRecord(trace), Work()
    steps = steps or trace.steps
    for index, label, suggestion, note, _, links in said:
        if not 0 <= index < len(steps):
            raise BadRecord(
                f"it labels the step at index {index}, but there are {len(steps)} steps"
            )
        step = steps[index]
        if label and not step.graded:
            raise BadRecord(f"it labels the step at index {index}, which is context ({step.kind})")
        if label:
            work.labels[step.span] = label
        if note := placed(note, links, step, steps, trace):
            work.notes[step.span] = note
        if suggestion and step.graded:
            record.suggestions[step.span] = [suggestion]
    if work.labels or work.notes:
        work.cut = steps if steps != trace.steps else None
        record.works[annotator] = work
    return record


def with_speakers(trace: Trace, rows: Sequence[Fields]) -> Trace:
    """From a row for each of its steps."""
    speakers = [as_text(row.get("speaker"), "speaker") or "" for row in rows]
    if trace.parts or not any(speakers):
        return trace
    parts = zip(trace.steps, speakers, strict=True)
    return replace(trace, parts=tuple(Part(*it, at, name) for at, (it, name) in enumerate(parts)))


IMPORTED = {reward: Label(reward, How.IMPORTED) for reward in Reward}


class Layout(ABC):
    """One arrangement of fields, fitted to a file from a sample of its records."""

    formats: ClassVar[tuple[str, ...]]
    """What `--format` calls it."""

    @classmethod
    @abstractmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        """Whether a record looks like this layout."""

    def __init__(self, sample: Sequence[Fields], options: ReadOptions, folder: Path) -> None:
        """`folder` is the only place from which images may be taken."""
        self.options = options
        self.notices: list[str | Doubt] = []
        self.keys: dict[str, str] = {}
        """The field that fills each role. Those of the evidence are found in each record."""
        self.evidence = Evidence(sample, options, folder, self.notice)
        self.left_overs = LeftOvers()
        self.use("id", options.id_key or names.first_present(sample, names.ID))
        self.use("final answer", "final_answer")
        names.require(sample, options.id_key, "id_key")
        self.fit(sample)
        main = (self.keys.get(role, "") for role in ("problem", "conversation", "text"))
        self._homes = [key.rpartition(".")[0] for key in main if "." in key]

    @abstractmethod
    def fit(self, sample: Sequence[Fields]) -> None:
        """Finds the fields of the other roles. Raises Unsure."""

    def use(self, role: str, key: str | None) -> None:
        if key:
            self.keys[role] = key

    def use_problem(self, sample: Sequence[Fields]) -> None:
        key = self.options.problem_key
        names.require(sample, key, "problem_key")
        if key is None:
            key = Survey(sample, self.notices).choose(
                names.PROBLEM, lambda _, it: not isinstance(it, list | dict), "problem_key", False
            )
        self.use("problem", key)

    def notice(self, words: str) -> None:
        if words not in self.notices:
            self.notices.append(words)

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
            return as_written(value)
        return None if record.tabular and value in ("NaN", "nan") else as_text(value, role)

    def trace(
        self,
        record: Record,
        problem: str,
        body: str | Sequence[tuple[str, Kind]],
        given: Transcript | None = None,
        **more: Any,
    ) -> Trace:
        """A trace of text or of a list of steps, with what the messages of `given` held.

        Fields with no role become its `meta`.
        """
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
        if meta.get("reference_answer") is None:
            meta.pop("reference_answer", None)
        nested = as_structure(meta.get("meta"))
        if isinstance(nested, dict):
            del meta["meta"]
        values = {
            "reference_answer": self._answer(record, "reference answer"),
            "final_answer": self._answer(record, "final answer"),
            "documents": tuple(given.documents) if given else (),
            **more,
            "meta": merged(meta, more.get("meta", {})),
        }
        trace = self.evidence.added(
            Trace(own_id, problem, text, steps, **values),
            given.images if given else (),
            homes=self._homes,
            labelled="labels" in self.keys,
        )
        self.left_overs.note(trace, trace.meta)
        if own_id and not nested:
            return trace
        meta = merged(dict(trace.meta), nested if isinstance(nested, dict) else {})
        return replace(trace, id=own_id or _derived_id(trace), meta=meta)


def _derived_id(trace: Trace) -> str:
    """The same words about another contract or image are another trace."""
    shown = [it.text for it in trace.documents if it.title != TOOLS]
    shown += [it.sha256 or it.name for it in trace.images]
    return derived_id("\0".join([trace.problem, *shown]), trace.text)
