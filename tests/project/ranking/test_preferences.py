import shutil
from dataclasses import replace
from itertools import permutations

import pytest

from leading import delivered, erase, exported, flag, put_back, withdraw
from making import make_project, read_lines, write_lines
from ranked import answers, rank
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.importing.files import import_files
from teams import add, copy, deal, merge
from with_materials import project_of, rich

A, B, C, D = "p0-a", "p0-b", "p0-c", "p0-d"


def pairs(path, **options):
    return {(it["id"], it["rejected_id"]) for it in delivered(path, "preferences", **options)}


def test_pairs_are_resolved_across_people_and_say_who_preferred_what(tmp_path):
    path = make_project(tmp_path, answers(2))
    rank(path, "ann", {A: 1, B: 2, C: 2})
    rank(path, "bob", {A: 1, B: 3, C: 3})
    rank(path, "cy", {A: 2, B: 1, C: 3})
    report = exported(path, "preferences", internal=True)
    rows = {it["rejected_id"]: it for it in read_lines(report.files[0])}
    assert rows.keys() == {B, C} and report.traces == 3
    assert {**rows[B], "group": None} == {
        "id": A,
        "rejected_id": B,
        "group": None,
        "annotator": "resolved",
        "prompt": "Problem 0.\n\n",
        "chosen": "a begins 0.\n\na ends 0.",
        "rejected": "b begins 0.\n\nb ends 0.",
        "votes": [
            {"annotator": "ann", "prefers": "chosen"},
            {"annotator": "bob", "prefers": "chosen"},
            {"annotator": "cy", "prefers": "rejected"},
        ],
    }
    assert "Pairs left out because they were ranked equal: 1." in report.notices
    assert "ann" not in str([it["annotator"] for it in delivered(path, "preferences")[0]["votes"]])
    assert pairs(path, annotator="cy") == {(B, A), (B, C), (A, C)}
    assert len(delivered(path, "preferences", per_annotator=True)) == 7
    with Project(path, write=True) as project:
        project.configure({"excluded_annotators": "ann"})
    assert pairs(path) == {(A, C)}


def test_a_pair_on_which_people_are_split_is_left_out_and_counted(tmp_path):
    path = make_project(tmp_path, answers(1))
    rank(path, "ann", {A: 1, B: 2, C: 3})
    rank(path, "bob", {A: 2, B: 1, C: 2})
    report = exported(path, "preferences", card=True)
    assert pairs(path) == {(B, C)}
    assert "Pairs left out because people's rankings of them have no majority: 2." in report.notices
    assert "left out unless more people preferred" in report.files[1].read_text("utf-8")
    rank(path, "cy", {A: 1, B: 2, C: 3})
    assert pairs(path) == {(A, B), (A, C), (B, C)}


def test_a_ranking_outlives_any_of_its_traces_and_a_new_one(tmp_path):
    path = make_project(tmp_path, answers(1))
    rank(path, "ann", {A: 1, B: 2, C: 3})
    add(path, answers(1, "d"))
    withdraw(path, A)
    assert pairs(path) == {(B, C)}
    rank(path, "ann", {B: 3, C: 2, D: 1})
    put_back(path, A)
    assert pairs(path) == {(A, B), (A, C), (C, B), (D, B), (D, C)}
    erase(path, C)
    flag(path, "bob", 4)
    assert pairs(path) == {(A, B)}


def test_gold_stays_out_and_a_problem_keeps_to_one_side_of_a_split(tmp_path):
    path = make_project(tmp_path, answers(8))
    add(path, [it | {"labels": [1, 1]} for it in answers(1, "d")], gold=True)
    for n in range(8):
        rank(path, "ann", {f"p{n}-{model}": at for at, model in enumerate("abcd")})
    files = exported(path, "preferences", test_share=0.5).files
    train, test = ([it["group"] for it in read_lines(file)] for file in files)
    assert train and test and not {*train} & {*test} and len(train + test) == 24
    gold = [it for it in delivered(path, "preferences", with_gold=True) if it["gold"]]
    assert [it["rejected_id"] for it in gold] == [D] * 3
    assert not delivered(path, "preferences", name="new.jsonl", since=files)


