"""Wrong words, links and the unsure mark, out of a project and into another."""

import json
import sqlite3
from contextlib import closing

import pytest

import teams
from formats.writers.workbench import build, imported, record_of, records, trace_of, write
from making import make_project, write_lines
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Link, Note
from steprail.domain.trace import Step
from steprail.project import Project
from steprail.project.team import conflicts

TRACE = trace_of(["😀 One. Two.", "Three is 4.", "Wait. Five.", "Six."])
A, B, C, D = (step.span for step in TRACE.steps)


def marked():
    record = record_of(TRACE, ann=[1, -1, 1, None])
    part, two = Link("corrected_by", C[0] + 6, C[1]), Link("follows_from", A[0] + 2, B[1] - 1)
    record.works["ann"].notes = {
        A: Note(spans=((0, 1), (2, 5))),
        B: Note(("logic",), spans=((9, 10),), links=(Link("follows_from", *A), part)),
        D: Note(links=(two,), unsure=True),
    }
    return record


def test_the_native_names(tmp_path):
    steps = records(build(tmp_path, marked()), "steprail")[0]["steps"]
    assert steps[1]["notes"][0]["spans"] == [{"start": 9, "end": 10}]
    assert steps[1]["notes"][0]["links"] == [
        {"kind": "follows_from", "step": 0},
        {"kind": "corrected_by", "step": 2, "start": 6},
    ]
    link = {"kind": "follows_from", "step": 0, "start": 2, "last_step": 1, "end": 10}
    assert steps[3]["notes"] == [{"annotator": "ann", "links": [link], "unsure": True}]


@pytest.mark.parametrize("format", ["steprail", "potato", "csv", "xlsx", "parquet"])
def test_they_come_back_through_import(tmp_path, format):
    file = write(build(tmp_path, marked()), format, internal=True).files[0]
    (back,) = imported(file, tmp_path / "back.steprail")
    assert back.works["ann"].notes == marked().works["ann"].notes and not back.trace.meta


@pytest.mark.parametrize("format", ["steprail", "potato", "csv"])
def test_a_link_on_a_persons_own_cut_comes_back_on_the_same_words(tmp_path, format):
    record = record_of(TRACE, ann=[None, -1, None, None])
    halves = Step(0, 6), Step(7, A[1])
    record.works["ann"].cut = (*halves, *TRACE.steps[1:])
    record.works["ann"].notes = {B: Note(links=(Link("follows_from", *halves[1].span),))}
    file = write(build(tmp_path, record), format, internal=True).files[0]
    (back,) = imported(file, tmp_path / "back.steprail")
    (link,) = back.sheet("ann").note(2).links
    assert back.trace.text_of(link.span) == "Two."


def test_a_resolved_row_has_the_marks_of_a_steps_parts(tmp_path):
    record = record_of(TRACE, ann=[-1, None, None, None])
    work, half = record.works["ann"], Step(7, A[1])
    work.cut = (Step(0, 6), half, *TRACE.steps[1:])
    work.labels = {half.span: work.labels[A]}
    work.notes = {half.span: Note(spans=((0, 3),), links=(Link("corrected_by", *C),))}
    step = records(build(tmp_path, record), "potato", resolved=True)[0]["steps"][0]
    assert step["spans"] == [{"start": 7, "end": 10}]
    assert step["links"] == [{"kind": "corrected_by", "step": 2}]


def test_a_table_has_the_columns_only_if_some_note_needs_them(tmp_path):
    plain = write(build(tmp_path, record_of(TRACE, ann=[1, 1, 1, 1]), name="plain"), "csv")
    header = write(build(tmp_path, marked()), "csv").files[0].read_text("utf-8").splitlines()[0]
    assert header == plain.files[0].read_text("utf-8").splitlines()[0] + ",spans,links,unsure"


