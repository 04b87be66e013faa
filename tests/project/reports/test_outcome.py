import json
from statistics import median

import pytest

from making import make_project
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.reports import outcome_page
from steprail.quality.intervals import proportion
from steprail.render.terminal import page_as_text


def trace(name, texts, rewards=(), **fields):
    steps = [{"text": text} for text in texts]
    for step, reward in zip(steps, rewards, strict=False):
        step["labels"] = [{"annotator": "a", "reward": reward, "how": "typed"}]
    return {"id": name, "problem": "Halve 1.", "steps": steps, "reference_answer": "0.5", **fields}


def test_outcomes_and_what_each_reader_finds(tmp_path):
    right = r"So $\boxed{\frac{1}{2}}$."
    doubted = trace("doubted", ["Fine.", right], [1, 1], meta={"model": "b"})
    doubted["steps"][0]["suggestions"] = [{"judge": "quick", "reward": -1}]
    records = [
        trace("lucky", ["1 + 1 = 3.", right], [-1, 1], meta={"model": "a"}),
        doubted,
        trace("wrong", ["Ok.", "Bad.", "Bad.", "The answer is 2."], [1, -1, -1, 1]),
        trace("unread", [right], meta={"model": "a"}),
        trace("unsure", ["No idea."]),
        trace("overruled", ["#### 7"], reviews=[{"annotator": "a", "outcome": "right"}]),
    ]
    with Project(make_project(tmp_path, records)) as project:
        page = outcome_page.page(project, by="model")
    data = page.data
    assert [data[f"{word}_answers"] for word in ("right", "wrong", "unsure")] == [4, 1, 1]
    assert data["right_with_wrong_step"] == 1
    assert (data["first_error_median"], data["single_error_share"]) == (0.125, 0.5)
    people, checker, quick = data["readers"]
    assert (people["by_trace"]["value"], people["by_problem"]["value"]) == (0.5, 1)
    assert (checker["steps_read"], checker["right_with_wrong_step"]) == (1, 1)
    assert (quick["right_with_wrong_step"], quick["cut"]) == (1, "Fitted to public labels, or none")
    groups = {it["value"]: (it["right"], it["wrong"]) for it in data["outcome_by"]["groups"]}
    assert groups == {"(none)": (1, 1), "a": (2, 0), "b": (1, 0)}
    assert "1 of 2: 50.0%" in page_as_text(page)
    json.dumps(data, allow_nan=False)


def test_an_empty_project_has_no_figures(tmp_path):
    with Project(make_project(tmp_path, [])) as project:
        data = outcome_page.page(project).data
    assert (data["right_answers"], data["first_error_median"]) == (0, None)


def test_wilsons_interval():
    from statsmodels.stats.proportion import proportion_confint

    for count, total in ((0, 5), (3, 7), (40, 40), (123, 1000)):
        found = proportion(count, total)
        expected = proportion_confint(count, total, method="wilson")
        assert (found["low"], found["high"]) == pytest.approx(expected, abs=1e-6)


def test_processbench_agrees_with_its_own_fields(tmp_path, shared):
    source = shared / "data" / "processbench-gsm8k.json"
    records = json.loads(source.read_text("utf-8"))
    with Project(tmp_path / "p.steprail", create=True) as project:
        import_files(project, [source])
        data = outcome_page.page(project).data
    right = [it for it in records if it["final_answer_correct"]]
    assert data["right_answers"] == len(right)
    assert data["right_with_wrong_step"] == sum(it["label"] >= 0 for it in right)
    places = [it["label"] / len(it["steps"]) for it in records if it["label"] >= 0]
    assert data["first_error_median"] == pytest.approx(median(places))


def test_outcomes_go_through_the_choices_and_the_accepted_answers(tmp_path):
    asked = {"problem": "Which?\n\nA. Rome\nB. Paris", "reference_answer": "Paris"}
    records = [
        trace("letter", ["The answer is (B)."], **asked),
        trace("other letter", ["The answer is (A)."], **asked),
        trace("accepted", ["The answer is 37."], reference_answer='["37", "thirty-seven"]'),
    ]
    with Project(make_project(tmp_path, records)) as project:
        data = outcome_page.page(project).data
    assert (data["right_answers"], data["wrong_answers"]) == (2, 1)


def test_a_decimal_comma_and_a_thousands_mark_are_right(tmp_path, shared):
    with Project(tmp_path / "equal.steprail", create=True) as project:
        import_files(project, [shared / "cases/imports/28-equal-answers-called-wrong.jsonl"])
        assert outcome_page.page(project).data["right_answers"] == 2