def test_rankings_from_packs_merge_alike_in_any_order_and_one_of_two_wins_whole(tmp_path):
    path = make_project(tmp_path, answers(1))
    _, files = deal(path, ["ann", "bob"], overlap=1)
    twin = copy(files["ann"], "twin")
    rank(files["ann"], "ann", {A: 1, B: 2, C: 3})
    rank(twin, "ann", {A: 3, B: 2, C: 1})
    rank(files["bob"], "bob", {A: 1, B: 1, C: 2})
    found = []
    for order in permutations([*files.values(), twin]):
        lead = shutil.copyfile(path, tmp_path / f"lead{len(found)}.steprail")
        for file in order:
            merge(lead, file)
        found.append(delivered(lead, "preferences", per_annotator=True))
    assert all(it == found[0] for it in found) and len(found[0]) == 5
    assert pairs(lead, annotator="ann") in ({(A, B), (A, C), (B, C)}, {(B, A), (C, A), (C, B)})
    _, later = deal(lead, ["bob"], "more", top_up=True)
    assert pairs(later["bob"]) == {(A, C), (B, C)}


def test_the_native_format_carries_rankings_and_refuses_a_malformed_one(tmp_path):
    path = make_project(tmp_path, answers(1))
    rank(path, "ann", {A: 2, B: 1, C: 2})
    rows = delivered(path, "steprail")
    with Project(tmp_path / "new.steprail", create=True) as project:
        import_files(project, [write_lines(tmp_path / "copy.jsonl", rows)])
        rows[0]["rankings"][0]["order"].append(rows[0]["rankings"][0]["order"][0])
        with pytest.raises(SteprailError, match=r"line 1.*each once"):
            import_files(project, [write_lines(tmp_path / "bad.jsonl", rows)])
    assert pairs(project.path) == {(B, A), (B, C)}


def test_a_pair_has_its_documents_and_images_and_no_reference(tmp_path):
    first = rich(1, reference_answer="8675309")
    path = project_of(tmp_path, [first, replace(first, id="other", text=first.text.swapcase())])
    rank(path, "ann", {first.id: 1, "other": 2})
    report = exported(path, "preferences", card=True)
    [row] = read_lines(report.files[0])
    assert first.documents[0].text in row["prompt"] and len(row["images"]) == len(first.images) > 0
    assert "8675309" not in str(row) and "two whole answers" in report.files[1].read_text("utf-8")
    assert "Each step has one label" not in report.files[1].read_text("utf-8")


def test_agents_share_a_prompt_however_they_begin_unless_they_were_told_other_things(tmp_path):
    def chat(name, system, *rest):
        start = [{"role": "system", "content": system}, {"role": "user", "content": "Where?"}]
        return {"id": name, "messages": [*start, *rest]}

    call = {"type": "function", "function": {"name": "find", "arguments": "{}"}}
    looked = {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "Shelf 4."}
    said = [{"role": "assistant", "content": f"On shelf {n}."} for n in (4, 5, 6)]
    chats = chat(A, "Help.", *looked, said[0]), chat(B, "Help.", said[1]), chat(C, "Lie.", said[2])
    path = make_project(tmp_path, chats)
    rank(path, "ann", {A: 1, B: 2, C: 3})
    report = exported(path, "preferences")
    [row] = read_lines(report.files[0])
    assert row["prompt"] == "[System]\nHelp.\n\n[User]\nWhere?\n\n"
    assert row["chosen"].startswith("[Assistant calls a tool]\nfind(")
    assert row["chosen"].endswith("[Tool result]\nShelf 4.\n\n[Assistant]\nOn shelf 4.")
    assert row["rejected"] == "[Assistant]\nOn shelf 5."
    assert any("different prompts: 2" in it for it in report.notices)
