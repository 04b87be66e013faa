"""The exact records of each JSON format."""

from dataclasses import replace

import pytest

from formats.writers.workbench import (
    RIGHT,
    WRONG,
    build,
    load,
    pseudonym,
    record_of,
    records,
    trace_of,
    write,
)
from steprail.domain.labels import How, Label, Note, Review, Reward
from steprail.domain.trace import Kind, Step
from steprail.domain.work import Work

CHAT = trace_of(
    [
        ("Be brief.", Kind.SYSTEM),
        ("P?", Kind.USER),
        ("look()", Kind.TOOL_CALL),
        ("7", Kind.OBSERVATION),
        ("It is 8.", Kind.ANSWER),
        ("P?", Kind.USER),
    ]
)
CHAT_PROMPT = "[System]\nBe brief.\n\n[User]\nP?\n\n[Assistant calls a tool]\n"


def test_steprail_holds_all_that_was_said(tmp_path):
    trace = trace_of(["a b", "c"], reference_answer="21", meta={"n": 1}, gold=True)
    trace = replace(trace, extras={"rollouts": {"hits": 3}}, step_extras={(5, 6): {"advantage": 1}})
    record = record_of(trace, ann=[Label(Reward.CORRECT, How.CONFIRMED, RIGHT, 2, "g1"), None])
    record.works["bo"] = Work(
        {(0, 6): Label(Reward.NEUTRAL, How.TYPED)},
        {(5, 6): Note(("logic",), comment="Hm")},
        Review("fail", flag="skipped"),
        (Step(0, 6),),
    )
    record.suggestions[0, 3] = [RIGHT]
    right = {"judge": "quick", "reward": 1, "confidence": 0.9, "p_incorrect": 0.1}
    right |= {"reasoning": "Sound.", "model": "tiny.gguf", "model_hash": "ab12"}
    right |= {"prompt_version": "v1"}
    label = {"annotator": "ann", "reward": 1, "how": "confirmed", "shown": right}
    assert records(build(tmp_path, record), "steprail") == [
        {
            **{"id": "t", "problem": "P?", "text": "a b\n\nc", "reference_answer": "21"},
            **{"final_answer": None, "meta": {"n": 1}, "rollouts": {"hits": 3}, "gold": True},
            "answer_key": "ann",
            "steps": [
                {"index": 0, "text": "a b", "start": 0, "end": 3, "kind": "reasoning"}
                | {"labels": [label | {"seconds": 2, "guidelines": "g1"}], "suggestions": [right]},
                {"index": 1, "text": "c", "start": 5, "end": 6, "kind": "reasoning"}
                | {"labels": [], "suggestions": [], "advantage": 1}
                | {"notes": [{"annotator": "bo", "tags": ["logic"], "comment": "Hm"}]},
            ],
            "cuts": [{"annotator": "bo", "steps": [{"start": 0, "end": 6, "kind": "reasoning"}]}],
            "other_steps": [
                {"text": "a b\n\nc", "start": 0, "end": 6, "kind": "reasoning", "suggestions": []}
                | {"labels": [{"annotator": "bo", "reward": 0, "how": "typed"}]}
            ],
            "reviews": [{"annotator": "bo", "verdict": "fail", "flag": "skipped"}],
        }
    ]


def test_potato_reports_only_the_suggestion_that_was_shown(tmp_path):
    labels = [Label(Reward.CORRECT, How.CONFIRMED, RIGHT), None]
    labels += [Label(Reward.NEUTRAL, How.OVERRIDDEN, WRONG), 1, None]
    record = record_of(trace_of("abcde"), ann=labels)
    record.suggestions = {step.span: [WRONG] for step in record.trace.steps}

    def step(index):
        return {"index": index, "text": "abcde"[index], "kind": "reasoning"}

    path = build(tmp_path, record)
    ann = pseudonym(path, "ann")
    assert records(path, "potato") == [
        {
            **{"instance_id": "t", "annotator": ann, "mode": "per_step", "problem": "P?"},
            "steps": [
                {**step(0), "reward": 1, "source": "ai", "verified": True, "how": "confirmed"}
                | {"ai_reward": 1, "ai_reasoning": "Sound.", "confidence": 0.9},
                {**step(2), "reward": 0, "source": "human", "verified": True, "how": "overridden"}
                | {"ai_reward": -1, "ai_reasoning": "Unsound.", "confidence": 0.8}
                | {"context": [step(1)]},
                {**step(3), "reward": 1, "source": "human", "verified": True, "how": "typed"},
            ],
            "context_after": [step(4)],
        }
    ]


