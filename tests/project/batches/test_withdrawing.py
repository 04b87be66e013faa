"""Batches, withdrawing, erasing and renaming, in one file and across several."""

import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from leading import (
    delivered,
    erase,
    flag,
    holding,
    labels,
    put_back,
    release,
    rename,
    withdraw,
)
from making import make_project, steprail, suggest, write_lines
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Note
from steprail.domain.work import Event, Topic
from steprail.project import Project
from steprail.project.batches import erasing
from steprail.project.labelling import queue
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.labelling.saver import Saver
from steprail.project.recovery import restoring, snapshots
from steprail.project.reports import agreement_data
from steprail.project.team import conflicts, packing, packs
from teams import copy, deal, ids, label, merge, records, rewards

SECRET = "zyxwvutsrq"
PRIVATE = {
    "id": "private",
    "problem": f"Treat {SECRET}.",
    "steps": [f"Ring {SECRET}. " + "Then wait. " * 900 + SECRET, "Done."],
    "patient": SECRET,
    "reference_answer": SECRET,
}


def bring(path, name, new, *flags):
    return steprail("import", path, write_lines(path.with_name(name), new), *flags)


def status(path, *flags):
    return json.loads(steprail("status", path, "--json", *flags).stdout)


@pytest.fixture
def two_batches(tmp_path):
    path = tmp_path / "job.steprail"
    bring(path, "may.jsonl", records(2, labels=[1, 1], site="north"))
    bring(path, "b.jsonl", records(2, prefix="u", labels=[1, -1], site="south"), "--batch", "june")
    return path


def test_batch_and_where_narrow_every_command(two_batches, tmp_path):
    path = two_batches
    assert [(it["name"], it["traces"]) for it in status(path)["batches"]] == [
        ("may.jsonl", 2),
        ("june", 2),
    ]
    label(path, "ann", 1, 1, 1)
    for flags in (("--batch", "june"), ("--where", "site=south")):
        assert (status(path, *flags)["traces"], status(path, *flags)["annotators"]) == (
            2,
            ["imported"],
        )
        assert json.loads(steprail("agreement", path, "--json", *flags).stdout)["units"] == 0
        assert (
            json.loads(steprail("report", path, "--json", *flags).stdout)["progress"]["steps"] == 4
        )
    steprail("sync", path, "--to", tmp_path / "out", "--batch", "june")
    steprail("sync", path)
    assert holding("of t0", tmp_path / "out") == [] != holding("of u0", tmp_path / "out")
    steprail("pack", path, "--annotators", "bob", "--batch", "may", "--out", tmp_path / "packs")
    assert ids(tmp_path / "packs" / "bob.steprail") == ["t0", "t1"]
    assert holding("may.jsonl", tmp_path / "packs") == []
    assert list(labels(path, batch="june", where="site=north")) == []
    with Project(path) as project:
        assert queue.select(project, "ann", "batch=june") == [3, 4]
    assert (
        "The batches: may.jsonl, june." in steprail("status", path, "--batch", "x", ok=False).stderr
    )
    assert "The fields: site." in steprail("status", path, "--where", "x=1", ok=False).stderr


def test_prelabel_keeps_to_a_batch(two_batches, starter_model):
    steprail("prelabel", two_batches, "--model", starter_model, "--no-reasons", "--batch", "june")
    assert [status(two_batches, "--batch", it)["suggested_steps"] for it in ("may", "june")] == [
        0,
        4,
    ]


def test_a_second_file_of_the_same_name_is_another_batch(two_batches):
    assert "Batch: may.jsonl-2" in bring(two_batches, "may.jsonl", records(3)).stdout
    assert withdraw(two_batches, batch="may.jsonl-2").ids == ["t2"]


def test_withdrawing_is_reversible_and_needs_traces_named(two_batches):
    path, before = two_batches, labels(two_batches)
    for flags in ((), ("--erase",), ("--undo",)):
        assert "Name the traces" in steprail("withdraw", path, *flags, ok=False).stderr
    assert "No trace has" in steprail("withdraw", path, "t0", "typo", "--erase", ok=False).stderr
    steprail("withdraw", path, "u0")
    steprail("withdraw", path, "--batch", "june")
    assert (list(labels(path)), status(path)["withdrawn"]) == (["t0", "t1"], ["u0", "u1"])
    assert [it.get("withdrawn") for it in delivered(path, "steprail")] == [None, None, True, True]
    steprail("withdraw", path, "--batch", "june", "--undo")
    assert status(path)["withdrawn"] == ["u0"]
    assert "stay so" in bring(path, "again.jsonl", records(1, prefix="u")).stderr
    put_back(path, "u0")
    assert labels(path) == before


