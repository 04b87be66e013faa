"""Reading every current label straight into arrays, a short page at a time.

Making a Python object of each label takes ten times as long. So SQLite packs each into one
integer and joins those into text, which NumPy parses while a thread reads the next page.
"""

import json
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from steprail.domain.errors import InputError
from steprail.domain.label_arrays import HOWS, UNSEEN, Columns, Integers, Tagging, joined, key_start
from steprail.domain.progress import OnProgress
from steprail.domain.questions import Question
from steprail.domain.trace import GRADED_KINDS, Kind
from steprail.store.file.database import Database
from steprail.store.queries import answer_arrays, traces
from steprail.store.schema.bulk import fetch, value
from steprail.store.team import answer_keys, holds
from steprail.store.validation.valid_rows import MALFORMED

_PAGE_ROWS, _PAGE_ROWS_BESIDE_A_WRITER = 8_000, 300
"""A page holds up the commits of a window that has the project open."""
_OFFSET_BITS = 27
_OFFSET_MASK = (1 << _OFFSET_BITS) - 1

_PAGE_END = (
    "SELECT trace FROM latest WHERE trace > ? AND trace <= ? ORDER BY trace LIMIT 1 OFFSET ?"
)
_IN_PAGE = """FROM latest l CROSS JOIN events e ON e.number = l.event
    WHERE l.trace BETWEEN :first AND :last AND (:name IS NULL OR l.annotator = :name)
    AND l.trace NOT IN (SELECT value FROM json_each(:left_out))"""
_SPAN = f'(l.start << {_OFFSET_BITS} | l."end")'
# The reward that was shown follows from `how` in most labels, which spares parsing their detail.
_SHOWN = f"""CASE WHEN e.how IN ('confirmed', 'accepted_all') THEN e.reward
    WHEN e.how IN ('typed', 'implied') THEN {UNSEEN}
    ELSE coalesce(json_extract(e.detail, '$.shown.reward'), {UNSEEN}) END"""
_HOW = "CASE e.how " + " ".join(f"WHEN '{how}' THEN {n}" for n, how in enumerate(HOWS)) + " END"
_PER_STEP = (
    """CASE WHEN e.how = 'implied' AND instr(e.detail, '"mode":"per_step"') THEN 1 ELSE 0 END"""
)
_SECONDS = "group_concat(coalesce(json_extract(e.detail, '$.seconds'), 'nan'), ' ')"
# One row for the whole page, so that SQLite works through it without the interpreter's lock.
_SHEETS = f"""SELECT group_concat(counts, ' '), json_group_array(annotator),
    group_concat(packed, ' '), group_concat(seconds, ' ') FROM (
    SELECT l.annotator, {{}} AS seconds, l.trace || ' ' || count(*) AS counts,
    group_concat({_SPAN} * 256 + ({_PER_STEP}) * 128 + ({_HOW}) * 16 + ({_SHOWN} + 1) * 4
        + e.reward + 1, ' ') AS packed
    {_IN_PAGE} AND l.topic = 'label' AND e.reward IS NOT NULL
    GROUP BY l.trace, l.annotator ORDER BY l.trace, l.annotator)"""
_OTHER_TOPICS = f"""SELECT l.trace, l.annotator, l.topic, l.start, l."end", e.detail {_IN_PAGE}
    AND l.topic IN ('note', 'review', 'cut', 'ranking') AND e.detail NOT NULL"""
_TRACES = """SELECT number, key, gold, steps FROM traces
    WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number"""
_META = "SELECT number, meta FROM traces WHERE number IN (SELECT value FROM json_each(?))"
_PUNCTUATION = bytes.maketrans(b"[],", b"   ")


class _Page(NamedTuple):
    last: int
    sheets: Integers
    """For each person's work on a trace: the trace, and how many labels."""
    names: list[str]
    packed: str
    seconds: str | None
    others: Sequence[answer_arrays.Other]
    traces: Sequence[Any]
    key_holders: dict[int, str]
    released: set[tuple[int, str]]
    ranked: dict[int, tuple[str, str]]


