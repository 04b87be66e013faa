import csv
import errno
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from formats.writers.workbench import WRONG, build, load, pseudonym, record_of, trace_of, write
from making import working
from steprail import __version__
from steprail.cli.main import run
from steprail.domain import label_actions
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.domain.trace import digest
from steprail.project import Project
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.reports import agreement_data
from steprail.project.sync import folder as syncing
from steprail.project.sync.folder import Syncer, SyncOptions, sync
from systems import held

NAMES = ["prm_training_data.jsonl", "resolved_trl.jsonl", "agreement.json", "agreement.csv"]
NAMES += ["annotators.json", "annotators.csv", "manifest.json"]


@pytest.fixture
def path(tmp_path):
    records = record_of(trace_of(), ann=[1, -1, None], bo=[1, 0, 0]), record_of(trace_of(id="u"))
    for record in records:
        record.suggestions = {step.span: [WRONG] for step in record.trace.steps}
    return build(tmp_path, *records)


def test_the_folder_holds_verified_labels_agreement_and_their_hashes(path, tmp_path):
    folder = tmp_path / "new" / "out"
    with Project(path) as project:
        manifest = sync(project, folder).manifest
        sync(project, tmp_path / "own", options=SyncOptions(internal=True))
        measured = agreement_data.measure(project)
    ann, bo = pseudonym(path, "ann"), pseudonym(path, "bo")
    assert load(tmp_path / "own" / "agreement.json") == measured
    [pair] = measured["pairs"]
    pair["a"], pair["b"] = sorted((ann, bo))
    assert load(folder / "agreement.json") == measured
    found = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert set(found) == set(NAMES)
    assert found[NAMES[0]] == write(path, "potato").files[0].read_bytes()
    assert found[NAMES[1]] == write(path, "trl").files[0].read_bytes() != b""
    assert b"Unsound" not in found[NAMES[0]]
    assert load(folder / "manifest.json") == manifest
    unlabelled = "Traces left out because they have no label to deliver: 1."
    assert manifest == {
        "project_id": digest("delivery", project.id),
        **{"steprail": __version__, "project": "p", "mode": "per_step", "notices": [unlabelled]},
        **{"traces": 2, "labeled_traces": 1, "records": 2, "labels": 5},
        **{"labels_by_annotator": {ann: 2, bo: 3}, "labels_by_how": {"typed": 5}},
        "resolved": {
            "rows": 1,
            "notices": [
                "Steps left out until someone rules on them: 1.",
                "Neutral labels counted as correct: 1.",
                "Labels left out after an unlabelled step: 1.",
                "Traces cut short: 1.",
                "Steps cut from their ends: 2.",
                unlabelled,
            ],
        },
        "files": {
            name: {"bytes": len(found[name]), "sha256": hashlib.sha256(found[name]).hexdigest()}
            for name in NAMES[:-1]
        },
    }


@pytest.mark.parametrize("failing", range(len(NAMES)))
def test_files_are_replaced_all_or_none_and_the_manifest_last(path, tmp_path, monkeypatch, failing):
    folder, replace, new_by_then = tmp_path / "out", Path.replace, []
    folder.mkdir()
    for name in NAMES:
        (folder / name).write_text("old")

    def failing_replace(draft, target):
        if target.name == NAMES[failing] and draft.read_bytes() != b"old":
            new_by_then.extend(it for it in NAMES if (folder / it).read_bytes() != b"old")
            raise OSError(errno.EIO, "Input/output error")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", failing_replace)
    with Project(path) as project, pytest.raises(SteprailError, match=f"{NAMES[failing]}: cannot"):
        sync(project, folder)
    assert new_by_then == NAMES[:failing]
    assert {it.name: it.read_bytes() for it in folder.iterdir()} == dict.fromkeys(NAMES, b"old")


def test_a_table_that_is_open_in_excel_delays_the_sync_and_spoils_nothing(path, tmp_path):
    syncer, folder = Syncer(str(path)), tmp_path / "out"
    folder.mkdir()
    syncer.run(str(folder))
    before = {it.name: it.read_bytes() for it in folder.iterdir()}
    with held(folder / "agreement.csv"):
        syncer.run(str(folder))  # With nothing new, it is in nobody's way.
        with working(path) as session:
            assert session.press(2, 0, 1)
        with pytest.raises(SteprailError, match=r"agreement\.csv: .* such as Excel\. Close it"):
            syncer.run(str(folder))
        assert {it.name: it.read_bytes() for it in folder.iterdir()} == before
    syncer.run(str(folder))
    assert load(folder / "manifest.json")["labels"] == 6


def test_a_project_in_the_way_is_not_overwritten(path, tmp_path):
    shutil.copy(path, tmp_path / "manifest.json")
    with Project(path) as project, pytest.raises(SteprailError, match="is a Steprail project"):
        sync(project, tmp_path)


