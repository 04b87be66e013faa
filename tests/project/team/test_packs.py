"""What goes into a pack, down to its bytes, and the rounds that follow."""

import pytest

from making import make_project, suggest
from steprail.domain.errors import Cancelled, SteprailError
from steprail.project import Project
from steprail.project.labelling import queue
from steprail.project.team import dealing, packing, packs
from steprail.project.team.packs import State
from teams import add, copy, deal, ids, label, merge, records, rewards, rows


def gold(count, **fields):
    """They differ from `records` only in their numbers and their answers."""
    made = records(900 + count, **fields)[900:]
    answer = {
        "labels": [{"annotator": "oracle", "reward": -1}],
        "notes": [{"annotator": "oracle", "comment": "goldreason"}],
    }
    return [{**it, "steps": [{"text": text, **answer} for text in it["steps"]]} for it in made]


def everything_in(path):
    """The file's bytes, and the words of its index, which keeps them with prefixes left off."""
    words = "CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, search, row)"
    with Project(path, write=True) as pack, pack.db.read() as connection:
        connection.execute(words)
        indexed = [term for (term,) in connection.execute("SELECT term FROM temp.words")]
    return path.read_bytes().lower() + " ".join(indexed).encode()


def test_a_pack_holds_its_own_traces_and_nothing_private(tmp_path):
    fields = {"topic": "algebra", "client": "secretclient", "run": {"seed": 7, "by": "secretlab"}}
    made = records(20, **fields)
    made[0]["steps"][0] = {
        "text": made[0]["steps"][0],
        "alternatives": [{"text": "secretrival", "rating": -1}],
        "rewrites": [{"annotator": "outsider", "text": "secretrewrite"}],
    }
    lead = make_project(
        tmp_path, made, guidelines="Read twice.", mode="first_error", excluded_annotators="sacked"
    )
    add(lead, gold(4, **fields), gold=True)
    for number in range(1, 25):
        label(lead, "outsider", number, -1)
        suggest(lead, number, [1, -1])
    plan, files = deal(
        lead, ["annabel", "bartholomew"], overlap=0.2, meta_keys=["topic", "run.seed"]
    )
    secrets = [
        *("outsider", "oracle", "goldreason", "sacked", "bartholomew"),
        *("secretclient", "secretlab", "secretrival"),
    ]
    assert all(it.encode() in everything_in(lead) for it in secrets)
    pack, held = files["annabel"], everything_in(files["annabel"])
    assert [it for it in secrets if it.encode() in held] == []
    others = set(ids(files["bartholomew"])) - set(ids(pack))
    assert len(others) == 8 and not any(f"problem {it}.".encode() in held for it in others)
    assert rows(pack, "PRAGMA freelist_count") == [(0,)]
    assert rows(pack, "SELECT count(*) FROM events") == rows(pack, "SELECT sum(gold) FROM traces")
    assert rows(pack, "SELECT count(*) FROM events") == [(0,)]
    with Project(pack) as project:
        assert packs.owner(project) == "annabel"
        assert (project.settings.guidelines, project.settings.mode) == (
            "Read twice.",
            "first_error",
        )
        assert project.status()["suggested_steps"] == 2 * 16
        assert project.record(1).trace.meta == {"topic": "algebra", "run": {"seed": 7}}
        assert len(queue.select(project, "annabel", "topic=algebra")) == 16
    assert [(it.traces, it.shared, it.gold) for it in plan.loads] == [(16, 4, 4)] * 2
    assert plan.notices == []


