"""What an import does to a project."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from formats.reading import as_jsonl, import_into, potato_labels, rewards, texts, write
from steprail.domain.errors import Cancelled, InputError, SteprailError
from steprail.domain.labels import How, Label, Reward
from steprail.domain.settings import Settings
from steprail.domain.trace import Step
from steprail.domain.work import Event, Topic
from steprail.project import Project
from steprail.project.importing.files import ImportOptions, ReadOptions, import_files
from steprail.project.importing.preview import glance
from steprail.store.queries import events

RAW = {"id": "r", "problem": "Why?", "solution": "One. Two.\n\nThree."}


def labelled(number, label=-1):
    steps = ["One.", "Two.", "Three."]
    return {"id": f"t{number}", "problem": "Why?", "steps": steps, "generator": "m", "label": label}


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "p.steprail", create=True) as project:
        yield project


@pytest.fixture
def jsonl(tmp_path):
    return lambda *records, name="t.jsonl": write(tmp_path / name, as_jsonl(records))


def act(project, annotator, *new):
    """What a person does to the first trace."""
    with project.db.write() as connection:
        events.append(connection, 1, annotator, new)


def steprail(*arguments):
    command = [sys.executable, "-m", "steprail", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_importing_twice_adds_nothing(project, jsonl):
    path = jsonl(*(labelled(number, 1) for number in range(600)), labelled(0, 1))
    first = import_into(project, path)
    assert (first.traces, first.steps, first.labels, first.known) == (600, 1800, 1200, 1)
    before = project.path.read_bytes()
    again = import_into(project, path)
    assert (again.traces, again.labels, again.known, again.notices) == (0, 0, 601, [])
    assert project.path.read_bytes() == before


def test_a_known_trace_gains_only_its_new_labels(project, jsonl):
    import_into(project, jsonl(labelled(1, 0)), annotator="ann")
    report = import_into(project, jsonl(labelled(1, 1)), annotator="bob")
    assert (report.traces, report.labels) == (0, 2)
    assert rewards(project.record(1), "ann") == [-1, None, None]
    assert rewards(project.record(1), "bob") == [1, -1, None]


def test_different_traces_with_one_id_are_both_kept(project, jsonl):
    report = import_into(project, jsonl(labelled(1), labelled(1) | {"problem": "How?"}))
    assert [it.trace.problem for it in project.records()] == ["Why?", "How?"]
    assert report.notices == ["Different traces have the same id, and all were kept: t1."]


def test_a_persons_label_is_neither_overwritten_nor_brought_back(project, jsonl):
    import_into(project, jsonl(labelled(1, None)))
    first, second, _ = (step.span for step in project.record(1).trace.steps)
    wrong = Label(Reward.INCORRECT, How.TYPED)
    act(project, "ann", *(Event(Topic.LABEL, span, wrong) for span in (first, second)))
    act(project, "ann", Event(Topic.LABEL, second, None))
    report = import_into(project, jsonl(labelled(1)), annotator="ann")
    assert rewards(project.record(1), "ann") == [-1, None, 1]
    assert report.labels == 1
    assert "In 2 places the file differs" in report.notices[0]


def native(*parts, **more):
    return {"id": "r", "problem": "Why?", "text": RAW["solution"], "steps": parts, **more}


def test_labels_on_another_cut_bring_their_cut(project, jsonl):
    import_into(project, jsonl(RAW))
    parts = {"text": "One.", "reward": 1}, {"text": "Two.\n\nThree.", "reward": -1}
    import_into(project, jsonl(native(*parts)), annotator="ann")
    record = project.record(1)
    assert (texts(record), rewards(record, "ann")) == (["One. Two.", "Three."], [1, -1])
    assert record.sheet("ann").steps == (Step(0, 4), Step(5, 17))


@pytest.mark.parametrize("reward", [1, None])
def test_another_cut_never_hides_a_persons_labels(project, jsonl, reward):
    import_into(project, jsonl(RAW))
    act(project, "ann", Event(Topic.LABEL, (0, 9), Label(Reward.INCORRECT, How.TYPED)))
    record = native({"text": "One.", "reward": reward}, reviews=[{"verdict": "pass"}])
    import_into(project, jsonl(record), annotator="ann")
    assert rewards(project.record(1), "ann") == [-1, None]


def test_a_failed_import_leaves_the_project_as_it_was(project, jsonl, tmp_path):
    task = write(tmp_path / "task.yaml", "cot_segmentation: {max_steps: 50}")
    import_into(project, jsonl(RAW))
    before = project.path.read_bytes()
    good = jsonl(*map(labelled, range(600)), name="good.jsonl")
    bad = jsonl(labelled(0), labelled(1, 7), name="bad.jsonl")
    with pytest.raises(InputError, match=r"bad\.jsonl, line 2: 'label' is 7"):
        import_into(project, good, bad, config=task)
    assert project.path.read_bytes() == before
    assert project.settings == Settings()


def test_a_cancelled_import_adds_nothing(project, jsonl):
    def cancel_late(fraction, words):
        if words == "500 traces":
            raise Cancelled

    with pytest.raises(Cancelled):
        import_files(project, [jsonl(*map(labelled, range(700)))], on_progress=cancel_late)
    assert project.trace_count() == 0


def test_skip_bad_imports_the_rest_and_lists_what_it_left(project, tmp_path):
    lines = [
        "{broken",
        json.dumps(labelled(1)),
        json.dumps(labelled(2, 9)),
        json.dumps(labelled(3)),
    ]
    path = write(tmp_path / "t.jsonl", "\n".join(lines))
    report = import_into(project, path, tmp_path / "gone.csv", skip_bad=True)
    assert [it.trace.id for it in project.records()] == ["t1", "t3"]
    places = [Path(why.partition(": ")[0]).name for why in report.skipped]
    assert places == ["t.jsonl, line 1", "t.jsonl, line 3", "gone.csv"]


def test_skip_bad_fails_when_nothing_is_left(project, tmp_path):
    with pytest.raises(SteprailError, match="No record could be read"):
        import_into(project, write(tmp_path / "t.jsonl", "{broken"), skip_bad=True)


def test_a_lone_surrogate_or_a_nul_does_not_stop_an_import(project, tmp_path):
    record = {"id": "a\0", "problem": "p\ud800", "steps": ["x\0y", "\udc00"], "k\ud800": 1}
    import_into(project, write(tmp_path / "t.jsonl", json.dumps(record)))
    import_into(project, write(tmp_path / "t.csv", "problem,solution\np,x\0y\n"))
    assert [texts(it) for it in project.records()] == [["x\0y", "\ufffd"], ["x\0y"]]


def test_a_folder_in_natural_order_with_labels_last(project, tmp_path):
    folder = tmp_path / "in"
    (folder / "more").mkdir(parents=True)
    write(folder / "a-labels.jsonl", as_jsonl([potato_labels("t10", -1)]))
    write(folder / "b10.jsonl", as_jsonl([labelled(10)]))
    write(folder / "b2.jsonl", as_jsonl([labelled(2)]))
    write(folder / "more" / "c.json.gz", gzip.compress(json.dumps(labelled(3)).encode()))
    for name in ("README.md", "plot.png", ".hidden.json"):
        write(folder / name, "Not traces.")
    report = import_into(project, folder)
    assert [it.trace.id for it in project.records()] == ["t2", "t10", "t3"]
    assert rewards(project.record(2), "ann") == [-1, None, None]
    assert report.notices[0].endswith("left out: README.md, plot.png")


def test_the_strategy_holds_for_one_import_and_merges_are_reported(project, jsonl):
    project.configure({"max_steps": 2})
    report = import_into(project, jsonl(RAW), strategy="sentence")
    assert texts(project.record(1)) == ["One. Two.", "Three."]
    assert (project.record(1).trace.strategy, project.settings.strategy) == ("sentence", "auto")
    assert "max_steps=2" in report.notices[0]


def test_gold_marks_known_traces_too(project, jsonl):
    import_into(project, jsonl(labelled(1), labelled(2)))
    import_into(project, jsonl(labelled(2), labelled(3)), gold=True)
    assert [it.trace.gold for it in project.records()] == [False, True, True]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (potato_labels("t9", 1), "no trace has the id 't9'"),
        (potato_labels("t1", 1, 1, 1, 1), "index 3, but there are 3 steps"),
        (potato_labels("t2", 1), "several traces have the id 't2'"),
    ],
)
def test_labels_that_have_no_place(project, jsonl, record, cause):
    import_into(project, jsonl(labelled(1), labelled(2), labelled(2) | {"problem": "How?"}))
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        import_into(project, jsonl(record))


def test_preview_shows_the_mapping_and_the_steps(jsonl):
    found = glance(jsonl(RAW, RAW | {"id": "s"}), Settings(), ImportOptions(strategy="sentence"))
    assert found.fields == ["id", "problem", "solution"]
    assert found.mapping == {"id": "id", "problem": "problem", "text": "solution"}
    assert [texts(it) for it in found.records] == [["One.", "Two.", "Three."]] * 2
    assert not found.errors


def test_preview_lists_the_fields_where_it_is_unsure(jsonl):
    path = jsonl({"problem": "Why?", "musing": "One and two."})
    unsure = glance(path, Settings(), ImportOptions())
    assert (unsure.fields, unsure.records) == (["problem", "musing"], [])
    assert "--source-key musing" in unsure.errors[0]
    assert glance(path, Settings(), ImportOptions(ReadOptions(source_key="musing"))).records


def test_the_command_reports_on_both_streams(tmp_path):
    path = write(tmp_path / "à lire.jsonl", as_jsonl([labelled(1, 1)]) + "{broken\n")
    before = set(tmp_path.iterdir())
    failed = steprail("import", tmp_path / "new.steprail", path)
    assert failed.returncode == 1
    assert "à lire.jsonl, line 2: not valid JSON" in failed.stderr
    assert set(tmp_path.iterdir()) == before
    done = steprail("import", tmp_path / "new.steprail", path, "--skip-bad", "--annotator", "ann")
    assert done.returncode == 0
    assert done.stderr.startswith("skipped: ")
    assert "Imported 1 trace with 3 steps, 2 labels" in done.stdout
    with Project(tmp_path / "new.steprail") as project:
        assert rewards(project.record(1), "ann") == [1, -1, None]