def test_a_syncer_sees_what_the_writer_has_done_since(path, tmp_path):
    syncer, folder = Syncer(str(path)), tmp_path / "out"
    folder.mkdir()
    with Project(path, write=True) as project:
        syncer.run(str(folder))
        labeller = Labeller(project, "ann")
        events = label_actions.mark(labeller.sheet(2), 0, Reward.CORRECT, project.settings)
        labeller.do(UndoEntry("label", 2, 0, events))
        project.configure({"mode": "first_error"})
        syncer.run(str(folder))
    manifest = load(folder / "manifest.json")
    assert (manifest["labels"], manifest["mode"]) == (6, "first_error")


def test_the_command_remembers_the_folder(path, tmp_path, monkeypatch):
    def code(*flags):
        with pytest.raises(SystemExit) as ended:
            run(["sync", str(path), *flags])
        return ended.value.code

    monkeypatch.chdir(tmp_path)
    with Project(path, write=True) as project:
        assert "--to FOLDER" in code()
        assert code("--to", "out") == 0
        assert "cannot be written" in code("--to", "out/manifest.json")
        assert project.local.get("sync_folder", "") == str(tmp_path.resolve() / "out")
    shutil.rmtree(tmp_path / "out")
    monkeypatch.chdir(tmp_path.parent)
    assert "the folder is not there" in code()
    assert not (tmp_path / "out").exists()
    (tmp_path / "out").mkdir()
    assert code() == 0
    assert load(tmp_path / "out" / "manifest.json")["labels"] == 5


def test_the_tables_hold_the_same_statistics_and_no_formula(tmp_path):
    name = '=1+1;"x"'
    given = [([1, -1, 1], [1, -1, 0]), ([1, 1, -1], [1, 1, -1])]
    path = build(
        tmp_path,
        *(record_of(trace_of(id=str(a)), **{name: a, "bo": b}) for a, b in given),
    )
    with Project(path) as project:
        sync(project, tmp_path / "out", options=SyncOptions(internal=True))
    report = load(tmp_path / "out" / "agreement.json")
    figures, people = (
        list(csv.DictReader((tmp_path / "out" / file).read_text("utf-8-sig").splitlines()))
        for file in ("agreement.csv", "annotators.csv")
    )
    rows = {(it["part"], it["group"], it["other"], it["statistic"]): it for it in figures}
    alpha = rows["all", "", "", "alpha_nominal"]
    assert {end: float(alpha[end]) for end in ("value", "low", "high")} == report["alpha_nominal"]
    assert float(rows["pair", f"'{name}", "bo", "cohen_kappa"]["value"]) == pytest.approx(0.7)
    assert "two annotators" in rows["same_suggestion", "", "", "gwet_ac1"]["reason"]
    assert [(it["name"], it["labels"]) for it in people] == [(f"'{name}", "6"), ("bo", "6")]


def test_a_folder_that_goes_just_before_the_write_is_not_made_again(path, tmp_path, monkeypatch):
    folder = tmp_path / "stick" / "out"
    folder.mkdir(parents=True)
    monkeypatch.setattr(syncing, "refuse_projects", lambda *_: shutil.rmtree(folder.parent))
    with pytest.raises(SteprailError, match="cannot be written"):
        Syncer(str(path)).run(str(folder))
    assert not folder.parent.exists()


def test_the_empty_mount_point_of_a_pulled_drive_is_left_empty(path, tmp_path, monkeypatch):
    folder, syncer = tmp_path.resolve() / "stick", Syncer(str(path))
    mounted = {folder}
    monkeypatch.setattr(os.path, "ismount", mounted.__contains__)
    folder.mkdir()
    syncer.run(str(folder))
    folder.rename(tmp_path / "pulled")
    folder.mkdir()
    mounted.clear()
    with pytest.raises(SteprailError, match="the folder is not there"):
        syncer.run(str(folder))
    assert not list(folder.iterdir())
    mounted.add(folder)
    syncer.run(str(folder))
    assert load(folder / "manifest.json")["labels"] == 5


def test_drafts_that_a_kill_left_are_removed_and_other_files_are_not(path, tmp_path):
    folder, others = tmp_path / "out", {"film.part", ".notes.txt.0123abcd.part"}
    folder.mkdir()
    for name in (*others, *(f".{name}.0123abcd.part" for name in NAMES)):
        (folder / name).write_text("half")
    Syncer(str(path)).run(str(folder))
    assert {it.name for it in folder.iterdir()} == {*NAMES, *others}


def test_another_projects_folder_is_refused(tmp_path):
    folder = tmp_path / "delivery"
    with Project(tmp_path / "a.steprail", create=True) as first:
        sync(first, folder)
    before = (folder / "manifest.json").read_bytes()
    with (
        Project(tmp_path / "b.steprail", create=True) as second,
        pytest.raises(SteprailError, match="another project"),
    ):
        sync(second, folder)
    assert (folder / "manifest.json").read_bytes() == before
