"""Whatever people did in their files, merging them is a union."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import trials
from making import make_project
from steprail.domain import label_actions
from steprail.domain.labels import How, Label, Note, Review, Reward
from steprail.domain.work import WHOLE, Event, Topic
from steprail.project import Project
from steprail.project.importing.resegment import resegment
from steprail.project.labelling.labeller import Labeller, UndoEntry
from steprail.project.team import conflicts
from steprail.store.queries import events
from teams import copy, deal, merge, rows

TEXT = "One. Two.\n\nThree. Four."
_EVENTS = """SELECT counter, uid, key, annotator, topic, start, "end", reward, how, detail
    FROM events JOIN traces ON trace = traces.number"""
# In a pack, a reassigned trace only passes for finished.
_PROGRESS = """SELECT key, annotator, labelled, total, finished AND flag != 'reassigned' AS done,
    replace(flag, 'reassigned', '')
    FROM progress JOIN traces ON trace = traces.number WHERE labelled OR done"""

FILES = st.integers(0, 2)
DOINGS = ["label"] * 4 + ["clear", "undone", "note", "skip", "import", "split", "join", "unsplit"]
STEP = st.tuples(
    st.sampled_from(DOINGS),
    FILES,
    st.sampled_from(["ann", "ann", "bob"]),
    st.sampled_from([1, 1, 2]),
    st.integers(0, 1),
    st.sampled_from(list(Reward)),
)
HISTORY = st.lists(
    STEP | st.tuples(st.just("merge"), FILES, FILES) | st.tuples(st.just("recut"), FILES),
    min_size=6,
    max_size=16,
)
KINDS = st.lists(st.sampled_from(["lead", "ann", "bob"]), min_size=3, max_size=3)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    raw = [{"id": name, "problem": name, "solution": TEXT} for name in ("a", "b")]
    lead = make_project(tmp_path_factory.mktemp("job"), raw, strategy="blank_line")
    team = ["ann", "bob"]
    files = deal(lead, team, overlap=1)[1]
    deal(lead, team, again=team, top_up=True)  # Taken back, the traces can be cut again.
    return {"lead": lead, **files}


def act(project, doing, name, number, index, reward):
    person, config = Labeller(project, name), project.settings
    sheet = person.sheet(number)
    index = min(index, len(sheet.steps) - 1)
    span = sheet.steps[index].span
    if doing == "import":
        event = Event(Topic.LABEL, span, Label(reward, How.IMPORTED))
        with project.db.write() as connection:
            if (number, name, *event[:2]) not in events.ever_set(connection, [number]):
                events.append_imported(connection, [(number, sheet.trace.key, name, event)])
        doing, person = "note", Labeller(project, name)
    made = {
        "label": lambda: label_actions.mark(sheet, index, reward, config, None, 1),
        "clear": lambda: label_actions.clear(sheet, index, config),
        "note": lambda: [Event(Topic.NOTE, span, Note(comment=reward.name))],
        "skip": lambda: [Event(Topic.REVIEW, WHOLE, Review(flag="skipped"))],
        "split": lambda: label_actions.split(sheet, index, 4, config),
        "join": lambda: label_actions.merge(sheet, index, config),
    }[{"undone": "label", "unsplit": "split"}.get(doing, doing)]
    with suppress(label_actions.Refused):
        person.do(UndoEntry(doing, number, index, made()))
        if doing in ("undone", "unsplit"):
            person.undo()


def live(files, history):
    for doing, at, *rest in history:
        if doing == "merge":
            merge(files[at], files[rest[0]])
            continue
        with Project(files[at], write=True) as project:
            if doing == "recut":
                other = "sentence" if project.settings.strategy != "sentence" else "blank_line"
                resegment(project, {"strategy": other})
            else:
                act(project, doing, *rest)


def state(path):
    """Each person's work on the steps that they see, and the conflicts that the lead is told of."""
    with Project(path) as project:
        work = {
            (it.trace.id, name): (
                it.sheet(name).steps if own.labels or own.notes else None,
                *(own.labels, own.notes, own.review),
            )
            for it in project.records()
            for name, own in it.works.items()
            if own.labels or own.notes or own.review != Review()
        }
        told = sorted((it[0], it.id, it.what, it.kept, it.other) for it in conflicts.find(project))
    return work, [it for it in told if it[2] != "steps"]


