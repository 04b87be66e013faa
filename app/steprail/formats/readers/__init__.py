"""Opening a file of traces: its container gives records, and the layout that fits reads them."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from steprail.domain.errors import InputError
from steprail.domain.settings import MAX_STEPS
from steprail.domain.work import Dossier
from steprail.formats.containers import BY_SUFFIX, container_of
from steprail.formats.containers.source import Source
from steprail.formats.readers import names
from steprail.formats.readers.base import Attachment, Layout, ReadOptions
from steprail.formats.readers.conversation import Conversation
from steprail.formats.readers.math_shepherd import MathShepherd
from steprail.formats.readers.native import Native
from steprail.formats.readers.potato import Potato
from steprail.formats.readers.prm800k import Prm800k
from steprail.formats.readers.solutions import Solutions
from steprail.formats.readers.step_rows import StepRows
from steprail.formats.readers.swe_agent import SweAgent
from steprail.formats.records import BadRecord, Broken, Fields, Record, leaves, normal, path_to

# The first that claims a record reads the file; the last takes whatever is left.
LAYOUTS: tuple[type[Layout], ...] = (
    *(Potato, Prm800k, MathShepherd, SweAgent, Conversation, Native, StepRows, Solutions),
)
LAYOUT_NAMES = {name: layout for layout in LAYOUTS for name in layout.formats}
FORMATS = (*LAYOUT_NAMES, *BY_SUFFIX)
_SAMPLE_RECORDS = 50
_SAMPLE_BYTES = 8 << 20
_KEYS = ("id_key", "problem_key", "source_key", "steps_key")


class TraceFile:
    """Iterate it for each record's place and what it holds."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        self._options = options
        flagged = (getattr(options, name) for name in _KEYS)
        source.wanted = names.KNOWN | {normal(key) for key in flagged if key}
        records = self._unwrapped(container_of(source, options.format)(source))
        head: list[Record | Broken] = []
        for item in records:
            head.append(item)
            sampled = source.fraction_read * source.size
            if len(head) == _SAMPLE_RECORDS or (len(head) > 1 and sampled > _SAMPLE_BYTES):
                break
            if isinstance(item, Broken) and "the limit" in item.cause:
                break
        if not head:
            raise InputError(source.path, None, "the file is empty: it holds no records.")
        self._records = chain(head, records)
        self._layout: Layout | None = None
        good = [item for item in head if isinstance(item, Record)]
        self.fields = list(dict.fromkeys(key for item in good for key, _ in leaves(item.fields)))
        """The dotted keys that the first records have."""
        self._sample = good

    def layout(self) -> Layout | None:
        """None while no record has been readable. Raises InputError when it cannot be told."""
        if self._layout is None and self._sample:
            sample, options = [item.fields for item in self._sample], self._options
            claimed = (it for it in LAYOUTS if any(it.claims(fields, options) for fields in sample))
            try:
                self._layout = (LAYOUT_NAMES.get(options.format or "") or next(claimed))(
                    sample, options
                )
            except names.Unsure as error:
                raise InputError(self.source.path, self._sample[0].place, str(error)) from None
        return self._layout

    @property
    def notices(self) -> list[str]:
        return self.source.notices + (self._layout.notices if self._layout else [])

    def __iter__(self) -> Iterator[tuple[str, Dossier | Attachment] | Broken]:
        for first in self._records:
            if isinstance(first, Record):
                break
            yield first
        else:
            return
        self._sample = self._sample or [first]
        layout = self.layout()
        assert layout
        for item in layout.group(chain([first], self._records)):
            if isinstance(item, Broken):
                yield item
                continue
            try:
                found = list(layout.read(item))
                if any(it.trace and len(it.trace.steps) > MAX_STEPS for it in found):
                    raise BadRecord(f"it has more steps than the limit of {MAX_STEPS:,}")
            except BadRecord as error:
                yield Broken(item.place, str(error))
            else:
                yield from ((item.place, it) for it in found)

    def _unwrapped(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        """A file may be one object that holds the list of its records under some name."""
        for item in records:
            name = self._wrapped_list(item.fields) if isinstance(item, Record) else None
            if name is None or isinstance(item, Broken):
                yield item
                yield from records
                return
            self.source.notices.append(f"The records came from the list '{name}'.")
            for index, fields in enumerate(item.fields[name]):
                place = f"{name}[{index}]"
                yield (
                    Record(place, fields)
                    if isinstance(fields, dict)
                    else Broken(place, "expected an object")
                )

    def _wrapped_list(self, fields: Fields) -> str | None:
        options = self._options
        bodies = [name for tiers in (names.STEPS, names.SOURCE) for tier in tiers for name in tier]
        bodies += names.MESSAGES
        flagged = options.steps_key or options.source_key
        if any(path_to(fields, key) for key in ([flagged] if flagged else bodies)):
            return None
        lists = [
            n for n, v in fields.items() if v and isinstance(v, list) and isinstance(v[0], dict)
        ]
        for name in lists:
            inner = {
                key: value.removeprefix(f"{name}[].").removeprefix(f"{name}.")
                for key in _KEYS
                if (value := getattr(options, key))
            }
            body = inner.get("steps_key") or inner.get("source_key")
            first = fields[name][0]
            alone = len(fields) == 1 and not body and not {"role", "from"} & set(first)
            if alone or any(
                path_to(first, key)
                for key in ([body] if body else [*bodies, "label.steps"])
                if key != "text" or body or len(fields) < 3
            ):
                self._options = replace(options, **inner)
                return name
        return None


@contextmanager
def open_traces(path: Path, options: ReadOptions) -> Iterator[TraceFile]:
    if options.format not in (None, "auto", *FORMATS):
        cause = f"'{options.format}' is not a format. The formats: {', '.join(FORMATS)}."
        raise InputError(path, None, cause)
    try:
        with ExitStack() as stack:
            yield TraceFile(Source(path, stack), options)
    except (EOFError, zlib.error) as error:
        raise InputError(path, None, f"the gzip data is damaged or cut short ({error}).") from error
    except OSError as error:
        raise InputError(path, None, f"it cannot be read: {error.strerror or error}.") from error
