"""One reading of a file's records, with one set of options."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from steprail.domain.words import counted
from steprail.domain.work import TraceRecord
from steprail.formats.containers.source import Source
from steprail.formats.readers import names
from steprail.formats.readers.base import Attachment, Layout
from steprail.formats.readers.math_shepherd import MathShepherd
from steprail.formats.readers.native import Native
from steprail.formats.readers.omega_prm import OmegaPrm
from steprail.formats.readers.options import Doubt, ReadOptions, Unsure
from steprail.formats.readers.potato import Potato
from steprail.formats.readers.prm800k import Prm800k
from steprail.formats.readers.reshape import reshape
from steprail.formats.readers.solutions import Solutions
from steprail.formats.readers.step_rows import StepRows
from steprail.formats.readers.step_scores import StepScores
from steprail.formats.readers.survey import Survey
from steprail.formats.readers.swe_agent import SweAgent
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Item,
    NothingToGrade,
    Record,
    check_step_count,
    path_to,
)

# The first that claims a record reads the file; the last takes whatever is left.
LAYOUTS: tuple[type[Layout], ...] = (
    Potato,
    Prm800k,
    MathShepherd,
    OmegaPrm,
    SweAgent,
    Native,
    StepRows,
    Solutions,
)
LAYOUT_NAMES = {name: layout for layout in LAYOUTS for name in layout.formats}
_SAMPLE_RECORDS = 50
_SAMPLE_CHARS = 4_000_000

Read = tuple[str, TraceRecord | Attachment]
"""A record's place, and one thing that it holds."""


def first_records(items: Iterator[Item]) -> list[Item]:
    """Enough to tell the layout by. A record past a limit is reported before any more work."""
    head: list[Item] = []
    size = 0
    for item in items:
        head.append(item)
        size += len(str(item))
        past_a_limit = isinstance(item, Broken) and "the limit" in item.cause
        if past_a_limit or len(head) == _SAMPLE_RECORDS or size > _SAMPLE_CHARS:
            break
    return head


class Reading:
    """Raises Unsure, once it is read, if the layout cannot be told."""

    def __init__(
        self, head: list[Item], rest: Iterator[Item], options: ReadOptions, source: Source
    ) -> None:
        self._folder = source.path.parent
        self._notices: list[str | Doubt] = []
        items, self._options = reshape(head, rest, options, source.name.stem, self._notices)
        self.head = first_records(items)
        self._items = chain(self.head, items)
        self.sample = [item for item in self.head if isinstance(item, Record)]
        self.record: Fields = {}
        self.empty: list[str] = []
        """The places of the records that have nothing to grade."""

    @cached_property
    def _layout(self) -> Layout:
        sample = [item.fields for item in self.sample]
        options = self._options
        if not self.holds_only_labels:
            options = _with_task_keys(options, sample, self._notices)
        claimed = (it for it in LAYOUTS if any(it.claims(fields, options) for fields in sample))
        layout = LAYOUT_NAMES.get(options.format or "") or next(claimed)
        return layout(sample, options, self._folder)

    @cached_property
    def _scores(self) -> StepScores:
        return StepScores([item.fields for item in self.sample], self._layout.notice)

    @property
    def holds_only_labels(self) -> bool:
        if self._options.format in LAYOUT_NAMES:
            return LAYOUT_NAMES[self._options.format] is Potato
        return any(Potato.claims(item.fields, self._options) for item in self.sample)

    def mapping(self) -> dict[str, str]:
        if not self.sample:
            return {}
        sample = [item.fields for item in self.sample]
        own = {
            role: key
            for role, key in self._layout.keys.items()
            if role in ("steps", "text") or any(path_to(fields, key) for fields in sample)
        }
        return own | self._layout.evidence.keys

    def image_files(self) -> set[Path]:
        return self._layout.evidence.images.files if self.sample else set()

    def notices(self) -> list[str | Doubt]:
        if not self.sample:
            return self._notices
        layout = self._layout
        found = [*self._notices, *layout.notices]
        found += layout.left_overs.doubts(" ".join(map(str, found)))
        if count := layout.evidence.images.addresses:
            found.append(
                f"The file gives only the address of {counted(count, 'image')}. Nothing is "
                "fetched, so the expert cannot see them. Save them beside the file, and give "
                "their paths instead."
            )
        return found

    def nothing_to_grade(self) -> Unsure:
        survey = Survey([item.fields for item in self.sample], [])
        for key in self._layout.keys.values():
            survey.take(key)
        doubt = survey.nothing_to_grade().doubt
        words = f"no record holds anything by a model to grade. {names.listed(survey.sample)}"
        return Unsure(words, doubt.ways, "If a field does, name it")

    def __iter__(self) -> Iterator[Read | Broken]:
        for first in self._items:
            if isinstance(first, Record):
                self.sample = self.sample or [first]
                for item in self._layout.group(chain([first], self._items)):
                    yield from self._read(item)
            else:
                yield first

    def _read(self, item: Item) -> Sequence[Read | Broken]:
        if isinstance(item, Broken):
            return [item]
        self.record = item.fields
        try:
            found = [self._scores.taken(item, it) for it in self._layout.read(item)]
            for it in found:
                check_step_count(len(it.trace.steps) if it.trace else 0)
        except NothingToGrade:
            self.empty.append(item.place)
            return []
        except BadRecord as error:
            return [Broken(item.place, str(error))]
        return [(item.place, it) for it in found]


def _with_task_keys(
    options: ReadOptions, sample: list[Fields], notices: list[str | Doubt]
) -> ReadOptions:
    """A task's keys give way to flags, and to detection in a file that has other fields."""
    keys = dict(options.task_keys)
    present = {name for name, key in keys.items() if names.values(sample, key)}
    if present & {"source_key", "steps_key"}:  # Each record may have either.
        present |= {"source_key", "steps_key"}
    if options.source_key or options.steps_key:
        keys.pop("source_key", None)
        keys.pop("steps_key", None)
    for name, key in keys.items():
        if getattr(options, name) is not None:
            continue
        if name in present:
            options = options.with_keys({name: key})
        else:
            notices.append(f"It has no field '{key}', which the configuration names.")
    return options
