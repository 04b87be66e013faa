import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from making import make_project, steprail, stored_sheet, write_lines
from serving import completion, scripted_server
from steprail.domain.errors import Cancelled
from steprail.domain.settings import Settings
from steprail.project import Project
from steprail.project.importing.resegment import resegment
from steprail.project.prelabel import model_choice
from steprail.segment import segment
from steprail.segment.auto import LONGEST_STEP

LLM = Settings(strategy="llm")
TEXT = "First add 2 and 3. That is 5. Next add 4. That is $9. Or so$ it seems."
RAW = [{"id": "raw", "problem": "Add 2, 3 and 4.", "text": TEXT}]
BITS = [
    "One. ",
    "Two\n",
    "\n\n",
    "1. item\n",
    "$a. B$ ",
    "```\nx. Y\n\nz\n```\n",
    "# Head\n",
    "底。",
]


def texts(source, choose):
    return [source[it.start : it.end] for it in segment(source, LLM, choose).steps]


def stored(path):
    sheet = stored_sheet(path, 1)
    return [sheet.trace.text_of(it) for it in sheet.steps]


def cutting_before_next(body):
    part = body["messages"][-1]["content"].rpartition("Part: ")[2]
    return completion("Yes" if part.startswith("Next") else "No")


@given(st.lists(st.sampled_from(BITS), max_size=25), st.integers(0, 99))
def test_whatever_the_model_says_no_text_is_lost_and_no_formula_is_cut(bits, seed):
    source, chance = "".join(bits), random.Random(seed).random
    steps = texts(source, lambda _, parts: [chance() for _ in parts[1:]])
    assert "".join("".join(steps).split()) == "".join(source.split())
    assert all(step.count("$") % 2 == 0 for step in steps)


def test_a_model_that_never_cuts_still_gives_steps_that_can_be_judged():
    source = "<think>" + "This goes on and on. " * 400 + "</think>So 4. Done."
    steps = segment(source, LLM, lambda _, parts: [0] * (len(parts) - 1)).steps
    assert all(LONGEST_STEP / 3 < it.end - it.start <= LONGEST_STEP for it in steps[:-1])
    assert (source[steps[-1].start :], steps[-1].kind) == ("So 4. Done.", "answer")


def test_an_import_cuts_where_the_model_says(tmp_path):
    path, source = tmp_path / "work.steprail", write_lines(tmp_path / "raw.jsonl", RAW)
    assert "needs a model" in steprail("import", path, source, "--strategy", "llm", ok=False).stderr
    with scripted_server(cutting_before_next) as server:
        steprail("import", path, source, "--strategy", "llm", "--endpoint", server.url)
    assert stored(path) == [
        "First add 2 and 3. That is 5.",
        "Next add 4. That is $9. Or so$ it seems.",
    ]


def test_the_real_model_cuts_and_a_cancelled_cut_changes_nothing(tmp_path, starter_model):
    path = make_project(tmp_path, RAW, strategy="blank_line")

    def cancel(fraction, words):
        raise Cancelled

    with Project(path, write=True) as project:
        model_choice.choose_model(project, starter_model)
        with pytest.raises(Cancelled):
            resegment(project, {"strategy": "llm"}, cancel)
        assert project.settings.strategy == "blank_line" and stored(path) == [TEXT]
        assert resegment(project, {"strategy": "llm"}) == 1
    assert " ".join(stored(path)) == TEXT and stored_sheet(path, 1).trace.strategy == "llm"
