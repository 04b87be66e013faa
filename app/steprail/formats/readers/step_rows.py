"""A table with one row a step, as the csv, xlsx and parquet exports are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from steprail.domain.labels import Review
from steprail.domain.questions import STEP, TRACE, Form
from steprail.domain.settings import MAX_STEPS
from steprail.domain.trace import Trace
from steprail.formats import spreadsheet
from steprail.formats.readers import names, values
from steprail.formats.readers.base import Attachment, Layout, with_speakers
from steprail.formats.readers.options import ReadOptions
from steprail.formats.readers.step_scores import ONE_SCORE, are_scores
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Record,
    as_int,
    as_structure,
    as_text,
    is_blank,
    lookup,
    normal,
)

_INDEX = ("step_index", "step_number", "step_no", "step_id", "index", "step")
_TEXT = ("step_text", "text", "step")
_MOST_ROWS = 10 * MAX_STEPS


def _columns(fields: Fields) -> tuple[str, str] | None:
    """A bare `index` beside `text` may only number the traces, so it needs a reward beside it."""
    for index in _INDEX:
        text = next((name for name in _TEXT if name in fields and name != index), None)
        numbered = str(fields.get(index)).removesuffix(".0").strip().isdecimal()
        if numbered and text and (index != "index" or text != "text" or "reward" in fields):
            return index, text
    return None


class StepRows(Layout):
    formats = ("step-rows",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        return not (options.source_key or options.steps_key) and _columns(fields) is not None

    def fit(self, sample: Sequence[Fields]) -> None:
        options = self.options
        columns = next(filter(None, map(_columns, sample)), None)
        if not columns:
            raise names.not_found(sample, "step_index", "format")
        self._index, self.keys["steps"] = columns
        self.use_problem(sample)
        if options.problem_key is None and "problem" in sample[0]:
            self.keys.setdefault("problem", "problem")  # Later traces may have one.
        self._scored = {"reward"} if are_scores("reward", list(sample)) else set()
        rewards = (name for name in names.REWARD if name in sample[0].keys() - self._scored)
        self.use("labels", next(rewards, None))
        self.use("annotator", next((name for name in names.ANNOTATOR if name in sample[0]), None))

        self._first = int(not {"0", "0.0"} & {str(row.get(self._index)).strip() for row in sample})
        labels = {str(value) for value in names.values(sample, self.keys.get("labels", ""))}
        self._zero_is_neutral = (
            self.keys.get("labels") == "reward"
            or options.format in self.formats
            or bool(labels & {"-1", "-1.0"})
        )

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        """A trace's rows follow one another, until its id changes or someone's count restarts."""
        rows: list[Record] = []
        seen: set[tuple[str, str]] = set()
        for item in records:
            if isinstance(item, Broken):
                yield item
                if rows:
                    cause = f"its trace may go on in {item.place}, which is bad"
                    yield Broken(rows[0].place, cause)
                rows, seen = [], set()
                continue
            if item.tabular:
                item = item._replace(fields=spreadsheet.restored(item.fields))
            slot = self._whose(item), str(item.fields.get(self._index))
            if rows and (slot in seen or self._of_another_trace(rows[0].fields, item.fields)):
                yield from self._joined(rows)
                rows, seen = [], set()
            rows.append(item)
            seen.add(slot)
            if len(rows) > _MOST_ROWS:
                yield Broken(rows[0].place, f"its trace has over the limit of {_MOST_ROWS:,} rows")
                return
        yield from self._joined(rows)

    def _whose(self, row: Record) -> str:
        return str(lookup(row.fields, self.keys.get("annotator")))

    def _of_another_trace(self, first: Fields, row: Fields) -> bool:
        keys = (self.keys.get("id"), self.keys.get("problem"))
        return any(lookup(row, key) not in (None, lookup(first, key)) for key in keys)

    def _joined(self, rows: list[Record]) -> Iterator[Record]:
        """Where steps repeat, each annotator has rows of their own, and perhaps their own cut."""
        repeats = len({str(row.fields.get(self._index)) for row in rows}) < len(rows)
        parts: dict[str, list[Record]] = {}
        for row in rows:
            parts.setdefault(self._whose(row) if repeats else "", []).append(row)
        for own in parts.values():
            yield own[0]._replace(fields={"rows": [row.fields for row in own]})

    def read(self, record: Record) -> Iterable[Attachment]:
        rows: list[Fields] = record.fields["rows"]
        numbers = [as_int(row.get(self._index), self._index) for row in rows]
        if numbers != list(range(self._first, self._first + len(rows))):
            raise BadRecord(
                f"'{self._index}' should count up from {self._first} in a trace, but runs "
                f"{', '.join(map(str, numbers[:8]))}; sort the rows by trace and step"
            )
        texts = [as_text(row.get(self.keys["steps"]), self.keys["steps"]) or "" for row in rows]
        per_step = {self._index, "speaker", *spreadsheet.STEP_COLUMNS} - self._scored
        if {"step_index", "kind", "gold"} <= rows[0].keys():
            per_step |= set(spreadsheet.ORIGIN_COLUMNS)  # In other tables they are plain fields.
        marks = set(spreadsheet.MARK_COLUMNS)
        if marks <= rows[0].keys():  # One alone is another tool's, and means something else.
            per_step |= marks
        per_step |= {spreadsheet.ANSWER_PREFIX + it.name for it in self.options.questions}
        head = record._replace(fields={k: v for k, v in rows[0].items() if k not in per_step})
        parts = [(text, values.kind(row)) for text, row in zip(texts, rows, strict=True)]
        trace = self.trace(head, self.text(head, "problem") or "", parts)
        trace = with_speakers(trace, rows)
        trace = self._with_other_columns(trace, rows, per_step)
        by_annotator: dict[str, list[Any]] = {}
        reviews: dict[str, Review | None] = {}
        for index, row in enumerate(rows):
            flat = {**row, "text": texts[index], "reward": lookup(row, self.keys.get("labels"))}
            flat |= dict.fromkeys(marks - per_step) | self._answers(row, STEP)
            if str(flat["reward"]) in ("0", "0.0") and not self._zero_is_neutral:
                raise BadRecord(
                    f"0 in '{self.keys['labels']}' may mean neutral or incorrect. Write -1 for "
                    "incorrect, or import with --format step-rows for neutral"
                )
            name = self.text(record._replace(fields=row), "annotator") or self.annotator(head)
            by_annotator.setdefault(name, []).append(values.said(index, flat))
            reviews[name] = reviews.get(name) or values.answered(self._answers(row, TRACE))
        return [
            Attachment(trace.id, name, said, trace, review=reviews[name])
            for name, said in by_annotator.items()
        ]

    def _answers(self, row: Fields, on: str) -> Fields:
        """From the columns of the project's questions. Any other is a plain field."""
        found = {}
        for it in self.options.questions:
            if it.on == on and not is_blank(cell := row.get(spreadsheet.ANSWER_PREFIX + it.name)):
                found[it.name] = as_structure(cell) if it.form is Form.SEVERAL else cell
        return {"answers": found}

    def _with_other_columns(self, trace: Trace, rows: list[Fields], read: set[str]) -> Trace:
        """A column that changes from step to step is kept as a list."""
        known = {*read, *self.keys.values()}
        columns = {
            name: [row.get(name) for row in rows]
            for name in rows[0]
            if name not in known and self._is_of_steps(name, rows)
        }
        self.left_overs.note(trace, columns)
        return replace(trace, meta={**trace.meta, **columns}) if columns else trace

    def _is_of_steps(self, name: str, rows: list[Fields]) -> bool:
        changes = any(row.get(name) not in (None, rows[0][name]) for row in rows)
        return changes or name in self._scored or normal(name) in ONE_SCORE
