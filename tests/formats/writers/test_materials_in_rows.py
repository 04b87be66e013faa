"""Documents, images, speakers and choices in every format."""

import csv
import json
from base64 import b64encode
from dataclasses import replace

import pytest

from leading import delivered, exported, note
from making import read_lines
from steprail.domain.trace import Document, Image, Kind, Part, Trace, join_steps
from steprail.formats.writers import FORMATS
from steprail.formats.writers.turns import script_of
from steprail.project import Project
from steprail.project.sync import blocks
from steprail.project.sync.folder import sync
from teams import label
from with_materials import LEASE, picture, plain, project_of, revise, rich

TRAINING = [name for name, it in FORMATS.items() if it.training and not it.ranked]
ANSWERS = {"reference_answer": "8675309", "final_answer": "8675309"}


def worked_on(folder, given):
    """Each trace has labels, and a rewrite of its last step."""
    path = project_of(folder, given)
    for number, trace in enumerate(given, 1):
        rewards = [1 if it.graded else None for it in trace.steps[:-1]]
        label(path, "ann", number, *rewards, -1)
        note(path, "ann", number, len(trace.steps) - 1, rewrite="Better.")
    return path


def conversation(problem, *turns, **fields):
    text, steps = join_steps((words, kind) for words, kind, *_ in turns)
    named = zip(steps, turns, strict=True)
    parts = tuple(Part(*step, at, *turn[2:]) for at, (step, turn) in enumerate(named))
    return Trace("t", problem, text, steps, parts=parts, **fields)


def prompt_of(trace):
    return script_of(trace, trace.steps).prompt


def encoded(n):
    return b64encode(picture(n).data).decode()


def test_the_native_format_has_each_field_only_where_there_is_one(tmp_path):
    images = picture(1), Image("https://example.org/a.png")
    parts = Part(0, 8, Kind.REASONING, 0, "Planner"), Part(10, 16, Kind.ANSWER)
    full = rich(1, documents=(LEASE,), images=images, parts=parts, first_problem="Earlier")
    bare, row = delivered(project_of(tmp_path, [plain(2), full]), "steprail")
    assert {name: row[name] for name in row.keys() - bare.keys()} == {
        "reference_solution": "By solution1, no.",
        "documents": [{"title": "Lease", "text": LEASE.text}],
        "images": [
            {"name": "1.png", "media_type": "image/png", "data": encoded(1)},
            {"name": "https://example.org/a.png"},
        ],
        "parts": [
            {"start": 0, "end": 8, "kind": "reasoning", "turn": 0, "speaker": "Planner"},
            {"start": 10, "end": 16, "kind": "answer"},
        ],
    }
    assert [step.get("speaker", 0) for step in row["steps"]] == ["Planner", 0]


@pytest.mark.parametrize("name", TRAINING)
def test_a_training_row_has_all_that_the_model_had_and_no_reference(tmp_path, name):
    (row,) = delivered(worked_on(tmp_path, [rich(1, images=(), **ANSWERS)]), name)
    if name == "prm800k":  # Its own fields for them, which are no part of a prompt.
        assert row["question"].pop("ground_truth_answer") == "8675309"
        assert row["question"].pop("ground_truth_solution") == "By solution1, no."
    text = json.dumps(row)
    assert text.index("[Document: Lease]") < text.index("memo1") < text.index("question1")
    assert all(words in text for words in ("sublet", "look_up", "Planner", "Writer"))
    assert "solution1" not in text and "8675309" not in text


def test_documents_come_before_the_question_and_only_once():
    assert prompt_of(plain(1, reference_solution="No.")) == "Is question1 hard?"
    assert prompt_of(plain(1, documents=(LEASE, Document("", "More.")))) == (
        f"[Document: Lease]\n{LEASE.text}\n\n[Document]\nMore.\n\n[Question]\nIs question1 hard?"
    )
    quoted = plain(1, problem=f"{LEASE.text * 4}\nWell?", documents=(Document("", LEASE.text * 4),))
    assert prompt_of(quoted) == quoted.problem


def test_choices_follow_the_users_question_which_is_not_repeated():
    turns = ("Which?", Kind.USER), ("B.", Kind.ANSWER)
    problem = "Which?\n\nA. One\nB. Two"
    assert prompt_of(conversation(problem, *turns)) == problem
    assert prompt_of(conversation(problem, ("Be brief.", Kind.SYSTEM), *turns)) == (
        f"[System]\nBe brief.\n\n[User]\n{problem}\n\n[Assistant]\n"
    )


def test_named_agents_say_who_spoke_whenever_that_changes():
    trace = conversation(
        "Go.",
        ("Plan.", Kind.REASONING, "Planner"),
        ("More.", Kind.ANSWER, "Planner"),
        ("run()", Kind.TOOL_CALL, "Coder"),
    )
    prompt, turns = script_of(trace, trace.steps)
    assert prompt == "[User]\nGo.\n\n[Assistant (Planner)]\n"
    assert [(it.lead_in, it.ends_turn) for it in turns] == [
        ("", False),
        ("", True),
        ("[Assistant (Coder) calls a tool]\n", True),
    ]


