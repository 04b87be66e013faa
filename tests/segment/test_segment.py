import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.domain.settings import STRATEGIES, Settings
from steprail.domain.trace import Kind
from steprail.segment import segment
from steprail.segment.auto import LONGEST_STEP

CASES = json.loads(Path(__file__).with_name("cases.json").read_bytes())
BETWEEN_STEPS = re.compile(r"(?:\s|</?step>|</?think>|-{3,}+|\*{3,}+)*")
PROSE = [
    *("So x is 4.", "Then we stop", "It follows that:", "先求面积。", "Wait, no!", "x = 2 + 2"),
    *("1. First.", "2. Second.", "   1. Inner.", "Step 1: Go.", "**Step 2:** On.", "## Plan"),
    "Many words follow, " * 80,
]
MARKERS = ["<think>", "</think>", "<step>", "</step>", "\n---\n", "\n***\n"]
STRAYS = ["$", "$$", "\\[", "\\)", "`", "```", "|", "**", "\r", "\u2003", "😀", "Action: ", "1."]
WHOLE = [
    "$$\na = 1.\n\nB = 2\n$$",
    "\\[ a = 1.\n\n1. b \\]",
    "\\(x = 0.5. \\text{ Then, y}\\)",
    "$n! \\cdot 2. X$",
    "\\begin{align}\na &= 1\n\n\\end{align}",
    "`One. Two <step> x`",
    "\n```python\nx = 1\n\n---\n1. One. Two.\nStep 2: <step>\n```\n",
    "\n```\n" + "a = 1; b = 2\n\n" * 120 + "```\n",
    "\n\n| n | Why |\n| --- | --- |\n| 1 | One. Two. |\n| 2 | <step> |\n\n",
]


def texts(parts):
    gaps = st.sampled_from([" ", "\n", "\n\n", "\r\n\r\n", "\n \n"])
    return st.lists(st.tuples(parts, gaps).map("".join), max_size=14).map("".join)


any_text = texts(
    st.sampled_from([*PROSE, *MARKERS, *STRAYS, *WHOLE, "Thought: Hm."]) | st.text(max_size=6)
)
any_settings = st.builds(
    Settings,
    strategy=st.sampled_from(STRATEGIES),
    min_step_chars=st.sampled_from([0, 0, 30]),
    max_steps=st.sampled_from([200, 200, 3, 1]),
    sentences_per_step=st.integers(1, 3),
)


def cut(text, **settings):
    return [text[s.start : s.end] for s in segment(text, Settings().updated(settings)).steps]


def assert_nothing_is_lost(text, steps):
    edges = [0, *(edge for step in steps for edge in step.span), len(text)]
    assert edges == sorted(edges)
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        assert BETWEEN_STEPS.fullmatch(text, start, end), text[start:end]
    for step in steps:
        assert text[step.start : step.end].strip() == text[step.start : step.end] != ""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_cases(case):
    assert cut(case["text"], **case["settings"]) == case["steps"]


@pytest.mark.parametrize(
    "steps",
    [
        ["Write the recurrence:", "It has two terms, so x = 2."],
        ["Write the recurrence:\n\na_n = 3 + 3*a_{n-1}", "It is linear."],
        ["The values are:", "1. x = 1", "2. x = 2"],
        ["Split on x.", "**Case 1: \\(x = 0\\)**\n\nThen y is free.", "That is all."],
        ["Factor.", "The roots:", "1. One.", "2. Two.\n\n   It is double.", "Check.", "Done."],
        ["Factor.", "### Roots\n\n1. One.", "2. Two."],
        ["1. Factor.\n\nIt gives 2 * 3.", "2. Add.\n\nIt gives 5."],
    ],
)
def test_paragraphs_stay_with_what_they_belong_to(steps):
    assert cut("\n\n".join(steps)) == steps


def test_what_follows_the_thinking_is_the_answer():
    steps = segment("<think>One.\n\nTwo.</think>Three.", Settings()).steps
    assert [step.kind for step in steps] == [Kind.REASONING, Kind.REASONING, Kind.ANSWER]


def test_react_turns_get_their_kinds():
    text = "Thought: Look.\nAction: find[$5]\nObservation: It is $6.\nFinal Answer: 6"
    kinds = [step.kind for step in segment(text, Settings()).steps]
    assert kinds == [Kind.REASONING, Kind.TOOL_CALL, Kind.OBSERVATION, Kind.ANSWER]


@pytest.mark.parametrize("settings", [Settings(), Settings(min_step_chars=30)])
def test_calls_and_results_of_a_long_react_log_stay_steps_of_their_own(settings):
    text = "Thought: Look.\nAction: find[5]\nObservation: It is 6.\n" * 100
    steps, merged = segment(text, settings)
    assert [it.kind for it in steps] == [Kind.REASONING, Kind.TOOL_CALL, Kind.OBSERVATION] * 100
    assert merged == 0


def test_the_shortest_neighbours_merge_first():
    text = "A long first paragraph.\n\nNo.\n\nYes.\n\nA long last paragraph."
    assert cut(text, max_steps=3)[1] == "No.\n\nYes."


@given(any_text, any_settings)
def test_only_markers_and_whitespace_fall_between_steps(text, settings):
    assert_nothing_is_lost(text, segment(text, settings).steps)


@given(texts(st.sampled_from([*PROSE, *MARKERS, *WHOLE])), any_settings)
def test_math_code_and_tables_are_never_cut(text, settings):
    steps = segment(text, settings).steps
    for block in map(str.strip, WHOLE):
        assert sum(text.count(block, *step.span) for step in steps) == text.count(block)


@given(any_text, st.integers(1, 6))
def test_max_steps_only_merges_and_says_how_many(text, most):
    text = text.replace("Action: ", "")  # A call is never merged.
    free = segment(text, Settings(max_steps=20_000)).steps
    steps, merged = segment(text, Settings(max_steps=most))
    assert len(steps) == min(most, len(free)) == len(free) - merged
    assert {step.start for step in steps} <= {step.start for step in free}
    assert {step.end for step in steps} <= {step.end for step in free}


@given(any_text, st.integers(1, 60))
def test_no_step_that_has_a_neighbour_is_too_short(text, shortest):
    text = text.replace("think>", "")  # Thinking never joins the reply.
    text = text.replace("Action: ", "")  # Nor does a call join anything.
    for pair in pairwise(cut(text, min_step_chars=shortest)):
        assert min(map(len, pair)) >= shortest


@given(texts(st.sampled_from([*PROSE, *MARKERS])))
def test_auto_leaves_no_prose_too_long_to_judge(text):
    assert all(len(step) <= LONGEST_STEP for step in cut(text))


@pytest.mark.parametrize("field", ["solution", "full_cot"])
def test_r1_traces_become_reviewable_steps(shared, field):
    lines = (shared / "data" / "r1-think.jsonl").read_text("utf-8").splitlines()
    assert lines
    for text in (json.loads(line)[field] for line in lines):
        steps = segment(text, Settings()).steps
        assert_nothing_is_lost(text, steps)
        assert max(step.end - step.start for step in steps) <= 2000


def test_processbench_is_mostly_cut_as_its_authors_cut_it(shared):
    files = (shared / "data").glob("processbench-*.json")
    given = [record["steps"] for file in files for record in json.loads(file.read_bytes())]
    same = sum(cut("\n\n".join(steps)) == list(map(str.strip, steps)) for steps in given)
    assert same > 0.95 * len(given)
