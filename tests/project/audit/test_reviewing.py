"""The second tier on real files."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from leading import act, delivered, erase, exported, holding, labels, note, release, rename
from making import make_project, read_lines, steprail
from reviewing import BACK, deal_review, figures, place, queue_of, review, reviewing, waiting
from steprail.domain import label_actions
from steprail.domain.audit.findings import SUSPECTS, Audit, Finding
from steprail.domain.audit.sample import draw
from steprail.domain.errors import SteprailError
from steprail.domain.labels import Reward
from steprail.project import Project
from steprail.project.audit import queues
from steprail.project.reports import agreement_data, report
from steprail.project.team import held_back, packs
from steprail.project.team.adjudication import Adjudicator, open_disputes
from teams import add, copy, deal, label, merge, records, rewards, rows

COUNTS = "accepted", "corrected", "sent_back", "changed"


def passed(name, count, prefix="t", steps=2):
    """Traces in which one person has called every step correct."""
    said = [{"annotator": name, "reward": 1}]
    made = records(count, steps, prefix)
    return [{**it, "steps": [{"text": s, "labels": said} for s in it["steps"]]} for it in made]


def counts(found):
    return [found[key] for key in COUNTS]


def held(path):
    with Project(path) as project:
        return [(it.id, *hold[:3]) for it in held_back.find(project) for hold in it.holds]


def test_the_sample_keeps_its_labels_and_their_order(tmp_path):
    path = make_project(tmp_path, passed("ann", 30) + passed("lead", 3, "own"))
    small, large = waiting(path, share=0.2), waiting(path, share=0.6)
    assert 0 < len(small) < len(large) < 60 and large[: len(small)] == small
    assert small != sorted(small) and set(small) != set(waiting(path, share=0.2, seed=1))
    assert {name for name, *_ in waiting(path)} == {"ann"}
    add(path, passed("bob", 20, "u"))
    rename(path, "ann", "Ann Lee")
    later = waiting(path, share=0.2)
    assert [it[1:] for it in later if it[0] == "Ann Lee"] == [it[1:] for it in small]
    assert any(name == "bob" for name, *_ in later)


def test_every_step_has_the_same_chance():
    for step in range(3):
        drawn = [draw(0, f"{key:032x}", (40 * step, 40 * step + 38)) for key in range(3000)]
        assert sum(it < 0.2 for it in drawn) / 3000 == pytest.approx(0.2, abs=0.025)


def test_a_review_is_of_the_label_as_it_was(tmp_path):
    path = make_project(tmp_path, passed("ann", 2))
    review(path, {("ann", "t1", 1): -1})
    assert labels(path) == {"t0": [True, True], "t1": [True, False]}
    assert rewards(path, "ann")["t1"] == [1, 1] and not waiting(path)
    label(path, "ann", 1, 1, -1)  # The first is the same again.
    label(path, "ann", 2, None, -1)
    note(path, "ann", 2, 0, comment="On second thoughts")
    assert labels(path)["t0"] == [True, False]
    assert counts(figures(path)) == [1, 1, 0, 2]
    assert sorted(waiting(path)) == [("ann", "t0", 1), ("ann", "t1", 0), ("ann", "t1", 1)]
    review(path)
    rename(path, "ann", "Ann Lee")
    [person] = figures(path)["people"]
    assert (person["name"], counts(person)) == ("Ann Lee", [3, 1, 0, 0])
    assert person["acceptance"]["value"] == 0.75 and not waiting(path)

    again = tmp_path / "again"
    again.mkdir()
    whole = read_lines(exported(path, "steprail").files[0])
    again = make_project(again, whole)
    assert figures(again)["people"] == [person] and delivered(again, "steprail") == whole


def test_undoing_and_the_leads_last_word(tmp_path):
    path = make_project(tmp_path, passed("ann", 1))
    with reviewing(path, "rev") as (auditor, places):
        at = places["ann", "t0", 1]
        with pytest.raises(SteprailError, match="ann has no pack"):
            auditor.send_back(at)
        auditor.rule(at, Reward.INCORRECT)
        auditor.rule(at, Reward.CORRECT)
        assert not auditor.case(at).ruling
        assert auditor.undo() == at and auditor.case(at).ruling.reward is Reward.INCORRECT
        auditor.undo()
        assert not auditor.finding(at) and not auditor.case(at).ruling
        auditor.redo()
    assert labels(path) == {"t0": [True, False]}
    with Project(path, write=True) as project:
        Adjudicator(project, "lead", [(1, auditor.items[at].span)]).rule(0, Reward.CORRECT)
        assert not open_disputes(project)
    assert labels(path) == {"t0": [True, True]}


def test_a_review_pack_and_a_send_back(tmp_path):
    path = make_project(tmp_path, records(2))
    add(path, passed("key", 1, "golden"), gold=True)
    ann = deal(path, ["ann"])[1]["ann"]
    for number in (1, 2, 3):
        label(ann, "ann", number, 1, 1)
    merge(path, ann)
    note(path, "ann", 1, 0, comment="Quite plain")
    with pytest.raises(SteprailError, match="nobody reviews their own"):
        deal_review(path, ["ann"])
    done = steprail("pack", path, "--review", 1, "--annotators", "rev", "--out", tmp_path, "--json")
    assert json.loads(done.stdout)["packs"][0]["sampled"] == 4
    pack = tmp_path / "rev-review.steprail"
    assert not holding("golden", pack) and not holding(r"\"seconds", pack)
    assert holding("Quite plain", pack) and not rows(pack, "SELECT * FROM events")
    assert waiting(pack) == waiting(path)
    with reviewing(pack, "rev") as (auditor, places):
        auditor.explain(places["ann", "t0", 1], "Check the sum.")
        auditor.send_back(places["ann", "t0", 1])
    review(pack, {("ann", "t1", 1): 0}, "rev")
    with pytest.raises(SteprailError, match="Merge that file first"):
        deal_review(path, ["rev"], folder=".")

    label(path, "ann", 2, 0)  # After the pack was made.
    other = copy(path, "other")
    assert not merge(path, pack, ann).notices
    merge(other, ann)
    merge(other, pack)
    assert figures(path) == figures(other) and counts(figures(path)) == [1, 1, 1, 1]
    assert held(path) == [("t0", "ann", "sent back", "Step 2: Check the sum.")]
    with Project(path) as project:
        assert project.annotators() == ["ann", "key"]
        assert not agreement_data.measure(project.without([3]))["units"]
    release(other, "t0")
    assert not deal(other, ["ann"], "other", top_up=True)[0].loads[0].sent_back

    merge(ann, deal(path, ["ann"], top_up=True)[1]["ann"])
    assert len(held(path)) == 1
    with Project(ann, write=True) as project:
        [sent] = packs.remarks(project, "ann").values()
        assert sent.comment == "Step 2: Check the sum."
        packs.answer(project, [sent])
    merge(path, ann, pack)
    assert not held(path) and not deal(path, ["ann"], top_up=True)[0].loads[0].sent_back

    erase(path, "t0")
    merge(pack, *deal_review(path, ["rev"]))
    assert waiting(pack) == [("ann", "t1", 0)] and not holding("Quite plain", pack)


def test_the_second_queue_says_why_and_enters_no_rate(tmp_path):
    traces = [
        {"id": "proof", "problem": "Add.", "steps": ["2 + 3 = 6.", "That is all."]},
        {"id": "wrong", "problem": "Halve 8.", "steps": ["The answer is 5."]},
        {"id": "fast", "problem": "Read.", "steps": ["Many words. " * 30]},
        {"id": "found", "problem": "Add again.", "steps": ["2 + 2 = 5."]},
    ]
    traces[1]["reference_answer"] = "4"
    path = make_project(tmp_path, traces, auto_check=True)
    for number, said in enumerate([(1, 1), (1,), (1,), (-1,)], 1):
        label(path, "ann", number, *said)
    with Project(path, write=True) as project:
        queues.prove(project)
        found = {place(project, it)[1]: it.why for it in queue_of(project, "lead", queue=SUSPECTS)}
    assert list(found) == ["proof", "wrong", "fast"]
    assert "false claim" in found["proof"] and "answer is wrong" in found["wrong"]
    assert "faster" in found["fast"]
    review(path, {("ann", "proof", 0): -1}, queue=SUSPECTS)
    after = figures(path)
    assert after["acceptance"]["value"] is None and counts(after["likely_wrong"]) == [2, 1, 0, 0]
    assert "Not estimated" in exported(path, card=True).files[-1].read_text("utf-8")
    assert ("ann", "proof", 0) in waiting(path) and not waiting(path, queue=SUSPECTS)


def test_a_correction_of_a_split_step_reaches_the_projects(tmp_path):
    path = make_project(tmp_path, records(1, 1))
    act(path, "ann", 1, lambda it, settings: label_actions.split(it, 0, 14, settings))
    label(path, "ann", 1, 1, 1)
    review(path, {("ann", "t0", 1): -1})
    assert labels(path) == {"t0": [False]}


def test_the_cards_estimate_matches_a_count_by_hand(tmp_path):
    path = make_project(tmp_path, passed("ann", 30, steps=1))
    add(path, passed("bob", 10, "u", steps=1))
    add(path, passed("cy", 2, "v", steps=1))
    deal(path, ["ann"], limit=1)
    ann, bob = ([it for it in waiting(path) if it[0] == name] for name in ("ann", "bob"))
    said = dict.fromkeys(ann[:5] + bob[:4], 1) | {ann[0]: -1, ann[1]: BACK}
    review(path, said | dict.fromkeys(bob[:3], -1), accept_the_rest=False)
    card = exported(path, card=True).files[-1].read_text("utf-8")
    section = card[card.index("## Estimated error rate") :].split("\n## ")[0]
    value, low, high = map(
        float, re.search(r"([\d.]+)%\*\* .*l (\S+)% to (\S+)%", section).groups()
    )
    # Ann's 25 unread labels at 2 in 5, and Bob's 6 at 3 in 4. The trace sent back stays out.
    assert value == round(100 * (25 * 2 / 5 + 6 * 3 / 4) / 39, 1) and 0 < low < value < high < 80
    assert "label by their author was sampled: 2." in section and "expert-" not in section
    with Project(path) as project:
        assert "review" not in report.gather(project).data
        internal = report.gather(project, internal=True).data["review"]
    assert [it["acceptance"]["value"] for it in internal["people"]] == [3 / 5, 1 / 4]
    assert sum(it["reviewed"] for it in internal["batches"]) == 9
    review(path)  # All is now read, and what was wrong is corrected or held back.
    assert "**0.0%** (95% interval 0.0% to 0.0%)" in exported(path, card=True).files[-1].read_text(
        "utf-8"
    )


def test_a_reviewer_gives_no_second_opinion(tmp_path):
    path = make_project(tmp_path, records(2))
    deal(path, ["ann"])
    label(path, "ann", 1, 1)
    review(path, name="rev")
    plan, _ = deal(path, ["rev"], again=["ann"], top_up=True, limit=0)
    assert [it.number for it in plan.hands["rev"]] == [2]
    label(path, "ann", 2, 1)
    assert not waiting(path, "rev") and waiting(path) == [("ann", "t1", 0)]


@pytest.mark.parametrize("in_a_pack", [False, True])
def test_dealing_afresh_gives_a_reviewer_nothing_that_they_have_seen(tmp_path, in_a_pack):
    path = make_project(tmp_path, records(3))
    deal(path, ["ann"])
    for number in (1, 2):
        label(path, "ann", number, 1, 1)
    deal_review(path, ["rita"]) if in_a_pack else review(path, name="rita")
    plan, _ = deal(path, ["rita"], "alone", afresh=True)
    assert [it.number for it in plan.hands["rita"]] == [3] and plan.undealt == 2
    assert any("have reviewed them" in it for it in plan.notices)
    plan, _ = deal(path, ["bob", "rita"], "both", afresh=True, overlap=1)
    assert [len(plan.hands[it]) for it in ("bob", "rita")] == [3, 1]
    assert ("rita hold the text" in " ".join(erase(path, "t0").notices)) == in_a_pack


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.sampled_from([*Finding.__slots__, "other"]),
    st.none() | st.booleans() | st.integers() | st.text() | st.lists(st.integers(), max_size=1),
)
def test_a_finding_is_read_whole_or_refused(field, value):
    [row] = Audit((Finding("1", "ann", "0", SUSPECTS, "corrected", 0, Reward.NEUTRAL),)).as_json()
    try:
        read = Audit.of([{**row, field: value}])
    except ValueError:
        assert value != row.get(field, ...) or type(value) is bool
    else:
        assert read.as_json() == [{**row, field: value}] and isinstance(row[field], type(value))


def test_bad_input_is_named(tmp_path):
    [trace] = passed("ann", 1)
    path = make_project(tmp_path, [trace])
    with pytest.raises(SteprailError, match="above 0 and at most 1"):
        deal_review(path, ["rev"], share=10)
    trace["steps"][0]["label_reviews"] = [{"annotator": "rev", "findings": [{"id": "1"}]}]
    (tmp_path / "bad").mkdir()
    with pytest.raises(SteprailError, match=r"steps\[0\], in 'label_reviews', a finding has"):
        make_project(tmp_path / "bad", [trace])
    flags = "--annotators", "rev", "--dry-run", "--review", "0.1", "--top-up", "--afresh"
    assert (
        "--review goes without --top-up and --afresh"
        in steprail("pack", path, *flags, ok=False).stderr
    )


def test_a_packs_second_queue_leaves_out_what_was_read_in_its_sample(tmp_path):
    traces = records(1)
    traces[0]["steps"][1] = "So 2 + 3 = 6."
    path = make_project(tmp_path, traces, auto_check=True)
    label(path, "ann", 1, 1, 1)
    with Project(path, write=True) as project:
        queues.prove(project)
    [pack] = deal_review(path, ["rev"])
    assert waiting(pack, queue=SUSPECTS) == [("ann", "t0", 1)]
    review(pack, {("ann", "t0", 1): -1}, "rev")
    assert waiting(pack, queue=SUSPECTS) == []


@pytest.mark.parametrize("flags", ["--review", "--qualify --pass-mark", "--overlap"])
def test_a_percentage_is_refused_with_the_way_to_write_it(tmp_path, flags):
    done = steprail("pack", tmp_path / "a", "--annotators", "a", *flags.split(), "20%", ok=False)
    assert "such as 0.2, not 20%" in done.stderr


def test_another_copy_of_the_project_learns_what_went_out_for_review(tmp_path):
    path = make_project(tmp_path, passed("ann", 1))
    add(path, records(1, prefix="u"))
    other = copy(path, "other")
    [pack] = deal_review(path, ["rita"])
    merge(other, path)
    plan, files = deal(other, ["rita"])
    assert rows(files["rita"], "SELECT id FROM traces") == [("u0",)] and plan.undealt == 1
    assert not rows(files["rita"], "SELECT * FROM decisions") + rows(
        pack, "SELECT * FROM decisions"
    )
