import csv
import json
import shutil
from itertools import permutations

import pytest
from pyarrow import parquet

from answering import QUESTIONS, answer
from leading import act, delivered, exported, flag, holding, note, release
from making import make_project, read_lines
from ranked import answers, rank
from steprail.domain import label_actions
from steprail.domain.labels import Reward
from steprail.domain.questions import Form, Question
from steprail.domain.resolution.answers import combined
from steprail.project import Project
from steprail.project.exporting.files import ExportOptions, export
from steprail.project.importing.files import import_files
from steprail.project.reports.agreement_data import measure
from steprail.project.sync.folder import sync
from steprail.project.team.adjudication import Adjudicator, open_disputes
from teams import add, deal, label, merge, records

GIVEN = {
    "ann": {"needed": "yes", "faults": ("a", "b"), "why": "=1+1", "quality": 1},
    "bob": {"needed": "no", "faults": ("a", "c"), "why": "Too long", "quality": 4},
    "cy": {"needed": "no", "faults": ("b",), "quality": 5},
}


def team(tmp_path, **settings):
    path = make_project(tmp_path, records(2), **{"questions": QUESTIONS, **settings})
    for name, given in GIVEN.items():
        label(path, name, 1, 1, 1)
        answer(path, name, 1, **given)
    return path


def configure(path, **changes):
    with Project(path, write=True) as project:
        project.configure(changes)


def resolved(path, **options):
    row = delivered(path, "potato", resolved=True, **options)[-1]
    return row["steps"][0].get("answers", {}) | row.get("answers", {})


@pytest.mark.parametrize(
    ("form", "given", "expected"),
    [
        (Form.CHOICE, "aabc", "a"),
        (Form.CHOICE, "aabbc", None),
        (Form.SCALE, [1, 2, 5], 2),
        (Form.SCALE, [2, 4], 3),
        (Form.SCALE, [3, 4], None),
        (Form.SCALE, [0, 0, 1], 0),
        (Form.SEVERAL, [("a",), ("b",), ()], ()),
        (Form.SEVERAL, [("a",), ("a", "b")], None),
        (Form.TEXT, "bab", "a\n\nb"),
    ],
)
def test_each_form_of_question_has_its_rule(form, given, expected):
    assert combined(Question("q", form=form), list(given)) == expected


def test_answers_go_out_for_each_person_and_resolved(tmp_path):
    path = team(tmp_path)
    for row in delivered(path, "potato", internal=True):
        given = json.loads(json.dumps(GIVEN[row["annotator"]]))
        assert row["answers"] == {"quality": given.pop("quality")}
        assert row["steps"][0]["answers"] == given and "asked" not in row["steps"][0]
    whole = {"needed": "no", "faults": ["a", "b"], "why": "=1+1\n\nToo long", "quality": 4}
    assert resolved(path) == whole
    table = exported(path, "csv", "out.csv", resolved=True).files[0]
    first, second, *_ = csv.DictReader(table.read_text("utf-8-sig").splitlines(keepends=True))
    cells = [first[f"answers.{it}"] for it in whole]
    assert cells == ["no", '["a", "b"]', "'=1+1\n\nToo long", "4"]
    assert [second[f"answers.{it}"] for it in whole] == ["", "", "", "4"]
    columns = parquet.read_table(exported(path, "parquet", "out.parquet").files[0]).to_pydict()
    assert columns["answers.quality"] == [1, 1, 4, 4, 5, 5, None, None]


@pytest.mark.parametrize("file", ["potato.jsonl", "csv.csv", "xlsx.xlsx", "parquet.parquet"])
def test_an_export_with_answers_imports_again(tmp_path, file):
    asked = [*QUESTIONS, {"name": "verdict"}]
    path = team(tmp_path, questions=asked)
    answer(path, "ann", 1, verdict="fail")
    out = exported(path, file.split(".")[0], file, internal=True).files[0]
    with Project(tmp_path / "new.steprail", create=True) as project:
        project.configure({"questions": asked})
        import_files(project, [out])
    assert resolved(project.path) == resolved(path) and resolved(path)["verdict"] == "fail"


def test_a_tie_waits_for_a_ruling_which_wins_and_can_be_taken_back(tmp_path):
    path = team(tmp_path, excluded_annotators="cy")
    assert resolved(path).keys() == {"why"}
    notices = exported(path, "potato", resolved=True).notices
    assert "Answers left out until someone rules on them: 3." in notices
    with Project(path, write=True) as project:
        places = open_disputes(project)
        assert [it.question.name for it in places] == ["needed", "faults", "quality"]
        lead = Adjudicator(project, "lead", places)
        for at, value in enumerate(["=maybe", (), 2]):
            lead.answer(at, places[at].question, value)
        assert not open_disputes(project) and open_disputes(project, ruled_too=True) == places
        lead.undo()
    configure(path, excluded_annotators="")
    assert {**resolved(path), "why": ""} == {
        "needed": "=maybe",
        "faults": [],
        "why": "",
        "quality": 4,
    }


