"""What leaves the project by default: rows, names, gold, held-back traces and the card."""

import json
import shutil
from pathlib import Path

import pytest

from leading import act, delivered, exported, flag, holding, labels, note, release, rename, withdraw
from making import make_project, read_lines, steprail, suggest
from steprail.domain import label_actions
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Review, Reward
from steprail.domain.work import WHOLE, Event, Topic
from steprail.project import Project
from steprail.project.exporting.files import FORMATS
from steprail.project.importing.files import import_files
from steprail.project.reports import agreement_data, annotators_page
from steprail.project.team import dealing, held_back, packs
from steprail.project.team.adjudication import Adjudicator, open_disputes
from teams import add, copy, deal, ids, label, merge, records, rewards

DELIVERIES = [name for name in FORMATS if name not in ("steprail", "values", "preferences")]
TRAINING = ("trl", "processbench", "prm800k", "math-shepherd")
FIXTURES = Path(__file__).parents[2] / "fixtures"


def rule(path, number, index, reward):
    with Project(path, write=True) as project:
        span = project.record(number).trace.steps[index].span
        Adjudicator(project, "Lead", [(number, span)]).rule(0, Reward(reward))


def configure(path, **settings):
    with Project(path, write=True) as project:
        project.configure(settings)


def text_of(report):
    file = report.files[0]
    if file.suffix == ".parquet":
        from pyarrow.parquet import read_table

        return str(read_table(file).to_pylist())
    if file.suffix == ".xlsx":
        from openpyxl import load_workbook

        return str(list(load_workbook(file).active.values))
    return file.read_text("utf-8")


def write(path, format_, name="out", **options):
    return exported(path, format_, name + FORMATS[format_].suffix, **options)


@pytest.fixture
def job(tmp_path):
    """t0 is disputed and ruled on, t1 is skipped by one of two, t2 is bare, and g0 is gold."""
    path = make_project(tmp_path, records(3, final_answer="1", reference_answer="1"))
    add(
        path,
        records(1, prefix="g", labels=[1, -1], final_answer="1", reference_answer="1"),
        "gold",
        True,
    )
    for name, second in (("Quenby", -1), ("Xiomara", 1), ("Zoltan", 1)):
        label(path, name, 1, 1, second)
        label(path, name, 4, 1, 1)
    rule(path, 1, 1, -1)
    label(path, "Quenby", 2, 1, -1)
    flag(path, "Zoltan", 2, "skipped", "It has a passport number.")
    for number in (1, 2, 4):
        note(path, "Quenby", number, 1, rewrite="Better.")
    return path


@pytest.mark.parametrize("format_", DELIVERIES)
def test_no_format_holds_a_name_gold_or_a_held_back_trace(job, format_):
    report = write(job, format_, card=True, keep_share=1)
    text = text_of(report) + report.files[-1].read_text("utf-8")
    assert "Step 1 of t0" in text or "Better." in text
    for secret in ("Quenby", "Xiomara", "Zoltan", "Lead", "g0", "t1", "passport"):
        assert secret not in text
    left_out = [ids for notice, ids in report.ids.items() if notice.startswith("Traces left out")]
    assert report.traces + sum(map(len, left_out)) == 4
    assert ["g0"] in left_out and ["t1"] in left_out


@pytest.mark.parametrize("format_", TRAINING)
def test_training_formats_have_one_resolved_row_unless_asked(job, format_):
    assert [row["id"] for row in delivered(job, format_)] == ["t0"]
    assert [row["id"] for row in delivered(job, format_, per_annotator=True)] == ["t0"] * 3


def test_potato_and_the_tables_show_which_label_was_overruled(job):
    rows = delivered(job, "potato", internal=True)
    overruled = {it["annotator"]: [step.get("overruled") for step in it["steps"]] for it in rows}
    assert overruled == {
        "Lead (rulings)": [None],
        "Quenby": [None, None],
        "Xiomara": [None, True],
        "Zoltan": [None, True],
    }
    lines = text_of(write(job, "csv", internal=True)).splitlines()
    assert [it.split(",")[1] for it in lines if it.endswith("true,false")] == [
        '"Xiomara"',
        '"Zoltan"',
    ]


