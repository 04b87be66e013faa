"""The ways in which a record with a list of steps gives their labels."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from steprail.domain.labels import Note, Reward, Suggestion
from steprail.domain.trace import Span
from steprail.formats.readers import label_studio, names, values
from steprail.formats.readers.base import IMPORTED, Said
from steprail.formats.readers.options import Doubt, ReadOptions, Unsure, ways
from steprail.formats.readers.step_scores import are_scores
from steprail.formats.records import (
    BadRecord,
    Fields,
    Record,
    as_int,
    as_structure,
    describe,
    is_blank,
    lookup,
    normal,
    path_to,
    whole_number,
)
from steprail.segment import plain_cuts

_STEP_HEADING = re.compile(r"\W*Step \d")
_MR_BEN_START = re.compile(r"\W*(?:Step \d|Solution\b)")

Notices = list[str | Doubt]


@dataclass(frozen=True)
class Scheme(ABC):
    key: str
    reason_key: str | None = None
    first: int = 0
    """The number that the file gives to a trace's first step."""

    @property
    def keys(self) -> dict[str, str]:
        """The fields that it uses up, by role."""
        return {"labels": self.key} | ({"reason": self.reason_key} if self.reason_key else {})

    @abstractmethod
    def read(self, record: Record, steps: list[str], notices: Notices) -> list[Said]:
        """What the record says of its steps."""

    def by_annotator(
        self, record: Record, steps: list[str], notices: Notices
    ) -> dict[str, list[Said]]:
        """The name is empty where the scheme does not give one."""
        return {"": self.read(record, steps, notices)}

    def grouped(self, steps: list[Any] | str) -> list[Any] | str:
        """The list as the labels count it."""
        return steps

    def steps_in(self, text: str, fields: Fields) -> list[Span] | None:
        """Where the record has raw text: the steps that its labels count, if that can be told."""
        if is_blank(lookup(fields, self.key)):
            return None
        raise BadRecord(f"'{self.key}' labels steps, but the steps are not a list")

    def _items(self, fields: Fields) -> list[Any]:
        items = as_structure(lookup(fields, self.key))
        if is_blank(items):
            return []
        if not isinstance(items, list):
            raise BadRecord(f"'{self.key}' should be a list, but is {describe(items)}")
        return items

    def _reason(self, fields: Fields) -> str:
        return "\n".join(_lines(fields, self.reason_key))


def _lines(fields: Fields, key: str | None) -> list[str]:
    lines = as_structure(lookup(fields, key))
    if not isinstance(lines, list):
        lines = [lookup(fields, key)]
    return [str(line) for line in lines if not is_blank(line)]


class FirstError(Scheme):
    """The steps before the error are correct, and those after it have no label. -1 is no error."""

    def read(self, record: Record, steps: list[str], notices: Notices) -> list[Said]:
        error = self._error(record, steps, notices)
        if error is None:
            return []
        said = [Said(index, IMPORTED[Reward.CORRECT]) for index in range(error)]
        if error < len(steps):
            note = self._note(record.fields)
            said.append(
                Said(error, IMPORTED[Reward.INCORRECT], note=note if note != Note() else None)
            )
        return said

    def _error(self, record: Record, steps: list[str], notices: Notices) -> int | None:
        """Its index, or the number of steps if there is none. None if the record does not say."""
        value, count = lookup(record.fields, self.key), len(steps)
        if is_blank(value):
            return count if self._blank_is_no_error(record.fields) else None
        number = as_int(value, self.key)
        if number != -1 and not 0 <= number - self.first < count:
            numbers = f"from {self.first} to {count - 1 + self.first}"
            raise BadRecord(f"'{self.key}' is {number}, but the steps run {numbers}")
        return count if number == -1 else number - self.first

    def _note(self, fields: Fields) -> Note:
        return Note(comment=self._reason(fields))

    def _blank_is_no_error(self, fields: Fields) -> bool:
        return False


class _BigBenchMistake(FirstError):
    @property
    def keys(self) -> dict[str, str]:
        return super().keys | {"final answer": "answer"}

    def _blank_is_no_error(self, fields: Fields) -> bool:
        return path_to(fields, self.key) is not None


class _MrGsm8k(FirstError):
    def _blank_is_no_error(self, fields: Fields) -> bool:
        """It writes N/A, which pandas saves as an empty cell."""
        verdict = lookup(fields, "model_output_solution_correctness")
        return str(lookup(fields, self.key)).strip().upper() == "N/A" or verdict == "correct"