def test_a_whole_copy_keeps_batches_and_withdrawals(two_batches, tmp_path):
    withdraw(two_batches, "t1")
    whole = delivered(two_batches, "steprail")
    bring(tmp_path / "copy.steprail", "whole.jsonl", whole)
    assert delivered(tmp_path / "copy.steprail", "steprail") == whole


def test_taking_an_import_back_removes_what_it_added_and_nothing_else(two_batches):
    path = two_batches
    label(path, "ann", 2, 1, 1)
    before = delivered(path, "steprail")
    new = records(3, labels=[-1, -1])
    bring(path, "late.jsonl", new, "--annotator", "dee", "--gold")
    after = delivered(path, "steprail")
    report = withdraw(path, batch="late")
    assert report.summary == "Withdrew 1 trace, and what was imported onto 2 older traces."
    assert [it for it in delivered(path, "steprail") if not it.get("withdrawn")] == before
    put_back(path, batch="late")
    assert delivered(path, "steprail") == after
    label(path, "dee", 1, 1)
    withdraw(path, batch="late")
    assert rewards(path, "dee") == {"t0": [1, None]}


def test_an_import_that_was_taken_back_can_be_made_again_rightly(two_batches):
    path = two_batches
    bring(path, "late.jsonl", records(3, labels=[-1, -1]), "--annotator", "dee")
    withdraw(path, batch="late")
    done = bring(path, "late.jsonl", records(3, labels=[1, -1], site="west"), "--annotator", "dee")
    assert "Batch: late.jsonl\nImported 1 trace with 2 steps, 6 labels" in done.stdout
    assert rewards(path, "dee") == dict.fromkeys(("t0", "t1", "t2"), [1, -1])  # noqa: RUF024
    assert labels(path, where="site=west") == {"t2": [True, False]}


def test_a_top_up_withdraws_and_puts_back_on_the_laptop(tmp_path):
    path = make_project(tmp_path, records(2))
    pack = deal(path, ["ann"])[1]["ann"]
    label(pack, "ann", 1, 1, -1)
    withdraw(path, "t0")
    assert "1 trace withdrawn" in merge(pack, deal(path, ["ann"], top_up=True)[1]["ann"]).summary
    with Project(pack) as project:
        assert (queue.select(project, "ann"), queue.totals(project, "ann")[0]) == ([2], 1)
    merge(path, pack)
    assert labels(path) == {}
    put_back(path, "t0")
    assert labels(path) == {"t0": [True, False]}
    assert "1 trace put back" in merge(pack, deal(path, ["ann"], top_up=True)[1]["ann"]).summary


def comment_in_a_window(path, name, number):
    """Through the saver, which also writes the logbook."""
    with Project(path, write=True) as project:
        saver = Saver(project, lambda: None)
        person = Labeller(project, name, saver)
        event = Event(Topic.NOTE, person.sheet(number).steps[0].span, Note(comment=SECRET))
        person.do(UndoEntry("note", number, 0, [event]))
        saver.flush()
        saver.stop()
        snapshots.take_snapshot(project, "routine")


def test_erased_text_is_in_no_byte_that_it_can_reach_and_never_comes_back(tmp_path, steprail_home):
    path = make_project(tmp_path, [*records(40), PRIVATE], pack_meta_keys="patient")
    suggest(path, 41, [1, 1])
    pack = deal(path, ["ann"])[1]["ann"]
    for number in (1, 41):
        label(pack, "ann", number, 1, -1)
    comment_in_a_window(pack, "ann", 41)
    with Project(pack) as project:
        old = packing.hand_in(project, tmp_path / "stick")
    merge(path, old)
    comment_in_a_window(path, "lead", 41)
    steprail("sync", path, "--to", tmp_path / "sync")
    steprail("sync", pack, "--to", tmp_path / "own")
    deal(path, ["ann"], "sent", send_back=[41], comment=f"Who is {SECRET}?", top_up=True)
    kept = len(snapshots.snapshots_of(path))
    places = path, tmp_path / "sync", steprail_home
    assert all(holding(SECRET, it) for it in places)

    said = steprail("withdraw", path, "private", "--erase").stderr
    assert "cannot reach" in said and "The packs of ann" in said
    assert holding(SECRET[1:], *places) == []
    assert len(snapshots.snapshots_of(path)) == kept
    merge(path, old, tmp_path / "sent")
    assert "erased here" in bring(path, "again.jsonl", [PRIVATE]).stderr
    top_up = deal(path, ["ann"], top_up=True)[1]["ann"]
    assert "1 trace erased for good" in merge(pack, top_up).summary
    restored = restoring.restore(path, snapshots.snapshots_of(path)[-1].number).path
    merge(restored, old)
    salvaged = restoring.salvage(path)
    assert (salvaged.traces, salvaged.changes_lost) == (40, 0)
    files = pack, top_up, restored, salvaged.path
    assert holding(SECRET[1:], *places, tmp_path / "own", *files) == []

    with Project(pack) as project:
        assert packing.hand_in(project, tmp_path / "stick") == old
    merge(path, old)
    for file in (path, pack, restored):
        assert labels(file) == {"t0": [True, False]}
        steprail("check", file)
        with Project(file) as project:
            project.db.verify(every_row=True)
            assert queue.select(project, "ann", "t39") == [40]
    assert "cannot be put back" in steprail("withdraw", path, "private", "--undo", ok=False).stderr


