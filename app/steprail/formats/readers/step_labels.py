"""The ways in which a record with a list of steps gives their labels."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from steprail.domain.labels import Note, Reward, Suggestion
from steprail.formats.readers import values
from steprail.formats.readers.base import IMPORTED, Said
from steprail.formats.records import (
    BadRecord,
    Fields,
    as_int,
    as_structure,
    describe,
    lookup,
    path_to,
)

_NO_ERROR = ("", "n/a", "na", "none", "null", "nan")


class Scheme(NamedTuple):
    format: str
    key: str
    read: Callable[["Scheme", Fields, int, list[str]], list[Said]]
    reason_key: str | None = None
    first: int = 0
    """The number that the file gives to a trace's first step."""


def _first_error(scheme: Scheme, fields: Fields, count: int, _: list[str]) -> list[Said]:
    """The steps before the error are correct. Those after it have no label."""
    value = lookup(fields, scheme.key)
    absent = str(value).strip().lower() in _NO_ERROR
    if not path_to(fields, scheme.key) or (
        absent
        and scheme.format != "bbm"
        and value != "N/A"
        and str(value).strip().lower() not in ("n/a", "na")
    ):
        return []  # Only BIG-Bench Mistake says "no error" by an empty value.
    number = -1 if absent else as_int(value, scheme.key)
    if number == -1:
        return [Said(index, IMPORTED[Reward.CORRECT]) for index in range(count)]
    error = number - scheme.first
    if not 0 <= error < count:
        raise BadRecord(
            f"'{scheme.key}' is {number}, but the steps run from {scheme.first} "
            f"to {count - 1 + scheme.first}"
        )
    reason = _reason(scheme, fields)
    said = [Said(index, IMPORTED[Reward.CORRECT]) for index in range(error)]
    return [
        *said,
        Said(error, IMPORTED[Reward.INCORRECT], note=Note(comment=reason) if reason else None),
    ]


def _one_for_each(scheme: Scheme, fields: Fields, count: int, notices: list[str]) -> list[Said]:
    items = _list(scheme, fields)
    if items and len(items) != count:
        raise BadRecord(f"'{scheme.key}' has {len(items)} labels for {count} steps")
    # TRL's labels are truth values, which some writers save as 1 and 0.
    binary = scheme.format == "trl" and -1 not in items
    return [
        Said(index, IMPORTED[values.reward(-1 if binary and item == 0 else item, scheme.key)])
        for index, item in enumerate(items)
        if item is not None
    ]


def _marked_by_a_model(
    scheme: Scheme, fields: Fields, count: int, notices: list[str]
) -> list[Said]:
    wrong = {as_int(item, scheme.key) - scheme.first for item in _list(scheme, fields)}
    for index in sorted(wrong - set(range(count))):
        notices.append(f"'{scheme.key}' names step {index + 1} of {count}; that mark was left out.")
    incorrect = Suggestion("imported", Reward.INCORRECT, reasoning=_reason(scheme, fields) or None)
    correct = Suggestion("imported", Reward.CORRECT)
    return [Said(i, suggestion=incorrect if i in wrong else correct) for i in range(count)]


def _list(scheme: Scheme, fields: Fields) -> list[Any]:
    items = as_structure(lookup(fields, scheme.key))
    if items is not None and not isinstance(items, list):
        raise BadRecord(f"'{scheme.key}' should be a list, but is {describe(items)}")
    return items or []


def _reason(scheme: Scheme, fields: Fields) -> str:
    reason = lookup(fields, scheme.reason_key)
    return "\n".join(map(str, reason)) if isinstance(reason, list) else str(reason or "")


_MR = "model_output_solution_first_error"
SCHEMES = (
    Scheme("processbench", "label", _first_error),
    Scheme("bbm", "mistake_index", _first_error),
    Scheme("mr-gsm8k", f"{_MR}_step", _first_error, f"{_MR}_reason", first=1),
    Scheme("prmbench", "error_steps", _marked_by_a_model, "reason", first=1),
    Scheme("trl", "labels", _one_for_each),
    *(
        Scheme("steps", key, _one_for_each)
        for key in ("labels", "step_labels", "rewards", "ratings")
    ),
)


def detect(
    sample: Sequence[Fields], steps_key: str, named: str | None, notices: list[str]
) -> Scheme | None:
    for scheme in SCHEMES:
        if scheme.format == named and scheme.format != "steps":
            return scheme
    for scheme in SCHEMES:
        found = [lookup(fields, scheme.key) for fields in sample if path_to(fields, scheme.key)]
        if not found:
            continue
        if scheme.format == "processbench":
            # Elsewhere `label` is often the outcome, so one field of ProcessBench's must be there.
            signs = ("generator", "final_answer_correct")
            if any(path_to(f, sign) for f in sample for sign in signs) or "-1" in map(str, found):
                return scheme
            notices.append(
                "'label' was kept as plain meta. If it is the index of the first error, from 0, "
                "import again with --format processbench."
            )
        elif scheme.format == "prmbench" and steps_key != "modified_process":
            notices.append("'error_steps' was kept as plain meta; --format prmbench reads it.")
        elif scheme.format == "trl" and steps_key != "completions":
            continue
        elif scheme.read is _one_for_each:
            lists = [items for items in map(as_structure, found) if isinstance(items, list)]
            numbers = {str(item) for items in lists for item in items}
            if scheme.format == "steps" and "0" in numbers and "-1" not in numbers:
                notices.append(
                    f"'{scheme.key}' was kept as plain meta: 0 may mean neutral or incorrect. Import "
                    "again with --format trl for incorrect, or --format steps for neutral."
                    if named != "steps"
                    else f"0 in '{scheme.key}' was read as neutral."
                )
                return scheme if named == "steps" else None
            if lists:
                return scheme
        else:
            return scheme
    return None