def test_nothing_in_a_pack_tells_gold_from_the_rest(tmp_path):
    lead = make_project(tmp_path, records(30, topic="algebra", batch="b1", reference_answer="4"))
    add(lead, gold(6, topic="algebra", batch="checked", source="audit"), gold=True)
    for number in range(1, 31):
        suggest(lead, number, [1, 1])
    plan, files = deal(lead, ["ann"], meta_keys=["topic", "batch", "source"])
    pack = files["ann"]
    alike = """SELECT DISTINCT gold, strategy, reference_answer, final_answer, meta, extras,
        round, state, comment, (SELECT count(*) FROM suggestions WHERE trace = traces.number)
        FROM traces JOIN deals USING (key)"""
    assert rows(pack, alike) == [(0, None, None, None, '{"topic":"algebra"}', None, 1, 1, "", 0)]
    places = [at for at, name in enumerate(ids(pack)) if len(name) == 4]
    assert len(places) == 6 and places[-1] - places[0] > 12
    assert b"audit" not in everything_in(pack) and b"checked" not in everything_in(pack)
    [notice] = plan.notices
    assert all(it in notice for it in ("reference answers", "'batch'", "'source'", "'quick'"))


def test_the_lead_is_warned_of_gold_ids_that_stand_out(tmp_path):
    lead = make_project(tmp_path, records(10))
    add(lead, records(2, prefix="gold-"), gold=True)
    assert "ids look unlike" in deal(lead, ["ann"])[0].notices[0]


def test_gold_is_rationed_and_never_shown_twice(tmp_path):
    lead = make_project(tmp_path, records(36))
    add(lead, gold(3), gold=True)
    first, _ = deal(lead, ["ann"], limit=18, gold_share=0.1)
    second, _ = deal(lead, ["ann"], gold_share=0.1, top_up=True)
    assert [(it.loads[0].traces, it.loads[0].gold) for it in (first, second)] == [(20, 2), (19, 1)]
    assert (first.undealt, second.undealt) == (18, 0)
    assert "no more that they have not seen" in second.notices[0]


def test_dealing_again_repeats_the_deal_unless_the_recipe_changes(tmp_path):
    lead = make_project(tmp_path, records(20))

    def hands(folder, overlap):
        return [ids(it) for it in deal(lead, ["a", "b"], folder, overlap=overlap)[1].values()]

    assert hands("one", 0.2) == hands("two", 0.2) == hands("one", 0.2)
    assert [len(it) for it in hands("one", 0.5)] == [15, 15]


def test_another_spelling_of_a_name_gets_no_second_pack(tmp_path):
    lead = make_project(tmp_path, records(2))
    first = deal(lead, ["ann"])[1]["ann"]
    plan, files = deal(lead, ["ANN"])
    assert ([it.annotator for it in plan.loads], files["ANN"]) == (["ann"], first)


def test_a_pack_with_unmerged_labels_is_never_overwritten(tmp_path):
    lead = make_project(tmp_path, records(4))
    _, files = deal(lead, ["ann", "bob"])
    label(files["bob"], "bob", 1, -1)
    before = [it.read_bytes() for it in (lead, *files.values())]
    with pytest.raises(SteprailError, match="Merge that file first"):
        deal(lead, ["ann", "bob"])
    assert [it.read_bytes() for it in (lead, *files.values())] == before
    merge(lead, files["bob"])
    deal(lead, ["ann", "bob"])
    assert list(rewards(files["bob"], "bob").values()) == [[-1, None]]
    assert rewards(files["ann"], "bob") == {}


def test_a_cancelled_deal_leaves_no_file_and_no_record(tmp_path):
    def cancel(fraction, words):
        if fraction > 0.6:
            raise Cancelled

    with Project(make_project(tmp_path, records(4)), write=True) as project:
        plan = dealing.plan(project, dealing.DealOptions(["ann", "bob"]))
        with pytest.raises(Cancelled):
            packing.write_packs(project, plan, tmp_path / "packs", cancel)
        assert (packs.dealt(project), list((tmp_path / "packs").iterdir())) == ({}, [])