def test_an_erasure_never_travels_from_a_pack_to_a_leads_project(tmp_path):
    path = make_project(tmp_path, [PRIVATE])
    pack = deal(path, ["ann"])[1]["ann"]
    with pytest.raises(SteprailError, match="for the lead's project"):
        erase(pack, "private")
    backup = copy(path, "backup")
    erase(path, "private")
    merge(pack, deal(path, ["ann"], top_up=True)[1]["ann"])
    merge(backup, pack)
    assert status(backup)["traces"] == 1 and holding(SECRET, backup)


def test_an_interrupted_erasure_is_finished_by_the_next_merge(tmp_path, steprail_home, monkeypatch):
    path = make_project(tmp_path, [PRIVATE, *records(1)])
    pack = deal(path, ["ann"])[1]["ann"]
    merge(path, pack)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(erasing, "finish", lambda _: 1 / 0)
        erase(path, "private")
    assert holding(SECRET, steprail_home)
    merge(path, pack)
    assert holding(SECRET, path, steprail_home) == []


def test_two_spellings_are_one_person_from_a_window_an_import_or_a_merge(tmp_path):
    path = make_project(tmp_path, records(2))
    other = copy(path, "other")
    label(path, "Ann Lee", 1, 1, -1)
    label(path, " ann  lee", 2, 1)
    label(other, "ANN LEE", 1, 1, -1)
    merge(path, other)
    bring(path, "more.jsonl", records(2, labels=[1, -1]), "--annotator", "annlee")
    assert status(path)["annotators"] == ["Ann Lee"]
    assert rewards(path, "Ann Lee") == {"t0": [1, -1], "t1": [1, -1]}
    with Project(path) as project:
        assert agreement_data.measure(project)["units"] == 0


def test_a_rename_follows_the_person_into_old_packs_and_top_ups(tmp_path):
    path = make_project(tmp_path, records(2), excluded_annotators="BOB")
    files = deal(path, ["ann", "bob"], overlap=1)[1]
    label(files["ann"], "ann", 1, 1, 1)
    label(files["bob"], "bob", 1, -1, -1)
    merge(path, *files.values())
    before = delivered(path, "potato")
    steprail("rename", path, "ann", "Dr Ann")
    rename(path, "bob", "Robert")
    assert delivered(path, "potato") == before
    label(files["ann"], "ann", 1, 1, -1)
    report = merge(path, files["ann"])
    assert (report.summary, report.notices) == ("Merged 1 file: 1 changed label.", [])
    top_up = deal(path, ["Dr Ann"], top_up=True)[1]["Dr Ann"]
    assert holding("Robert", top_up) == [] == merge(files["ann"], top_up).notices
    label(files["ann"], "ann", 2, 1, 1)
    with Project(files["ann"]) as project:
        assert (packs.owner(project), project.annotators()) == ("Dr Ann", ["Dr Ann"])
    assert merge(path, files["ann"]).conflicts == []
    assert rewards(path, "Dr Ann") == {"t0": [1, -1], "t1": [1, 1]}


def test_joining_two_people_keeps_both_labels_on_record(tmp_path):
    path = make_project(tmp_path, records(2))
    label(path, "ann", 1, 1, 1)
    label(path, "A. Lee", 1, 1, -1)
    label(path, "A. Lee", 2, 1, 1)
    assert "1 conflict" in rename(path, "A. Lee", "ann").summary
    assert rewards(path, "ann") == {"t0": [1, -1], "t1": [1, 1]}
    with Project(path) as project:
        assert [(it.kept, it.other) for it in conflicts.find(project)] == [("Incorrect", "Correct")]
    assert "Nobody is called" in steprail("rename", path, "nobody", "x", ok=False).stderr


