"""A problem with its solution, as raw text or as a list of steps, labelled or not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from steprail.domain.trace import Kind, Trace
from steprail.domain.work import TraceRecord
from steprail.formats.readers import conversation, names, step_labels, values
from steprail.formats.readers.base import Layout, ReadOptions, record_of
from steprail.formats.readers.conversation import Part
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Record,
    as_structure,
    as_text,
    check_step_count,
    describe,
    is_blank,
    lookup,
    unflattened,
    without,
)

_PROBLEM_LABEL = re.compile(r"\b(?:Problem|Question): *")
_SOLUTION_CUE = re.compile(r"(?:Solution|Answer):\s*(?:<think>\s*)?$")
_GSM8K_ANSWER = re.compile(r"\n#### *(.+)$")
_LIST_START = re.compile(r"""\s*\[\s*["'{]""")
_STEP_TEXT = ("text", "content", "step", "value", "chunk", "explanation", "reasoning")
_TURN = {"thought": Kind.REASONING, "action": Kind.TOOL_CALL, "observation": Kind.OBSERVATION}


class Solutions(Layout):
    formats = (
        "steps", "raw", "processbench", "bbm", "mr-gsm8k", "prmbench", "trl", "gsm8k", "react",
    )  # fmt: skip

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        return True

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        self._branch_key = None
        if options.source_key and options.source_key.startswith("*."):
            self._branch_key = options.source_key[2:]
            sample = [branch for fields in sample for branch in self._branches(fields)] or sample
        super().__init__(sample, options)
        self._scheme: step_labels.Scheme | None = None
        self._choose_body(sample)
        self._choose_problem(sample)
        if "steps" not in self.keys and "text" not in self.keys:
            raise names.no_steps(sample, self.keys.values())
        body_key = self.keys.get("steps") or self.keys["text"]
        if any(isinstance(as_structure(v), list) for v in names.values(sample, body_key)):
            self._scheme = step_labels.detect(sample, body_key, options.format, self.notices)
        if self._scheme:
            self.use("labels", self._scheme.key)
            self.use("reason", self._scheme.reason_key)
            self.use("annotator", names.first_present(sample, names.ANNOTATOR))
            if self._scheme is step_labels.BBM:
                self.use("final answer", "answer")

    def _choose_body(self, sample: Sequence[Fields]) -> None:
        options = self.options
        if not options.steps_key and not options.source_key:
            listed = names.choose(sample, names.STEPS, "steps", "--steps-key", self.notices)
            self.use("steps", listed)
            # Raw text matters only for the records that have no list.
            rest = [fields for fields in sample if not lookup(fields, listed)]
            self.use("text", names.choose(rest, names.SOURCE, "text", "--source-key", self.notices))
            return
        self.use("steps", options.steps_key)
        self.use("text", self._branch_key or options.source_key)
        if not any(names.values(sample, self.keys.get(role, "")) for role in ("steps", "text")):
            flag = "--source-key" if options.source_key else "--steps-key"
            raise names.not_found(sample, options.source_key or options.steps_key or "", flag)

    def _choose_problem(self, sample: Sequence[Fields]) -> None:
        if self.options.problem_key is not None:
            self.use_problem(sample)
            return
        rest = [without(fields, self.keys.values()) for fields in sample]
        self.use_problem(rest)
        if "problem" not in self.keys and {"steps", "text"} & set(self.keys):
            if candidates := names.text_fields([without(fields, ["meta"]) for fields in rest]):
                raise names.no_problem(candidates)
            self.notices.append("It has no problem, only steps.")

    def _branches(self, fields: Fields) -> Iterator[Fields]:
        """`--source-key '*.solution'`: one record for each object that has a solution."""
        branches = {
            name: value
            for name, value in unflattened(fields).items()
            if isinstance(value, dict) and lookup(value, self._branch_key) is not None
        }
        common = {k: v for k, v in fields.items() if k.partition(".")[0] not in branches}
        for name, branch in branches.items():
            yield {**common, **branch, "branch": name}

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        for item in records:
            if isinstance(item, Record) and self._branch_key:
                branches = list(self._branches(item.fields)) or [item.fields]
                yield from (item._replace(fields=fields) for fields in branches)
            else:
                yield item

    def read(self, record: Record) -> Iterable[TraceRecord]:
        body, problem = self._body(record), self._problem(record)
        if isinstance(body, str):
            return [TraceRecord(self._raw_trace(record, problem, body))]
        trace = self.trace(record, problem, body)
        said = self._scheme.read(record, len(body), self.notices) if self._scheme else []
        return [record_of(trace, self.annotator(record), said)]

    def _problem(self, record: Record) -> str:
        key = self.keys.get("problem", "")
        value = lookup(record.fields, key)
        if names.is_messages(messages := as_structure(value) if record.tabular else value):
            return conversation.first_user_turn(conversation.parts_of(messages, key))
        optional = self.keys.get("text") == "text"  # As in the native format.
        return self.text(record, "problem", required=not optional) or ""

    def _raw_trace(self, record: Record, problem: str, text: str) -> Trace:
        labels = lookup(record.fields, self.keys.get("labels"))
        if not is_blank(labels) and as_structure(labels) != []:
            raise BadRecord(f"'{self.keys['labels']}' labels steps, but the steps are not a list")
        more: dict[str, Any] = {}
        if not self.options.problem_key and (inner := _inside_instruction(problem)):
            more["meta"], problem = {self.keys["problem"]: problem}, inner
        if self.keys.get("text") == "answer" and (answer := _GSM8K_ANSWER.search(text[-200:])):
            more["reference_answer"] = more["final_answer"] = answer[1].strip()
        return self.trace(record, problem, text, **more)

    def _body(self, record: Record) -> str | list[Part]:
        cells = {}
        for role in ("steps", "text"):
            if key := self.keys.get(role):
                cells[key] = value = lookup(record.fields, key)
                if body := _listed(value, key) if role == "steps" else _raw(value, key, record):
                    return body
        state = "missing" if all(value is None for value in cells.values()) else "empty"
        raise BadRecord(f"the field {' or '.join(map(repr, cells))} is {state}")


def _listed(value: Any, key: str) -> str | list[Part] | None:
    """Text where a list was expected is raw text, unless it is a list gone wrong."""
    items = as_structure(value)
    if isinstance(items, list):
        return _steps(items, key)
    if value is not None and not isinstance(value, str):
        raise BadRecord(f"'{key}' should be a list, but is {describe(value)}")
    if value and _LIST_START.match(value):
        raise BadRecord(f"'{key}' starts like a list but is not valid JSON or Python")
    return value if value and value.strip() else None


def _raw(value: Any, key: str, record: Record) -> str | list[Part] | None:
    items = as_structure(value) if record.tabular else value
    if isinstance(items, list) and all(isinstance(item, str | dict) for item in items):
        return _steps(items, key)
    text = as_text(value, key)
    return text if text and text.strip() else None


def _steps(items: list[Any], key: str) -> list[Part]:
    check_step_count(len(items))
    if all(isinstance(item, str) for item in items):
        return [(item, Kind.REASONING) for item in items]
    if names.is_messages(items):
        return conversation.parts_of(items, key)
    return [part for index, item in enumerate(items) for part in _parts(item, f"{key}[{index}]")]


def _parts(item: Any, name: str) -> list[Part]:
    if item is None:
        raise BadRecord(f"'{name}' should be text, but is null")
    if not isinstance(item, dict):
        return [(as_text(item, name) or "", Kind.REASONING)]
    turn = [(item[key], kind) for key, kind in _TURN.items() if item.get(key) is not None]
    if turn:
        return [(conversation.text_of(value), kind) for value, kind in turn]
    for key in _STEP_TEXT:
        if isinstance(item.get(key), str):
            return [(item[key], values.kind(item))]
    raise BadRecord(f"'{name}' has no text: expected one of {', '.join(_STEP_TEXT)}")


def _inside_instruction(prompt: str) -> str | None:
    """The problem in a prompt such as "Solve this. Problem: ... Solution: <think>"."""
    tail = max(0, len(prompt) - 60)
    cue, label = _SOLUTION_CUE.search(prompt, tail), _PROBLEM_LABEL.search(prompt)
    if not cue or not label or _PROBLEM_LABEL.search(prompt, label.end()):
        return None
    return prompt[label.end() : cue.start()].strip()