def read(
    db: Database,
    on_progress: OnProgress,
    timed: bool = False,
    annotator: str | None = None,
    left_out: Collection[int] = (),
    among: range | None = None,
    questions: Sequence[Question] = (),
) -> Columns:
    """With `annotator`, nobody else's work is read. `left_out` and `among` are of traces.

    With `questions`, the answers to those are read too, and so are rankings.
    """
    unwanted = sorted(left_out)
    with db.read() as connection:
        among = among or range(1, traces.count(connection) + 1)
    total = among.stop - 1
    query = _SHEETS.format(_SECONDS if timed else "NULL")

    def page_after(before: int) -> _Page:
        rows = _PAGE_ROWS_BESIDE_A_WRITER if db.has_writer else _PAGE_ROWS
        with db.read() as connection:
            last = value(connection, _PAGE_END, before, total, rows) or total
            passed = unwanted[bisect(unwanted, before) : bisect(unwanted, last)]
            bounds = {"first": before + 1, "last": last, "name": annotator}
            bounds["left_out"] = json.dumps(passed)
            counts, names, packed, seconds = connection.execute(query, bounds).fetchall()[0]
            sheets = _parsed(counts or "").reshape(-1, 2)
            others = connection.execute(_OTHER_TOPICS, bounds).fetchall()
            worked_on = {*sheets[:, 0].tolist(), *(row[0] for row in others)}
            described = fetch(connection, _TRACES, worked_on)
            keys = answer_keys.holders(connection, [row[0] for row in described if row[2]])
            skipped = {row[0] for row in others if row[2] == "review" and '"skipped"' in row[5]}
            released = {(n, it.annotator) for n, it, over in holds.on(connection, skipped) if over}
            ranked = answer_arrays.ranked_by_several(connection, others) if questions else {}
        people = json.loads(names)
        return _Page(
            last, sheets, people, packed, seconds, others, described, keys, released, ranked
        )

    parts = []
    with ThreadPoolExecutor(1, "columns") as reader:
        coming = reader.submit(page_after, among.start - 1) if among else None
        while coming:
            page = coming.result()
            coming = reader.submit(page_after, page.last) if page.last < total else None
            if page.names or page.others:
                try:
                    parts.append(_decoded(page, questions))
                except MALFORMED as error:
                    cause = (
                        "a label or a step cannot be understood. `steprail doctor` looks it over."
                    )
                    raise InputError(db.path, f"up to trace {page.last:,}", cause) from error
            on_progress(min(1, page.last / total), f"trace {page.last:,} of {total:,}")
    return joined(parts)