@pytest.mark.parametrize("options", [{}, {"overlap": 0.5}])
def test_a_new_name_is_not_dealt_what_came_back_finished(tmp_path, options):
    path = make_project(tmp_path, records(6))
    pack = deal(path, ["ann"])[1]["ann"]
    for number in (1, 2, 3):
        label(pack, "ann", number, 1, 1)
    merge(path, pack)
    files = deal(path, ["ann", "bob"], "second", **options)[1]
    assert set(ids(files["bob"])) <= {"t3", "t4", "t5"} and ids(files["bob"])
    assert len({*ids(files["ann"]), *ids(files["bob"])}) == 6
    assert len(ids(deal(path, ["cy"], "third", afresh=True)[1]["cy"])) == 6


NAMES, IDS = st.sampled_from(["ann", "Ann", "bob", "cy"]), st.sampled_from(["t0", "t1", "t2"])
NUMBERS, FILES = st.integers(1, 3), st.integers(0, 2)
DOING = st.one_of(
    *[st.tuples(st.just(label), NAMES, NUMBERS, st.sampled_from([1, -1]))] * 3,
    st.tuples(st.sampled_from([withdraw, put_back, erase, release]), IDS),
    st.tuples(st.just(rename), NAMES, NAMES | st.just("dee")),
    st.tuples(st.just(flag), NAMES, NUMBERS),
    st.tuples(st.just(merge), FILES),
)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_project(tmp_path_factory.mktemp("job"), records(3))


def united(name, first, *others):
    path = copy(first, name)
    merge(path, *others)
    with Project(path) as project:
        project.db.verify(every_row=True)
        told = sorted((it.annotator, it.id, it.kept, it.other) for it in conflicts.find(project))
        counts = project.status(), [queue.totals(project, it) for it in project.annotators()]
    return path, (delivered(path, "steprail"), delivered(path, "potato"), told, counts)


# An example takes seconds, so shrinking one would take many minutes.
@settings(max_examples=15, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(FILES, DOING), min_size=12, max_size=24))
def test_merging_is_the_same_in_any_order_with_withdrawals_erasures_and_renames(original, history):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEPRAIL_HOME", folder)
        x, y, z = files = [
            shutil.copyfile(original, Path(folder, f"{at}.steprail")) for at in range(3)
        ]
        for at, (doing, *arguments) in history:
            with Project(files[at]) as project:
                erased = project.left_out(withdrawn_too=False)
            if doing in (label, flag) and arguments[1] in erased:
                continue
            with suppress(SteprailError):
                doing(files[at], *([files[arguments[0]]] if doing is merge else arguments))
        (xy, one_way), (_, other_way) = united("xy", x, y), united("yx", y, x)
        assert one_way == other_way
        left, state = united("left", xy, z)
        assert state == united("right", x, united("yz", y, z)[0])[1] == united("once", z, y, x)[1]
        assert state == united("again", left, x, y, z)[1]


def test_another_files_labels_do_not_bring_a_withdrawn_batch_back(two_batches):
    withdraw(two_batches, batch="june")
    assert (
        "stay so"
        in bring(
            two_batches, "dee.jsonl", records(1, prefix="u", labels=[1, 1]), "--annotator", "dee"
        ).stderr
    )
    assert list(labels(two_batches)) == ["t0", "t1"]


def test_a_trace_stays_gold_while_any_import_says_so(two_batches):
    for name in ("first", "second"):
        bring(
            two_batches, f"{name}.jsonl", records(1, labels=[1, -1]), "--gold", "--annotator", name
        )
    withdraw(two_batches, batch="first")
    assert "t0" not in labels(two_batches)
    withdraw(two_batches, batch="second")
    assert labels(two_batches)["t0"] == [True, True]


def test_erasing_reaches_a_sync_folder_that_keeps_to_a_batch_of_labels(tmp_path):
    path = make_project(tmp_path, [PRIVATE])
    bring(path, "labels.jsonl", [PRIVATE | {"labels": [1, 1]}])
    steprail("sync", path, "--to", tmp_path / "sync", "--batch", "labels")
    assert holding(SECRET, tmp_path / "sync")
    erase(path, "private")
    assert holding(SECRET, tmp_path / "sync") == []