def test_gold_is_marked_and_only_a_ruling_overrides_its_key(job):
    rows = delivered(job, with_gold=True)
    assert [(it["id"], it["gold"], it["labels"]) for it in rows] == [
        ("t0", False, [True, False]),
        ("g0", True, [True, False]),
    ]
    rule(job, 4, 1, 1)
    assert labels(job, with_gold=True)["g0"] == [True, True]


def test_a_project_of_nothing_but_gold_says_why_its_export_is_empty(tmp_path):
    path = make_project(tmp_path, [])
    add(path, records(2, labels=[1, 1]), "gold", True)
    done = steprail("export", path, "--format", "trl", "--out", tmp_path / "out.jsonl")
    assert "because they are gold: 2." in done.stderr and "--with-gold" in done.stderr


def test_a_release_lets_a_trace_out_and_a_later_flag_holds_it_again(job):
    listed = json.loads(steprail("release", job, "--json").stdout)["held_back"]
    hold = {"annotator": "Zoltan", "kind": "skipped", "reason": "It has a passport number."}
    assert listed == [{"id": "t1", "holds": [hold]}]
    steprail("release", job, "t1")
    assert labels(job)["t1"] == [True, False]
    assert "not held back" in steprail("release", job, "t1", ok=False).stderr
    flag(job, "Xiomara", 2)
    assert "t1" not in labels(job)
    flag(job, "Xiomara", 2, kind="")
    assert "t1" in labels(job)


def test_a_released_skip_counts_again_and_stays_released_in_a_whole_copy(tmp_path):
    path = make_project(tmp_path, records(1))
    for name in ("ann", "bob"):
        label(path, name, 1, 1, -1)
    flag(path, "ann", 1, "skipped")
    with Project(path) as project:
        assert agreement_data.measure(project)["units"] == 0
    release(path, "t0")
    with Project(path) as project:
        assert agreement_data.measure(project)["units"] == 2
    steprail("import", tmp_path / "copy.steprail", exported(path, "steprail").files[0])
    assert labels(tmp_path / "copy.steprail") == {"t0": [True, False]}


def test_work_sent_back_is_held_until_it_returns(tmp_path):
    path = make_project(tmp_path, records(1))
    pack = deal(path, ["ann"])[1]["ann"]
    label(pack, "ann", 1, 1, 1)
    merge(path, pack)
    top_up = deal(path, ["ann"], send_back=[1], comment="Again.", top_up=True)[1]["ann"]
    assert labels(path) == {}
    merge(pack, top_up)
    with Project(pack, write=True) as project:
        packs.answer(project, packs.remarks(project, "ann").values())
    merge(path, pack)
    assert labels(path) == {"t0": [True, True]}


def test_a_merge_announces_a_skip_and_its_release_deals_it_to_someone_else(tmp_path):
    path = make_project(tmp_path, records(2))
    files = deal(path, ["ann", "bob"])[1]
    (skipped,) = ids(files["ann"])
    flag(files["ann"], "ann", 1, "skipped", "Not my field.")
    assert merge(path, files["ann"]).summary == "Merged 1 file: 1 edit, 1 trace held back."
    assert merge(path, files["ann"]).held_back == []
    assert release(path, skipped).to_deal == 1
    assert deal(path, ["ann"], top_up=True)[0].undealt == 1
    top_ups = deal(path, ["ann", "bob"], top_up=True)[1]
    assert (ids(top_ups["ann"]), ids(top_ups["bob"])) == ([], ["t0", "t1"])


def test_a_held_back_trace_is_not_dealt(job):
    plan, files = deal(job, ["new"])
    assert "t1" not in ids(files["new"])
    assert "Held back, and so not dealt: 1 trace." in plan.notices


def test_the_sync_folder_and_the_report_are_fit_for_the_client(job, tmp_path):
    folder = tmp_path / "client"
    steprail("sync", job, "--to", folder)
    steprail("report", job, "--out", folder / "report.html")
    (folder / "report.json").write_text(steprail("report", job, "--json").stdout, "utf-8")
    assert read_lines(folder / "resolved_trl.jsonl") == delivered(job)
    with Project(job) as project:
        secrets = ["Quenby", "Xiomara", "Zoltan", "of g0", "of t1", "passport", project.id]
    for secret in (*secrets, "hasty", "median_seconds", '"gold": {', "Right on gold"):
        assert holding(secret, folder) == [], secret
    steprail("sync", job, "--to", tmp_path / "own", "--internal")
    steprail("sync", job)
    assert holding("median_seconds", tmp_path / "own") == ["annotators.csv", "annotators.json"]
    assert holding("of g0", tmp_path / "own") == []
    assert "Quenby" in steprail("report", job, "--internal").stdout


