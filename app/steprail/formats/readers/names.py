"""The names that fields go by."""

from collections.abc import Iterable, Sequence
from typing import Any

from steprail.domain.trace import TOOL_FIELDS
from steprail.formats.readers.options import Unsure, flag
from steprail.formats.records import Fields, leaves, lookup, unflattened

Tiers = tuple[tuple[str, ...], ...]
"""Names from the most telling to the least. Two of one tier in a file are a real ambiguity."""

ID = (
    "custom_id", "id", "instance_id", "trace_id", "uuid", "uid", "_id", "idx", "task_id",
    "problem_id", "recordid", "record_id", "example_id", "item_id", "case_id", "question_id",
)  # fmt: skip
ANNOTATOR = ("annotator", "labeler", "labeller", "rater")
PROBLEM: Tiers = (
    ("modified_question",),
    ("problem", "question", "problem_statement"),
    ("prompt", "query", "instruction", "input", "task_description"),
    ("task", "goal"),
)
MESSAGES = (
    "messages", "conversations", "conversation", "traj", "trajectory", "history", "turns",
    "contents", "events", "structured_turns", "chat", "chat_history", "dialogue", "transcript",
)  # fmt: skip
STEPS: Tiers = (
    ("steps", "modified_process", "model_output_steps", "model_solution_steps"),
    ("model_output_step_format",),
    ("cot_steps", "reasoning_steps", "solution_steps", "completions", "process", "thoughts"),
)
THINKING = (
    "reasoning", "cot", "chain_of_thought", "trace", "reasoning_trace", "thinking",
    "reasoning_content", "thought",
)  # fmt: skip
SAMPLES = (
    "generations", "responses", "resps", "model_outputs", "model_responses", "outputs", "samples",
    "solutions", "rollouts", "predictions", "attempts",
)  # fmt: skip
"""Each item of such a list is a whole solution."""
REPLY: Tiers = (
    (
        "model_output", "model_response", "model_solution", "generation", "generated_text",
        "generated_solution", "prediction", "predict", *SAMPLES[:5],
    ),
    ("response", "completion", "output", "reply", *SAMPLES[5:]),
)  # fmt: skip
"""These are the model's. The next are the trace only where it has no text of its own."""
OTHER_TEXT: Tiers = (("rationale",), ("solution",), ("text", "full_cot", "content"), ("answer",))

CHOICES = (
    "options",
    "choices",
    "answer_choices",
    "answer_options",
    "endings",
    "target_scores",
    "mc1_targets",
)
DOCUMENTS = (
    "documents", "document", "docs", "context", "contexts", "ctxs", "passage", "passages",
    "paragraph", "paragraphs", "article", "story", "contract", "evidence", "source_text", "table",
    "source_documents", "retrieved", "retrieved_contexts", "retrieved_documents", "retrieved_docs",
    "retrieved_passages", "retrieved_chunks", "retrieval_context", "search_results", "background",
    "pre_text", "post_text",
)  # fmt: skip
TOOLS = (*TOOL_FIELDS, "toolconfig")
SYSTEM = ("system", "system_prompt", "systeminstruction", "system_instruction", "instructions")
REFERENCE = (
    "reference_answer", "ground_truth_answer_modified", "ground_truth_answer", "gold_answer",
    "correct_answer", "expected_answer", "standard_answer", "target", "ground_truth", "reference",
    "groundtruth", "gt_answer", "gt", "gts", "gold", "golden_answer", "golden_answers",
    "gold_answers", "accepted_answers", "true_answer", "answerkey", "correct_option",
    "expected", "expected_output", "final_decision", "reference_response", "referenceresponse",
)  # fmt: skip
SHORT_REFERENCE = (
    "answer",
    "answers",
    "answer_idx",
    "answer_index",
    "gold_index",
    "correct",
    "cop",
    "label",
)
SOLUTION = (
    "reference_solution", "ground_truth_solution", "gold_solution", "ground_truth_analysis",
    "canonical_solution", "gold_reasoning", "gt_cot", "solution", "solution_steps", "cot_content",
    "long_answer", "rationale", "explanation", "exp",
)  # fmt: skip
REWARD = ("reward", "label", "rating")
VERDICTS = ("score", "verdict", "grade", "judgment", "judgement", "judge", "judge_model")
_OTHER_COLUMNS = ("label", "labels", "index", "reward", "step", "step_index", "step_text", "step_1")

_LONGEST_BARE_ANSWER = 60


def flat(tiers: Tiers) -> tuple[str, ...]:
    return tuple(name for tier in tiers for name in tier)


PROBLEMS = flat(PROBLEM)
TEXTS = (*THINKING, *flat(REPLY + OTHER_TEXT))
KNOWN = frozenset(
    (*ID, *REFERENCE, *ANNOTATOR, *MESSAGES, *_OTHER_COLUMNS, *PROBLEMS, *flat(STEPS), *TEXTS)
)


def is_worked(answer: str) -> bool:
    """A worked answer can be graded; "42" cannot."""
    return "\n" in answer.strip() or len(answer) > _LONGEST_BARE_ANSWER


def values(sample: Sequence[Fields], key: str) -> list[Any]:
    return [value for fields in sample if (value := lookup(fields, key)) not in (None, "")]


def first_present(sample: Sequence[Fields], keys: Iterable[str]) -> str | None:
    """The first key that holds a single value, as opposed to a list or an object."""
    for key in keys:
        if (found := values(sample, key)) and not any(isinstance(v, list | dict) for v in found):
            return key
    return None


def dotted_keys(sample: Sequence[Fields]) -> list[str]:
    return list(dict.fromkeys(key for fields in sample for key, _ in leaves(unflattened(fields))))


def listed(sample: Sequence[Fields]) -> str:
    keys = [key[:60] for key in dotted_keys(sample)[:30]]
    return f"The fields are: {', '.join(keys) or 'none'}."


def not_found(sample: Sequence[Fields], key: str, option: str) -> Unsure:
    return Unsure(f"there is no field '{key}' for {flag(option)}. {listed(sample)}")


def require(sample: Sequence[Fields], key: str | None, option: str) -> None:
    """A flag that names a field must name one that is there."""
    if key and not values(sample, key):
        raise not_found(sample, key, option)
