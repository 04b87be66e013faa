"""A job from qualification to delivery: experts at the keys, and the lead at the command line.

Only the system's file pickers are answered for people, and the clock moves with their keys.
"""

import json
import re
from collections import Counter
from types import SimpleNamespace

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import job_model
from job_model import QUESTIONS, STEPS, Job, alpha, meant, truth
from leading import delivered, labels
from making import make_project, read_lines, steprail
from steprail.project import Project
from steprail.project.hours import hours_page
from steprail.ui.audit.audit_dialog import AuditDialog
from steprail.ui.hours import service as hours_service
from steprail.ui.ranking.ranking_dialog import RankingDialog
from steprail.ui.team.merge_dialog import MergeDialog
from teams import add, copy, deal, ids, merge

TEAM = "ann", "bob", "cy"
PASS_MARK = 0.6
KEY_SECONDS = 3
KEYS = {1: "1", -1: "3", "yes": "1", "no": "2"}


class Laptop:
    """One person at one pack."""

    def __init__(self, office, pack, name, activity, hand_in=1):
        self.office, self.job, self.name = office, office.job, name
        self.line = name, activity, hand_in
        self.expert = office.sit(office.folder / "packs" / f"{pack}.steprail", name)

    @property
    def trace(self):
        return self.expert.window.state.sheet.trace.id

    def press(self, keys):
        for key in keys.split():
            front = QApplication.activeModalWidget() or self.expert.window
            front.activateWindow()
            self.expert.qtbot.waitUntil(front.isActiveWindow)
            self.office.now += KEY_SECONDS
            self.job.seconds[self.line] += KEY_SECONDS
            self.expert.read(key)

    def through(self, keys, *dialogs):
        done = self.expert.in_dialog(*dialogs)
        self.press(keys)
        done()

    def grade(self):
        trace = self.trace
        steps, quality = meant(self.name, trace)
        self.press(" ".join(KEYS[it] for step in steps for it in step) + f" {quality}")
        self.job.counts[self.line].add(trace)
        if self.line[1] == "labelling":
            self.job.quality[self.name, trace] = quality
            for at, (reward, needed) in enumerate(steps):
                key = self.name, (trace, at)
                self.job.rewards[key], self.job.needed[key] = reward, needed
        return trace

    def rank(self, dialog):
        """By their own marks for quality, so some answers tie."""
        shown = [re.search(r"of (p\d-\w)\.", it.view.toPlainText())[1] for it in dialog.columns]
        marks = {it: self.job.quality[self.name, it] for it in shown}
        places = {it: 1 + sum(mark > marks[it] for mark in marks.values()) for it in shown}
        self.job.note_ranking(self.name, places)
        self.press(" ".join(map(str, places.values())) + " Enter")

    def review(self, dialog):
        """Corrects wrong labels, but sends back the first on a trace that only one person has."""
        job = self.job
        for _ in range(int(re.search(r"1 of (\d+)", dialog.heading.text())[1])):
            trace, step = re.search(r"· (\S+), step (\d)", dialog.heading.text()).groups()
            words, place = dialog.opinions.toPlainText(), (trace, int(step) - 1)
            key = name, _ = words.split()[0], place
            assert re.search(rf"Needed\s+{job.needed[key]}", words)
            assert f"Quality: {job.quality[name, trace]}" in words
            alone = sum(it == trace for _, it in job.quality) == 1
            job.reviewed[key] = job.rewards[key], job.needed[key]
            job.counts[self.line].add(trace)
            if job.rewards[key] == truth(*place):
                job.decisions[key] = "accepted"
                self.press("Enter")
            elif alone and "sent_back" not in job.decisions.values():
                job.decisions[key] = "sent_back"
                self.press("C")
                self.expert.type("See rule 3.")
                self.press("Enter F")
            else:
                job.decisions[key] = "corrected"
                self.press(KEYS[truth(*place)])
        self.press("Esc")

    def hand_in(self):
        """Returns what the person is told."""
        office, told = self.office, []
        (stick := office.folder / f"stick-{len(office.sticks)}").mkdir()
        office.sticks.append(stick)
        self.through(
            "Ctrl+Shift+H", (QMessageBox, lambda it: (told.append(it.text()), it.accept()))
        )
        assert self.expert.window.close()
        return told[0]


