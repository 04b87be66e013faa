import json
import subprocess
import sys

import pytest

from formats.writers.workbench import pseudonym
from making import TRACES, make_project, read_lines, steprail, write_lines
from systems import without_a_display


def test_the_whole_job(tmp_path, starter_model):
    path = tmp_path / "a dossiér #1.steprail"
    steprail("config", path, "reward_labels=Good,Meh,Bad", "max_steps=50")
    for name, labels in (("a", [1, -1, -1]), ("b", [1, -1, 1])):
        file = write_lines(tmp_path / f"{name}.jsonl", [{**TRACES[0], "labels": labels}, TRACES[1]])
        steprail("import", path, file, "--annotator", name)
    steprail("prelabel", path, "--model", starter_model, "--no-reasons")
    assert json.loads(steprail("status", path, "--json").stdout) == {
        **{"traces": 2, "steps": 5, "labeled_steps": 3, "suggested_steps": 5},
        **{"annotators": ["a", "b"], "held_back": [], "withdrawn": [], "qualification": []},
        "batches": [
            {"name": "a.jsonl", "traces": 2, "withdrawn": 0, "erased": 0, "added_to": 0},
            {"name": "b.jsonl", "traces": 0, "withdrawn": 0, "erased": 0, "added_to": 1},
        ],
        "pseudonyms": {name: pseudonym(path, name) for name in "ab"},
    }
    (pair,) = json.loads(steprail("agreement", path, "--json").stdout)["pairs"]
    assert (pair["units"], pair["cohen_kappa"]["value"]) == (3, pytest.approx(0.4))
    assert "Cohen's kappa, a and b, 3 steps: 0.400" in steprail("agreement", path).stdout
    out = tmp_path / "out.jsonl"
    steprail("export", path, "--format", "trl", "--out", out)
    assert [(r["id"], r["labels"]) for r in read_lines(out)] == [("sum", [True, False])]  # A tie.
    steprail("export", path, "--format", "trl", "--per-annotator", "--out", out)
    assert [r["labels"] for r in read_lines(out)] == [[True, False, False], [True, False, True]]
    assert '"neutral": "Meh"' in steprail("config", path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("status missing.steprail", "missing.steprail: no such project"),
        ("status traces.jsonl", "traces.jsonl: this is not a Steprail project"),
        ("prelabel work.steprail --model traces.jsonl", "traces.jsonl: this is not a GGUF"),
        ("prelabel work.steprail", "--model"),
        ("config work.steprail mode=first_error max_steps=0", "max_steps=0: expected a whole"),
        ("config new.steprail colour=red", "'colour' is not a setting"),
        ("import new.steprail nothing.json", "nothing.json: it cannot be read"),
        ("imprt work.steprail", "'imprt' is no command"),
        ("missing.steprail --annotator a", "missing.steprail: no such project"),
        ("model get huge", "no model named 'huge'"),
    ],
)
def test_an_error_is_a_message_and_changes_nothing(tmp_path, arguments, message):
    make_project(tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert message in steprail(*arguments.split(), ok=False, cwd=tmp_path).stderr
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_command_imports_no_qt_and_no_llama_and_opens_no_socket(tmp_path):
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print("SOCKET", event))
from steprail.cli.main import run
try:
    run(sys.argv[1:])
finally:
    print("HEAVY", [name for name in ("PySide6", "llama_cpp") if name in sys.modules])
"""
    command = [sys.executable, "-c", script, "sync", make_project(tmp_path), "--to", tmp_path / "s"]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "HEAVY []" in printed and "SOCKET" not in printed


def test_the_demo_opens_before_llama_cpp_is_built_and_a_model_says_why_it_cannot_run(tmp_path):
    script = """
import sys
sys.modules["llama_cpp"] = None
from steprail.cli.main import run
run(sys.argv[1:])
"""

    def without_llama(*arguments):
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, capture_output=True, text=True, env=without_a_display())

    demo = tmp_path / "d.steprail"
    assert without_llama("demo", demo).returncode == 0 and demo.with_suffix(".png").exists()
    doctor = without_llama("doctor")
    assert "until llama.cpp is built" in doctor.stdout and doctor.returncode == 0


def test_the_window_starts_without_what_is_slow_to_load():
    script = "import sys, steprail.ui.app; print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    slow = {"numpy", "sqlalchemy", "steprail.formats.readers", "steprail.formats.writers"}
    assert "steprail.ui.window" in printed.stdout and not slow & {*printed.stdout.split()}


def test_the_demo_without_a_display_or_a_model(tmp_path):
    done = steprail("demo", tmp_path / "d.steprail", env=without_a_display())
    assert str(tmp_path / "d.png") in done.stdout
    assert (tmp_path / "d.png").read_bytes().startswith(b"\x89PNG")
    records = read_lines(tmp_path / "d-export.jsonl")
    steps = [it for record in records if "images" not in record for it in record["steps"]]
    graded = [it for it in steps if it["kind"] in ("reasoning", "answer", "tool_call")]
    shipped = [[it for it in step["suggestions"] if it["judge"] == "quick"] for step in graded]
    assert all(len(it) == 1 and "SmolLM3-3B made this" in it[0]["note"] for it in shipped)
    assert {it["reward"] for (it,) in shipped} == {1, -1, None}
    assert not any(step.get("labels") for step in steps)


@pytest.mark.parametrize("command", ["agreement", "evaluate", "report", "rollouts"])
def test_a_misspelt_field_is_refused_with_the_real_ones(tmp_path, command):
    path = make_project(tmp_path, [TRACES[0] | {"model": "small"}])
    assert "The fields: model." in steprail(command, path, "--by", "modle", ok=False).stderr


def test_leaving_out_a_misspelt_name_is_not_silent(tmp_path):
    step = {"text": "So 5.", "labels": [{"annotator": "Zoë", "reward": 1}]}
    path = make_project(tmp_path, [{"steps": [step]}])
    assert "Those who have: Zoë." in steprail("config", path, "excluded_annotators=Zoe").stderr
    assert not steprail("config", path, "excluded_annotators=Zoë").stderr
