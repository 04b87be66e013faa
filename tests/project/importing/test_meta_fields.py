"""Fields of `meta` work by name, however many a project has."""

import json

import pytest

from making import make_project, steprail, write_lines
from steprail.domain.errors import SteprailError
from steprail.domain.scope import Scope
from steprail.project import Project
from steprail.project.importing.files import import_files
from steprail.project.labelling import queue
from steprail.project.reports import agreement_data
from steprail.store.queries import properties
from teams import copy, deal, merge

FIRST = [f"k{number}" for number in range(500)]
DEEP = {"a": {"b": {"c": {"d": {"e": 1}}}}}


def trace(name, **meta):
    return {"id": name, "problem": f"Problem {name}", "steps": [f"{name}: late=no."], "meta": meta}


WIDE = [trace(f"w{at}", **dict.fromkeys(FIRST[at::5], 0)) for at in range(5)]
LATE = [trace("x", late="yes", run={'sé"ed': 7}), trace("y", late="maybe", note="ghost")]


@pytest.fixture
def wide(tmp_path):
    return make_project(tmp_path, [*WIDE, *(trace(f"t{n}") for n in range(200)), *LATE])


def test_a_field_that_is_not_listed_can_be_searched_and_narrowed_by(wide):
    with Project(wide) as project:
        assert sorted(queue.meta_keys(project)) == sorted(FIRST)
        assert list(queue.select(project, "ann", "late=yes")) == [206]
        assert list(queue.select(project, "ann", "late=no")) == []  # A field, and not a phrase.
        assert list(project.narrowed(Scope.of(where="late=maybe")).numbers()) == [207]
        assert list(project.narrowed(Scope.of(where='run.sé"ed=7')).numbers()) == [206]


@pytest.mark.parametrize("name", ["ghost", "lat", "run.late", "run."])
def test_a_field_that_no_trace_has_is_still_refused(wide, name):
    with Project(wide) as project:
        with pytest.raises(SteprailError, match=r"No trace has a field .* 470 more, at least"):
            project.narrowed(Scope.of(where=f"{name}=1")).numbers()
        with pytest.raises(SteprailError, match="No trace has a field"):
            agreement_data.check_field(project, name)


def test_a_field_that_is_not_listed_can_break_down_a_report(wide):
    found = json.loads(steprail("report", wide, "--by", "late", "--json").stdout)
    groups = {it["value"]: it["traces"] for it in found["outcome_by"]["groups"]}
    assert groups == {"(none)": 205, "yes": 1, "maybe": 1}


def test_a_field_that_is_not_listed_can_be_packed(wide):
    plan, files = deal(wide, ["ann"], meta_keys=["late", "run", "ghost"])
    assert [it for it in plan.notices if "field" in it] == ["No trace has the field 'ghost'."]
    with Project(files["ann"]) as pack:
        (number,) = queue.select(pack, "ann", "late=yes")
        assert pack.record(number).trace.meta == {"late": "yes", "run": {'sé"ed': 7}}


def test_import_says_once_that_the_list_is_full_and_merged_fields_work(tmp_path):
    path = make_project(tmp_path, [trace("first")])
    other = copy(path, "other.steprail")
    with Project(other, write=True) as project:
        for records, told in ((WIDE, True), (LATE, False)):
            report = import_files(project, [write_lines(tmp_path / f"{told}.jsonl", records)])
            assert any("first 500 fields" in it for it in report.notices) is told
    merge(path, other)
    with Project(path) as project:
        assert len(queue.meta_keys(project)) == 500
        assert list(queue.select(project, "ann", "late=yes")) == [7]


@pytest.mark.parametrize("listed", ["a.b.c.d.e", "a.b.c.d"])
def test_a_deep_field_works_even_if_only_its_parent_was_listed(tmp_path, listed):
    with Project(make_project(tmp_path, [trace("x"), trace("y", **DEEP)]), write=True) as project:
        assert queue.meta_keys(project) == ["a.b.c.d.e"]
        with project.db.write() as connection:
            properties.put(connection, "meta_keys", [listed])
        assert list(project.narrowed(Scope.of(where="a.b.c.d.e=1")).numbers()) == [2]