class Office:
    def __init__(self, sit, folder, monkeypatch):
        self.sit, self.folder, self.job, self.now, self.sticks = sit, folder, Job(), 0, []
        monkeypatch.setattr(hours_service, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(self.sticks[-1]))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (self._top_ups(), ""))
        work = [job_model.trace(f"p{n}-{model}", n) for model in "abc" for n in range(6)]
        self.path = make_project(folder, work, questions=QUESTIONS)
        gold = [job_model.trace(f"g{n}", f"g{n}", labelled=True) for n in range(8)]
        add(self.path, gold, "gold", gold=True)

    def _top_ups(self):
        return [str(it) for it in self.folder.glob("packs/*-top-up-*.steprail")]

    def pack(self, names, flags):
        out = self.folder / "packs"
        steprail("pack", self.path, "--annotators", ",".join(names), "--out", out, *flags.split())

    def ask(self, command, *flags):
        return json.loads(steprail(command, self.path, *flags, "--json").stdout)


def qualify(office):
    office.pack(["ann"], "--practice --limit 1")
    ann = Laptop(office, "ann-practice", "ann", "practice")
    met = {("ann", ann.grade())}
    ann.expert.qtbot.waitUntil(lambda: bool(QApplication.activeModalWidget()))
    ann.press("Enter")
    ann.hand_in()
    office.pack([*TEAM, "dee"], f"--qualify --limit 4 --pass-mark {PASS_MARK}")
    scores = {}
    for name in (*TEAM, "dee"):
        person = Laptop(office, f"{name}-qualification", name, "qualification")
        traces = [person.grade() for _ in range(4)]
        assert "Every trace is finished" in person.hand_in()
        assert met.isdisjoint((name, it) for it in traces)
        met |= {(name, it) for it in traces}
        scores[name] = job_model.score(name, traces)
    found = office.ask("merge", *office.sticks)["qualification"]
    tests = {it["annotator"]: it for it in found if it["kind"] == "qualification"}
    assert {name: it["score"] for name, it in tests.items()} == pytest.approx(scores)
    passed = tuple(name for name, it in tests.items() if it["result"] == "passed")
    assert passed == tuple(name for name in scores if scores[name] >= PASS_MARK) == TEAM
    return met


def label_and_rank(office, name):
    person, graded = Laptop(office, name, name, "labelling"), Counter()
    person.expert.qtbot.waitUntil(lambda: person.expert.workspace.ranking.sets is not None)
    for _ in ids(person.expert.path):
        problem = person.grade().partition("-")[0]
        graded[problem] += 1
        if graded[problem] == 3:
            assert "graded 3 answers" in person.expert.workspace.banner.text()
            person.through("Shift+R", (RankingDialog, person.rank))
    assert "Every trace is finished" in person.hand_in()


def mend(office, name, place):
    """The person changes the label that came back, and its required answer."""
    office.pack([name], "--top-up --limit 0")
    person, job, key = Laptop(office, name, name, "labelling", 2), office.job, (name, place)
    person.through("Ctrl+Shift+M", (MergeDialog, lambda it: it.accept()))
    banner = person.expert.workspace.banner
    person.expert.qtbot.waitUntil(lambda: "sent back" in banner.text().lower())
    person.press("Ctrl+Shift+B")
    assert person.trace == place[0] and f"Step {place[1] + 1}: See rule 3." in banner.text()
    job.rewards[key], job.needed[key] = truth(*place), "no" if job.needed[key] == "yes" else "yes"
    assert person.expert.place[1] == place[1]
    person.press(f"{KEYS[job.rewards[key]]} {KEYS[job.needed[key]]}")
    assert "Every trace is finished" in person.hand_in()


def pairs(path):
    return sorted((it["id"], it["rejected_id"]) for it in delivered(path, "preferences"))


def real(said):
    """Without the hidden gold."""
    return {key: it for key, it in said.items() if "'g" not in repr(key[1])}


