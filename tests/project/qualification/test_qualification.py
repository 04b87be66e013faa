import json
from statistics import harmonic_mean

import pytest

from leading import delivered, erase, exported, flag, holding, rename
from making import make_project, steprail, suggest
from steprail.domain.errors import SteprailError
from steprail.project import Project
from steprail.project.qualification import practice_key
from teams import add, copy, deal, ids, label, merge, records, rows
from trials import (
    PRACTICE,
    QUALIFY,
    REASON,
    answers,
    deal_trial,
    gold,
    hand_in,
    job,
    standings,
    take,
)


def gold_in(pack):
    return {it for it in ids(pack) if it.startswith("g")}


def test_a_qualification_pack_holds_no_answer_and_practice_holds_them(tmp_path):
    lead = job(tmp_path, pack_meta_keys=["verdict"], auto_check=True)
    for number in range(5, 17):
        suggest(lead, number, [1, -1, 1], reasoning="Loquat")
    [practice] = deal_trial(lead, PRACTICE, "ann")
    [test] = deal_trial(lead, QUALIFY, "ann")
    assert len(gold_in(test)) == len(ids(test)) == len(gold_in(practice)) == 6
    assert not gold_in(test) & gold_in(practice)
    for secret in (REASON, "Kumquat", "Quince", "Medlar", "Loquat"):
        assert holding(secret, lead, test) == [lead.name]
    for table in (
        "events",
        "suggestions",
        "decisions",
        "pragma_freelist_count WHERE freelist_count",
    ):
        assert rows(test, f"SELECT * FROM {table}") == []
    with Project(practice) as pack:
        assert not pack.settings.auto_check and pack.settings.hides(pack.trace(1))
        for record in pack.records():
            key = practice_key.load(pack, record.trace.key)
            assert [it.reward for it in key.steps.values()] == answers(record.trace.id)
            assert all((it.comment == REASON) == (it.reward < 0) for it in key.steps.values())
            assert (record.trace.reference_answer, key.reference_answer) == (None, "Kumquat")


def test_the_merge_says_who_passed_and_no_lazy_answer_does(tmp_path):
    lead = job(tmp_path)
    names = "right", "lenient", "harsh", "partial", "skipper", "slip"
    packs = dict(zip(names, deal_trial(lead, QUALIFY, *names, limit=4, pass_mark=0.4), strict=True))
    take(packs["right"], "right")
    take(packs["lenient"], "lenient", lambda _: [1, 1, 1])
    take(packs["harsh"], "harsh", lambda _: [-1, -1, -1])
    take(packs["partial"], "partial", lambda it: answers(it)[:2])
    take(packs["skipper"], "skipper")
    for number in (1, 2, 3, 4):
        flag(packs["skipper"], "skipper", number, "skipped")
    take(packs["slip"], "slip", lambda it: [-1, *answers(it)[1:]])
    events = rows(lead, "SELECT * FROM events")
    assert merge(lead, *packs.values(), dry_run=True).new_results
    assert {it["result"] for it in standings(lead)} == {"not finished"}
    said = merge(lead, *packs.values()).as_json()["qualification"]
    assert {it["annotator"]: (it["result"], it["score"]) for it in said} == {
        "right": ("passed", 1),
        "lenient": ("failed", 0),
        "harsh": ("failed", 0),
        "partial": ("not finished", None),
        "skipper": ("failed", 0),
        "slip": ("passed", pytest.approx(harmonic_mean([2 / 2, 6 / 10]))),
    }
    assert rows(lead, "SELECT * FROM events") == events
    plan, files = deal(lead, ["right", "lenient"])
    assert [it.split()[:2] for it in plan.warnings] == [["lenient", "failed"]]
    assert (
        len(gold_in(files["right"]) - gold_in(packs["right"])) == len(gold_in(files["right"])) == 8
    )
    assert not holding("lenient", files["right"]) and not holding("attempt", files["lenient"])


def test_the_first_complete_attempt_counts_in_either_order(tmp_path):
    lead = job(tmp_path)
    [pack] = deal_trial(lead, QUALIFY, "ann", limit=4)
    fresh, other_lead = copy(pack, "fresh"), copy(lead, "other")
    take(pack, "ann", lambda _: [1, 1, 1])
    first = hand_in(pack, "first")
    take(pack, "ann")
    take(fresh, "ann")
    second = hand_in(pack, "second")
    for project, order in ((lead, (first, second)), (other_lead, (second, first))):
        for file in (*order, fresh):
            merge(project, file)
        assert "nothing new" in merge(project, second).summary
        assert [it["result"] for it in standings(project)] == ["failed"]
    [retake] = deal_trial(lead, QUALIFY, "ann", limit=4)
    assert retake.name == "ann-qualification-2.steprail" and not gold_in(retake) & gold_in(pack)
    take(retake, "ann")
    merge(lead, retake)
    merge(other_lead, lead)
    assert [it["result"] for it in standings(other_lead)] == ["failed", "passed"]
    assert not deal(lead, ["ann"])[0].warnings


def test_of_copies_that_were_completed_apart_the_lowest_counts_in_either_order(tmp_path):
    lead = job(tmp_path)
    [good] = deal_trial(lead, QUALIFY, "ann", limit=4)
    bad, other_lead = copy(good, "bad"), copy(lead, "other")
    take(good, "ann")
    take(bad, "ann", lambda _: [1, 1, 1])
    assert not merge(lead, good).notices and not merge(other_lead, bad).notices
    assert "bad.steprail replaces ann's result" in merge(lead, bad).notices[0]
    assert "does not change ann's result" in merge(other_lead, good).notices[0]
    assert standings(lead) == standings(other_lead) and standings(lead)[0]["result"] == "failed"


