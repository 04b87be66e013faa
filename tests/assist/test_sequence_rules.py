import fnmatch
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from steprail.assist.checks.sequence_rules import breaches
from steprail.assist.checks.tool_calls import matches
from steprail.domain.sequence_rules import RuleError, parse
from steprail.domain.trace import Kind, Trace, join_steps

KINDS = {"U": Kind.USER, "A": Kind.ANSWER, "O": Kind.OBSERVATION}


def call(tool, **arguments):
    return f"{tool}({json.dumps(arguments)})"


def broken(rule, *steps):
    """Steps are calls, unless they start with `U: `, `A: ` or `O: `."""
    parts = [(it[3:], KINDS[it[0]]) if it[1:3] == ": " else (it, Kind.TOOL_CALL) for it in steps]
    rules = parse(f"failed: Error*\nrules:\n- {{name: r, {rule}}}")
    return [(it.step, it.earlier_step) for it in breaches(Trace("", "", *join_steps(parts)), rules)]


def test_never_after_points_to_the_call_about_the_same_thing():
    rule = "call: update_*, never_after: cancel, same: id"
    steps = call("update_bags", id=1), call("cancel", id=1), call("update_bags", id=2)
    assert broken(rule, *steps) == []
    assert broken(rule, *steps, call("update_seat", id=1.0)) == [(3, 1)]


def test_a_call_that_failed_counts_for_nothing_afterwards():
    rule = "call: update, never_after: cancel, same: id"
    together = call("cancel", id=1), call("cancel", id=2), "O: Error: too late", "O: Done"
    assert broken(rule, *together, call("update", id=1), call("update", id=2)) == [(5, 1)]


def test_only_after_wants_the_other_call_first():
    rule = "call: write, only_after: [read, {tool: create, result: ok}], same: file.path"
    a, b = {"file": {"path": "a"}}, {"file": {"path": "b"}}
    assert broken(rule, call("write", **a), call("read", **a), call("write", **a)) == [(0, None)]
    assert broken(rule, call("read", **a), call("write", **b)) == [(1, None)]
    assert broken(rule, call("create", **b), "O: OK", call("write", **b)) == []
    assert broken(rule, call("create", **b), "O: exists", call("write", **b)) == [(2, None)]


def test_at_most_marks_each_call_past_the_limit():
    steps = [f"Action {n}: Search[Paris]" for n in range(4)]
    assert broken("call: search, at_most: 2, same: input", *steps) == [(2, 1), (3, 2)]
    assert broken("call: search, at_most: 1, same: input", steps[0], "Search[Rome]") == []


@pytest.mark.parametrize(
    ("wanted", "fits"),
    [
        ("{amount: 50}", True),
        ("{amount: {above: 49, below: 51}}", True),
        ("{amount: {above: 50}}", False),
        ("{cards.id: 'GIFT_*'}", True),
        ("{cards.id: [cash, cheque]}", False),
        ("{cards: {more_items_than: 1}, urgent: true}", True),
        ("{cards: {more_items_than: 2}}", False),
        ("{cards: {above: 0}}", False),
        ("{missing: '*'}", False),
    ],
)
def test_arguments_are_matched(wanted, fits):
    pay = call("pay", amount=50.0, urgent=True, cards=[{"id": "visa_1"}, {"id": "gift_2"}])
    assert bool(broken(f"call: {{tool: pay, args: {wanted}}}, at_most: 0", pay)) == fits


def test_a_shell_command_is_its_first_word_and_its_input():
    rule = "call: {tool: rm, args: {input: '*-rf*'}}, at_most: 0"
    assert broken(rule, "rm a.py", "ls -rf", "rm -rf build\n") == [(2, None)]


@pytest.mark.parametrize(
    ("turns", "earlier"),
    [
        (["U: Book it.", "A: It is $5. Shall I?", "U: Yes, please."], []),
        (["U: Book it.", "A: Shall I?", "U: Hm.", "U: Don't worry, go ahead"], []),
        (["U: Yes, book it."], [0]),
        (["U: Book it.", "A: Shall I?", "U: I flew yesterday."], [2]),
        (["U: Book it.", "A: Shall I?", "U: No, don’t go ahead."], [2]),
        (["A: Shall I?", "U: Yes", "A: Anything else?", "U: A bag too."], [3]),
        ([], [None]),
    ],
)
def test_a_write_needs_the_users_word(turns, earlier):
    found = broken("call: book, ask_first: [yes, go ahead]", *turns, call("book"))
    assert found == [(len(turns), it) for it in earlier]


def test_without_words_any_reply_will_do():
    assert broken("call: book, ask_first: true", "A: Which?", "U: The first.", call("book")) == []


@given(st.text("ab", max_size=8), st.text("ab*", max_size=6))
def test_patterns_match_as_the_shells_do(text, pattern):
    assert matches(text, (pattern,)) == fnmatch.fnmatchcase(text, pattern)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rules.yaml", "check --rules FILE"),
        ("rules: [", "line 1: this is not valid YAML"),
        ("- name: a\n  call: *_write", "in quotes"),
        ("- name: a\n\tcall: b", "spaces, not tabs"),
        ("- name: a\n  call: “update_*”\n  at_most: 1", "line 2: “update_*” is in curly quotes"),
        ("rule: []", "line 1: 'rule' is not known here. Expected: rules, failed."),
        ("- name: a\n  call: b\n  never: c", "line 3: 'never' is not known"),
        ("- name: a\n  at_most: 1", "needs a `call`"),
        ("- name: a\n  call: b", "exactly one of"),
        ("- name: a\n  call: b\n  at_most: -1", "line 3: `at_most` should be a whole number"),
        ("- name: a\n  call: b\n  call: c", "line 3: 'call' is given twice"),
        ("- name: a\n  call: []\n  at_most: 1", "line 2: the list is empty"),
        ("- name: a\n  call: b\n  ask_first: false", "should be true"),
        ("- {name: a, call: {args: {n: {above: many}}}, at_most: 1}", "expected a number"),
        ("- &r {name: a, call: b, at_most: 1}\n- *r", "two rules are named 'a'"),
        ("- {name: a, call: &c [*c], at_most: 1}", "nested too deep"),
        (f"- {{name: a, call: [&c [{'x, ' * 200}], {'*c, ' * 200}], at_most: 1}}", "10,000 values"),
        ("[" * 5000, "not valid YAML"),
    ],
    ids=lambda it: it[:30],
)
def test_bad_rules_are_refused_with_the_line_and_the_cause(text, words):
    with pytest.raises(RuleError) as error:
        parse(text)
    assert words in str(error.value)


WORDS = ["name", "call", "tool", "args", "at_most", "same", "ask_first", "above", "rules", "1", ""]
VALUES = st.recursive(
    st.sampled_from(WORDS),
    lambda it: st.lists(it, max_size=2) | st.dictionaries(st.sampled_from(WORDS), it, max_size=3),
    max_leaves=6,
)


@given(VALUES, st.sampled_from(["only_after", "at_most", "ask_first"]), VALUES)
def test_any_value_is_applied_or_refused_in_words(matcher, demand, value):
    try:
        found = broken(f"call: {json.dumps(matcher)}, {demand}: {json.dumps(value)}", "tool()")
    except RuleError as error:
        assert error.place == "line 3"
    else:
        assert found in ([], [(0, None)])


def test_rules_copied_from_a_web_page_mean_the_same():
    text = "- name: Ask first\n  call: book\n  ask_first: [go ahead]"
    assert parse(text.replace(" ", "\xa0")) == parse(text)
