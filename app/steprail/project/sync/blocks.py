"""The synced rows in blocks of traces, of which only those that changed are made again.

The rest are copied from the folder's own files and checked on the way, so the bytes are those of a
full sync. Every row is made again after a change of settings, options, a name or Steprail's
version, after an erasure or a replaced project file, and when a file of the folder or the cache is
changed or lost.
"""

import sys
import zlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from steprail import __version__
from steprail.domain.questions import reported
from steprail.domain.trace import digest
from steprail.formats.writers import potato, trl
from steprail.formats.writers.base import dumps
from steprail.formats.writers.selection import Selection
from steprail.formats.writers.tally import Tally
from steprail.project.exporting.delivery import Delivery
from steprail.project.project import OnProgress, Project, quiet
from steprail.project.sync import cache as sync_cache
from steprail.project.sync.cache import LABELS, TRAINING, Block, BlockRows, Cache
from steprail.project.sync.splicing import Splicer
from steprail.store.queries import events, fingerprints, label_arrays

BLOCK_TRACES = 250
_LAYOUT = 4
"""Raise it with any change to the cache, or to the rows that a project gives."""


class SyncBlocks:
    """What changes in the project while they are written is left to the next sync to notice."""

    def __init__(self, project: Project, folder: Path, with_gold: bool, internal: bool) -> None:
        self._project, self._with_gold, self._internal = project, with_gold, internal
        with project.db.read() as connection:
            names = fingerprints.of_names(connection)
        versions = __version__, _LAYOUT, sys.version, np.__version__
        self._questions = project.questions()
        chosen = BLOCK_TRACES, with_gold, internal, project.settings.as_json(), self._questions
        self._terms = digest(repr(versions), repr(chosen), names)
        self.name_of: Callable[[str], str] = str if internal else cache(project.people().pseudonym)
        self._history = fingerprints.history(project.db)
        self._ranges = [range(first, last + 1) for first, last in project.ranges(BLOCK_TRACES)]
        self._in_the_job = set(project.numbers())
        self._leading = {
            name: delivery.first_with_images(project)
            for name, delivery in self._deliveries().items()
        }
        """The trace whose rows start each file, and so are not among its block's."""
        self.ready: dict[int, Block] = {}
        """The blocks that are up to date, by their place."""
        self.unchanged_files: dict[str, Any] | None = None
        """What the last sync wrote, if no block has changed since."""
        cached = sync_cache.load(project, self._terms)
        if cached and all((folder / name).is_file() for name in cached.files):
            self._take_up(cached)

    def _take_up(self, cached: Cache) -> None:
        touched = fingerprints.touched_between(self._project.db, cached.history, self._history)
        if touched is None:
            return
        for place, (numbers, block) in enumerate(zip(self._ranges, cached.blocks, strict=False)):
            if touched.isdisjoint(numbers) and block.fingerprint == self._fingerprint(numbers):
                self.ready[place] = block
        if len(self.ready) == len(self._ranges) == len(cached.blocks):
            self.unchanged_files = cached.files

    def write(self, files: Mapping[str, Splicer], on_progress: OnProgress) -> None:
        """Afterwards every block is ready."""
        kept, self.ready = self.ready, {}
        total = self._project.trace_count()
        for name, (_, records) in self._leading.items():
            for record in records:
                files[name].write(_line(record))
        for place, numbers in enumerate(self._ranges):
            starts = {name: file.size for name, file in files.items()}
            if block := kept.get(place):
                for name, piece in block.pieces.items():
                    files[name].copy(block.starts[name], piece.size, piece.crc)
                self.ready[place] = block._replace(starts=starts)
            else:
                self.ready[place] = self._make(numbers, files, starts)
                done = min(numbers[-1], total)
                on_progress(done / total, f"trace {done:,} of {total:,}")

    def remember(self, files: dict[str, Any]) -> None:
        cached = Cache(self._history, list(self.ready.values()), files)
        sync_cache.save(self._project, self._terms, cached)

    def totals(self) -> dict[str, Delivery]:
        """Each file's counts, as if it had been written in one go."""
        deliveries = self._deliveries()
        for name, delivery in deliveries.items():
            for block in self.ready.values():
                piece = block.pieces[name]
                delivery.add(block.worked_on, piece.delivered, piece.rows, piece.tally)
            delivery.finish(self._project)
        return deliveries

    def _deliveries(self) -> dict[str, Delivery]:
        project = self._project
        own = Selection(project.settings, self.name_of, project.image, with_gold=self._with_gold)
        resolved = replace(own, neutral="correct", resolved=True, tally=Tally())
        own = replace(own, questions=self._questions)
        return {LABELS: Delivery(potato.FORMAT, own), TRAINING: Delivery(trl.FORMAT, resolved)}

    def _fingerprint(self, numbers: range) -> str:
        with self._project.db.read() as connection:
            stored = fingerprints.of_traces(connection, numbers)
        leading = [(name, it) for name, (it, _) in self._leading.items() if it in numbers]
        return digest(stored, repr(sorted(self._in_the_job.intersection(numbers))), repr(leading))

    def _make(self, numbers: range, files: Mapping[str, Splicer], starts: dict[str, int]) -> Block:
        project, fingerprint = self._project, self._fingerprint(numbers)
        with project.db.read() as connection:
            touched = events.touched_traces(connection, numbers[0], numbers[-1])
        worked_on = sorted(self._in_the_job.intersection(touched))
        deliveries = self._deliveries()
        crcs = dict.fromkeys(deliveries, 0)
        for number, trace_record in project.read(worked_on):
            for name, delivery in deliveries.items():
                for record in delivery.records(number, trace_record):
                    if number != self._leading[name][0]:
                        files[name].write(line := _line(record))
                        crcs[name] = zlib.crc32(line, crcs[name])
        pieces = {}
        for name, it in deliveries.items():
            size = files[name].size - starts[name]
            pieces[name] = BlockRows(size, crcs[name], it.rows, it.numbers, it.tally)
        # The client's statistics are of the delivered traces, and the vendor's of the whole job.
        measured = worked_on if self._internal else deliveries[LABELS].numbers
        others = set(numbers).difference(measured)
        asked = reported.with_ready_made(project.settings, self._questions)
        labels = label_arrays.read(
            project.db, quiet, self._internal, left_out=others, among=numbers, questions=asked
        )
        if fingerprint != self._fingerprint(numbers):  # It could change back, and seem unchanged.
            fingerprint = ""
        return Block(fingerprint, worked_on, starts, pieces, labels)


def _line(record: Any) -> bytes:
    return f"{dumps(record)}\n".encode()