def test_a_packs_own_delivery_does_not_name_its_annotator(tmp_path):
    pack = deal(make_project(tmp_path, records(1)), ["Quenby"])[1]["Quenby"]
    label(pack, "Quenby", 1, 1, 1)
    steprail("sync", pack, "--to", tmp_path / "client")
    steprail("report", pack, "--out", tmp_path / "client" / "report.html")
    steprail("export", pack, "--format", "trl", "--card", "--out", tmp_path / "client" / "a.jsonl")
    assert holding("Quenby", tmp_path / "client") == []


@pytest.mark.parametrize("per_annotator", [False, True])
@pytest.mark.parametrize("format_", [*TRAINING, "potato", "csv", "xlsx", "parquet"])
def test_an_export_imported_into_its_own_project_adds_nobody(job, format_, per_annotator):
    label(job, "Xiomara", 3, 0)  # Its row holds only the first step, and as correct.
    file = write(job, format_, per_annotator=per_annotator).files[0]
    rename(job, "Xiomara", "Dr X")
    before = delivered(job, "steprail", name="whole.jsonl")
    with Project(job, write=True) as project:
        import_files(project, [file])
    assert delivered(job, "steprail", name="whole.jsonl") == before


@pytest.mark.parametrize("format_", DELIVERIES)
def test_since_leaves_out_what_an_earlier_export_holds_unchanged(job, format_):
    note(job, "Quenby", 1, 0, comment="=1+1 007\r\n«x» ", tags=("logic",))
    first = write(job, format_, "first", keep_share=1)
    assert write(job, format_, since=first.files[0], keep_share=1).rows == 0
    rename(job, "Quenby", "Dr Q")
    release(job, "t1")
    later = write(job, format_, since=first.files[0], keep_share=1)
    assert later.traces == 1 and "t1" in text_of(later) and "t0" not in text_of(later)


def test_since_says_what_would_no_longer_be_delivered_and_refuses_another_format(job):
    first = exported(job, name="first.jsonl").files[0]
    withdraw(job, "t0")
    notice = "Rows of the earlier export that would not be delivered now: 1."
    assert exported(job, since=first).ids[notice] == ["t0"]
    release(job, "t1")
    with pytest.raises(SteprailError, match="not an export in the format"):
        exported(job, "potato", since=first)
    with pytest.raises(SteprailError, match="would be replaced"):
        exported(job, name="first.jsonl", since=first)


def test_an_error_in_a_split_or_merged_step_reaches_the_delivery(tmp_path):
    path = make_project(tmp_path, records(2))
    act(path, "ann", 1, lambda sheet, it: label_actions.split(sheet, 0, 13, it))
    label(path, "ann", 1, 1, -1, 1)
    act(path, "ann", 2, lambda sheet, it: label_actions.merge(sheet, 0, it))
    label(path, "ann", 2, -1)
    assert labels(path) == {"t0": [False, True]}
    assert exported(path).ids["Steps left out until someone rules on them: 2."] == ["t1"]
    with Project(path, write=True) as project:
        lead = Adjudicator(project, "lead", open_disputes(project))
        assert [it.label.reward for it in lead.case(0).opinions] == [Reward.INCORRECT]
        lead.rule(0, Reward.CORRECT)
        lead.rule(1, Reward.INCORRECT)
        assert open_disputes(project) == []
    assert labels(path)["t1"] == [True, False]


def test_rewrites_follow_rulings_and_a_step_has_one(tmp_path):
    path = make_project(tmp_path, records(2))
    for name in ("ann", "bob"):
        for number in (1, 2):
            label(path, name, number, -1, 1)
            note(path, name, number, 0, rewrite=f"As {name} would.")
    rule(path, 2, 0, 1)
    (row,) = delivered(path, "dpo")
    assert (row["id"], row["chosen"], row["ends_turn"]) == ("t0", "As ann would.", False)
    assert row["prompt"] == "Problem t0.\n\n[Write only the next step.]\n"
    assert len(delivered(path, "sft", per_annotator=True)) == 4