def metas(db: Database, numbers: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    for at in range(0, len(numbers), 500):
        with db.read() as connection:
            rows = fetch(connection, _META, numbers[at : at + 500])
            found = [(number, json.loads(meta)) for number, meta in rows]
        yield from found


def _decoded(page: _Page, questions: Sequence[Question]) -> Columns:
    decode = answer_arrays.decoder()
    reviews = (row for row in page.others if row[2] == "review")
    skipped = {row[:2] for row in reviews if decode("review", row[5]).skipped} - page.released
    columns = _columns_of(page, skipped, decode) if page.names else joined(())
    if not (questions and page.others):
        return columns
    set_aside = skipped | page.key_holders.items()
    answers = answer_arrays.answers(page.others, page.traces, set_aside, questions, decode)
    ranked = answer_arrays.rankings(page.others, page.ranked, decode)
    return replace(columns, answers=[answers], ranked=ranked)


def _columns_of(
    page: _Page, skips: Collection[tuple[int, str]], decode: answer_arrays.Decode
) -> Columns:
    (numbers, sizes), names = page.sheets.T, page.names
    trace_numbers, keys, gold, cuts = map(list, zip(*page.traces, strict=True))
    trace = np.searchsorted(trace_numbers, numbers)
    sheet_of = {it: index for index, it in enumerate(zip(numbers.tolist(), names, strict=True))}
    cut, skipped = trace.copy(), np.array([it in skips for it in sheet_of], bool)
    own_cuts: dict[tuple[int, str], int] = {}
    notes, doubts = [], []
    for number, name, topic, start, end, said in page.others:
        if topic == "note" and '"tags":' not in said and '"unsure":' not in said:
            continue
        index, span = sheet_of.get((number, name)), start << _OFFSET_BITS | end
        if index is None:
            continue
        if topic == "note":
            note = decode(topic, said)
            notes += [(index, span, note.tags)] if note.tags else []
            doubts += [(index, span)] if note.unsure else []
        elif topic == "cut" and said != cuts[trace[index]]:
            cut[index] = own_cuts.setdefault((number, said), len(cuts) + len(own_cuts))

    sheet, codes = np.repeat(np.arange(len(names)), sizes), _parsed(page.packed)
    steps = _Steps([*cuts, *(said for _, said in own_cuts)], codes >> 8)
    position = steps.positions(cut[sheet])
    order = np.argsort(sheet << 32 | position + 1, kind="stable")
    codes, position, spans = codes[order], position[order], codes[order] >> 8
    _, step = np.unique(trace[sheet] << 32 | steps.labelled[order], return_inverse=True)
    times = _parsed(page.seconds, float)[order] if page.seconds else np.nan
    people, bounds = sorted(set(names)), np.append(0, sizes.cumsum())
    unsure = np.zeros(len(sheet), bool)
    for index, span in doubts:
        first, end = bounds[index : index + 2]
        unsure[first:end] |= spans[first:end] == span
    arrays: dict[str, Any] = {
        "trace": np.array(numbers, np.int32)[sheet],
        "trace_key": np.array([key_start(key) for key in keys])[trace][sheet],
        "gold": np.array(gold, bool)[trace][sheet],
        "person": np.array([people.index(name) for name in names], np.int32)[sheet],
        "step": step.astype(np.int32),
        "start": (spans >> _OFFSET_BITS).astype(np.int32),
        "end": (spans & _OFFSET_MASK).astype(np.int32),
        "reward": ((codes & 3) - 1).astype(np.int8),
        "how": (codes >> 4 & 7).astype(np.int8),
        "shown": ((codes >> 2 & 3) - 1).astype(np.int8),
        "seconds": np.full(len(sheet), times, np.float32),
        "per_step": (codes >> 7 & 1).astype(bool),
        "key": np.array([page.key_holders.get(n) == name for n, name in sheet_of], bool)[sheet],
        "cut": np.where(cut == trace, 0, cut).astype(np.int32)[sheet],
        "place": np.where(position < 0, -1, steps.place[position]).astype(np.int32),
        "cut_size": steps.graded_sizes[cut].astype(np.int32)[sheet],
        "in_force": (position >= 0) & ~skipped[sheet] & ~unsure,
        "unsure": unsure,
    }
    return Columns(people, list(_tags(notes, bounds, spans)), **arrays)


def _tags(
    notes: Iterable[tuple[int, int, Sequence[str]]], bounds: Integers, spans: Integers
) -> Iterator[Tagging]:
    for sheet, span, tags in notes:
        first, end = bounds[sheet : sheet + 2].tolist()
        for row in np.flatnonzero(spans[first:end] == span).tolist():
            yield from (Tagging(first + row, tag) for tag in tags)


class _Steps:
    """The steps of many stored cuts, end to end, and where the labelled spans are among them."""

    def __init__(self, cuts: Sequence[str], labelled: Integers) -> None:
        text = " ".join(cuts).encode()
        for kind in Kind:
            text = text.replace(f'"{kind}"'.encode(), b"1" if kind in GRADED_KINDS else b"0")
        start, end, graded = _parsed(text.translate(_PUNCTUATION).decode()).reshape(-1, 3).T
        cut = np.repeat(np.arange(len(cuts)), [stored.count("[") - 1 for stored in cuts])
        self.graded_sizes = np.bincount(cut, graded, len(cuts)).astype(np.int64)
        earlier_cuts = self.graded_sizes.cumsum() - self.graded_sizes
        self.place = np.where(graded, graded.cumsum() - 1 - earlier_cuts[cut], -1)
        spans = np.concatenate([start << _OFFSET_BITS | end, labelled])
        _, ranks = np.unique(spans, return_inverse=True)
        self.labelled = ranks[len(cut) :]
        """Each label's span, as its rank among all spans."""
        self._keys = cut << 32 | ranks[: len(cut)]

    def positions(self, cuts: Integers) -> Integers:
        """Each label's step, given each label's cut; -1 where the cut has no such step."""
        wanted = cuts << 32 | self.labelled
        order = np.argsort(self._keys, kind="stable")
        found = order[np.searchsorted(self._keys[order], wanted).clip(max=len(order) - 1)]
        return np.where(self._keys[found] == wanted, found, -1)


def _parsed(text: str, dtype: type = np.int64) -> Any:
    return np.fromstring(text, dtype, sep=" ")
