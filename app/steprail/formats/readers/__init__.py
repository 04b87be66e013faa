"""Opening a file of traces: its container gives records, and the layout that fits reads them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path

from steprail.domain.errors import InputError
from steprail.domain.work import TraceRecord
from steprail.formats.containers import BY_SUFFIX, container_of, opened
from steprail.formats.containers.source import Source
from steprail.formats.readers import names
from steprail.formats.readers.base import KEY_OPTIONS, Attachment, Layout, ReadOptions
from steprail.formats.readers.conversation import Conversation
from steprail.formats.readers.math_shepherd import MathShepherd
from steprail.formats.readers.native import Native
from steprail.formats.readers.potato import Potato
from steprail.formats.readers.prm800k import Prm800k
from steprail.formats.readers.reshape import Item, reshape
from steprail.formats.readers.solutions import Solutions
from steprail.formats.readers.step_rows import StepRows
from steprail.formats.readers.swe_agent import SweAgent
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Record,
    check_step_count,
    normal,
    path_to,
)

# The first that claims a record reads the file; the last takes whatever is left.
LAYOUTS: tuple[type[Layout], ...] = (
    Potato,
    Prm800k,
    MathShepherd,
    SweAgent,
    Conversation,
    Native,
    StepRows,
    Solutions,
)
LAYOUT_NAMES = {name: layout for layout in LAYOUTS for name in layout.formats}
FORMATS = (*LAYOUT_NAMES, *BY_SUFFIX)
_SAMPLE_RECORDS = 50
_SAMPLE_CHARS = 4_000_000


class TraceFile:
    """Iterate it for each record's place and what it holds."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        items = container_of(source, options.format)(source)
        items, self._options = reshape(items, options, source.notices)
        head = _first_records(items)
        if not head:
            raise InputError(source.path, None, "the file is empty: it holds no records.")
        self._items = chain(head, items)
        self._sample = [item for item in head if isinstance(item, Record)]
        self.fields = names.dotted_keys([item.fields for item in self._sample])
        """The keys that the first records have."""

    @cached_property
    def _layout(self) -> Layout:
        sample = [item.fields for item in self._sample]
        options = self._options
        if not self.holds_only_labels:
            options = _with_task_keys(options, sample, self.source.notices)
        claimed = (it for it in LAYOUTS if any(it.claims(fields, options) for fields in sample))
        try:
            return (LAYOUT_NAMES.get(options.format or "") or next(claimed))(sample, options)
        except (names.Unsure, BadRecord) as error:
            cause = f"{str(error).removesuffix('.')}."
            raise InputError(self.source.path, self._sample[0].place, cause) from None

    @property
    def holds_only_labels(self) -> bool:
        """Whether it is Potato's export, which speaks of traces that come from elsewhere."""
        if self._options.format in LAYOUT_NAMES:
            return LAYOUT_NAMES[self._options.format] is Potato
        return any(Potato.claims(item.fields, self._options) for item in self._sample)

    def mapping(self) -> dict[str, str]:
        """The field that fills each role. Raises InputError when the layout cannot be told."""
        keys = self._layout.keys if self._sample else {}
        sample = [it.fields for it in self._sample]
        return {
            role: key
            for role, key in keys.items()
            if role in ("steps", "text") or any(path_to(fields, key) for fields in sample)
        }

    @property
    def notices(self) -> list[str]:
        own = self._layout.notices if self._sample else []
        return list(dict.fromkeys(self.source.notices + own))

    def __iter__(self) -> Iterator[tuple[str, TraceRecord | Attachment] | Broken]:
        for first in self._items:
            if isinstance(first, Record):
                self._sample = self._sample or [first]
                for item in self._layout.group(chain([first], self._items)):
                    yield from self._read(item)
            else:
                yield first

    def _read(self, item: Item) -> Sequence[tuple[str, TraceRecord | Attachment] | Broken]:
        if isinstance(item, Broken):
            return [item]
        try:
            found = list(self._layout.read(item))
            for it in found:
                check_step_count(len(it.trace.steps) if it.trace else 0)
        except BadRecord as error:
            return [Broken(item.place, str(error))]
        return [(item.place, it) for it in found]


def _first_records(items: Iterator[Item]) -> list[Item]:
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


def _with_task_keys(options: ReadOptions, sample: list[Fields], notices: list[str]) -> ReadOptions:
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


@contextmanager
def open_traces(path: Path, options: ReadOptions) -> Iterator[TraceFile]:
    if options.format not in (None, "auto", *FORMATS):
        cause = f"'{options.format}' is not a format. The formats: {', '.join(FORMATS)}."
        raise InputError(path, None, cause)
    try:
        "".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        cause = f"'{options.encoding}' is not an encoding. Try utf-8, windows-1250 or gb18030."
        raise InputError(path, None, cause) from None
    named = [*(getattr(options, name) for name in KEY_OPTIONS), *options.task_keys.values()]
    wanted = names.KNOWN | {normal(key) for key in named if key}
    with opened(path, wanted, options.encoding) as source:
        yield TraceFile(source, options)