def test_another_tools_column_of_links_is_only_a_field(tmp_path):
    file = tmp_path / "steps.csv"
    file.write_text("id,problem,step_index,text,links\nt,P,0,One,a.html\nt,P,1,Two,b.html\n")
    (record,) = imported(file, tmp_path / "p.steprail")
    assert record.trace.meta["links"] == ["a.html", "b.html"]


def unsure_of_the_second(**labels):
    record = record_of(TRACE, **labels)
    record.works["ann"].notes = {B: Note(unsure=True)}
    return record


@pytest.mark.parametrize("options", [{}, {"per_annotator": True}])
def test_no_trainer_gets_a_label_that_its_author_is_unsure_of(tmp_path, options):
    path = build(tmp_path, unsure_of_the_second(ann=[1, -1, 1, 1]))
    assert records(path, "trl", **options)[0]["labels"] == [True]
    assert any("unsure" in notice for notice in write(path, "trl", **options).notices)
    step = records(path, "potato")[0]["steps"][1]
    assert (step["reward"], step["unsure"]) == (-1, True)


def test_someone_who_is_sure_decides_the_step(tmp_path):
    path = build(tmp_path, unsure_of_the_second(ann=[1, -1, 1, 1], bob=[1, 1, 1, 1]))
    assert records(path, "trl")[0]["labels"] == [True] * 4


@pytest.mark.parametrize(
    ("note", "cause"),
    [
        ({"spans": [{"start": 1, "end": 5}]}, "the step has 4 characters"),
        ({"spans": [{"start": 2, "end": 2}]}, "holds no text"),
        ({"spans": [{"start": -1, "end": 2}]}, "holds no text"),
        ({"spans": [[0, 1]]}, "should be an object"),
        ({"links": [{"kind": "likes", "step": 0}]}, "follows_from or corrected_by"),
        ({"links": [{"kind": "follows_from", "step": 2}]}, "index 2, but there are 2"),
        ({"links": [{"kind": "follows_from", "step": -1}]}, "index -1"),
        ({"links": [{"kind": "follows_from", "step": 0, "end": 99}]}, "names no text"),
        ({"unsure": "perhaps"}, "true or false"),
    ],
)
def test_import_says_what_is_wrong_with_a_mark(tmp_path, note, cause):
    steps = [{"text": "One."}, {"text": "Two.", "notes": [note]}]
    file = write_lines(tmp_path / "bad.jsonl", [{"problem": "P", "steps": steps}])
    with pytest.raises(SteprailError, match=cause):
        imported(file, tmp_path / "p.steprail")


def with_note(path, name, detail):
    """A copy in which Ann has that note on the first step."""
    copy = teams.copy(path, name)
    with closing(sqlite3.connect(copy)) as connection, connection:
        values = "NULL, 5, randomblob(16), 1, 'ann', 'note', 0, 10, NULL, NULL, ?, NULL"
        connection.execute(f"INSERT INTO events VALUES ({values})", [json.dumps(detail)])
    return copy


@pytest.mark.parametrize(
    "detail",
    [
        {"spans": [[0, 11]]},
        {"spans": [[3, 5], [0, 2]]},
        {"spans": [[0, 1.5]]},
        {"spans": ["ab"]},
        {"links": [["follows_from", 0, 999]]},
        {"links": [["likes", 0, 1]]},
        {"links": [["follows_from", 0]]},
        {"unsure": 1},
    ],
)
def test_a_file_with_a_mark_that_cannot_be_is_not_merged(tmp_path, detail):
    path = make_project(tmp_path)
    with pytest.raises(SteprailError, match="damaged"):
        teams.merge(path, with_note(path, "bad", detail))


def test_two_files_that_mark_one_step_differently_are_a_conflict_in_words(tmp_path):
    path = make_project(tmp_path)
    first = with_note(path, "first", {"spans": [[0, 10]], "unsure": True})
    teams.merge(path, first, with_note(path, "second", {"links": [["corrected_by", 12, 23]]}))
    with Project(path) as project:
        (found,) = conflicts.find(project)
    words = {"wrong from character 1 to 10; unsure", "corrected by a step"}
    assert {found.kept, found.other} == words
