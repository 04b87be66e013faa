"""Steprail's own format, and any record whose steps are objects with a `text`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from steprail.domain.audit.findings import Audit
from steprail.domain.labels import Label, Suggestion
from steprail.domain.ranking.order import Ranking, answer_id
from steprail.domain.trace import Cut, Part, Span, Step, Trace
from steprail.domain.work import SENT_BACK, Hold, TraceRecord, Work
from steprail.formats import note_fields
from steprail.formats.readers import names, values
from steprail.formats.readers.base import Layout, with_speakers
from steprail.formats.readers.options import ReadOptions
from steprail.formats.readers.roles.signs import is_conversation
from steprail.formats.readers.step_scores import are_scores
from steprail.formats.records import BadRecord, Fields, Record, as_int, as_structure, lookup

_TRACE_EXTRAS = ("rollouts", "alternatives", "importance", "breaches")
_READ_ON_TRACE = ("text", "strategy", "gold", "cuts", "other_steps", "reviews", *_TRACE_EXTRAS)
_ON_AN_EXPORT = ("batch", "withdrawn", "answer_key", "sent_back", "parts", "rankings")
"""Other files may mean something else by these, so they count only beside a `meta`."""
_READ_ON_STEP = frozenset(
    ("index", "text", "start", "end", "kind", "labels", "suggestions", "notes", *names.REWARD)
) | {"label_reviews"}


class Native(Layout):
    formats = ("steprail",)

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        steps = as_structure(lookup(fields, options.steps_key or "steps"))
        if options.source_key or not isinstance(steps, list):
            return False
        if is_conversation("steps", steps):
            return False
        return any(isinstance(step, dict) and ("text" in step or "start" in step) for step in steps)

    def fit(self, sample: Sequence[Fields]) -> None:
        options = self.options
        self.use_problem(sample)
        self.use("steps", options.steps_key or "steps")
        self.use("annotator", names.first_present(sample, names.ANNOTATOR))
        steps = [as_structure(lookup(fields, self.keys["steps"])) for fields in sample]
        self._scored = {"reward"} if are_scores("reward", steps) else set()
        # A lossless format must not depend on which fields its first records happen to fill.
        self.keys.setdefault("id", "id")
        if options.problem_key is None:
            self.keys.setdefault("problem", "problem")
        if options.reference_key is None:
            self.use("reference answer", "reference_answer")

    def read(self, record: Record) -> Iterable[TraceRecord]:
        fields = record.fields
        listed = as_structure(lookup(fields, self.keys["steps"]))
        if isinstance(listed, list):
            listed = [{"text": step} if isinstance(step, str) else step for step in listed]
        rows = values.objects(listed, self.keys["steps"])
        trace_record = TraceRecord(with_speakers(self._trace(record, rows), rows))
        trace = trace_record.trace
        extras: dict[Span, Fields] = {}
        read = _READ_ON_STEP - self._scored
        others = values.objects(fields.get("other_steps"), "other_steps")
        placed = list(zip(trace.steps, rows, strict=True))
        placed += [(_step(row, trace.text), row) for row in others]
        for index, (step, row) in enumerate(placed):
            try:
                unscored = {name: it for name, it in row.items() if name not in self._scored}
                self._read_step(trace_record, step, unscored, self.annotator(record))
            except BadRecord as error:
                raise BadRecord(f"in steps[{index}], {error}") from None
            extra = {name: value for name, value in row.items() if name not in read}
            if trace.parts:
                extra.pop("speaker", None)
            if extra:
                extras[step.span] = extra
                self.left_overs.note(trace, {} if "meta" in fields else extra, "steps[]")
        for row in values.objects(fields.get("cuts"), "cuts"):
            cut = [_step(step, trace.text) for step in values.objects(row.get("steps"), "steps")]
            self._work(trace_record, row).cut = _in_order(cut) or None
        for row in values.objects(fields.get("reviews"), "reviews"):
            self._work(trace_record, row).review = values.review(row)
            if row.get("released") is True:
                trace_record.released.add(values.text(row, "annotator") or self.options.annotator)
        if "meta" in fields:
            trace_record.key_holder = values.text(fields, "answer_key") or None
            for row in values.objects(fields.get("rankings"), "rankings"):
                self._work(trace_record, row).ranking = _ranking(row, trace)
            for row in values.objects(fields.get("sent_back"), "sent_back"):
                name, comment = values.text(row, "annotator"), values.text(row, "comment")
                trace_record.holds.append(
                    Hold(name or self.options.annotator, SENT_BACK, comment, "")
                )
        trace_record.trace = replace(trace, step_extras=extras)
        return [trace_record]

    def _trace(self, record: Record, rows: list[Fields]) -> Trace:
        fields = record.fields
        text = values.text(fields, "text")
        if not text and not rows:
            raise BadRecord(f"it needs '{self.keys['steps']}' or 'text', and has neither")
        for index, row in enumerate(rows):
            if row.get("text") is None and not (text and row.get("start") is not None):
                raise BadRecord(f"the field 'steps[{index}].text' is missing")
        rest = {name: value for name, value in fields.items() if name not in _READ_ON_TRACE}
        own = {name: rest.pop(name, None) for name in _ON_AN_EXPORT if "meta" in fields}
        trace = self.trace(
            record._replace(fields=rest),
            self.text(record, "problem") or "",
            text or [(values.text(row, "text"), values.kind(row)) for row in rows],
            strategy=values.text(fields, "strategy") or None,
            gold=fields.get("gold") is True,
            batch=values.text(own, "batch"),
            withdrawn=own.get("withdrawn") is True,
            parts=_parts(values.objects(own.get("parts"), "parts"), text),
            extras={name: fields[name] for name in _TRACE_EXTRAS if fields.get(name) is not None},
        )
        return replace(trace, steps=_locate(rows, text)) if text else trace

    def _work(self, record: TraceRecord, row: Fields, default: str = "") -> Work:
        name = values.text(row, "annotator") or default or self.options.annotator
        return record.works.setdefault(name, Work())

    def _read_step(self, record: TraceRecord, step: Step, row: Fields, annotator: str) -> None:
        labels = values.objects(row.get("labels"), "labels")
        flat = next((row[name] for name in names.REWARD if row.get(name) is not None), None)
        if flat is not None:
            labels = [*labels, {**row, "reward": flat}]
        listed = values.objects(row.get("suggestions"), "suggestions")
        suggestions = list(map(values.suggestion, listed))
        for item in labels:
            value: Label | Suggestion = values.label_or_suggestion(item)
            if isinstance(value, Suggestion):
                suggestions.append(value)
            elif not step.graded:
                raise BadRecord(f"a step of kind '{step.kind}' is context and takes no label")
            else:
                own = self._work(record, item, annotator).labels
                if own.setdefault(step.span, value).reward is not value.reward:
                    raise BadRecord("one annotator has two different labels")
        if suggestions:
            record.suggestions[step.span] = suggestions
        for item in values.objects(row.get("notes"), "notes"):
            said, links = values.note(item), values.links(item)
            if note := note_fields.placed(said, links, step, record.trace.steps, record.trace):
                self._work(record, item, annotator).notes[step.span] = note
        for item in values.objects(row.get("label_reviews"), "label_reviews"):
            try:
                audit = Audit.of(item.get("findings"))
            except ValueError as error:
                raise BadRecord(f"in 'label_reviews', {error}") from None
            self._work(record, item, annotator).audits[step.span] = audit


def _step(row: Fields, text: str) -> Step:
    start, end = as_int(row.get("start"), "start"), as_int(row.get("end"), "end")
    own: Any = row.get("text")
    if not 0 <= start <= end <= len(text) or own not in (None, text[start:end]):
        raise BadRecord(f"the step from {start} to {end} does not match that part of 'text'")
    return Step(start, end, values.kind(row))


def _ranking(row: Fields, trace: Trace) -> Ranking:
    try:
        ranking = Ranking.from_json(row)
    except ValueError as problem:
        raise BadRecord(f"in 'rankings', {problem}") from None
    if (own := answer_id(trace)) not in ranking.places:
        raise BadRecord(f"in 'rankings', 'order' lacks this trace's own answer, {own}")
    return ranking


def _parts(rows: list[Fields], text: str) -> tuple[Part, ...]:
    spans = _in_order([_step(row, text) for row in rows])
    turns = [None if row.get("turn") is None else as_int(row["turn"], "turn") for row in rows]
    speakers = [values.text(row, "speaker") for row in rows]
    return tuple(
        Part(*span, turn, speaker)
        for span, turn, speaker in zip(spans, turns, speakers, strict=True)
    )


def _locate(rows: list[Fields], text: str) -> Cut:
    """Steps by their offsets or, without those, wherever their text comes next."""
    steps: list[Step] = []
    for index, row in enumerate(rows):
        if row.get("start") is not None:
            steps.append(_step(row, text))
            continue
        own = values.text(row, "text")
        start = text.find(own, steps[-1].end if steps else 0)
        if start < 0:
            raise BadRecord(f"'steps[{index}].text' is not found, in order, in 'text'")
        steps.append(Step(start, start + len(own), values.kind(row)))
    return _in_order(steps)


def _in_order(steps: list[Step]) -> Cut:
    for before, step in pairwise(steps):
        if step.start < before.end or step.span == before.span:
            raise BadRecord(f"the step from {step.start} to {step.end} overlaps the one before")
    return tuple(steps)
