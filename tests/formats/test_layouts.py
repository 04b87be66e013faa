"""Each layout, in each container."""

import pytest

from formats.reading import (
    SAVERS,
    as_jsonl,
    faults,
    kinds,
    notices,
    read,
    rewards,
    suggested,
    texts,
    write,
)
from steprail.domain.errors import InputError
from steprail.domain.labels import How

STEPS = ["2 + 3 = 5.", "5 × 4 = 25.", "So it's 25."]
PROBLEM = "What is (2 + 3) × 4?"
BASE = {"problem": PROBLEM, "steps": STEPS}


@pytest.fixture(params=SAVERS)
def saved(request, tmp_path):
    return lambda *records: SAVERS[request.param](tmp_path, records)


@pytest.fixture
def jsonl(tmp_path):
    return lambda *records: write(tmp_path / "t.jsonl", as_jsonl(records))


def test_processbench(saved):
    records = ({"id": f"p{n}", **BASE, "generator": "m", "label": n} for n in (1, -1, 0))
    found = read(saved(*records))
    assert [rewards(it) for it in found] == [[1, -1, None], [1, 1, 1], [-1, None, None]]
    first = found[0]
    assert (first.trace.id, first.trace.problem, texts(first)) == ("p1", PROBLEM, STEPS)
    assert first.trace.meta == {"generator": "m"}
    assert first.sheet("imported").label(0).how is How.IMPORTED


def test_big_bench_mistake_says_no_error_by_null(saved):
    record = {"input": PROBLEM, "steps": STEPS, "answer": "25", "target": "20"}
    wrong, right = read(saved({**record, "mistake_index": 1}, {**record, "mistake_index": None}))
    assert (rewards(wrong), rewards(right)) == ([1, -1, None], [1, 1, 1])
    assert (wrong.trace.final_answer, wrong.trace.reference_answer) == ("25", "20")


def test_mr_gsm8k_counts_from_one(saved):
    def record(step, reason, verdict):
        return {
            "question": PROBLEM,
            "model_output_steps": STEPS,
            "model_output_solution_correctness": verdict,
            "model_output_solution_first_error_step": step,
            "model_output_solution_first_error_reason": reason,
        }

    wrong, right, blank, unknown = read(
        saved(
            record(2, "It is 20.", "wrong"),
            record("N/A", "N/A", "correct"),
            record(None, None, "correct"),
            record(None, None, "wrong"),
        )
    )
    assert rewards(wrong) == [1, -1, None]
    assert wrong.sheet("imported").note(1).comment == "It is 20."
    assert rewards(right) == rewards(blank) == [1, 1, 1]
    assert not unknown.works


def test_prmbench_gives_suggestions(saved):
    record = {"modified_question": PROBLEM, "modified_process": STEPS, "error_steps": [2, 9]}
    (it,) = read(path := saved(record))
    assert (suggested(it), it.works) == ([1, -1, 1], {})
    assert "step 9 of 3" in notices(path)


@pytest.mark.parametrize("labels", [[True, False, False], [1, 0, 0]])
def test_trl(saved, labels):
    (it,) = read(saved({"prompt": PROBLEM, "completions": STEPS, "labels": labels}))
    assert (it.trace.problem, texts(it), rewards(it)) == (PROBLEM, STEPS, [1, -1, -1])


def test_a_reward_for_each_step_under_its_own_annotator(saved):
    (it,) = read(saved({**BASE, "rewards": [0, -1, None], "annotator": "zoë"}), annotator="other")
    assert list(it.works) == ["zoë"]
    assert rewards(it, "zoë") == [0, -1, None]


def test_math_shepherd_gives_suggestions(saved):
    text = "Why? Step 1: 2 + 3 = 5 {}\nStep 2: The answer is: 25 {}"
    (it,) = read(saved({"input": text.format("ки", "ки"), "label": text.format("+", "-")}))
    assert texts(it) == ["Step 1: 2 + 3 = 5", "Step 2: The answer is: 25"]
    assert (it.trace.problem, suggested(it), it.works) == ("Why?", [1, -1], {})


def test_gsm8k(saved):
    (it,) = read(saved({"question": PROBLEM, "answer": "2+3=<<2+3=5>>5\n5*4=20\n#### 20"}))
    assert texts(it) == ["2+3=<<2+3=5>>5", "5*4=20", "#### 20"]
    assert it.trace.reference_answer == "20"


