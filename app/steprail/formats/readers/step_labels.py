"""The ways in which a record with a list of steps gives their labels."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from steprail.domain.labels import Note, Reward, Suggestion
from steprail.formats.readers import values
from steprail.formats.readers.base import IMPORTED, Said
from steprail.formats.records import (
    BadRecord,
    Fields,
    Record,
    as_int,
    as_structure,
    describe,
    is_blank,
    lookup,
    path_to,
    whole_number,
)


@dataclass(frozen=True)
class Scheme(ABC):
    key: str
    reason_key: str | None = None
    first: int = 0
    """The number that the file gives to a trace's first step."""

    @abstractmethod
    def read(self, record: Record, count: int, notices: list[str]) -> list[Said]:
        """What the record says of its `count` steps."""

    def _items(self, fields: Fields) -> list[Any]:
        items = as_structure(lookup(fields, self.key))
        if is_blank(items):
            return []
        if not isinstance(items, list):
            raise BadRecord(f"'{self.key}' should be a list, but is {describe(items)}")
        return items

    def _reason(self, fields: Fields) -> str:
        reason = as_structure(lookup(fields, self.reason_key))
        if not isinstance(reason, list):
            reason = [lookup(fields, self.reason_key)]
        return "\n".join(str(line) for line in reason if not is_blank(line))


class FirstError(Scheme):
    """The steps before the error are correct, and those after it have no label. -1 is no error."""

    def read(self, record: Record, count: int, notices: list[str]) -> list[Said]:
        value = lookup(record.fields, self.key)
        if is_blank(value) and not self._blank_is_no_error(record.fields):
            return []
        number = -1 if is_blank(value) else as_int(value, self.key)
        error = count if number == -1 else number - self.first
        if number != -1 and not 0 <= error < count:
            steps = f"from {self.first} to {count - 1 + self.first}"
            raise BadRecord(f"'{self.key}' is {number}, but the steps run {steps}")
        said = [Said(index, IMPORTED[Reward.CORRECT]) for index in range(error)]
        if error < count:
            reason = self._reason(record.fields)
            note = Note(comment=reason) if reason else None
            said.append(Said(error, IMPORTED[Reward.INCORRECT], note=note))
        return said

    def _blank_is_no_error(self, fields: Fields) -> bool:
        return False


class _BigBenchMistake(FirstError):
    def _blank_is_no_error(self, fields: Fields) -> bool:
        return path_to(fields, self.key) is not None


class _MrGsm8k(FirstError):
    def _blank_is_no_error(self, fields: Fields) -> bool:
        """It writes N/A, which pandas saves as an empty cell."""
        verdict = lookup(fields, "model_output_solution_correctness")
        return str(lookup(fields, self.key)).strip().upper() == "N/A" or verdict == "correct"


class OneForEach(Scheme):
    def read(self, record: Record, count: int, notices: list[str]) -> list[Said]:
        items = self._items(record.fields)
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
    def read(self, record: Record, count: int, notices: list[str]) -> list[Said]:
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


_MR = "model_output_solution_first_error"
PROCESSBENCH = FirstError("label")
BBM = _BigBenchMistake("mistake_index")
MR_GSM8K = _MrGsm8k(f"{_MR}_step", f"{_MR}_reason", first=1)
PRMBENCH = _MarkedByAModel("error_steps", "reason", first=1)
_BY_FORMAT = {"processbench": PROCESSBENCH, "bbm": BBM, "mr-gsm8k": MR_GSM8K, "prmbench": PRMBENCH}
_LIST_KEYS = ("labels", "step_labels", "rewards", "ratings", "label")


def detect(
    sample: Sequence[Fields], steps_key: str, named: str | None, notices: list[str]
) -> Scheme | None:
    """`named` is the --format. What looks like labels but is left unread gets a notice."""
    if named in _BY_FORMAT:
        return _BY_FORMAT[named]
    if _is_processbench(sample, notices):
        return PROCESSBENCH
    for scheme in (BBM, MR_GSM8K):
        if _present(sample, scheme.key):
            return scheme
    if _present(sample, PRMBENCH.key):
        if steps_key == "modified_process":
            return PRMBENCH
        notices.append("'error_steps' was kept as plain meta; --format prmbench reads it.")
    binary = named == "trl" or (steps_key == "completions" and named != "steps")
    for key in _LIST_KEYS:
        cells = (as_structure(lookup(fields, key)) for fields in sample)
        if lists := [cell for cell in cells if isinstance(cell, list)]:
            return _TruthValues(key) if binary else _from_lists(key, lists, named, notices)
    return None


def _present(sample: Sequence[Fields], key: str) -> bool:
    return any(path_to(fields, key) for fields in sample)


def _is_processbench(sample: Sequence[Fields], notices: list[str]) -> bool:
    """Elsewhere `label` is often the outcome, as 0 or 1."""
    numbers = {whole_number(lookup(fields, "label")) for fields in sample} - {None}
    if not numbers:
        return False
    if _present(sample, "generator") or _present(sample, "final_answer_correct"):
        return True
    if numbers <= {0, 1}:
        notices.append(
            "'label' was kept as plain meta. If it is the index of the first error, from 0, "
            "import again with --format processbench."
        )
        return False
    notices.append("'label' was read as the index of the first error, from 0, with -1 for none.")
    return True


def _from_lists(
    key: str, lists: list[list[Any]], named: str | None, notices: list[str]
) -> Scheme | None:
    if named == "steps":
        return OneForEach(key)
    items = [item for items in lists for item in items if not is_blank(item)]
    numbers = set(map(whole_number, items))
    if items and not any(map(values.is_reward, items)):
        notices.append(f"'{key}' was kept as plain meta, since it holds no 1, 0 or -1.")
    elif 0 in numbers and -1 not in numbers:
        notices.append(
            f"'{key}' was kept as plain meta: 0 may mean neutral or incorrect. Import again with "
            "--format trl for incorrect, or --format steps for neutral."
        )
    else:
        return OneForEach(key)
    return None