def test_a_record_follows_its_annotators_own_cut(tmp_path):
    record = record_of(trace_of("ab"), ann=[1, -1], bo=[1, None])
    record.works["bo"].cut = (Step(0, 4),)
    record.works["bo"].labels[0, 4] = Label(Reward.INCORRECT, How.TYPED)
    path = build(tmp_path, record)
    whole = {"id": "t", "prompt": "P?", "completions": ["a", "b"], "labels": [True, False]}
    merged = {"id": "t", "prompt": "P?", "completions": ["a\n\nb"], "labels": [False]}
    report = write(path, "trl", per_annotator=True)
    assert load(report.files[0]) == [whole, merged]
    assert report.notices == [
        "Labels left out because their step is not in the annotator's cut: 1."
    ]
    assert report.summary == f"Wrote 2 records to {report.files[0]}, from 1 trace."
    assert records(path, "trl") == [whole]


def test_trl_folds_context_and_does_not_repeat_the_problem(tmp_path):
    path = build(tmp_path, record_of(CHAT, ann=[None, None, 1, None, -1, None]))
    completions = ["look()", "[Tool result]\n7\n\n[Assistant]\nIt is 8."]
    assert records(path, "trl") == [
        {"id": "t", "prompt": CHAT_PROMPT, "completions": completions, "labels": [True, False]}
    ]
    [record] = records(path, "processbench")
    assert (record["problem"], record["steps"], record["label"]) == (CHAT_PROMPT, completions, 1)


def test_trl_ends_at_a_gap_and_counts_what_it_cut(tmp_path):
    gap = record_of(trace_of("abcd"), ann=[1, None, 1, None])
    late = record_of(trace_of("ab", "u"), ann=[None, 1])
    report = write(build(tmp_path, gap, late), "trl")
    assert load(report.files[0]) == [
        {"id": "t", "prompt": "P?", "completions": ["a"], "labels": [True]}
    ]
    assert report.notices == [
        "Labels left out after an unlabelled step: 2.",
        "Traces cut short: 1.",
        "Steps cut from their ends: 3.",
        "Traces left out because their first step has no label: 1.",
    ]


@pytest.mark.parametrize(("mode", "length"), [("per_step", 3), ("first_error", 2)])
def test_trl_stops_at_the_error_in_first_error_mode(tmp_path, mode, length):
    one_error = record_of(trace_of(), ann=[1, -1, 1])
    step_by_step = record_of(trace_of("def", "u"), ann=[1, -1, -1])
    first, second = records(build(tmp_path, one_error, step_by_step, mode=mode), "trl")
    assert first["labels"] == [True, False, True][:length]
    assert second["labels"] == [True, False, False]


def test_processbench_never_calls_unread_steps_correct(tmp_path):
    meta = {"generator": "m", "final_answer_correct": False}
    path = build(
        tmp_path,
        record_of(trace_of(id="error", meta=meta), ann=[0, -1, None]),
        record_of(trace_of(id="clean"), ann=[1, 1, 1]),
        record_of(trace_of(id="unfinished"), ann=[1, 1, None]),
        record_of(trace_of(id="gap"), ann=[1, None, -1]),
    )
    report = write(path, "processbench")
    common = {"problem": "P?", "steps": ["a", "b", "c"], "annotator": "resolved"}
    assert load(report.files[0]) == [
        {"id": "error", **meta, **common, "label": 1},
        {"id": "clean", **dict.fromkeys(meta), **common, "label": -1},
    ]
    assert "Traces left out because an unlabelled step may be the first error: 2." in report.notices