@pytest.mark.parametrize("kind", [QUALIFY, PRACTICE])
def test_a_top_up_brings_an_erasure_to_the_pack_and_nothing_else(tmp_path, kind):
    lead = job(tmp_path)
    [pack] = deal_trial(lead, kind, "ann", limit=4)
    held = ids(pack)
    gone = next(it for it in held if -1 in answers(it))
    take(pack, "ann", but=[held.index(gone) + 1])
    merge(lead, pack)
    assert [it["result"] for it in standings(lead)] == ["not finished"]
    assert "qualification or practice packs of ann" in str(erase(lead, gone).notices)
    top_up = deal(lead, ["ann"], top_up=True)[1]["ann"]
    assert holding(f"Step 1 of {gone}.", pack)
    report = merge(pack, top_up)
    assert report.erased == 1 and "takes only the erasures" in report.notices[0]
    assert ids(pack) == held and not holding(f"Step 1 of {gone}.", pack)
    assert pack.read_bytes().count(REASON.encode()) == (kind == PRACTICE)
    assert "nothing new" in merge(pack, top_up).summary
    merge(lead, hand_in(pack, "in"))
    [found] = standings(lead)
    assert (found["result"], found["traces"]) == ("passed" if kind == QUALIFY else "finished", 3)


def test_in_first_error_mode_marking_every_first_step_fails(tmp_path):
    lead = job(tmp_path, mode="first_error")
    hasty, right = deal_trial(lead, QUALIFY, "ann", "bob", limit=4)
    take(hasty, "ann", lambda _: [-1])
    take(right, "bob", lambda it: [1, -1] if -1 in answers(it) else answers(it))
    merge(lead, hasty, right)
    assert [it["score"] for it in standings(lead)] == [0, 1]


def test_practice_gold_is_never_a_test_for_that_person_and_is_never_delivered(tmp_path):
    lead = job(tmp_path)
    _, before = deal(lead, ["bob"], limit=2, gold_share=0.5)
    anns, bobs = deal_trial(lead, PRACTICE, "ann", "bob")
    assert gold_in(before["bob"]) and not gold_in(bobs) & gold_in(before["bob"])
    rename(lead, "ann", "Ann Lee")
    was = delivered(lead, with_gold=True, per_annotator=True)
    take(anns, "ann", lambda _: [-1, -1, -1])
    [said] = merge(lead, anns).as_json()["qualification"]
    assert (said["annotator"], said["result"], said["score"]) == ("Ann Lee", "finished", None)
    assert delivered(lead, with_gold=True, per_annotator=True) == was
    [test] = deal_trial(lead, QUALIFY, "ann lee", limit=2)
    work = deal(lead, ["Ann Lee"], top_up=True)[1]["Ann Lee"]
    assert sorted([*gold_in(anns), *gold_in(test), *gold_in(work)]) == sorted(gold_in(lead))
    with pytest.raises(SteprailError, match="never delivered"):
        exported(anns)
    for into, file in ((work, anns), (anns, work), (test, anns)):
        with pytest.raises(SteprailError, match=r"(practice|qualification) pack"):
            merge(into, file)
    with pytest.raises(SteprailError, match="No gold is left for Ann Lee"):
        deal_trial(lead, PRACTICE, "Ann Lee")


def test_dealing_again_gives_the_same_test_and_overwrites_no_label(tmp_path):
    lead = job(tmp_path)
    [pack] = deal_trial(lead, QUALIFY, "ann", limit=4)
    held = ids(pack)
    assert deal_trial(lead, QUALIFY, "ann", pass_mark=0.5) == [pack] and ids(pack) == held
    assert [it["pass_mark"] for it in standings(lead)] == [0.5]
    label(pack, "ann", 1, 1)
    with pytest.raises(SteprailError, match="may hold labels"):
        deal_trial(lead, QUALIFY, "ann")
    take(pack, "ann", but=[2])
    erase(lead, held[1])
    merge(lead, pack)
    assert [(it["result"], it["traces"]) for it in standings(lead)] == [("passed", 3)]


def test_too_little_gold_and_a_bad_mark_are_explained(tmp_path):
    lead = make_project(tmp_path, records(2))
    with pytest.raises(SteprailError, match="there is none with answers"):
        deal_trial(lead, PRACTICE, "ann")
    add(lead, gold(2)[1:], "gold", gold=True)
    with pytest.raises(SteprailError, match=r"too little gold.*incorrect"):
        deal_trial(lead, QUALIFY, "ann")
    for mark in (0, 80, float("nan")):
        with pytest.raises(SteprailError, match="pass mark is a share"):
            deal_trial(lead, QUALIFY, "ann", pass_mark=mark)
    assert not (tmp_path / "trials").exists() and not standings(lead)


def test_from_the_command_line(tmp_path):
    lead = job(tmp_path, golds=4)
    flags = "pack", lead, "--annotators", "ann", "--out", tmp_path / "out"
    assert "without --practice" in steprail(*flags, "--qualify", "--practice", ok=False).stderr
    assert "none is left to hide" in steprail(*flags, "--qualify", "--pass-mark", "0.9").stderr
    take(tmp_path / "out" / "ann-qualification.steprail", "ann", lambda _: [1, 1, 1])
    assert "Failed" in steprail("merge", lead, tmp_path / "out").stdout
    [found] = json.loads(steprail("status", lead, "--json").stdout)["qualification"]
    assert (found["result"], found["pass_mark"]) == ("failed", 0.9)
    said = steprail(*flags).stderr
    assert "warning: ann failed" in said and "no hidden gold" in said
