"""A problem with its solution, as raw text or as a list of steps, labelled or not."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from steprail.domain.trace import Kind
from steprail.domain.work import Dossier
from steprail.formats.readers import names, step_labels, values
from steprail.formats.readers.base import Layout, ReadOptions, dossier_of
from steprail.formats.records import (
    BadRecord,
    Broken,
    Fields,
    Record,
    as_structure,
    as_text,
    describe,
    lookup,
    without,
)

_PROBLEM_LABEL = re.compile(r"\b(?:Problem|Question): *")
_SOLUTION_CUE = re.compile(r"(?:Solution|Answer):\s*(?:<think>\s*)?$")
_GSM8K_ANSWER = re.compile(r"\n#### *(.+)$")
_STEP_TEXT = ("text", "content", "step", "value", "chunk")
_TURN = {"thought": Kind.REASONING, "action": Kind.TOOL_CALL, "observation": Kind.OBSERVATION}


class Solutions(Layout):
    formats = (
        "steps",
        "raw",
        "processbench",
        "bbm",
        "mr-gsm8k",
        "prmbench",
        "trl",
        "gsm8k",
        "react",
    )

    @classmethod
    def claims(cls, fields: Fields, options: ReadOptions) -> bool:
        return True

    def __init__(self, sample: Sequence[Fields], options: ReadOptions) -> None:
        self._branch_key = None
        if options.source_key and options.source_key.startswith("*."):
            self._branch_key = options.source_key[2:]
            sample = [branch for fields in sample for branch in self._branches(fields)] or sample
        super().__init__(sample, options)
        self._scheme = None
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
            if self._scheme.format == "bbm":
                self.use("final answer", "answer")

    def _choose_body(self, sample: Sequence[Fields]) -> None:
        options = self.options
        if not options.steps_key and not options.source_key:
            self.use(
                "steps", names.choose(sample, names.STEPS, "steps", "--steps-key", self.notices)
            )
            # Raw text matters only for the records that have no list.
            rest = [fields for fields in sample if not lookup(fields, self.keys.get("steps"))]
            self.use("text", names.choose(rest, names.SOURCE, "text", "--source-key", self.notices))
            return
        self.use("steps", options.steps_key)
        self.use("text", self._branch_key or options.source_key)
        if not any(names.values(sample, self.keys.get(role, "")) for role in ("steps", "text")):
            flag = "--source-key" if options.source_key else "--steps-key"
            raise names.not_found(sample, options.source_key or options.steps_key or "", flag)

    def _choose_problem(self, sample: Sequence[Fields]) -> None:
        key = self.options.problem_key
        if key and not names.values(sample, key):
            raise names.not_found(sample, key, "--problem-key")
        if key is None:
            rest = [without(fields, self.keys.values()) for fields in sample]
            key = names.choose(rest, names.PROBLEM, "problem", "--problem-key", self.notices)
            has_body = "steps" in self.keys or "text" in self.keys
            if not key and has_body:
                rest = [without(fields, ["meta"]) for fields in rest]
                if candidates := names.text_fields(rest):
                    raise names.no_problem(candidates)
                self.notices.append("It has no problem, only steps.")
        self.use("problem", key)

    def _branches(self, fields: Fields) -> Iterator[Fields]:
        """`--source-key '*.solution'`: one record for each object that has a solution."""
        branches = {
            name: value
            for name, value in fields.items()
            if isinstance(value, dict) and lookup(value, self._branch_key) is not None
        }
        for name, branch in branches.items():
            yield {**without(fields, branches), **branch, "branch": name}

    def group(self, records: Iterator[Record | Broken]) -> Iterator[Record | Broken]:
        for item in records:
            if isinstance(item, Record) and self._branch_key:
                branches = list(self._branches(item.fields)) or [item.fields]
                yield from (item._replace(fields=fields) for fields in branches)
            else:
                yield item

    def read(self, record: Record) -> Iterable[Dossier]:
        body = self._body(record)
        optional = self.keys.get("text") == "text"  # As in the native format.
        problem = self.text(record, "problem", required=not optional) or ""
        more: dict[str, Any] = {}
        if not self.options.problem_key and (inner := _inside_instruction(problem)):
            more["meta"], problem = {self.keys["problem"]: problem}, inner
        if isinstance(body, str):
            if self.keys.get("text") == "answer" and (answer := _GSM8K_ANSWER.search(body[-200:])):
                more["reference_answer"] = more["final_answer"] = answer[1].strip()
            if self._scheme and lookup(record.fields, self._scheme.key) not in (None, []):
                raise BadRecord(f"'{self._scheme.key}' labels steps, but the steps are not a list")
            return [Dossier(self.trace(record, problem, body, **more))]
        trace = self.trace(record, problem, body, **more)
        scheme = self._scheme
        said = scheme.read(scheme, record.fields, len(body), self.notices) if scheme else []
        return [dossier_of(trace, self.annotator(record), said)]

    def _body(self, record: Record) -> str | list[tuple[str, Kind]]:
        keys = [self.keys[role] for role in ("steps", "text") if role in self.keys]
        for key in keys:
            value = lookup(record.fields, key)
            listed = key == self.keys.get("steps")
            items = as_structure(value) if listed or record.tabular else value
            if isinstance(items, list) and (
                listed or all(isinstance(i, str | dict) for i in items)
            ):
                if items:
                    return [
                        part for i, item in enumerate(items) for part in _parts(item, f"{key}[{i}]")
                    ]
            elif listed and isinstance(value, str) and value.lstrip().startswith(('["', "['")):
                raise BadRecord(f"'{key}' starts like a list but is not valid JSON or Python")
            elif listed and value is not None and not isinstance(value, str):
                raise BadRecord(f"'{key}' should be a list, but is {describe(value)}")
            elif (text := as_text(value, key)) and text.strip():
                return text
        state = (
            "empty" if any(lookup(record.fields, key) is not None for key in keys) else "missing"
        )
        raise BadRecord(f"the field {' or '.join(map(repr, keys))} is {state}")


def _parts(item: Any, name: str) -> list[tuple[str, Kind]]:
    if item is None:
        raise BadRecord(f"'{name}' should be text, but is null")
    if not isinstance(item, dict):
        return [(as_text(item, name) or "", Kind.REASONING)]
    if turns := [(item[key], kind) for key, kind in _TURN.items() if item.get(key) is not None]:
        return [
            (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False), k) for v, k in turns
        ]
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
