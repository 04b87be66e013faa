import pytest
from hypothesis import given
from hypothesis import strategies as st

from making import make_project, suggest
from steprail.project import Project
from steprail.project.labelling import queue

RECORDS = [
    {"id": "a", "problem": "Résumé of x=5", "steps": ["NEAR the triangle"], "m": {"k": "Big one"}},
    {"id": "b", "problem": "三角形的面积", "steps": ["triangular"], "ok": True, "tags": ["x", 7]},
    {"id": "c", "problem": "面包的体积", "steps": ["the near side"], "ok": False, "a.b": 1.5},
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    path = make_project(tmp_path_factory.mktemp("queue"), RECORDS)
    for number, judge, reward in ((1, "quick", -1), (1, "critic", 1), (2, "imported", -1)):
        suggest(path, number, [reward], judge)
    with Project(path) as project:
        yield project


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("resume", [1]),
        ("triang", [1, 2]),
        ("NEAR the", [1, 3]),
        ('"near the"', [1]),
        ("面积", [2]),
        ("x=5", [1]),
        ("ok=false", [3]),
        ('m.k="big one"', [1]),
        ("tags=7", [2]),
        ("a.b=1.5", [3]),
        ("triang ok=true", [2]),
    ],
)
def test_search(project, query, numbers):
    assert list(queue.select(project, "ann", query)) == numbers


def test_only_the_suggestion_on_screen_makes_a_trace_suspect(project):
    assert queue.select(project, "ann", show=queue.Show.SUSPECT) == [2]


@given(st.text("ab \"'*:^()-=.$[]\\\0面;ok", max_size=12))
def test_whatever_is_typed_is_text_and_never_syntax(project, query):
    assert set(queue.select(project, "ann", query)) <= {1, 2, 3}
