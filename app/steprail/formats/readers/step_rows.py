"""A table with one row a step, as the csv, xlsx and parquet exports are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from steprail.formats import spreadsheet
from steprail.formats.readers import names, values
from steprail.formats.readers.base import Attachment, Layout, ReadOptions
from steprail.formats.records import BadRecord, Broken, Fields, Record, as_int, as_text, lookup

_INDEX = ("step_index", "step_number", "step_no", "step_id", "index", "step")
_TEXT = ("step_text", "text", "step")
_REWARD = ("reward", "label", "rating")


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

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        super().__init__(sample, options)
        columns = next(filter(None, map(_columns, sample)), None)
        if not columns:
            raise names.not_found(sample, "step_index", "--format step-rows")
        self._index, self.keys["steps"] = columns
        named = names.choose(sample, names.PROBLEM, "problem", "--problem-key", self.notices)
        # The first traces may have no problem where later ones do.
        self.use(
            "problem",
            options.problem_key or named or ("problem" if "problem" in sample[0] else None),
        )
        self.use("labels", next((name for name in _REWARD if name in sample[0]), None))
        self.use("annotator", next((name for name in names.ANNOTATOR if name in sample[0]), None))

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        """A trace's rows follow one another. It ends where its id changes or its count restarts."""
        rows: list[Record] = []
        for item in records:
            if isinstance(item, Broken):
                yield item
                continue
            if item.tabular:
                item = item._replace(
                    fields={k: spreadsheet.restore(v) for k, v in item.fields.items()}
                )
            if rows and self._starts_another(rows[0].fields, item.fields):
                yield rows[0]._replace(fields={"rows": [row.fields for row in rows]})
                rows = []
            rows.append(item)
        if rows:
            yield rows[0]._replace(fields={"rows": [row.fields for row in rows]})

    def _starts_another(self, first: Fields, row: Fields) -> bool:
        keys = (self.keys.get("id"), self.keys.get("problem"))
        return row.get(self._index) == first.get(self._index) or any(
            lookup(row, key) not in (None, lookup(first, key)) for key in keys
        )

    def read(self, record: Record) -> Iterable[Attachment]:
        rows: list[Fields] = record.fields["rows"]
        numbers = [as_int(row.get(self._index), self._index) for row in rows]
        if numbers not in (list(range(len(rows))), list(range(1, len(rows) + 1))):
            raise BadRecord(
                f"'{self._index}' should count up from 0 or 1 within a trace, but runs "
                f"{', '.join(map(str, numbers[:8]))}; sort the rows by trace and step"
            )
        texts = [as_text(row.get(self.keys["steps"]), self.keys["steps"]) or "" for row in rows]
        per_step = {self._index, *spreadsheet.STEP_COLUMNS}
        head = record._replace(fields={k: v for k, v in rows[0].items() if k not in per_step})
        parts = [(text, values.kind(row)) for text, row in zip(texts, rows, strict=True)]
        trace = self.trace(head, self.text(head, "problem") or "", parts)
        by_annotator: dict[str, list[Any]] = {}
        for index, row in enumerate(rows):
            flat = {**row, "text": texts[index], "reward": lookup(row, self.keys.get("labels"))}
            name = self.text(record._replace(fields=row), "annotator") or self.annotator(head)
            by_annotator.setdefault(name, []).append(values.said(index, flat))
        return [Attachment(trace.id, name, said, trace) for name, said in by_annotator.items()]
