"""The names that fields go by, and choosing among them without guessing in silence."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from steprail.formats.records import Fields, as_structure, leaves, lookup, unflattened

Tiers = tuple[tuple[str, ...], ...]
"""Names from the most telling to the least. Two of one tier in a file are a real ambiguity."""

ID = ("id", "instance_id", "trace_id", "uuid", "uid", "_id", "idx", "task_id", "problem_id")
REFERENCE = (
    "reference_answer", "ground_truth_answer", "gold_answer", "correct_answer", "expected_answer",
    "standard_answer", "target", "ground_truth", "reference",
)  # fmt: skip
ANNOTATOR = ("annotator", "labeler", "labeller", "rater")
PROBLEM: Tiers = (
    ("modified_question",),
    ("problem", "question", "problem_statement"),
    ("prompt", "query", "instruction", "input", "task_description"),
    ("task", "goal"),
)
STEPS: Tiers = (
    ("steps", "modified_process", "model_output_steps"),
    ("cot_steps", "reasoning_steps", "solution_steps", "completions", "process", "thoughts"),
)
_THINKING = ("reasoning", "cot", "chain_of_thought", "trace", "reasoning_trace", "thinking")
_REPLY = ("solution", "response", "completion", "output", "model_output", "model_response")
SOURCE: Tiers = (
    (*_THINKING, "reasoning_content", "rationale"),
    (*_REPLY, "generation"),
    ("text", "full_cot"),
    ("answer",),
)
MESSAGES = ("messages", "conversations", "conversation", "traj", "trajectory", "history", "turns")
_OTHER_COLUMNS = ("label", "labels", "index", "reward", "step", "step_index", "step_text", "step_1")

_LONGEST_BARE_ANSWER = 60
_SHORTEST_SENTENCE = 8


def flat(tiers: Tiers) -> tuple[str, ...]:
    return tuple(name for tier in tiers for name in tier)


KNOWN = frozenset(
    (*ID, *REFERENCE, *ANNOTATOR, *MESSAGES, *_OTHER_COLUMNS, *flat(PROBLEM + STEPS + SOURCE))
)


class Unsure(Exception):
    """The layout cannot be told; the message names the candidates and the flag."""


def values(sample: Sequence[Fields], key: str) -> list[Any]:
    return [value for fields in sample if (value := lookup(fields, key)) not in (None, "")]


def is_messages(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and ("role" in first or "from" in first)


def first_present(sample: Sequence[Fields], keys: Iterable[str]) -> str | None:
    """The first key that holds a single value, as opposed to a list or an object."""
    for key in keys:
        if (found := values(sample, key)) and not any(isinstance(v, list | dict) for v in found):
            return key
    return None


def choose(
    sample: Sequence[Fields], tiers: Tiers, role: str, flag: str, notices: list[str]
) -> str | None:
    """The most telling key that the sample has. Raises Unsure where two are as telling."""
    found = {key: values(sample, key) for key in flat(tiers)}
    usable = [key for key in found if any(_fits(value, key, tiers) for value in found[key])]
    if not usable:
        return None
    best = usable[0]
    others = [key for key in usable if found[key] != found[best]]
    tier = next(tier for tier in tiers if best in tier)
    if rivals := [key for key in others if key in tier]:
        ways = _flags(flag, [best, *rivals])
        raise Unsure(f"the {role} could be in several fields. Choose: {ways}.")
    if others:
        notices.append(f"The {role} came from '{best}'. For another: {_flags(flag, others)}.")
    return best


def _fits(value: Any, key: str, tiers: Tiers) -> bool:
    if tiers is PROBLEM:
        return not isinstance(value, list | dict) or is_messages(value)
    if key == "answer" and isinstance(value, str):  # A worked answer is a trace; "42" is not.
        return "\n" in value.strip() or len(value) > _LONGEST_BARE_ANSWER
    return isinstance(value, str | list)


def _leaves(sample: Sequence[Fields]) -> Iterator[tuple[str, Any]]:
    return (leaf for fields in sample for leaf in leaves(unflattened(fields)))


def dotted_keys(sample: Sequence[Fields]) -> list[str]:
    return list(dict.fromkeys(key for key, _ in _leaves(sample)))


def text_fields(sample: Sequence[Fields], used: Iterable[str] = ()) -> list[str]:
    """Dotted keys that hold sentences, longest first."""
    sizes: dict[str, int] = {}
    for key, value in _leaves(sample):
        if isinstance(value, str) and (" " in value or not value.isascii()):
            sizes[key] = max(sizes.get(key, 0), len(value))
    for key in used:
        sizes.pop(key, None)
    long_enough = (key for key, size in sizes.items() if size >= _SHORTEST_SENTENCE)
    return sorted(long_enough, key=lambda key: -sizes[key])


def no_steps(sample: Sequence[Fields], used: Iterable[str]) -> Unsure:
    lists: dict[str, Any] = {}
    for key, value in _leaves(sample):
        items = as_structure(value)
        if isinstance(items, list) and items and isinstance(items[0], str | dict):
            lists.setdefault(key, items[0])
    texts = text_fields(sample, [*used, *lists])
    endings = Counter(key.partition(".")[2] for key in texts if key.count(".") == 1)
    in_every_object = [f"*.{ending}" for ending, count in endings.items() if count > 1]
    in_every_item = [
        f"{key}.{name}"
        for key, first in lists.items()
        for name in flat(SOURCE)
        if isinstance(first, dict) and name in first and "." not in key
    ]
    sources = [*in_every_object[:2], *in_every_item[:2], *texts[:6]]
    ways = [_flags("--source-key", sources), _flags("--steps-key", list(lists)[:4])]
    advice = ", or ".join(filter(None, ways)) or "--source-key KEY or --steps-key KEY"
    return Unsure(f"no field is known to hold the steps. {_found(sample)} Name it: {advice}.")


def no_problem(candidates: Sequence[str]) -> Unsure:
    ways = _flags("--problem-key", candidates[:6])
    return Unsure(
        f"no field is known to hold the problem. Name it: {ways}; or --problem-key '' for none."
    )


def not_found(sample: Sequence[Fields], key: str, flag: str) -> Unsure:
    return Unsure(f"there is no field '{key}' for {flag}. {_found(sample)}")


def require(sample: Sequence[Fields], key: str | None, flag: str) -> None:
    """A flag that names a field must name one that is there."""
    if key and not values(sample, key):
        raise not_found(sample, key, flag)


def _found(sample: Sequence[Fields]) -> str:
    keys = [key[:60] for key in dotted_keys(sample)[:30]]
    return f"The fields are: {', '.join(keys) or 'none'}."


def _flags(flag: str, keys: Sequence[str]) -> str:
    return " or ".join(f"{flag} {shlex.quote(key[:200])}" for key in keys)