def prm800k_step(ratings, chosen=None, written=None):
    completions = [{"text": f"rated {rating}", "rating": rating} for rating in ratings]
    human = written and {"text": written, "rating": None}
    return {"completions": completions, "human_completion": human, "chosen_completion": chosen}


def prm800k(finish, *steps):
    question = {"problem": PROBLEM, "ground_truth_answer": "20"}
    label = {"steps": list(steps), "finish_reason": finish}
    return {"labeler": "ann", "question": question, "label": label}


def test_prm800k_follows_the_path_taken(saved):
    steps = prm800k_step([-1, 0], 1), prm800k_step([-1], written="Mine."), prm800k_step([1, -1])
    found, gave_up = read(saved(prm800k("found_error", *steps), prm800k("give_up", *steps)))
    assert (found.trace.problem, found.trace.reference_answer) == (PROBLEM, "20")
    assert texts(found) == ["rated 0", "Mine.", "rated -1"]
    assert rewards(found, "ann") == [0, None, -1]
    alternatives = found.trace.step_extras[found.trace.steps[0].span]["alternatives"]
    assert alternatives == [{"text": "rated -1", "rating": -1}]
    assert texts(gave_up) == ["rated 0", "Mine."]
    assert gave_up.works["ann"].review.reason == "give_up"


def test_prm800k_in_dotted_columns(saved):
    record = {"question.problem": PROBLEM, "label.steps": [prm800k_step([1], 0)]}
    (it,) = read(saved(record))
    assert (it.trace.problem, rewards(it), it.trace.meta) == (PROBLEM, [1], {})


def test_a_column_for_each_step(saved):
    def row(steps, labels):
        cells = {f"Step {n}": step for n, step in enumerate(steps, 1)}
        return {"Problem": PROBLEM, **cells, **{f"Label {n}": r for n, r in enumerate(labels, 1)}}

    long, short = read(saved(row(STEPS, [1, -1, 0]), row([*STEPS[:2], None], [1, None, None])))
    assert (texts(long), rewards(long)) == (STEPS, [1, -1, 0])
    assert (texts(short), rewards(short)) == (STEPS[:2], [1, None])


def test_a_prompt_of_messages(saved):
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PROBLEM}]
    (it,) = read(saved({"prompt": prompt, "response": "\n\n".join(STEPS)}))
    assert (it.trace.problem, texts(it)) == (PROBLEM, STEPS)


def test_dotted_keys(saved):
    path = saved({"x": {"n": 7, "ask": PROBLEM, "y": {"said": STEPS}, "other": 1}})
    (it,) = read(path, id_key="x.n", problem_key="x.ask", steps_key="x.y.said")
    assert (it.trace.id, it.trace.problem, texts(it)) == ("7", PROBLEM, STEPS)
    assert it.trace.meta == {"x": {"other": 1}}


def test_several_solutions_in_a_record(saved):
    path = saved({"question": PROBLEM, "a": {"out": "It is twenty."}, "b": {"out": "It is nine."}})
    with pytest.raises(InputError, match=r"--source-key '\*\.out'"):
        read(path)
    found = [(it.trace.text, it.trace.meta) for it in read(path, source_key="*.out")]
    assert found == [("It is twenty.", {"branch": "a"}), ("It is nine.", {"branch": "b"})]


def test_a_list_under_a_problem_is_not_taken_for_traces_in_silence(jsonl):
    path = jsonl({"question": PROBLEM, "tries": [{"text": "Twenty."}, {"text": "Nine."}]})
    with pytest.raises(InputError, match=r"--source-key tries\.text.*--steps-key tries"):
        read(path)
    assert [texts(it) for it in read(path, steps_key="tries")] == [["Twenty.", "Nine."]]
    found = [(it.trace.problem, it.trace.text) for it in read(path, source_key="tries.text")]
    assert found == [(PROBLEM, "Twenty."), (PROBLEM, "Nine.")]


@pytest.mark.parametrize(
    "whole",
    [
        {"version": 1, "data": [{"id": "0", **BASE}, {"id": "1", **BASE}]},
        {"0": BASE, "1": BASE},
        {name: {"0": value, "1": value} for name, value in BASE.items()} | {"id": {"0": 0, "1": 1}},
    ],
    ids=["wrapped", "by id", "by column"],
)
def test_one_object_that_holds_the_records(jsonl, whole):
    found = [(it.trace.id, it.trace.problem, texts(it)) for it in read(jsonl(whole))]
    assert found == [("0", PROBLEM, STEPS), ("1", PROBLEM, STEPS)]