def test_an_agents_row_says_who_spoke_and_what_tools_it_had(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Where is it?"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "Shelf 4."},
        {"role": "assistant", "content": "On shelf 5."},
    ]
    path = make_project(tmp_path, [{"id": "a", "messages": messages, "tools": [{"name": "find"}]}])
    label(path, "ann", 1, None, None, 1, None, -1)
    prompt = (
        '[System]\nBe brief.\n\n[Tools]\n[{"name": "find"}]\n\n[User]\nWhere is it?\n\n'
        "[Assistant calls a tool]\n"
    )
    steps = ["find({})", "[Tool result]\nShelf 4.\n\n[Assistant]\nOn shelf 5."]
    assert delivered(path) == [
        {"id": "a", "prompt": prompt, "completions": steps, "labels": [True, False]}
    ]
    (row,) = delivered(path, "processbench")
    assert (row["problem"], row["steps"], row["label"]) == (prompt, steps, 1)


def test_a_row_that_trl_would_cut_is_counted_and_the_card_gives_the_setting(tmp_path):
    path = make_project(
        tmp_path, [{"id": "long", "problem": "p", "steps": ["word " * 1100]}, *records(1)]
    )
    label(path, "ann", 1, -1)
    label(path, "ann", 2, 1, 1)
    report = exported(path, card=True)
    assert [ids for notice, ids in report.ids.items() if "max_length=None" in notice] == [["long"]]
    assert "Set `max_length=None`" in report.files[-1].read_text("utf-8")


def test_the_card_states_what_the_labels_were_given_under(tmp_path):
    path = make_project(
        tmp_path, records(3), guidelines="First words.", team_guidelines="Ring Pat."
    )
    label(path, "ann", 1, 1, -1)
    suggest(path, 2, [1, -1])
    configure(path, guidelines="Second words.", carried_error="incorrect", mode="first_error")
    act(
        path,
        "ann",
        2,
        lambda sheet, it: label_actions.accept_all(sheet, {1: sheet.suggestion(1)}, it),
    )
    configure(path, guidelines="Today's words.")
    card = exported(path, card=True).files[-1].read_text("utf-8")
    assert "| 2 | A valid step that builds on an earlier error counts as correct. |" in card
    assert "| 2 | A valid step that builds on an earlier error counts as incorrect. |" in card
    assert "| first_error | 2 |\n| per_step | 2 |" in card
    assert "2 were accepted in bulk" in card
    assert "First words." in card and "Second words." in card
    assert "Today's words." not in card and "Ring Pat." not in card
    sources = [step["source"] for step in delivered(path, "potato")[1]["steps"]]
    assert sources == ["ai", "ai"]


def test_work_under_old_guidelines_can_be_filtered_and_sent_back(tmp_path):
    path = make_project(tmp_path, records(3), guidelines="Old.")
    deal(path, ["ann"])
    label(path, "ann", 1, 1, 1)
    configure(path, guidelines="New.")
    label(path, "ann", 2, 1, 1)
    assert list(labels(path, guidelines="old")) == ["t0"]
    with Project(path) as project:
        assert list(labels(path, guidelines=project.settings.guidelines_version)) == ["t1"]
        assert dealing.with_old_work(project) == ["ann"]
    arguments = "--annotators", "ann", "--send-back-old", "--comment", "See rule 2."
    steprail("pack", path, *arguments, "--out", tmp_path / "packs")
    with Project(path) as project:
        assert [it.id for it in held_back.find(project)] == ["t0"]


def test_no_error_shows_as_bulk_on_the_annotators_page(tmp_path):
    path = make_project(tmp_path, records(1, 124))
    act(path, "ann", 1, label_actions.no_error)
    with Project(path) as project:
        page = annotators_page.page(project)
    (ann,) = page.data["annotators"]
    assert (ann["accepted_all"]["count"], ann["by_no_error"], ann["signs"]) == (
        124,
        124,
        ["accepted_all"],
    )
    assert "124 of 124: 100%" in str(page.blocks)