@pytest.mark.parametrize("name", TRAINING)
def test_a_row_has_its_images_or_is_left_out_and_counted(tmp_path, name):
    given = [plain(1), plain(2, images=(picture(2),)), plain(3, images=(Image("https://a.b/c"),))]
    report = exported(worked_on(tmp_path, [replace(it, **ANSWERS) for it in given]), name)
    rows = read_lines(report.files[0])
    left_out = {words: ids for words, ids in report.ids.items() if "Traces left out" in words}
    assert [ids for words, ids in left_out.items() if "address" in words] == [["t3"]]
    if FORMATS[name].holds_images:
        assert [(it["id"], it.get("images")) for it in rows] == [
            ("t2", [f"data:image/png;base64,{encoded(2)}"]),
            ("t1", None),
        ]
        assert "[Image 1]\\n\\nIs question2" in json.dumps(rows[0])
    else:
        assert [it["id"] for it in rows] == ["t1"]
        assert [ids for words, ids in left_out.items() if "cannot hold" in words] == [["t2"]]


def test_a_row_has_no_image_that_the_model_had_yet_to_see(tmp_path):
    trace = conversation(
        "What is [Image 1]?",
        ("zoom()", Kind.TOOL_CALL),
        ("[Image 2]", Kind.OBSERVATION),
        ("A cat.", Kind.ANSWER),
        images=(picture(1), picture(2)),
    )
    path = worked_on(tmp_path, [trace])
    note(path, "ann", 1, 0, rewrite="look()")
    assert [len(row["images"]) for row in delivered(path, "sft")] == [1, 2]


@pytest.mark.parametrize("name", ["trl", "sft", "dpo", "roc", "potato"])
def test_datasets_loads_a_file_whose_late_traces_alone_have_images(tmp_path, monkeypatch, name):
    for variable in ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY"):
        monkeypatch.setenv(variable, "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    given = [plain(n, images=(picture(n),) * (n > 3), **ANSWERS) for n in range(1, 6)]
    file = str(exported(worked_on(tmp_path, given), name).files[0])
    loaded = datasets.load_dataset(
        "json", data_files=file, split="train", cache_dir=str(tmp_path / "cache"), chunksize=100
    )
    assert [len(row["images"] or ()) for row in loaded] == [1, 0, 0, 0, 1]


def test_each_side_of_a_split_and_a_later_delivery_start_with_images(tmp_path):
    path = worked_on(tmp_path, [plain(n, images=(picture(n),) * (n > 4)) for n in range(1, 15)])
    sides = [read_lines(it) for it in exported(path, test_share=0.5).files]
    assert all("images" in rows[0] for rows in sides)
    assert sorted(int(row["id"][1:]) for rows in sides for row in rows) == list(range(1, 15))
    first = exported(path, name="first.jsonl").files[0]
    label(path, "ann", 1, -1)
    label(path, "ann", 9, -1)
    assert [row["id"] for row in delivered(path, since=first)] == ["t9", "t1"]


def test_potato_and_the_card(tmp_path):
    path = worked_on(tmp_path, [rich(1)])
    report = exported(path, "potato", card=True)
    (row,) = read_lines(report.files[0])
    assert [it["title"] for it in row["documents"]] == ["Lease", "Memo"]
    assert row["tools"] == [{"name": "look_up"}] and row["problem"] == "Is question1 hard?"
    assert [it["data"] for it in row["images"]] == [encoded(0), encoded(1)]
    assert [it["speaker"] for it in row["steps"]] == ["Planner", "Writer"]
    assert "solution1" not in json.dumps(row)
    card = report.files[1].read_text("utf-8")
    assert "Traces with documents: 1." in card and "Traces with images: 1." in card


def test_tables_gain_two_columns_and_count_what_they_cannot_hold(tmp_path):
    long = plain(2, documents=(Document("Long", "word " * 8000),))
    path = worked_on(tmp_path, [rich(1, documents=(LEASE,)), long])
    report = exported(path, "csv")
    with report.files[0].open(encoding="utf-8-sig", newline="") as file:
        first, second, *_ = csv.DictReader(file)
    assert (first["speaker"], second["speaker"], second["documents"]) == ("Planner", "Writer", "")
    assert json.loads(first["documents"]) == [LEASE._asdict()]
    assert list(report.ids.values()) == [["t1"]]
    assert list(exported(path, "xlsx", "out.xlsx").ids.values()) == [["t1"], ["t2"]]
    earlier = exported(path, "parquet", "out.parquet").files[0]
    assert exported(path, "parquet", "later.parquet", since=earlier).rows == 0


def test_the_sync_follows_what_traces_gain_and_equals_the_export(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_TRACES", 2)
    path = worked_on(tmp_path, [plain(n) for n in range(1, 7)])
    asked = plain(4).problem
    changes = [
        (6, rich(6)),
        (3, rich(3)),
        (4, plain(4, first_problem=asked, problem=f"{asked}\nA. Yes")),
        (4, plain(4, first_problem=asked, problem=f"{asked}\nA. Yes\nB. No")),
        (3, plain(3)),
    ]
    for number, trace in changes:
        revise(path, number, trace)
        with Project(path) as project:
            sync(project, tmp_path / "sync")
        for name, format_ in (("resolved_trl", "trl"), ("prm_training_data", "potato")):
            assert read_lines(tmp_path / "sync" / f"{name}.jsonl") == delivered(path, format_)


def test_the_same_words_about_other_documents_or_images_are_another_problem():
    one = plain(1)
    others = replace(one, documents=(LEASE,)), *(plain(1, images=(picture(n),)) for n in (1, 2))
    assert len({it.problem_key for it in (one, *others)}) == 4
    assert replace(others[0], id="x", reference_solution="y").problem_key == others[0].problem_key
