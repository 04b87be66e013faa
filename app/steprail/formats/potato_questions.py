"""Potato's radio, multiselect, Likert and text schemes, and the files that hold their answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from steprail.domain.questions import READY_MADE, STEP, TRACE, Form, Question
from steprail.domain.questions.spelling import LONGEST_NAME, LONGEST_WORDS
from steprail.formats.records import BadRecord, Fields, as_structure

SCHEMES = ("radio", "select", "multiselect", "likert", "text", "textbox")
_BY_ITEM = "instance_id_to_label_to_value"
_KINDS = {"thought": "reasoning", "action": "tool_call"}
_UNTICKED = (None, False, "", "false", "False")


def name_of(scheme: Any) -> str:
    name = re.sub(r"[^\w -]", "_", str(scheme))[:LONGEST_NAME].strip(" -")
    return f"{name}_scheme" if name in READY_MADE else name


def question(scheme: Mapping[str, Any]) -> Fields:
    """As the `questions` setting spells it, which also checks it."""
    kind, labels = scheme["annotation_type"], scheme.get("labels")
    needs, binding = (_mapping(scheme.get(it)) for it in ("label_requirement", "turn_binding"))
    fields = {
        "name": name_of(scheme.get("name", "")),
        "on": STEP if scheme.get("turn_level") else TRACE,
        "prompt": str(scheme.get("description") or "")[:LONGEST_WORDS],
        "required": needs.get("required") is True or scheme.get("required") is True,
    }
    if scheme.get("turn_level"):
        types = binding.get("step_types")
        kinds = [it for name, it in _KINDS.items() if isinstance(types, list) and name in types]
        fields["when"] = {"kind": kinds, "tool": binding.get("tools")}
    if kind in ("text", "textbox"):
        return fields | {"text": True}
    if kind == "likert" and not labels:
        ends = [str(scheme[it]) for it in ("min_label", "max_label") if scheme.get(it)]
        return fields | {"scale": [1, scheme.get("size", 5)], "ends": ends if ends[1:] else []}
    listed = labels if isinstance(labels, list) else []
    choices = [str(it.get("name", "") if isinstance(it, dict) else it) for it in listed]
    return fields | {"choices": choices, "several": kind == "multiselect"}


def holds_answers(fields: Fields) -> bool:
    """A person's `user_state.json`, or a row of the `annotations.jsonl` that Potato exports."""
    is_row = {"instance_id", "user_id"} <= fields.keys() and isinstance(fields.get("labels"), dict)
    return is_row or isinstance(fields.get(_BY_ITEM), dict)


def items(fields: Fields) -> Iterator[tuple[Any, dict[str, Fields]]]:
    """Each item's id, and for each of its schemes the value under each label."""
    by_item = fields.get(_BY_ITEM)
    if not isinstance(by_item, dict):
        by_item = {str(fields["instance_id"]): fields["labels"]}
    for item, said in by_item.items():
        schemes: dict[str, Fields] = {}
        for entry in (
            said.items() if isinstance(said, dict) else said if isinstance(said, list) else [said]
        ):
            match entry:
                case ({"schema": scheme, "name": label}, value):
                    schemes.setdefault(name_of(scheme), {})[str(label)] = value
                case (str(scheme), {"labels": dict(values)} | dict(values)):
                    schemes[name_of(scheme)] = values
                case (str(scheme), value):
                    schemes[name_of(scheme)] = {str(value): value}
                case _:
                    raise BadRecord(f"the answers for '{item}' are not as Potato writes them")
        yield item, schemes


def answers(
    schemes: Mapping[str, Fields], questions: Sequence[Question]
) -> tuple[Fields, list[str]]:
    """Those on the whole trace, and the names of the schemes or labels that were left out."""
    asked = {it.name: it for it in questions if it.on == TRACE}
    found: Fields = {}
    left_out = [name for name in schemes if name not in asked]
    for name in schemes.keys() & asked.keys():
        ticked = {label: it for label, it in schemes[name].items() if it not in _UNTICKED}
        if ticked.pop("free_response", None):
            left_out.append(f"{name}.free_response")
        if not ticked:
            continue
        labels, form = [" ".join(it.split()) for it in ticked], asked[name].form
        if form is Form.TEXT:
            found[name] = "\n".join(map(str, ticked.values()))
        elif form is Form.SEVERAL or labels[1:]:  # Two for one choice are refused, by name.
            found[name] = labels
        else:
            found[name] = labels[0].removeprefix("scale_") if form is Form.SCALE else labels[0]
    return found, left_out


def turn_answers(scheme: Fields) -> Iterator[tuple[str, str, Any]]:
    """Each turn's id, its speaker and its answer. Potato keeps them as JSON under one label."""
    stored = as_structure(scheme.get("_data") or {})
    turns = stored.get("turns", {}) if isinstance(stored, dict) else None
    if not isinstance(turns, dict) or not all(isinstance(it, dict) for it in turns.values()):
        raise BadRecord("the answers for each turn are not as Potato writes them")
    for turn, entry in turns.items():
        yield turn, str(entry.get("speaker", "")), entry.get("values") or entry.get("value")


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}