def check_reports(office):
    job, report = office.job, office.ask("report", "--internal")
    agreement = report["agreement"]
    for found, said, level in (
        (agreement["questions"]["needed"], job.needed, "nominal"),
        (agreement["questions"]["quality"], job.quality, "ordinal"),
        (agreement["rankings"], job.preferred, "nominal"),
    ):
        assert (found["units"], found["alpha"]["value"]) == pytest.approx(alpha(said, level))
    found = agreement["units"], agreement["alpha_nominal"]["value"]
    assert found == pytest.approx(alpha(job.rewards, "nominal"))
    review = report["review"]
    assert tuple(it["name"] for it in review["people"]) == TEAM
    for found in (review, *review["people"]):
        own = Counter(
            it for (name, _), it in job.decisions.items() if found.get("name", name) == name
        )
        assert all(found[it] == own[it] for it in ("accepted", "corrected", "sent_back"))
        rate = found["acceptance"]
        assert rate["low"] <= rate["value"] == own["accepted"] / own.total() <= rate["high"]


def check_hours(office):
    job, lines = office.job, office.ask("hours")["hand_ins"]
    found = {(it["annotator"], it["activity"], it["hand_in"]): it for it in lines}
    assert {at: it["seconds"] for at, it in found.items()} == pytest.approx(job.seconds, abs=0.5)
    for line, it in found.items():
        traces = len(job.counts[line])
        steps = len(job.decisions) if line[1] == "review" else traces * STEPS
        assert (it["traces"], it["steps"]) == (traces, steps), line


def everything(path):
    with Project(path) as project:
        hours = hours_page.page(project).data
    return hours, *(delivered(path, it) for it in ("trl", "potato", "preferences"))


def test_a_job_from_qualification_to_delivery(sit, tmp_path, monkeypatch):
    office = Office(sit, tmp_path, monkeypatch)
    job, path = office.job, office.path
    met = qualify(office)
    assert not delivered(path, "potato")

    office.pack(TEAM, "--overlap 0.5 --gold-share 0.1")
    unmerged = copy(path, "unmerged")
    for name in TEAM:
        label_and_rank(office, name)
        merge(path, office.sticks[-1])
    assert met.isdisjoint(job.quality) and real(job.quality) != job.quality
    with_gold = job.rewards, job.needed, job.quality
    job.rewards, job.needed, job.quality = map(real, with_gold)

    office.pack(["rita"], "--review 0.6 --limit 0")
    rita = Laptop(office, "rita-review", "rita", "review")
    rita.through("Ctrl+Shift+R", (AuditDialog, rita.review))
    assert "All is reviewed" in rita.hand_in()
    merge(path, office.sticks[-1])
    [(name, place)] = [key for key, it in job.decisions.items() if it == "sent_back"]
    assert job.corrected() and 0.4 < len(job.decisions) / len(job.rewards) < 0.8
    assert labels(path) == job.rows(without=[place[0]])
    assert pairs(path) == sorted(job.pairs(without=[place[0]]))

    mend(office, name, place)
    merge(path, office.sticks[-1])
    out = tmp_path / "train.jsonl"
    *_, card = office.ask("export", "--format", "trl", "--card", "--out", out)["files"]
    assert sorted((it["id"], it["labels"]) for it in read_lines(out)) == sorted(job.rows().items())
    assert pairs(path) == sorted(job.pairs())
    card, (rate, count, unread) = (tmp_path / card).read_text("utf-8"), job.error_rate()
    assert re.search(rf"\*\*{rate:.1%}\*\* \(.*\) of {count} labels, of which {unread} were", card)
    assert rate and not re.search(r"\b(ann|bob|cy|dee|rita)\b", card)
    check_hours(office)
    job.rewards, job.needed, job.quality = (
        all_ | now
        for all_, now in zip(with_gold, (job.rewards, job.needed, job.quality), strict=True)
    )
    check_reports(office)

    merge(unmerged, *office.sticks[-2::-1])
    deal(unmerged, [name], "again", top_up=True, limit=0)
    for stick in 2 * office.sticks[::-1]:
        merge(unmerged, stick)
    assert everything(unmerged) == everything(path)