class _MrBen(FirstError):
    """It names the N of "Step N:" or, in a program, quotes the line."""

    def grouped(self, steps: list[Any] | str) -> list[Any] | str:
        """Its list is of lines, some of them empty, and a step may run over several."""
        if isinstance(steps, str) or not all(isinstance(line, str) for line in steps):
            return steps
        found: list[str] = []
        for line in filter(str.strip, steps):
            if found and _STEP_HEADING.match(found[-1]) and not _MR_BEN_START.match(line):
                found[-1] += "\n" + line
            else:
                found.append(line)
        return found

    def steps_in(self, text: str, fields: Fields) -> list[Span] | None:
        return [line.span() for line in re.finditer(r"[^\n]*\S", text)]

    def _error(self, record: Record, steps: list[str], notices: Notices) -> int | None:
        value = lookup(record.fields, self.key)
        if is_blank(value):
            right = lookup(record.fields, "model_solution_correctness") == "correct"
            return len(steps) if right else None
        if (number := whole_number(value)) is None:
            found = [at for at, step in enumerate(steps) if step.strip() == str(value).strip()]
        else:
            heading = re.compile(rf"\W*Step {number}\b")
            found = [at for at, step in enumerate(steps) if heading.match(step)]
            if number - 1 in found or not any(map(_STEP_HEADING.match, steps)):
                return super()._error(record, steps, notices)
        if len(found) != 1:
            notices.append(
                f"At {record.place}, '{self.key}' names no one step ({str(value)[:60]!r}), "
                "so that trace has no labels."
            )
        return found[0] if len(found) == 1 else None

    def _note(self, fields: Fields) -> Note:
        rewrites = _lines(fields, "model_solution_rectified_first_error_step")
        return Note(comment=self._reason(fields), rewrite=rewrites[0] if rewrites else "")


class OneForEach(Scheme):
    def steps_in(self, text: str, fields: Fields) -> list[Span] | None:
        items = self._items(fields)
        return plain_cuts.only_cut_into(len(items), text) if items else None

    def read(self, record: Record, steps: list[str], notices: Notices) -> list[Said]:
        items, count = self._items(record.fields), len(steps)
        if items and len(items) != count:
            raise BadRecord(f"'{self.key}' has {len(items)} labels for {count} steps")
        rewards = {i: values.reward(it, self.key) for i, it in enumerate(items) if not is_blank(it)}
        zero = self._zero(items)
        return [Said(index, IMPORTED[reward or zero]) for index, reward in rewards.items()]

    def _zero(self, items: list[Any]) -> Reward:
        return Reward.NEUTRAL


class _TruthValues(OneForEach):
    def _zero(self, items: list[Any]) -> Reward:
        """Some writers save true and false as 1 and 0."""
        return Reward.NEUTRAL if -1 in map(whole_number, items) else Reward.INCORRECT


class _MarkedByAModel(Scheme):
    def read(self, record: Record, steps: list[str], notices: Notices) -> list[Said]:
        count = len(steps)
        if lookup(record.fields, self.key) is None:
            return []
        wrong = {as_int(item, self.key) - self.first for item in self._items(record.fields)}
        if beyond := [index + self.first for index in wrong if not 0 <= index < count]:
            notices.append(
                f"At {record.place}, '{self.key}' names step {min(beyond)} of {count}; "
                "marks beyond the steps were left out."
            )
        reason = self._reason(record.fields) or None
        incorrect = Suggestion("imported", Reward.INCORRECT, reasoning=reason)
        correct = Suggestion("imported", Reward.CORRECT)
        return [Said(i, suggestion=incorrect if i in wrong else correct) for i in range(count)]


class _LabelStudio(Scheme):
    @property
    def keys(self) -> dict[str, str]:
        """The annotations hold more than labels, so they stay in `meta`."""
        return {}

    def steps_in(self, text: str, fields: Fields) -> list[Span] | None:
        return None

    def read(self, record: Record, steps: list[str], notices: Notices) -> list[Said]:
        return [it for said in self.by_annotator(record, steps, notices).values() for it in said]

    def by_annotator(
        self, record: Record, steps: list[str], notices: Notices
    ) -> dict[str, list[Said]]:
        return label_studio.labels(self._items(record.fields), self.first)


_MR = "model_output_solution_first_error"
PROCESSBENCH = FirstError("label")
BBM = _BigBenchMistake("mistake_index")
MR_GSM8K = _MrGsm8k(f"{_MR}_step", f"{_MR}_reason", first=1)
MR_BEN = _MrBen("model_solution_first_error_step", "model_solution_error_reason", first=1)
PRMBENCH = _MarkedByAModel("error_steps", "reason", first=1)
_BY_FORMAT = {"processbench": PROCESSBENCH, "bbm": BBM, "mr-gsm8k": MR_GSM8K, "prmbench": PRMBENCH}
_BY_FORMAT["mr-ben"] = MR_BEN
_LIST_KEYS = ("labels", "step_labels", "rewards", "ratings", "label", "rating", "step_ratings")


