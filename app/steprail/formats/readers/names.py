"""The names that fields go by, and choosing among them without guessing in silence."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from steprail.formats.records import Fields, as_structure, leaves, lookup

Tiers = tuple[tuple[str, ...], ...]
"""Names from the most telling to the least. Two of one tier in a file are a real ambiguity."""

ID = ("id", "instance_id", "trace_id", "uuid", "uid", "_id", "idx", "task_id", "problem_id")
REFERENCE = (
    *("reference_answer", "ground_truth_answer", "gold_answer", "correct_answer"),
    *("expected_answer", "standard_answer", "target", "ground_truth", "reference"),
)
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
SOURCE: Tiers = (
    ("reasoning", "cot", "chain_of_thought", "trace", "reasoning_trace", "thinking", "rationale"),
    (
        "solution",
        "response",
        "completion",
        "output",
        "model_output",
        "generation",
        "model_response",
    ),
    ("text", "full_cot"),
    ("answer",),
)
MESSAGES = ("messages", "conversations", "conversation", "traj", "trajectory", "history", "turns")

KNOWN = frozenset(
    (*ID, *REFERENCE, *ANNOTATOR, *MESSAGES, "label", "labels", "index", "reward")
) | {name for tiers in (PROBLEM, STEPS, SOURCE) for tier in tiers for name in tier}


class Unsure(Exception):
    """The layout cannot be told; the message names the candidates and the flag."""


def values(sample: Sequence[Fields], key: str) -> list[Any]:
    return [value for fields in sample if (value := lookup(fields, key)) not in (None, "")]


def first_present(sample: Sequence[Fields], keys: Iterable[str]) -> str | None:
    """The first key that holds a single value, as opposed to a list or an object."""
    for key in keys:
        if (found := values(sample, key)) and not any(isinstance(v, list | dict) for v in found):
            return key
    return None


def choose(
    sample: Sequence[Fields], tiers: Tiers, role: str, flag: str, notices: list[str]
) -> str | None:
    def usable(key: str) -> bool:
        found = values(sample, key)
        if key == "answer":  # A worked answer is a trace; "42" is not.
            return any(isinstance(v, str) and ("\n" in v.strip() or len(v) > 60) for v in found)
        return any(
            isinstance(v, str | list) if tiers is not PROBLEM else not isinstance(v, list | dict)
            for v in found
        )

    candidates = [[key for key in tier if usable(key)] for tier in tiers]
    best = next(filter(None, candidates), None)
    if not best:
        return None
    others = [
        key
        for tier in candidates
        for key in tier
        if key != best[0] and values(sample, key) != values(sample, best[0])
    ]
    if rivals := [key for key in others if key in best]:
        raise Unsure(
            f"the {role} could be in several fields. Choose: {_flags(flag, [best[0], *rivals])}."
        )
    if others:
        notices.append(f"The {role} came from '{best[0]}'. For another: {_flags(flag, others)}.")
    return best[0]


def text_fields(sample: Sequence[Fields], used: Iterable[str] = ()) -> list[str]:
    """Dotted keys that hold sentences, longest first."""
    sizes: dict[str, int] = {}
    for key, value in (leaf for fields in sample for leaf in leaves(fields)):
        if isinstance(value, str) and key not in used and (" " in value or not value.isascii()):
            sizes[key] = max(sizes.get(key, 0), len(value))
    return sorted((key for key in sizes if sizes[key] >= 8), key=lambda key: -sizes[key])


def no_steps(sample: Sequence[Fields], used: Iterable[str]) -> Unsure:
    lists = {
        key: None
        for fields in sample
        for key, value in leaves(fields)
        if isinstance(items := as_structure(value), list)
        and items
        and isinstance(items[0], str | dict)
    }
    texts = text_fields(sample, [*used, *lists])
    ends = [key.rpartition(".")[2] for key in texts if key.count(".") == 1]
    every = [f"*.{end}" for end in dict.fromkeys(ends) if ends.count(end) > 1]
    ways = ", or ".join(
        filter(
            None,
            (_flags("--source-key", texts[:6] + every), _flags("--steps-key", list(lists)[:4])),
        )
    )
    advice = f"Name it: {ways}" if ways else "Name it with --source-key or --steps-key"
    return Unsure(f"no field is known to hold the steps. {_found(sample)} {advice}.")


def no_problem(candidates: Sequence[str]) -> Unsure:
    ways = _flags("--problem-key", candidates[:6])
    return Unsure(
        f"no field is known to hold the problem. Name it: {ways}; or --problem-key '' for none."
    )


def not_found(sample: Sequence[Fields], key: str, flag: str) -> Unsure:
    return Unsure(f"there is no field '{key}' for {flag}. {_found(sample)}")


def _found(sample: Sequence[Fields]) -> str:
    keys = dict.fromkeys(key[:60] for fields in sample for key, _ in leaves(fields))
    return f"The fields are: {', '.join(list(keys)[:30]) or 'none'}."


def _flags(flag: str, keys: Sequence[str]) -> str:
    return " or ".join(f"{flag} {shlex.quote(key)}" for key in keys)