def test_prm800k_keeps_alternatives_under_their_own_labeller(tmp_path):
    other = {"text": "z", "rating": 0, "flagged": False}
    trace = trace_of(reference_answer="3", step_extras={(0, 1): {"alternatives": [other]}})
    theirs = [Label(Reward.CORRECT, How.IMPORTED), Label(Reward.INCORRECT, How.IMPORTED), None]
    mine = [Label(Reward.CORRECT, How.TYPED, seconds=1.5), None, None]
    path = build(tmp_path, record_of(trace, ann=theirs, bo=mine))
    first, second = records(path, "prm800k", per_annotator=True)

    def step(text, rating, *others, chosen=0):
        rated = [{"text": text, "rating": rating, "flagged": False}, *others]
        return {"completions": rated, "human_completion": None, "chosen_completion": chosen}

    assert first == {
        **{"id": "t", "labeler": pseudonym(path, "ann"), "timestamp": None, "generation": None},
        **{"is_quality_control_question": False, "is_initial_screening_question": False},
        "question": {"problem": "P?", "ground_truth_answer": "3", "pre_generated_steps": [*"abc"]},
        "label": {
            "steps": [step("a", 1, other), step("b", -1, chosen=None)],
            "total_time": None,
            "finish_reason": "found_error",
        },
    }
    unfinished = {"steps": [step("a", 1)], "total_time": None, "finish_reason": "give_up"}
    assert second["label"] == unfinished
    internal = records(path, "prm800k", per_annotator=True, internal=True)[1]
    assert (internal["labeler"], internal["label"]) == ("bo", unfinished | {"total_time": 1500})
    assert records(path, "prm800k") == [first | {"labeler": "resolved"}]
    mapped = records(path, "prm800k", neutral="incorrect")[0]["label"]["steps"][0]
    assert mapped == step("a", 1, other | {"rating": -1})
    assert records(path, "prm800k", neutral="drop")[0]["label"]["steps"][0] == step("a", 1)


def test_math_shepherd_numbers_the_steps_and_warns_of_its_mark_in_a_text(tmp_path):
    report = write(
        build(tmp_path, record_of(trace_of(["a", "руки"]), ann=[1, -1])), "math-shepherd"
    )
    assert load(report.files[0]) == [
        {"input": "P? Step 1: a ки\nStep 2: руки ки", "label": "P? Step 1: a +\nStep 2: руки -"}
        | {"task": None, "id": "t", "problem": "P?", "annotator": "resolved", "numbers_added": True}
    ]
    assert "holds the step mark" in report.notices[0]


def test_rewrites_become_pairs(tmp_path):
    record = record_of(CHAT, ann=[None, None, -1, None, -1, None], bo=[None] * 6)
    call, answer = CHAT.steps[2].span, CHAT.steps[4].span
    record.works["ann"].notes = {call: Note(rewrite="peek()"), answer: Note(rewrite="It is 7.")}
    record.works["bo"].notes = {call: Note(rewrite="look() "), answer: Note(comment="Odd")}
    path = build(tmp_path, record)
    first = {"id": "t", "annotator": pseudonym(path, "ann"), "ends_turn": True}
    first |= {"step_index": 2, "prompt": CHAT_PROMPT}
    later = CHAT_PROMPT + "look()\n\n[Tool result]\n7\n\n[Assistant]\n"
    second = first | {"step_index": 4, "prompt": later}
    assert records(path, "sft") == [
        first | {"completion": "peek()"},
        second | {"completion": "It is 7."},
    ]
    report = write(path, "dpo", stop_at_first_error=True)
    assert load(report.files[0]) == [first | {"chosen": "peek()", "rejected": "look()"}]
    assert "Rewrites left out after the first error: 1." in report.notices
    assert "Rewrites left out because they change no graded step: 1." in report.notices
