"""Resolved exports, leaving a person out, disputes and the roc export."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from making import make_project, read_lines, steprail
from steprail.domain.errors import SteprailError
from steprail.domain.labels import How, Label, Reward
from steprail.domain.resolution import resolve
from steprail.domain.trace import Kind, Trace, join_steps
from steprail.project import Project
from steprail.project.exporting.files import ExportOptions, export
from steprail.project.exporting.grpo_roc import tool_errors
from steprail.project.team.adjudication import Adjudicator, open_disputes


def step(text, how="typed", **rewards):
    labels = [{"annotator": name, "reward": it, "how": how} for name, it in rewards.items()]
    return {"text": text, "labels": labels}


TEAM = [
    {"id": "majority", "problem": "p", "steps": [step("a", x=1, y=1, z=-1), step("b", x=0, y=0)]},
    {"id": "tie", "problem": "q", "steps": [step("c", x=1, y=1), step("d", x=1, y=-1)]},
]


def exported(project, tmp_path, format_="potato", **options):
    report = export(project, tmp_path / "out.jsonl", ExportOptions(format_, **options))
    return read_lines(tmp_path / "out.jsonl"), report.notices


def rewards(records):
    return [[(row["reward"], row["how"]) for row in record["steps"]] for record in records]


@given(st.lists(st.tuples(st.sampled_from(Reward), st.booleans()), max_size=7), st.randoms())
def test_a_resolved_label_has_more_votes_than_any_other_in_any_order(cast, random):
    labels = [
        (f"p{n}", Label(reward, How.ADJUDICATED if ruling else How.TYPED))
        for n, (reward, ruling) in enumerate(cast)
    ]
    counts = Counter([reward for reward, ruling in cast if ruling] or [it for it, _ in cast])
    leaders = [reward for reward, count in counts.items() if count == max(counts.values())]
    random.shuffle(labels)
    found = resolve(dict(labels))
    assert found is (leaders[0] if len(leaders) == 1 else None)


def test_the_majority_decides_and_a_tie_is_counted_until_it_is_ruled_on(tmp_path):
    with Project(make_project(tmp_path, TEAM), write=True) as project:
        records, notices = exported(project, tmp_path, resolved=True)
        assert rewards(records) == [[(1, "typed"), (0, "typed")], [(1, "typed")]]
        assert "Steps left out until someone rules on them: 1." in notices
        places = open_disputes(project)
        assert places == [(2, (3, 4)), (1, (0, 1))]
        lead = Adjudicator(project, "x", places)
        lead.rule(0, Reward.INCORRECT)
        lead.rule(1, Reward.NEUTRAL)
        assert open_disputes(project) == []
        assert sorted(open_disputes(project, ruled_too=True)) == sorted(places)
        records, _ = exported(project, tmp_path, resolved=True)
        assert rewards(records) == [
            [(0, "adjudicated"), (0, "typed")],
            [(1, "typed"), (-1, "adjudicated")],
        ]
        # The lead's own labels stand, and the rulings are not one more annotator.
        assert project.record(2).works["x"].labels[3, 4].reward is Reward.CORRECT
        assert project.annotators() == ["x", "y", "z"]
        assert len(exported(project, tmp_path, "trl", per_annotator=True)[0]) == 5
        assert [(it["id"], it["labels"]) for it in exported(project, tmp_path, "trl")[0]] == [
            ("majority", [True, True]),
            ("tie", [True, False]),
        ]
        assert lead.undo() == 1
        assert open_disputes(project) == [places[1]]


def test_disputes_on_gold_come_after_all_that_are_delivered(tmp_path):
    gold = {"id": "gold", "problem": "r", "gold": True, "steps": [step("e", x=1, y=-1)]}
    with Project(make_project(tmp_path, [gold, *TEAM])) as project:
        ids = [project.record(place[0]).trace.id for place in open_disputes(project)]
    assert ids == ["tie", "majority", "gold"]


def test_labels_in_bulk_never_outvote_one_that_was_read(tmp_path):
    disputed = step("a", "accepted_all", y=1, z=1)
    disputed["labels"] += step("a", x=-1)["labels"]
    record = {"id": "t", "problem": "p", "steps": [disputed, step("b", "accepted_all", y=1)]}
    with Project(make_project(tmp_path, [record])) as project:
        records, _ = exported(project, tmp_path, resolved=True)
        assert rewards(records) == [[(-1, "typed"), (1, "accepted_all")]]
        records, _ = exported(project, tmp_path, resolved=True, without_accepted_all=True)
        assert rewards(records) == [[(-1, "typed")]]


def test_a_suggestion_does_not_fill_a_tie(tmp_path):
    tied = step("a", x=1, y=-1) | {"suggestions": [{"judge": "quick", "reward": 1}]}
    with Project(make_project(tmp_path, [{"id": "t", "problem": "p", "steps": [tied]}])) as project:
        assert exported(project, tmp_path, resolved=True, include_unverified=True)[0] == []


def test_a_person_is_left_out_reversibly(tmp_path):
    path = make_project(tmp_path, TEAM, excluded_annotators="y")
    with Project(path, write=True) as project:
        x, y, z = map(project.people().pseudonym, "xyz")
        records, notices = exported(project, tmp_path)
        assert {record["annotator"] for record in records} == {x, z}
        assert "Labels by people who are left out of exports: 4." in notices
        assert rewards(exported(project, tmp_path, resolved=True)[0])[0] == [(0, "typed")]
        with pytest.raises(SteprailError, match="left out"):
            exported(project, tmp_path, annotator="y")
        project.configure({"excluded_annotators": ""})
        assert {it["annotator"] for it in exported(project, tmp_path)[0]} == {x, y, z}


def attempt(name, answer, *labels, problem="6 * 7?"):
    steps = [step(f"{name} {n}", x=it) if it else {"text": name} for n, it in enumerate(labels)]
    ends = {"final_answer": answer, "reference_answer": "42"}
    return {"id": name, "problem": problem, "steps": steps, **ends}


def test_roc_keeps_clean_successes_and_a_seeded_share_of_failures(tmp_path):
    failed_call = attempt("tool", "42", 1)
    failed_call["steps"].append({"text": "Error: no such file", "kind": "observation"})
    records = [
        *(attempt("wrong step", "42", 1, -1), failed_call, attempt("unread", "42", None)),
        *(attempt("clean", "42.0", 1, 1), attempt("alone", "42", -1, problem="Other")),
        *(attempt(f"fail {n}", "41", -1 if n % 2 else 1) for n in range(6)),
        {"id": "unsure", "problem": "6 * 7?", "steps": ["Hmm."]},
    ]
    path = make_project(tmp_path, records)
    seen = Counter()
    with Project(path) as project:
        for seed in range(40):
            kept, notices = exported(project, tmp_path, "roc", seed=seed)
            assert [it["id"] for it in kept if it["reward"]] == ["unread", "clean", "alone"]
            assert sum(not it["reward"] for it in kept) == 3
            seen.update(it["id"] for it in kept if not it["reward"])
        assert len(seen) == 6 and min(seen.values()) >= 10
        assert "Traces left out because their outcome is unsure: 1." in notices
    out = tmp_path / "cli.jsonl"
    steprail(
        "export", path, "--format", "roc", "--out", out, "--keep-share", "0.25", "--seed", "39"
    )
    best = read_lines(out)[0]
    assert (best["id"], best["group_size"], best["wrong_steps"]) == ("clean", 10, 0)


@pytest.mark.parametrize(
    ("result", "errors"),
    [
        ("Error: payment method not found", 1),
        ('{"error": "no such user"}', 1),
        ('{"status": "failed"}', 1),
        ("out\nTraceback (most recent call last):\n  File", 1),
        ("ValueError: bad", 1),
        ("bash: frob: command not found", 1),
        ('{"error": null, "result": 3}', 0),
        ('{"result": 3, "error": ""}', 0),
        ("The standard error is 0.3.", 0),
    ],
)
def test_tool_errors(result, errors):
    text, steps = join_steps(
        [("Error handling comes first.", Kind.REASONING), (result, Kind.OBSERVATION)]
    )
    assert tool_errors(Trace("t", "p", text, steps)) == errors