def test_the_problem_inside_an_instruction(jsonl):
    prompt = f"Be careful. Problem: {PROBLEM} Solution: \n<think>\n"
    (it,) = read(jsonl({"prompt": prompt, "solution": "Hmm.\n</think>\nIt is 20."}))
    assert (it.trace.problem, it.trace.meta) == (PROBLEM, {"prompt": prompt})
    assert kinds(it) == ["reasoning", "answer"]


@pytest.mark.parametrize(
    ("record", "advice"),
    [
        ({**BASE, "question": "Another one?"}, "--problem-key problem or --problem-key question"),
        (
            {"problem": "p", "completion": "a", "response": "b"},
            "--source-key response or .*completion",
        ),
        ({"aufgabe": "Was ist das?", "steps": STEPS}, "--problem-key aufgabe"),
        ({"problem": PROBLEM, "schritte": STEPS}, "--steps-key schritte"),
    ],
)
def test_doubt_names_the_fields_and_the_flag(saved, record, advice):
    with pytest.raises(InputError, match=advice):
        read(saved(record))


@pytest.mark.parametrize("option", ["id_key", "problem_key", "source_key", "steps_key"])
def test_a_flag_must_name_a_field(jsonl, option):
    with pytest.raises(InputError, match=f"no field 'typo' for --{option.replace('_', '-')}"):
        read(jsonl(BASE), **{option: "typo"})


@pytest.mark.parametrize(
    ("labels", "format", "expected"),
    [
        ({"label": 1}, "processbench", [1, -1, None]),
        ({"labels": [1, 0, 0]}, "trl", [1, -1, -1]),
        ({"labels": [1, 0, 0]}, "steps", [1, 0, 0]),
    ],
)
def test_labels_that_could_mean_two_things_wait_for_the_format(jsonl, labels, format, expected):
    path = jsonl({**BASE, **labels})
    (unread,) = read(path)
    assert (unread.works, unread.trace.meta) == ({}, labels)
    assert f"--format {format}" in notices(path)
    assert rewards(read(path, format=format)[0]) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"label": 3}, "'label' is 3, but the steps run from 0 to 2"),
        ({"label": "two"}, "'label' should be a whole number, but is two"),
        ({"steps": None}, "'steps' is missing"),
        ({"steps": []}, "'steps' is empty"),
        ({"steps": 4}, "should be a list, but is a number"),
        ({"steps": ["a", None]}, "'steps[1]' should be text"),
        ({"steps": '["a", "b'}, "starts like a list"),
        ({"steps": "a\nb"}, "the steps are not a list"),
        ({"problem": " "}, "'problem' is empty"),
    ],
)
def test_a_bad_record_names_its_line_and_cause(jsonl, change, cause):
    good = {**BASE, "generator": "m", "label": -1}
    (fault,) = faults(jsonl(good, good | change, good))
    assert fault.place == "line 2"
    assert cause in fault.cause


def test_mr_math_counts_its_outer_list(saved):
    record = {"question": PROBLEM, "model_output_step_format": [STEPS[:2], STEPS[2:]]}
    (invalid,) = read(saved(record | {"model_output_solution_first_error_step": 2}))
    assert (texts(invalid), rewards(invalid)) == (["\n".join(STEPS[:2]), STEPS[2]], [1, -1])
    assert rewards(read(saved(record | {"rating": [1, 0]}))[0]) == [1, 0]


@pytest.mark.parametrize(
    ("steps", "error", "expected"),
    [
        (["Step 1: a", "", "Step 2: b", "= c", "Solution: A"], "2", "Step 2: b\n= c"),
        ("def f():\n    x = 1\n    return x", "    x = 1", "    x = 1"),
    ],
)
def test_mr_ben_names_a_step_or_a_line(jsonl, steps, error, expected):
    record = {"Model_Solution_Steps": steps, "Model_Solution_First_Error_Step": error}
    (it,) = read(jsonl({"q": [{"Question": PROBLEM, **record}]}))
    assert (texts(it)[1], rewards(it)) == (expected, [1, -1, None])


def test_openr(saved):
    process = "".join(f"{step}\n\nmore \n\n\n\n\n " for step in STEPS)
    (it,) = read(saved({"question": PROBLEM, "process": process, "label": ["+", "-", "-"]}))
    assert (texts(it)[1], rewards(it)) == (f"{STEPS[1]}\n\nmore", [1, -1, -1])