def detect(
    sample: Sequence[Fields], body_key: str, options: ReadOptions, notices: Notices
) -> Scheme | None:
    """What looks like labels but is left unread gets a notice."""
    named, own_key = options.format, options.labels_key
    names.require(sample, own_key, "labels_key")
    if named in _BY_FORMAT:
        return replace(_BY_FORMAT[named], key=own_key) if own_key else _BY_FORMAT[named]
    if own_key is not None:
        return _named(sample, own_key, named) if own_key else None
    if _present(sample, MR_BEN.key):
        return MR_BEN
    listed = any(isinstance(as_structure(it), list) for it in names.values(sample, body_key))
    if label_studio.is_export(sample):
        first = label_studio.first_number(sample, body_key if listed else None, notices)
        return None if first is None else _LabelStudio("annotations", first=first)
    if listed and (scheme := _first_errors(sample, body_key, notices)):
        return scheme
    body = normal(body_key)
    if named == "trl" or (body == "completions" and named != "steps"):
        named = "trl"
    elif body == "model_output_step_format":  # MR-MATH's 0 is a redundant step.
        named = "steps"
    for key in _LIST_KEYS:
        lists = [] if are_scores(key, list(sample)) else _lists(sample, key)
        if lists and (listed or all(values.is_reward(it) or is_blank(it) for it in chain(*lists))):
            return _from_lists(key, lists, named, notices)
    return None


def no_place(key: str) -> Unsure:
    return Unsure(f"the labels in '{key}' have no place: they need one list of steps, or one text.")


def _lists(sample: Sequence[Fields], key: str) -> list[list[Any]]:
    cells = (as_structure(lookup(fields, key)) for fields in sample)
    return [cell for cell in cells if isinstance(cell, list)]


def _named(sample: Sequence[Fields], key: str, named: str | None) -> Scheme:
    scheme = _from_lists(key, lists, named, []) if (lists := _lists(sample, key)) else None
    if scheme:
        return scheme
    if lists:
        words = f"in '{key}', 0 may mean incorrect (the format trl) or neutral (steps)."
        raise Unsure(words, ways("format", ["trl", "steps"]))
    words = f"'{key}' is no list of labels. A first error counts from 0 in the format processbench"
    raise Unsure(f"{words}, and from 1 in mr-gsm8k.", ways("format", ["processbench", "mr-gsm8k"]))


def _first_errors(sample: Sequence[Fields], steps_key: str, notices: Notices) -> Scheme | None:
    if _is_processbench(sample, notices):
        return PROCESSBENCH
    for scheme in (BBM, MR_GSM8K):
        if _present(sample, scheme.key):
            return scheme
    if _present(sample, PRMBENCH.key):
        if steps_key == "modified_process":
            return PRMBENCH
        words = "'error_steps' was kept as plain meta."
        notices.append(Doubt(words, ways("format", ["prmbench"]), "To read it as suggestions"))
    return None


def _present(sample: Sequence[Fields], key: str) -> bool:
    return any(path_to(fields, key) for fields in sample)


def _is_processbench(sample: Sequence[Fields], notices: Notices) -> bool:
    """Elsewhere `label` is often the outcome, as 0 or 1."""
    numbers = {whole_number(lookup(fields, "label")) for fields in sample} - {None}
    if not numbers:
        return False
    if _present(sample, "generator") or _present(sample, "final_answer_correct"):
        return True
    if numbers <= {0, 1}:
        lead = "If it is the index of the first error, from 0, import again with"
        notices.append(
            Doubt("'label' was kept as plain meta.", ways("format", ["processbench"]), lead)
        )
        return False
    notices.append("'label' was read as the index of the first error, from 0, with -1 for none.")
    return True


def _from_lists(
    key: str, lists: list[list[Any]], named: str | None, notices: Notices
) -> Scheme | None:
    if named in ("trl", "steps"):
        return _TruthValues(key) if named == "trl" else OneForEach(key)
    items = [item for items in lists for item in items if not is_blank(item)]
    numbers = set(map(whole_number, items))
    if items and not any(map(values.is_reward, items)):
        notices.append(f"'{key}' was kept as plain meta, since it holds no 1, 0 or -1.")
    elif 0 in numbers and -1 not in numbers:
        words = f"'{key}' was kept as plain meta: 0 may mean incorrect (trl) or neutral (steps)."
        notices.append(Doubt(words, ways("format", ["trl", "steps"]), "Import again with"))
    else:
        return OneForEach(key)
    return None