def test_hiding_suggestions_reopens_a_trace_that_they_had_finished(tmp_path):
    path = make_project(tmp_path, records(1), require_verification=False)
    suggest(path, 1, [1, 1])
    pack = deal(path, ["ann"])[1]["ann"]
    label(pack, "ann", 1, 1)
    configure(path, hide_suggestions=100)
    assert merge(path, pack).people[0].finished == 0


def test_a_job_of_the_second_format_opens_merges_and_delivers_by_todays_rules(tmp_path):
    lead, pack = (
        Path(shutil.copy(FIXTURES / "job-0002" / f"{it}.steprail", tmp_path))
        for it in ("lead", "ann")
    )
    early = delivered(lead, "potato")
    assert merge(lead, pack).summary == "Merged 1 file: 6 new labels."
    assert labels(lead) == {"t0": [False], "t1": [True, False], "t3": [True, True, False]}
    assert all(row in delivered(lead, "potato") for row in early if row["instance_id"] == "t1")
    assert rewards(lead, "Dee") == {"t1": [1, -1, -1]}
    with Project(lead) as project:
        assert project.annotators() == ["Dee", "ann", "bob", "cy"]
        assert agreement_data.measure(project)["units"] == 0
        assert [it.holds[0].reason for it in held_back.find(project)] == ["A phone number."]
    assert pack.read_bytes() == (FIXTURES / "job-0002" / "ann.steprail").read_bytes()


def test_a_later_export_takes_an_earlier_ones_place_in_since(tmp_path):
    path, files = make_project(tmp_path, records(1)), []
    for number, reward in enumerate((1, -1, 1)):
        label(path, "ann", 1, 1, reward)
        report = exported(path, name=f"{number}.jsonl", since=list(files))
        assert report.rows == 1
        files += report.files


def test_a_flag_that_gave_way_in_a_conflict_still_holds_the_trace(tmp_path):
    path = make_project(tmp_path, records(1))
    other = copy(path, "other")
    flag(path, "ann", 1, reason="A name.")
    label(other, "ann", 1, 1, 1)
    act(other, "ann", 1, lambda *_: [Event(Topic.REVIEW, WHOLE, Review(comment="Fine."))])
    merge(path, other)
    assert labels(path) == {}
    release(path, "t0")
    assert labels(path) == {"t0": [True, True]}


def test_the_answer_key_and_work_sent_back_outlive_a_pack_and_a_whole_copy(tmp_path):
    path = make_project(tmp_path, records(1, labels=[1, 1]))
    add(path, records(1, prefix="g", labels=[-1, 1]), "carla", gold=True)
    files = deal(path, ["ann", "bob", "carla"], overlap=1)[1]
    assert holding("carla", files["ann"]) == []
    for name in ("ann", "bob"):
        label(path, name, 2, 1, 1)
    deal(path, ["ann"], send_back=[1], comment="Again.", top_up=True)
    steprail("import", tmp_path / "copy.steprail", exported(path, "steprail").files[0])
    for file in (path, tmp_path / "copy.steprail"):
        assert labels(file, with_gold=True) == {"g0": [False, True]}


@pytest.mark.parametrize("format_", TRAINING)
def test_a_short_row_under_a_real_name_is_no_new_trace_in_its_own_project(tmp_path, format_):
    path = make_project(tmp_path, records(1, labels=[-1, None]))
    for options in ({}, {"internal": True, "per_annotator": True}):
        steprail("import", path, write(path, format_, **options).files[0])
    assert ids(path) == ["t0"] and rewards(path, "imported") == {"t0": [-1, None]}


def test_notes_on_the_parts_of_a_step_are_joined_without_their_rewrites(tmp_path):
    path = make_project(tmp_path, records(1))
    act(path, "ann", 1, lambda sheet, it: label_actions.split(sheet, 0, 13, it))
    label(path, "ann", 1, -1, -1, 1)
    for index, word in enumerate("AB"):
        note(path, "ann", 1, index, comment=word, rewrite=word)
    step = delivered(path, "potato", resolved=True)[0]["steps"][0]
    assert (step["comment"], step.get("rewrite")) == ("A\nB", None)
    assert [it["completion"] for it in delivered(path, "sft")] == ["A", "B"]