def test_an_unsure_step_and_a_skip_are_no_vote_and_gold_has_its_key(tmp_path):
    path = team(tmp_path)
    note(path, "bob", 1, 0, unsure=True)
    answer(path, "bob", 1, needed="no")
    assert "needed" not in resolved(path)
    with Project(path) as project:
        assert measure(project)["questions"]["needed"]["answers"] == 2
    flag(path, "cy", 1, "skipped")
    with Project(path) as project:
        assert measure(project)["questions"]["needed"]["answers"] == 1
    release(path, "t0")
    add(path, records(1, prefix="g", labels=[1, 1]), "gold", gold=True)
    for name, value in {"gold": "yes", "ann": "no", "bob": "no"}.items():
        label(path, name, 3, 1)
        answer(path, name, 3, needed=value)
    assert resolved(path, with_gold=True) == {"needed": "yes"}
    with Project(path) as project:
        assert measure(project)["questions"]["needed"]["answers"] == 4


def test_what_describes_an_error_goes_by_those_who_found_it_and_goes_with_it(tmp_path):
    harm = {"name": "harm", "choices": ["low", "high"], "when": {"incorrect": True}}
    path = make_project(tmp_path, records(1), questions=[harm])
    said = {"ann": (("logic", "algebra"), "minor"), "bob": (("logic",), "major")}
    for name, (tags, severity) in (said | {"cy": said["bob"]}).items():
        label(path, name, 1, -1)
        answer(path, name, 1, tags=tags, severity=severity, harm="high")
    [step] = delivered(path, "potato", resolved=True)[0]["steps"]
    assert (step["tags"], step["severity"], step["answers"]) == (
        ["logic"],
        "major",
        {"harm": "high"},
    )
    with Project(path, write=True) as project:
        assert not open_disputes(project)
        assert measure(project)["questions"].keys() == {"harm", "tags", "severity"}
        Adjudicator(project, "lead", [(1, project.trace(1).steps[0].span)]).rule(0, Reward.CORRECT)
    [step] = delivered(path, "potato", resolved=True)[0]["steps"]
    assert not step.keys() & {"tags", "severity", "answers"}


def test_answers_on_the_parts_of_a_split_step_are_carried_onto_it(tmp_path):
    path = make_project(tmp_path, records(1), questions=QUESTIONS)
    act(path, "ann", 1, lambda sheet, settings: label_actions.split(sheet, 0, 14, settings))
    label(path, "ann", 1, 1, 1)
    answer(path, "ann", 1, 0, needed="yes", faults=("a",))
    answer(path, "ann", 1, 1, needed="no", faults=("b",))
    assert resolved(path) == {"faults": ["a", "b"]}


def test_a_reworded_question_keeps_its_old_answers_apart_and_the_card_has_both(tmp_path):
    path = make_project(
        tmp_path, records(1), questions=[*QUESTIONS, {"name": "draft", "text": True}]
    )
    _, files = deal(path, list(GIVEN), overlap=1)
    configure(path, questions=[{"name": "quality", "on": "trace", "scale": [1, 10]}])
    for name, file in files.items():
        label(file, name, 1, 1, 1)
        answer(file, name, 1, **GIVEN[name])
    merge(path, *files.values())
    label(path, "dee", 1, 1)
    answer(path, "dee", 1, quality=9)
    [old] = (it for it in resolved(path) if it.startswith("quality@"))
    assert resolved(path)["quality"] == 9 and resolved(path)[old] == 4
    card = exported(path, "potato", card=True).files[-1].read_text("utf-8")
    assert f"| `{old}` | `Quality` | Each trace | 1 (`poor`) to 5 (`fine`) |" in card
    assert "| `quality` | `Quality` | Each trace | 1 to 10 |" in card
    assert "| `needed` | 1 step | 33.3% |" in card and "draft" not in card


def test_sync_has_the_answers_and_their_agreement_and_its_cache_no_text(tmp_path):
    path, folder = team(tmp_path), tmp_path / "synced"
    for quality in (2, 3):
        answer(path, "ann", 1, quality=quality)
        with Project(path) as project:
            sync(project, folder)
            figures, cache = measure(project)["questions"], project.local_folder / "sync.cache"
        assert read_lines(folder / "prm_training_data.jsonl") == delivered(path, "potato")
        assert json.loads((folder / "agreement.json").read_text("utf-8"))["questions"] == figures
    assert '"question","faults","b"' in (folder / "agreement.csv").read_text("utf-8")
    assert cache.is_file() and not holding("Too long", cache)


def test_answers_and_rankings_merge_alike_in_any_order(tmp_path):
    path = make_project(tmp_path, answers(1), questions=QUESTIONS)
    _, files = deal(path, list(GIVEN), overlap=1)
    for at, (name, file) in enumerate(files.items()):
        answer(file, name, 1, **GIVEN[name])
        rank(file, name, {"p0-a": at, "p0-b": 1, "p0-c": 2})
    found = []
    for order in permutations(files.values()):
        lead = shutil.copyfile(path, tmp_path / f"lead{len(found)}.steprail")
        for file in order:
            merge(lead, file)
        with Project(lead) as project:
            figures = measure(project)
        found.append(
            (figures, delivered(lead, "potato", resolved=True), delivered(lead, "steprail"))
        )
    assert all(it == found[0] for it in found) and found[0][1][0]["answers"] == {"quality": 4}
    assert figures["rankings"]["units"] == 3 and figures["questions"]["quality"]["units"] == 1


@pytest.mark.parametrize(("format_", "told"), [("trl", True), ("potato", False)])
def test_the_lead_is_told_when_the_format_holds_no_answers(tmp_path, format_, told):
    with Project(team(tmp_path)) as project:
        report = export(project, tmp_path / "out.jsonl", ExportOptions(format_))
    assert any("holds no answers" in it for it in report.notices) is told