def stored_progress_is_true(path):
    with Project(path) as project:
        true = {
            (it.trace.key, name, *progress)
            for it in project.records()
            for name in it.works
            if (progress := it.sheet(name).progress(project.settings)).labelled or progress.finished
        }
    return true == set(rows(path, _PROGRESS))


def united(name, first, *others):
    path = copy(first, name)
    merge(path, *others)
    return path


# An example takes a second, so shrinking one would take many minutes.
@settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(KINDS, HISTORY)
def test_merging_is_commutative_associative_and_idempotent_and_drops_no_event(
    originals, kinds, history
):
    with tempfile.TemporaryDirectory() as folder:
        x, y, z = files = [
            shutil.copyfile(originals[kind], Path(folder, f"{at}.steprail"))
            for at, kind in enumerate(kinds)
        ]
        live(files, history)
        xy, yx = united("xy", x, y), united("yx", y, x)
        assert state(xy) == state(yx)

        left, right = united("left", xy, z), united("right", x, united("yz", y, z))
        at_once = united("at-once", z, y, x)
        assert state(left) == state(right) == state(at_once)

        given_events = {event for file in files for event in rows(file, _EVENTS)}
        for whole in (left, right, at_once):
            held = set(rows(whole, _EVENTS))
            assert given_events <= held
            assert {event[4] for event in held - given_events} <= {"cut"}
            assert stored_progress_is_true(whole)

        before = state(left), rows(left, _EVENTS)
        report = merge(left, x, y, z, copy(left, "itself"))
        assert (state(left), rows(left, _EVENTS)) == before
        assert report.summary == "Merged 4 files: nothing new."


@pytest.fixture(scope="module")
def on_trial(tmp_path_factory):
    lead = trials.job(tmp_path_factory.mktemp("trials"), golds=4)
    kinds = trials.QUALIFY, trials.PRACTICE
    return lead, *(trials.deal_trial(lead, kind, "ann", limit=2)[0] for kind in kinds)


# Each goes on from a copy of any earlier file, so there are corrections and forks of both kinds.
SITTING = st.tuples(
    st.integers(0, 9),
    st.lists(st.sampled_from([1, -1]), min_size=3, max_size=3),
    st.sampled_from([(), (), (1,), (2,)]),
)


@settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(SITTING, min_size=3, max_size=4), st.randoms(use_true_random=False))
def test_qualification_and_practice_results_are_the_same_in_any_order(on_trial, sittings, chance):
    with tempfile.TemporaryDirectory() as folder:
        lead, test, practice = (shutil.copyfile(it, Path(folder, it.name)) for it in on_trial)
        files = [test, test, practice]
        for at, (source, rewards, left_open) in enumerate(sittings):
            files.append(copy(files[source % len(files)], f"sitting-{at}"))
            trials.take(files[-1], "ann", lambda _, given=rewards: given, but=left_open)
        returns = files[3:]
        at_once, one_by_one = united("at-once", lead, *returns), copy(lead, "one-by-one")
        chance.shuffle(returns)
        for file in returns:
            merge(one_by_one, file)
        halves = united("last", lead, *returns[1:]), united("first", lead, returns[0])
        for whole in (one_by_one, united("halves", *halves)):
            assert trials.standings(whole) == trials.standings(at_once)
            assert rows(whole, "SELECT * FROM decisions") == rows(
                at_once, "SELECT * FROM decisions"
            )
        assert merge(at_once, *returns, one_by_one).summary.endswith("nothing new.")