def test_a_top_up_brings_traces_guidelines_and_work_sent_back(tmp_path):
    lead = make_project(tmp_path, records(5), guidelines="Old.")
    pack = deal(lead, ["ann"], limit=2)[1]["ann"]
    label(pack, "ann", 1, 1, 1)
    merge(lead, pack)
    label(pack, "ann", 2, -1)
    with Project(lead, write=True) as project:
        project.configure({"guidelines": "Middle."})
        missed = deal_in(project, limit=1)
        project.configure({"guidelines": "New."})
        dealing.send_back(project, ["ann"], [1], "Check step 2.")
        latest = deal_in(project)
    assert latest.name == "ann-top-up-4.steprail"
    assert merge(pack, latest).summary == (
        "Merged 1 file: 3 new traces, 1 trace sent back, new guidelines."
    )
    assert merge(pack, missed).summary == "Merged 1 file: nothing new."
    assert rewards(pack, "ann") == {"t0": [1, 1], "t1": [-1, None]}
    with Project(pack, write=True) as project:
        assert project.settings.guidelines == "New."
        [(number, remark)] = packs.remarks(project, "ann").items()
        assert (number, remark.state, remark.comment) == (1, State.SENT_BACK, "Check step 2.")
        packs.answer(project, [remark])
    label(pack, "ann", 1, None, -1)
    report = merge(lead, pack)
    assert report.summary == "Merged 1 file: 1 new label, 1 changed label, 1 trace looked at again."
    assert report.conflicts == []


def deal_in(project, **options):
    plan = dealing.plan(project, dealing.DealOptions(["ann"], top_up=True, **options))
    return packing.write_packs(project, plan, project.path.parent / "packs")[0]


def test_unfinished_traces_are_dealt_again_and_late_work_still_counts(tmp_path):
    lead = make_project(tmp_path, records(6))
    _, files = deal(lead, ["ann", "bob"])
    done, begun, _ = ids(files["ann"])
    label(files["ann"], "ann", 1, 1, 1)
    label(files["ann"], "ann", 2, 1)
    merge(lead, files["ann"])
    plan, top_ups = deal(lead, ["ann", "bob"], top_up=True, again=["ann"])
    assert [(it.traces, it.reassigned, it.held) for it in plan.loads] == [(0, 2, 1), (2, 0, 5)]
    assert done not in ids(top_ups["bob"]) and rewards(top_ups["bob"], "ann") == {}
    label(files["ann"], "ann", 2, None, -1)
    assert "2 traces dealt to someone else" in merge(files["ann"], top_ups["ann"]).summary
    with Project(files["ann"]) as pack:
        assert queue.totals(pack, "ann")[0] == 0
    merge(lead, files["ann"])
    assert rewards(lead, "ann") == {done: [1, 1], begun: [1, -1]}


def test_handing_in_replaces_only_a_file_that_it_holds_all_of(tmp_path):
    lead = make_project(tmp_path, records(2))
    on_stick = deal(lead, ["ann"], "stick")[1]["ann"]
    state, home = copy(on_stick, "state"), copy(on_stick, "home")
    label(state, "ann", 1, 1)
    label(home, "ann", 2, -1)
    handed = []
    for path in (state, home, state):
        with Project(path) as pack:
            handed.append(packing.hand_in(pack, on_stick.parent))
    assert [it.name for it in handed] == ["ann.steprail", "ann-2.steprail", "ann.steprail"]
    merge(lead, *handed)
    assert rewards(lead, "ann") == {"t0": [1, None], "t1": [-1, None]}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"overlap": 20}, "from 0 to 1"),
        ({"overlap": float("nan")}, "from 0 to 1"),
        ({"copies": 1}, "at least 2"),
        ({"again": ["nobody"]}, "Nothing was dealt to 'nobody'"),
        ({"send_back": [1]}, "with a comment"),
        ({"send_back": [1], "comment": "Why?", "limit": 0}, "no work of ann"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, words):
    with pytest.raises(SteprailError, match=words):
        deal(make_project(tmp_path, records(2)), ["ann"], **options)
    assert not (tmp_path / "packs").exists()