def test_omega_prm_gives_suggestions(jsonl):
    def node(text, share, *children):
        return {"text": text, "mc_value": share, "children": children}

    tree = node(PROBLEM, 0.5, node("Add.", 0.9, node("25.", 0), node("20.", 1)))
    found = read(jsonl({"question": PROBLEM, "final_answer": "20", "reasoning_steps": tree}))
    assert [(texts(it), suggested(it), it.works) for it in found] == [
        (["Add.", "20."], [1, 1], {}),
        (["Add.", "25."], [1, -1], {}),
    ]
    assert (found[0].trace.reference_answer, found[0].trace.final_answer) == ("20", None)


def test_labels_beside_text_that_has_no_such_cut_are_kept_and_named(jsonl):
    path = jsonl({"question": PROBLEM, "solution": "\n\n".join(STEPS), "labels": [1, -1]})
    (it,) = read(path)
    assert (it.works, it.trace.meta) == ({}, {"labels": [1, -1]})
    assert "Such labels were not used" in notices(path)


def test_a_list_that_holds_the_reply_in_pieces_is_its_steps(saved):
    record = {"prompt": PROBLEM, "response": " ".join(STEPS), "bits": STEPS}
    assert texts(read(saved(record))[0]) == STEPS


@pytest.mark.parametrize("names", [("chosen", "rejected"), ("response_a", "response_b")])
def test_replies_that_are_compared_are_a_trace_each(saved, names):
    sides = dict(zip(names, ("Add.\n\n20.", "Add.\n\n25."), strict=True))
    first, second = read(saved({"id": "p", "prompt": PROBLEM, **sides}))
    assert (texts(first), texts(second)) == (["Add.", "20."], ["Add.", "25."])
    assert (first.trace.meta["branch"], second.trace.meta["branch"]) == names
    assert first.trace.id != second.trace.id and names[0] not in first.trace.id


def test_a_chat_template_around_the_problem(jsonl):
    prompt = f"<|im_start|>system\nUse <think>.<|im_end|>\n<|im_start|>user\n{PROBLEM}<|im_end|>"
    outputs = [{"index": n, "text": f"Hm.</think>{n}.", "finish_reason": "stop"} for n in (0, 1)]
    found = read(jsonl({"prompt": prompt + "<|im_start|>assistant\n", "outputs": outputs}))
    assert [(it.trace.problem, texts(it)) for it in found] == [
        (PROBLEM, ["Hm.", f"{n}."]) for n in (0, 1)
    ]
    assert found[0].trace.documents == (("System prompt", "Use <think>."),)


def test_openr1_has_its_first_sample_twice(saved):
    replies = ["<think>Add.</think>20.", "<think>Hm.</think>25."]
    messages = [{"role": "user", "content": PROBLEM}, {"role": "assistant", "content": replies[0]}]
    record = {"problem": PROBLEM, "solution": "Five fours.", "generations": replies}
    found = read(saved(record | {"messages": messages}))
    assert [texts(it) for it in found] == [["Add.", "20."], ["Hm.", "25."]]
    assert found[0].trace.reference_solution == "Five fours."


def test_label_studios_annotations_are_not_the_records(jsonl):
    grades = [
        {"to_name": f"step_{n}", "value": {"choices": [word]}}
        for n, word in enumerate(("Correct", "Incorrect", "Neutral"), 1)
    ]
    made = {"completed_by": {"email": "a@b"}, "result": grades, "prediction": {}, "task": 7}
    task = {"id": 7, "annotations": [made, made | {"was_cancelled": True}], "predictions": []}
    (it,) = read(jsonl(task | {"data": BASE}))
    assert (it.trace.problem, texts(it), rewards(it, "a@b")) == (PROBLEM, STEPS, [1, -1, 0])


@pytest.mark.parametrize("column", ["Case ID", "question_id"])
def test_a_clients_own_id_is_kept_whatever_else_the_file_holds(tmp_path, column):
    def ids(*given):
        records = [{column: it, **BASE, "problem": f"Case {n}?"} for n, it in enumerate(given)]
        return [it.trace.id for it in read(SAVERS["csv"](tmp_path, records))]

    assert ids(517, 72) == ["517", "72"]
    assert ids(517, 517)[0] == ids(517, None)[0] == "517"
