import json

import pytest

from making import make_project, steprail
from steprail.cli import main
from steprail.project import Project
from steprail.project.recovery import doctor
from steprail.system import support_log
from systems import without_a_display

SECRET = "the-unreleased-problem"


def checks(done):
    return {it["topic"]: it for it in json.loads(done.stdout)["checks"]}


def test_no_display_and_no_model_are_not_broken():
    bare = without_a_display()
    found = checks(steprail("doctor", "--json", env=bare))
    assert {topic for topic, it in found.items() if it["state"] != "ok"} == {"Window", "Model"}
    assert "Qt 6" in found["Window"]["words"] and "SQLite 3" in found["Steprail"]["words"]


def test_a_model_is_timed_and_a_project_is_checked(tmp_path, starter_model):
    out = steprail("doctor", make_project(tmp_path), "--model", starter_model).stdout
    assert "judges a short step in" in out and "sound: 3 traces" in out


def test_what_is_broken_is_named_and_the_report_quotes_none_of_it(tmp_path, steprail_home):
    folder = tmp_path / SECRET
    folder.mkdir()
    path = make_project(folder, [{"id": SECRET, "problem": SECRET, "steps": [SECRET]}])
    path.write_bytes(path.read_bytes().replace(SECRET.encode(), SECRET.upper().encode()))
    (folder / "model.gguf").write_bytes(b"GGUF" + bytes(100))
    (steprail_home / "steprail-policy.toml").write_text("endpoints = 'no'")
    report = tmp_path / "report.txt"
    done = steprail("doctor", path, "--model", folder / "model.gguf", "--log", report, ok=False)
    assert (
        "broken: Policy, Model, Project." in done.stderr
        and "its trace 1 has changed" in done.stdout
    )
    text = report.read_text("utf-8")
    assert "Damaged" in text and SECRET not in text.lower() and str(steprail_home) not in text


def test_the_report_never_replaces_a_project(tmp_path):
    with pytest.raises(Exception, match="exists already"):
        doctor.write_report(make_project(tmp_path), [])


def test_an_unexpected_error_is_a_message_and_is_logged_without_its_words(tmp_path, monkeypatch):
    def fail(_):
        try:
            raise KeyError(SECRET)
        except KeyError as error:
            raise ValueError(SECRET) from error

    monkeypatch.setattr(Project, "status", fail)
    with pytest.raises(SystemExit, match=r"an unexpected error \(ValueError\).*doctor --log"):
        main.run(["status", str(make_project(tmp_path))])
    log = support_log.recent()
    assert "steprail.cli.status, line" in log and "caused by KeyError" in log
    assert SECRET not in log and str(tmp_path) not in log


def test_the_log_stays_small():
    for _ in range(12_000):
        support_log.record(ValueError())
    assert 200_000 < len(support_log.recent()) < 410_000
