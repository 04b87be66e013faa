import json

from making import make_project, read_lines, steprail, stored_labels, stored_sheet, write_lines
from steprail.domain import label_actions
from steprail.domain.proofs import breaches_by_step, checks_of
from steprail.project import Project
from steprail.project.checking.check_project import adopt_rules, check_project, checked_through
from steprail.project.exporting.files import ExportOptions, export
from steprail.project.importing.files import import_files
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.reports import rules_page
from steprail.system.paths import bundled

RULES = "- {name: Leave it alone, call: update, never_after: cancel}"
AGENT = {
    "id": "agent",
    "meta": {"model": "small"},
    "steps": [
        {"text": "Cancel it.", "kind": "user"},
        {"text": 'cancel({"note": "1 + 1 = 3"})', "kind": "tool_call"},
        {"text": "2 + 2 = 5", "kind": "observation"},
        {"text": "update({})", "kind": "tool_call"},
    ],
}


def exported(path):
    with Project(path) as project:
        export(project, path.with_name("out.jsonl"), ExportOptions("steprail"))
    return read_lines(path.with_name("out.jsonl"))


def checked(path, **settings):
    with Project(path, write=True) as project:
        project.configure(settings)
        return check_project(project)


def test_check_suggests_only_against_a_false_claim_and_labels_nothing(tmp_path):
    path = make_project(tmp_path)
    report = json.loads(steprail("check", path, "--json").stdout)
    assert (report["steps"], report["steps_read"], report["false_claims"]) == (7, 3, 1)
    true, false, silent = exported(path)[0]["steps"]
    assert ([it["holds"] for it in true["checks"]], true["suggestions"]) == ([True], [])
    assert false["checks"] == [
        {"start": 0, "end": 10, "holds": False, "detail": "5 + 4 is 9, not 10."}
    ]
    assert [(it["judge"], it["reward"]) for it in false["suggestions"]] == [("checker", -1)]
    assert ("checks" in silent, silent["suggestions"]) == (False, [])
    assert stored_labels(path, 1) == [None] * 3


def test_checking_again_writes_nothing(tmp_path):
    path = make_project(tmp_path)
    checked(path)
    with Project(path, write=True) as project:
        before = path.read_bytes()
        check_project(project)
        assert path.read_bytes() == before
        assert checked_through(project) == 3
        project.configure({"rules": RULES})
        assert checked_through(project) == 0


def test_a_persons_own_cut_is_checked_and_forgotten_with_it(tmp_path):
    path = make_project(tmp_path)
    with Project(path, write=True) as project:
        ann = Labeller(project, "ann")
        ann.do(UndoEntry("merge", 1, 0, label_actions.merge(ann.sheet(1), 0, project.settings)))
        check_project(project)
        sheet = stored_sheet(path, 1)
        found = checks_of(sheet.trace, sheet.steps[0].span)
        assert [(it.start, it.holds) for it in found] == [(0, True), (12, False)]
        assert sheet.suggestion(0).judge == "checker"
        ann.undo()
        check_project(project)
        assert project.status()["suggested_steps"] == 1
    assert "other_steps" not in exported(path)[0]


def test_a_breach_is_exported_and_goes_with_its_rule(tmp_path):
    path, file = make_project(tmp_path, [AGENT]), tmp_path / "rules.yaml"
    file.write_text(RULES)
    assert "1  Leave it alone" in steprail("check", path, "--rules", file).stdout
    (record,) = exported(path)
    assert record["breaches"] == [
        {
            "rule": "Leave it alone",
            "step": 3,
            "earlier_step": 1,
            "detail": "update comes after cancel.",
            "suggested_verdict": "fail",
        }
    ]
    assert [[it["judge"] for it in step["suggestions"]] for step in record["steps"]] == [
        [],
        [],
        [],
        ["rule"],
    ]
    assert "reviews" not in record
    with Project(path) as project:
        data = rules_page.page(project, "model").data
    assert data["rules"][0]["traces"] == 1
    assert data["by"]["groups"] == [{"value": "small", "traces": 1, "traces_with_breach": 1}]
    checked(path, rules="")
    (record,) = exported(path)
    assert ("breaches" in record, record["steps"][3]["suggestions"]) == (False, [])


def test_bad_rules_are_refused_and_the_old_ones_stay(tmp_path):
    path, file = make_project(tmp_path, [AGENT], rules=RULES), tmp_path / "bad.yaml"
    file.write_text("- name: a\n  cal: b")
    assert "bad.yaml, line 2: 'cal'" in steprail("check", path, "--rules", file, ok=False).stderr
    assert "rules, line 1" in steprail("config", path, "rules=[a]", ok=False).stderr
    with Project(path) as project:
        assert project.settings.rules == RULES


def test_imported_findings_of_any_shape_are_passed_over(tmp_path):
    checks = [3, {"start": "0"}, {"start": 0, "end": 99, "holds": False}]
    record = {"steps": [{"text": "So.", "checks": checks}], "breaches": [None, {"step": 7}]}
    sheet = stored_sheet(make_project(tmp_path, [record]), 1)
    assert sheet.trace.extras and sheet.trace.step_extras
    assert (checks_of(sheet.trace, (0, 3)), breaches_by_step(sheet)) == ([], {})


def test_findings_survive_a_round_trip(tmp_path):
    path = make_project(tmp_path, [AGENT, {"steps": [{"text": "2 + 2 = 5"}]}], rules=RULES)
    checked(path)
    first = exported(path)
    with Project(copy := tmp_path / "copy.steprail", create=True) as project:
        import_files(project, [write_lines(tmp_path / "in.jsonl", first)])
    assert exported(copy) == first


def test_the_airline_rules_pass_every_run_that_succeeded(tmp_path, shared):
    with Project(tmp_path / "tau.steprail", create=True) as project:
        import_files(project, [shared / "data/tau-bench.json"])
        adopt_rules(project, bundled("resources", "rules", "airline.yaml"))
        data = rules_page.page(project).data
    assert data["traces_with_breach"] > 0
    assert not any(it["with_right_outcome"] for it in data["rules"])


def test_a_misspelt_tool_is_told_from_a_rule_that_holds(tmp_path):
    more = "\n- {name: Holds, call: update, at_most: 1}\n- {name: Slip, call: updat, at_most: 0}"
    with Project(make_project(tmp_path, [AGENT], rules=RULES + more), write=True) as project:
        report = check_project(project)
    assert report.idle_rules == ["Slip"]
    assert report.summary.endswith("0  Holds\n     0  Slip (it applies to no call here)")


def test_an_empty_file_does_not_take_the_rules_away(tmp_path):
    path = make_project(tmp_path, [AGENT], rules=RULES)
    (empty := tmp_path / "rules.yaml").write_text("# To do\n")
    assert "holds no rules" in steprail("check", path, "--rules", empty, ok=False).stderr
    with Project(path) as project:
        assert project.settings.rules == RULES
