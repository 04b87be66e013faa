"""What every layout shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from steprail.domain.labels import How, Label, Note, Reward, Suggestion
from steprail.domain.trace import Cut, Kind, Trace, derived_id, join_steps
from steprail.domain.work import Dossier, Work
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
    lookup,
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
    annotator: str = "imported"
    """Whose the labels are, where the file does not say."""
    allow_neutral: bool = True


class Said(NamedTuple):
    """What a file says of one step."""

    index: int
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


def dossier_of(trace: Trace, annotator: str, said: Iterable[Said], steps: Cut = ()) -> Dossier:
    dossier, work = Dossier(trace), Work()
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
            dossier.suggestions[step.span] = [suggestion]
    if work.labels or work.notes:
        work.cut = steps if steps != trace.steps else None
        dossier.works[annotator] = work
    return dossier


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
        self.use("reference answer", names.first_present(sample, names.REFERENCE))
        self.use("final answer", names.first_present(sample, ("final_answer",)))
        if options.id_key and not names.first_present(sample, (options.id_key,)):
            raise names.not_found(sample, options.id_key, "--id-key")

    def use(self, role: str, key: str | None) -> None:
        if key:
            self.keys[role] = key

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        """Join records where a trace takes several."""
        return records

    @abstractmethod
    def read(self, record: Record) -> Iterable[Dossier | Attachment]:
        """Raises BadRecord. A trace of raw text is returned without steps."""

    def text(self, record: Record, role: str, required: bool = False) -> str | None:
        key = self.keys.get(role)
        value = as_text(lookup(record.fields, key), key) if key else None
        if required and key and not (value and value.strip()):
            raise BadRecord(f"the field '{key}' is {'missing' if value is None else 'empty'}")
        return value

    def annotator(self, record: Record) -> str:
        return self.text(record, "annotator") or self.options.annotator

    def trace(
        self, record: Record, problem: str, body: str | Iterable[tuple[str, Kind]], **more: Any
    ) -> Trace:
        """A trace of raw text or of a list of steps. Fields with no role become its `meta`."""
        text, steps = (body, ()) if isinstance(body, str) else join_steps(body)
        if not text.strip():
            raise BadRecord("it has no steps")
        id_key = self.keys.get("id", "id")
        own_id = as_id(lookup(record.fields, id_key), id_key, record.tabular)
        meta = without(record.fields, self.keys.values())
        if record.tabular:
            meta = {name: as_scalar(cell) for name, cell in meta.items() if cell is not None}
        if isinstance(nested := as_structure(meta.get("meta")), dict):
            del meta["meta"]
            meta = {**meta, **nested}
        values = {
            "reference_answer": self.text(record, "reference answer"),
            "final_answer": self.text(record, "final answer"),
            **more,
            "meta": {**meta, **more.get("meta", {})},
        }
        return Trace(own_id or derived_id(problem, text), problem, text, steps, **values)
